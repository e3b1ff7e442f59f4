"""`python -m benchmarks`: minicrf against its peers on the CPU, on real SwDA."""

import json
import os
import platform
import sys
import sysconfig
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from statistics import median
from typing import Any

import click
import cpuinfo
from threadpoolctl import threadpool_info

from benchmarks.measure import Worker, check_same, whole_process
from benchmarks.output import duration, head, row, speed_up, spread
from benchmarks.work import EXAMPLE, Work, data_option, prepare, with_transformer
from minicrf import MinicrfError
from minicrf.backends.cpu import bfloat16
from minicrf.backends.cpu import threads as our_threads

Row = dict[str, Any]
SetUps = list[dict[str, Any]]

_TRAINING = [{"waste": waste} for waste in (100, None, 40, 250, 600)]
_ONNX = [{"waste": waste} for waste in (1000, 250, 4000)]
# For each job, its peers: (name, module, set-ups to choose the fastest from, likeliest first).
JOBS: dict[str, list[tuple[str, str, SetUps]]] = {
    "train": [("PyTorch", "torch_peer", _TRAINING)],
    "tag": [
        ("PyTorch", "torch_peer", [{"waste": w, "together": n} for w in (250, None) for n in (28, 8, 112)]),
        ("ONNX Runtime", "onnx_peer", _ONNX),
        ("ONNX Runtime, int8", "onnx_peer", [options | {"int8": True} for options in _ONNX]),
    ],
    "transformer_train": [("PyTorch", "bert_peer", [{"waste": waste} for waste in (60, 25, 150)])],
    "transformer_tag": [
        ("PyTorch", "bert_peer", [{"waste": waste} for waste in (40, 150)]),
        ("ONNX Runtime, int8", "onnx_peer", [{"waste": waste, "int8": True} for waste in (64, 24, 200)]),
    ],
    "crf_gradient": [("pytorch-crf", "torch_peer", [{}]), ("JAX", "jax_peer", [{}])],
    "crf_viterbi": [("pytorch-crf", "torch_peer", [{}]), ("JAX", "jax_peer", [{}])],
}
IN_FEWER_BITS = {"train": ["int16"], "tag": ["int8"], "transformer_tag": ["int8"]}  # minicrf's other entries
if bfloat16.IS_POSSIBLE:
    IN_FEWER_BITS["train"].append("bfloat16")
    JOBS["train"].append(
        ("PyTorch, bfloat16", "torch_peer", [each | {"bfloat16": True} for each in _TRAINING])
    )
LIBRARIES = ["numpy", "numba", "torch", "pytorch-crf", "onnxruntime", "jax", "transformers"]


def fastest(module: str, job: str, work: Work, set_ups: SetUps) -> dict[str, Any]:
    """The set-up that wins a short trial."""
    if len(set_ups) == 1:
        return set_ups[0]
    worker, times = Worker(module), []
    for options in set_ups:
        worker.set_up(job, replace(work, slices=[work.slices[0][:12]]), options)
        times.append(min(worker.seconds(0) for _ in range(3 if job.endswith("train") else 1)))
        click.echo(f"  {module} with {options}: {times[-1]:.2f} s", err=True)
    worker.close()
    return set_ups[times.index(min(times))]


def race(job: str, work: Work, quick: bool) -> list[Row]:
    """Check that the contenders agree, then time them in turn, round after round."""
    work = work.decisive() if job.endswith("tag") else work
    ours = {"float32": {}} | {name: {"backend": name} for name in IN_FEWER_BITS.get(job, [])}
    workers = {name: Worker("ours") for name in ours} | {
        name: Worker(module) for name, module, _ in JOBS[job]
    }
    chosen = {
        name: fastest(module, job, work, set_ups[:1] if quick else set_ups)
        for name, module, set_ups in JOBS[job]
    }
    outputs = {name: workers[name].set_up(job, work, options) for name, options in (ours | chosen).items()}
    for name, found in outputs.items():
        check_same(name, found, outputs["float32"], in_int8="int8" in name, in_bfloat16="bfloat16" in name)
    rounds = [{name: worker.seconds(n) for name, worker in workers.items()} for n in range(len(work.slices))]
    peaks = {name: worker.close() for name, worker in workers.items()}
    return [
        summary(job, own, peer, rounds, peaks) | {"set_up": options}
        for own in ours
        for peer, options in chosen.items()
    ]


