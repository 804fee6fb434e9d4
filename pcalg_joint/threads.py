"""Threads for pieces of a fit that are independent of one another.

joblib's would idle between short rounds for longer than a round takes, and cannot stop a running task.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar, cast

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from pcalg_joint.progress import Progress, stopped_on_exit
from pcalg_joint.settings import check_jobs

Item = TypeVar("Item")
Result = TypeVar("Result")

# How many threads may work at once, and a turn for each that is not yet working.
_allowance = ContextVar("allowance", default=(1, threading.Semaphore(0)))
# It heeds a container's or a batch job's share of the machine, and takes a while to find out.
_n_cores = cache(cpu_count)


class _OneBlasThread:
    """Holds BLAS to one thread while any fit runs.

    Its threads spin while they wait. Beside ours and another busy program, they slow a fit several times.
    """

    def __init__(self) -> None:
        self._lock, self._n_inside, self._libraries = threading.Lock(), 0, cache(ThreadpoolController)

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_inside:
                self._limit = self._libraries().limit(limits=1, user_api="blas")
            self._n_inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_inside -= 1
            if not self._n_inside:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Let the work within use this many threads. -1 is one for each core, and so is None.

    None heeds OMP_NUM_THREADS, by which joblib, Dask and clusters keep their workers from crowding.
    """
    check_jobs(n_jobs)
    if n_jobs is None:
        allowed = os.environ.get("OMP_NUM_THREADS", "")
        n_jobs = min(int(allowed), _n_cores()) if allowed.isdecimal() else -1
    count = max(int(n_jobs if n_jobs >= 0 else _n_cores() + 1 + n_jobs), 1)
    token = _allowance.set((count, threading.Semaphore(count - 1)))
    try:
        with one_blas_thread:
            yield
    finally:
        _allowance.reset(token)


def in_threads(
    task: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> list[Result]:
    """The task's result for each item, in order, with at ``most`` so many running at once.

    Tasks share the caller's time limit. After an error or Ctrl-C they stop at their next step of progress.
    A caller gives up its turn while it waits, so tasks within tasks take whichever core falls idle.
    """
    items, (n_threads, turns) = list(items), _allowance.get()
    count = min(n_threads, len(items), most or len(items))
    if count <= 1:
        return [task(item) for item in items]

    def in_turn(item: Item) -> Result:
        with turns:
            return task(item)

    pool = ThreadPoolExecutor(count)
    turns.release()
    try:
        with stopped_on_exit():
            futures = [pool.submit(copy_context().run, in_turn, item) for item in items]
            results = [_result(future) for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    turns.acquire()
    return results


def counted_in_threads(task: Callable[[Item], Result], items: Iterable[Item], bar: Progress) -> list[Result]:
    """`in_threads`, with each finished task as a step of the bar."""

    def counted(item: Item) -> Result:
        result = task(item)
        bar.advance()
        return result

    return in_threads(counted, items)


def side_by_side(first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    """The results of two different tasks."""
    one, other = in_threads(lambda task: task(), [first, second])
    return cast(Item, one), cast(Result, other)


def _result(future: Future[Result]) -> Result:
    # An endless wait would not hear an interrupt from a notebook, or on Windows.
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()
