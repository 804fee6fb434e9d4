"""Numbered tasks on one shared job, on this machine's cores or on a Dask cluster."""

import warnings
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs

from pcalg_joint.analysis.forked import may_fork, run_forked
from pcalg_joint.errors import EngineError, InputError
from pcalg_joint.progress import Progress
from pcalg_joint.settings import check_jobs

Task = Callable[[Any, int], Any]
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """Where tasks run: on a Dask ``scheduler`` if there is one, and otherwise on ``n_jobs`` of joblib's."""

    n_jobs: int | None
    scheduler: Any
    progress: bool | None

    def __post_init__(self) -> None:
        check_jobs(self.n_jobs)

    def run(self, task: Task, job: Any, n_tasks: int, description: str) -> Generator[Any, None, None]:
        """``task(job, number)`` for each number below ``n_tasks``, in any order."""
        source = self._on_this_machine if self.scheduler is None else self._on_cluster
        with (
            Progress(description, n_tasks, self.progress) as bar,
            closing(source(task, job, n_tasks)) as done,
        ):
            for result in done:
                bar.advance()
                yield result

    def _on_this_machine(self, task: Task, job: Any, n_tasks: int) -> Generator[Any, None, None]:
        n_workers = min(effective_n_jobs(None if self.n_jobs is None else int(self.n_jobs)), n_tasks)
        if n_workers > 1 and may_fork():
            return run_forked(partial(task, job), n_tasks, n_workers)
        parallel = Parallel(n_workers, return_as="generator")
        return parallel(delayed(task)(job, number) for number in range(n_tasks))

    def _on_cluster(self, task: Task, job: Any, n_tasks: int) -> Generator[Any, None, None]:
        try:
            from distributed import Client, as_completed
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
            for _, result in as_completed(futures, with_results=True, loop=client.loop):
                yield result
