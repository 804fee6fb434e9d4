"""Threads for the nodes, which are independent of one another.

joblib's would idle between rounds of learning for longer than a round takes, and cannot stop a running task.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from joblib import effective_n_jobs

from pcalg_joint.progress import Progress
from pcalg_joint.settings import check_jobs

Result = TypeVar("Result")


class Threads:
    """Runs numbered tasks until ``clock`` runs out. Closing it stops those that an error or Ctrl-C left."""

    def __init__(self, n_jobs: int | None, clock: Progress, show: bool | None) -> None:
        check_jobs(n_jobs)
        self._n_threads = effective_n_jobs(None if n_jobs is None else int(n_jobs))
        self._pool, self._closed = ThreadPoolExecutor(self._n_threads), threading.Event()
        self.clock, self._show = clock, show

    def bar(self, description: str, n_tasks: int) -> Progress:
        return Progress(description, n_tasks, self._show)

    def map(self, task: Callable[[int], Result], numbers: Iterable[int], bar: Progress) -> list[Result]:
        if self._n_threads == 1:
            finished: Iterable[Result] = map(task, numbers)
        else:
            finished = map(_result, [self._pool.submit(task, number) for number in numbers])
        results = []
        for result in finished:
            results.append(result)
            bar.advance()
        return results

    def check_in(self) -> None:
        """Tasks call this between short pieces of work."""
        if self._closed.is_set():
            raise CancelledError
        self.clock.advance(0)

    def close(self) -> None:
        self._closed.set()
        self._pool.shutdown(wait=False, cancel_futures=True)


def _result(future: Future[Result]) -> Result:
    # An endless wait would not hear an interrupt from a notebook, or on Windows.
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()
