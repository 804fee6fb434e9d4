"""Numbered tasks on one shared job, on this machine's cores or on a Dask cluster."""

import os
import sys
import warnings
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs

from pcalg_joint.data.limits import within_memory
from pcalg_joint.errors import EngineError, InputError
from pcalg_joint.progress import Progress
from pcalg_joint.settings import check_jobs

Task = Callable[[Any, int], Any]
Results = Generator[Any, None, None]
_CONNECT_SECONDS = 10
_PATIENT_SECONDS = 3
# For a backend that returns nothing until it has done all it was given. Fewer would leave workers idle.
_TASKS_PER_ROUND_AND_WORKER = 8


@dataclass(frozen=True)
class Workers:
    """Where tasks run: on a Dask ``scheduler`` if there is one, and otherwise on ``n_jobs`` of joblib's."""

    n_jobs: int | None
    scheduler: Any
    progress: bool | None

    def __post_init__(self) -> None:
        check_jobs(self.n_jobs)

    def run(self, task: Task, job: Any, n_tasks: int, description: str) -> Results:
        """``task(job, number)`` for each number below ``n_tasks``, in order. Its warnings are raised here."""
        source = self._on_this_machine if self.scheduler is None else self._on_cluster
        with (
            within_memory(),
            Progress(description, n_tasks, self.progress) as bar,
            closing(source(partial(_with_warnings, task, os.getpid()), job, n_tasks)) as done,
        ):
            for result, raised in done:
                for warning in raised:
                    warnings.warn(warning, stacklevel=2)
                bar.advance()
                yield result

    def _on_this_machine(self, task: Task, job: Any, n_tasks: int) -> Results:
        n_workers, n_done = effective_n_jobs(None if self.n_jobs is None else int(self.n_jobs)), 0
        while n_workers > 1 and n_tasks - n_done > 1:
            with (
                suppress(BrokenExecutor),
                closing(_in_parallel(task, job, n_done, n_tasks, n_workers)) as done,
            ):
                for result in done:
                    n_done += 1
                    yield result
            # A worker is most often lost for want of memory, so fewer do the rest.
            n_workers //= 2
        yield from (task(job, number) for number in range(n_done, n_tasks))

    def _on_cluster(self, task: Task, job: Any, n_tasks: int) -> Results:
        try:
            from distributed import Client
            from distributed.protocol import pickle
        except ImportError:
            raise EngineError("A Dask cluster needs the dask extra. Run: pip install distributed") from None
        with ExitStack() as stack:
            client = self.scheduler
            if isinstance(client, str):
                try:
                    client = stack.enter_context(
                        Client(client, timeout=_CONNECT_SECONDS, set_as_default=False)
                    )
                except (OSError, ValueError) as error:
                    raise EngineError(f"No Dask scheduler answers at {self.scheduler!r}: {error}") from error
            elif not isinstance(client, Client):
                raise InputError(f"scheduler must be a Dask scheduler's address or a Client, not {client!r}.")
            # Scattered data die with their workers. As a task's argument they stay with the scheduler.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                sent = client.submit(pickle.loads, pickle.dumps(job), pure=False)
            futures = client.map(task, [sent] * n_tasks, range(n_tasks), pure=False)
            stack.callback(client.cancel, [sent, *futures])
            yield from (_awaited(future, client) for future in futures)


def _with_warnings(task: Task, caller: int, job: Any, number: int) -> tuple[Any, list[Any]]:
    """Another process knows neither the caller's warning filters nor where warnings should go."""
    if os.getpid() == caller:
        return task(job, number), []
    with warnings.catch_warnings(record=True, action="always") as raised:
        return task(job, number), [warning.message for warning in raised or ()]


def _in_parallel(task: Task, job: Any, first: int, end: int, n_workers: int) -> Results:
    calls = [delayed(task)(job, number) for number in range(first, end)]
    # Workers share large arrays through a file. Read-only ones would make numba compile everything again.
    pool = partial(Parallel, min(n_workers, len(calls)), mmap_mode="c")
    try:
        streaming = pool(return_as="generator")
    except ValueError:  # "multiprocessing" cannot stream
        step = _TASKS_PER_ROUND_AND_WORKER * n_workers
        with pool() as parallel:
            for start in range(0, len(calls), step):
                yield from parallel(calls[start : start + step])
        return
    results = streaming(calls)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it outside the filter)
            yield result
    finally:
        # joblib advises on the tasks that were cancelled, when an error or Ctrl-C ends the work early.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            results.close()


def _awaited(future: Any, client: Any) -> Any:
    """A task's result. Workers may be in a batch queue for hours, so their absence is told, not refused."""
    has_told = False
    while not future.done():
        with suppress(TimeoutError):
            future.exception(timeout=_PATIENT_SECONDS)
        if not (future.done() or has_told or client.nthreads()):
            has_told = True
            print(
                f"The Dask cluster has no workers. Waiting for one: dask worker {client.scheduler.address}",
                file=sys.stderr,
            )
    return future.result()