def start_up(count: int) -> list[Row]:
    """Whole processes, with the kernels cached."""
    minicrf = str(Path(sysconfig.get_path("scripts"), "minicrf"))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each run would compile every module again
    rows = []
    for job, arguments in ("tag a small file", ["tag", str(EXAMPLE)]), ("--help", ["--help"]):
        commands = {"minicrf": [minicrf, *arguments], "import numba": [sys.executable, "-c", "import numba"]}
        runs = [
            {name: whole_process(command) for name, command in commands.items()} for _ in range(count + 1)
        ]
        rounds = [{name: seconds for name, (seconds, _) in run.items()} for run in runs[1:]]
        rows.append(
            summary(
                job, "minicrf", "import numba", rounds, {name: peak for name, (_, peak) in runs[-1].items()}
            )
        )
    return rows


def summary(job: str, own: str, peer: str, rounds: list[dict[str, float]], peaks: dict[str, float]) -> Row:
    total = sum if job == "train" else median  # the rounds of training are slices of one epoch
    ratios = [times[peer] / times[own] for times in rounds]
    return {
        "work": job if own == "minicrf" else f"{job}, {own}",
        "peer": peer,
        "seconds": total(times[own] for times in rounds),
        "peer_seconds": total(times[peer] for times in rounds),
        "speed_up": spread(ratios),
        "peak_mb": peaks[own],
        "peer_peak_mb": peaks[peer],
    }


@click.command()
@data_option
@click.option("--threads", type=click.IntRange(min=1), default=our_threads.count(), show_default=True)
@click.option("--only", type=click.Choice([*JOBS, "start_up"]), multiple=True, help="Run only this job.")
@click.option("--quick", is_flag=True, help="12 conversations and 3 rounds.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def main(data: Path | None, threads: int, only: tuple[str, ...], quick: bool, as_json: bool) -> None:
    """Time minicrf and its peers. Run it on an idle machine."""
    try:
        versions = {name: version(name) for name in LIBRARIES}
        work = prepare(data, threads, rounds=3 if quick else 10, limit=12 if quick else None)
    except PackageNotFoundError as error:
        raise click.ClickException(
            f"{error.name} is missing. Install the dependency group `peers`."
        ) from error
    except MinicrfError as error:
        raise click.ClickException(str(error)) from error
    # The workers inherit these. JAX has no setting but the affinity.
    os.environ.update(
        dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
    )
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])

    rows = []
    for job in only or [*JOBS, "start_up"]:
        click.echo(f"Timing {job}", err=True)
        own = with_transformer(data, threads, 3 if quick else 7) if job.startswith("transformer") else work
        rows += start_up(len(work.slices)) if job == "start_up" else race(job, own, quick)
    machine = {
        "processor": cpuinfo.get_cpu_info().get("brand_raw", platform.machine()),
        "threads": threads,
        "blas": [f"{pool['internal_api']} {pool.get('architecture', '')}" for pool in threadpool_info()],
        "python": platform.python_version(),
        **versions,
    }
    if as_json:
        click.echo(json.dumps({"machine": machine, "quick": quick, "rows": rows}, indent=2))
        return
    click.echo(", ".join(f"{name} {value}" for name, value in machine.items()))
    click.echo(
        head("work", "peer", "minicrf", "peer's time", "speed-up: median (range)", "peak MB: ours, peer's")
    )
    for each in rows:
        times = duration(each["seconds"]), duration(each["peer_seconds"])
        peaks = f"{each['peak_mb']:.0f}, {each['peer_peak_mb']:.0f}"
        click.echo(row(each["work"], each["peer"], *times, speed_up(each["speed_up"]), peaks))


if __name__ == "__main__":
    main()
