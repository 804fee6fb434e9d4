"""Threads for the nodes, which are independent of one another."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from pcalg_joint.progress import Progress
from pcalg_joint.threads import in_threads

Result = TypeVar("Result")


class Threads(NamedTuple):
    """Runs numbered tasks until ``clock`` runs out."""

    clock: Progress
    show: bool | None

    def bar(self, description: str, n_tasks: int) -> Progress:
        return Progress(description, n_tasks, self.show)

    def map(self, task: Callable[[int], Result], numbers: Iterable[int], bar: Progress) -> list[Result]:
        def counted(number: int) -> Result:
            result = task(number)
            bar.advance()
            return result

        return in_threads(counted, numbers)

    def check_in(self) -> None:
        """Tasks call this between short pieces of work."""
        self.clock.advance(0)
