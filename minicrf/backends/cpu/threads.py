"""Running independent kernel calls side by side.

Work is cut into a few large jobs that never wait for each other, so a busy machine slows
minicrf only in proportion. Python threads suffice, because kernels release the GIL.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import numpy  # noqa: F401  (loads the BLAS library that `_blas` looks for)
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

_chosen: int | None = None
_limiting = threading.Lock()
_this_thread = threading.local()


def count() -> int:
    """How many threads to use: the number set, or else the cores that this process may run on."""
    if getattr(_this_thread, "is_in_job", False):
        return 1  # the other cores have jobs of their own
    if _chosen is not None:
        return _chosen
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def set_count(threads: int | None) -> None:
    """Use this many threads from now on. None restores the default."""
    global _chosen
    _chosen = threads


def run(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Call each job, on up to `count()` threads including the caller's. Returns their results in order."""
    workers = min(count(), len(jobs))
    results: dict[int, Result] = {}
    waiting = iter(range(len(jobs)))

    def work() -> None:
        before, _this_thread.is_in_job = getattr(_this_thread, "is_in_job", False), True
        try:
            for index in waiting:
                results[index] = jobs[index]()
        finally:
            _this_thread.is_in_job = before

    with _one_blas_thread():
        helpers = [_pool(count() - 1).submit(work) for _ in range(workers - 1)]
        try:
            work()
        finally:
            for _ in waiting:  # after Ctrl-C or an error, no further job starts
                pass
            wait(helpers)
    for helper in helpers:
        helper.result()  # raises what the job raised
    return [results[index] for index in range(len(jobs))]


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread, since its threads would compete with ours for the cores.

    The limit applies to the whole process, so only one caller at a time sets it. A second caller would
    record 1 as the original value, and restore that for good. Apple's Accelerate obeys only the
    environment: see `util/blas.py`.
    """
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _limiting.release()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="minicrf")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a forked child inherits no threads
