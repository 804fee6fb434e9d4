"""Threads for pieces of a fit that are independent of one another.

joblib's would idle between short rounds for longer than a round takes, and cannot stop a running task.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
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

# The threads that may yet be started, if the work may have more than one.
_spare_threads: ContextVar[threading.Semaphore | None] = ContextVar("spare_threads", default=None)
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
    token = _spare_threads.set(threading.Semaphore(count - 1) if count > 1 else None)
    try:
        with one_blas_thread:
            yield
    finally:
        _spare_threads.reset(token)


def in_threads(
    task: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> list[Result]:
    """The task's result for each item, in order, with at ``most`` so many running at once.

    Tasks share the caller's time limit. After an error or Ctrl-C they stop at their next step of progress.
    The caller works too, and is joined whenever a thread is to spare, so calls within tasks cost little.
    """
    items, spare = list(items), _spare_threads.get()
    most_helpers = min(len(items), most or len(items)) - 1
    if spare is None or most_helpers < 1:
        return [task(item) for item in items]
    waiting, helpers = enumerate(items), list[threading.Thread]()
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    def help_out() -> None:
        try:
            for place, item in waiting:
                results[place] = task(item)
        except BaseException as error:
            errors.append(error)
            stop.set()
            deque(waiting, 0)
        finally:
            spare.release()

    try:
        with stopped_on_exit() as stop:
            for place, item in waiting:
                while len(helpers) < min(most_helpers, len(items) - 1 - place) and spare.acquire(False):
                    helpers.append(threading.Thread(target=copy_context().run, args=(help_out,)))
                    helpers[-1].start()
                results[place] = task(item)
            _wait_for(helpers, spare)
    except CancelledError:
        if not errors:
            raise
    finally:
        deque(waiting, 0)
    if errors:
        raise errors[0]
    return [results[place] for place in range(len(items))]


def counted_in_threads(
    task: Callable[[Item], Result], items: Iterable[Item], bar: Progress, most: int | None = None
) -> list[Result]:
    """`in_threads`, with each finished task as a step of the bar."""

    def counted(item: Item) -> Result:
        result = task(item)
        bar.advance()
        return result

    return in_threads(counted, items, most)


def side_by_side(first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    """The results of two different tasks."""
    one, other = in_threads(lambda task: task(), [first, second])
    return cast(Item, one), cast(Result, other)


def _wait_for(helpers: list[threading.Thread], spare: threading.Semaphore) -> None:
    """Meanwhile their tasks may start a thread in this one's place."""
    if helpers:
        spare.release()
        for helper in helpers:
            # An endless wait would not hear an interrupt from a notebook, or on Windows.
            while helper.is_alive():
                helper.join(0.1)
        spare.acquire()
