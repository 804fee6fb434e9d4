"""Threads for the nodes, which are independent of one another."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from joblib import effective_n_jobs

from pcalg_joint.progress import Progress
from pcalg_joint.settings import check_jobs

Result = TypeVar("Result")


class Workers:
    """Runs a task for each node, and stops them all on an error, on Ctrl-C or when ``clock`` runs out."""

    def __init__(self, n_jobs: int | None, clock: Progress, show: bool | None) -> None:
        check_jobs(n_jobs)
        self._n_threads = effective_n_jobs(None if n_jobs is None else int(n_jobs))
        self._clock, self._show = clock, show
        self._stopped = threading.Event()

    def stage(self, description: str, n_tasks: int) -> Progress:
        """The context for calls of `map`, with one bar for them all."""
        self._bar = Progress(description, n_tasks, self._show)
        return self._bar

    def map(self, task: Callable[[int], Result], positions: Iterable[int]) -> list[Result]:
        # joblib's threads would idle between rounds of learning for longer than a round takes.
        pool, results = ThreadPoolExecutor(self._n_threads), []
        try:
            if self._n_threads == 1:
                finished: Iterable[Result] = map(task, positions)
            else:
                finished = map(_result, [pool.submit(task, position) for position in positions])
            for result in finished:
                results.append(result)
                self._bar.advance()
        except BaseException:
            self._stopped.set()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return results

    def check_in(self) -> None:
        """Tasks call this between short pieces of work."""
        if self._stopped.is_set():
            raise CancelledError
        self._clock.advance(0)


def _result(future: Future[Result]) -> Result:
    # An endless wait would not hear an interrupt from a notebook, or on Windows.
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()
