"""Doing runs in parallel, each on one core: in processes on this machine, or on a Dask cluster.

Both are a `Pool`, which is a standard `Executor` and its size. `outcomes` schedules runs on either.
"""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from itertools import islice
from multiprocessing.connection import Connection
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from minicrf.backends.cpu import threads
from minicrf.reproduction.experiment import Experiment, PlannedRun, train
from minicrf.storage.runs import Run
from minicrf.util.blas import ONE_THREAD
from minicrf.util.errors import MinicrfError
from minicrf.util.extras import imported

log = logging.getLogger("minicrf")

CONNECT_SECONDS = 10
WAIT_SECONDS = 0.5  # between looks for a cluster's new workers, and for Ctrl-C, which ends no wait on Windows
MOST_ON_WINDOWS = 61  # processes in a pool
_one_at_a_time = threading.Lock()  # a Dask worker may have threads, and autograd's state is the process's


class Pool(NamedTuple):
    """Workers to send runs to."""

    executor: Executor
    size: Callable[[], int]  # how many there are now, since a cluster's may join and leave


def outcomes(plan: Iterator[PlannedRun], experiment: Experiment, pool: Pool) -> Iterator[Run | MinicrfError]:
    """Each run's result or error, as it finishes. A run is taken from `plan` only when a worker is free."""
    pickled = pickle.dumps(experiment)  # it goes with each run, so that workers need no shared disk
    running: dict[Future[Run], PlannedRun] = {}
    while True:
        free = max(pool.size(), 1) - len(running)  # with no workers yet, one run waits for the first
        for planned in islice(plan, max(free, 0)):
            running[pool.executor.submit(_work, planned, pickled)] = planned
        if not running:
            return
        for future in wait(running, WAIT_SECONDS, FIRST_COMPLETED).done:
            name, error = running.pop(future).name, future.exception()
            if error is None or isinstance(error, BrokenProcessPool):
                yield future.result()
            elif isinstance(error, MinicrfError):
                yield MinicrfError(f"{name} failed: {error}")
            else:
                advice = "Check the workers' memory, and their version of minicrf."
                yield MinicrfError(f"{name} failed: {error!r:.200}. {advice}")


def _work(planned: PlannedRun, pickled: bytes) -> Run:
    threads.set_count(1)
    threadpool_limits(1)
    with _one_at_a_time:
        return train(planned, pickle.loads(pickled))


@contextmanager
def processes(count: int) -> Iterator[Pool]:
    """`count` processes on this machine. On Ctrl-C or an error, they stop at once, even in mid-run."""
    context = multiprocessing.get_context("spawn")  # threads and BLAS do not survive a fork
    count = min(count, MOST_ON_WINDOWS) if sys.platform == "win32" else count
    workers_end, our_end = context.Pipe(duplex=False)
    with (
        _inherited(ONE_THREAD),
        ProcessPoolExecutor(count, context, _start_worker, (workers_end,)) as executor,
    ):
        try:
            yield Pool(executor, lambda: count)
        except BrokenProcessPool as error:
            raise MinicrfError(
                "A worker process died, perhaps for lack of memory. Finished runs are kept: "
                "repeat the command, with fewer `workers`."
            ) from error
        except BaseException:
            our_end.close()
            raise


@contextmanager
def _inherited(variables: dict[str, str]) -> Iterator[None]:
    """Processes that start in this block get these variables, unless the user has set them."""
    added = {name: value for name, value in variables.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def _start_worker(pipe: Connection) -> None:
    """Log to standard error, and exit as soon as the parent closes its end of the pipe, or is killed."""

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    """The workers of the Dask scheduler at `address`. If one dies, Dask gives its run to another."""
    distributed = imported("distributed", "cluster", "`scheduler`")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MinicrfError(
            f"Cannot reach a Dask scheduler at {address}. Give the address that `dask scheduler` prints."
        ) from error
    lost = f"Lost the scheduler at {address}. Finished runs are kept: repeat the command to go on."

    def size() -> int:
        with suppress(OSError):
            if client.status == "running":
                return len(client.nthreads())
        raise MinicrfError(lost)

    try:
        if not size():
            log.warning("The cluster has no workers yet. Start some: dask worker %s --nthreads 1", address)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield Pool(client.get_executor(pure=False), size)
    except CancelledError as error:
        raise MinicrfError(lost) from error
    finally:
        client.close()
