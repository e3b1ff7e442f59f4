"""Timing each program in a process of its own, so that their thread pools and memory stay apart."""

import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.work import Contender, Work
from minicrf.backends.cpu import threads
from minicrf.util.arrays import Array

_SHORTEST_ROUND = 0.1  # seconds; quicker work is repeated
_SETTLE = 0.15  # seconds for the last contender's threads to stop spinning

_contender: Contender  # in a worker process, the one that it holds


class Worker:
    """A process that holds the contender `module.job(work, **options)`."""

    def __init__(self, module: str) -> None:
        self.module, self._process = module, ProcessPoolExecutor(1, get_context("spawn"))
        self._process.submit(_load, module)  # so that several workers can start side by side

    def set_up(self, job: str, work: Work, options: dict[str, Any]) -> list[Array]:
        """Make the contender, and return its outputs. That also warms it up."""
        work = replace(
            work,
            slices=work.slices if job.endswith("train") else [],
            valid=work.valid if job.endswith("tag") else [],
        )
        return self._process.submit(_set_up, self.module, job, work, options).result()

    def seconds(self, number: int) -> float:
        """The time of one run."""
        time.sleep(_SETTLE)
        return self._process.submit(_seconds, number).result()

    def close(self) -> float:
        """End the process, and return its peak memory in MB."""
        with self._process:
            return self._process.submit(peak_megabytes).result()


def _load(module: str) -> None:
    import_module(f"benchmarks.{module}")


def _set_up(module: str, job: str, work: Work, options: dict[str, Any]) -> list[Array]:
    global _contender
    threads.set_count(work.threads)
    _contender = getattr(import_module(f"benchmarks.{module}"), job)(work, **options)
    return _contender.outputs()


def _seconds(number: int) -> float:
    began, runs = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - began) < _SHORTEST_ROUND:
        _contender.run(number)
        runs += 1
    return elapsed / runs


def peak_megabytes() -> float:
    """This process's peak resident memory, or NaN where the system does not tell it in this way."""
    status = Path("/proc/self/status")
    return (
        int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6 if status.exists() else np.nan
    )


def check_same(
    name: str, theirs: list[Array], ours: list[Array], in_int8: bool = False, in_bfloat16: bool = False
) -> None:
    """Stop unless the outputs agree up to float32's rounding, which may change one label in 2,000.

    The network is untrained, so int8 may change one label in four. With wrong weights, most would differ.
    bfloat16 keeps 8 significant bits, so its gradients may differ by 3% of the largest.
    """
    for their, our in zip(theirs, ours, strict=True):
        if our.dtype.kind == "i":
            same = np.mean(their != our) <= (1 / 4 if in_int8 else 1 / 2000)
        else:
            same = np.abs(their - our).max() <= (3e-2 if in_bfloat16 else 2e-3) * np.abs(our).max()
        if not same:
            raise SystemExit(f"{name} gives other outputs than minicrf from the same weights.")


def whole_process(command: list[str]) -> tuple[float, float]:
    """The seconds that a command takes, and its peak memory in MB."""
    # Started from this large process, the command would inherit its peak, so a small one starts it.
    launcher = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    result = subprocess.run([sys.executable, "-c", launcher, *command], capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(result.stderr)
    seconds, peak = map(float, result.stdout.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6
