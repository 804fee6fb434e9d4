"""A progress bar and a time limit for long work."""

import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, Self, TypeVar

from pcalg_joint.compiled import working_clock
from pcalg_joint.errors import TimeLimitError
from pcalg_joint.settings import check_time_limit

Item = TypeVar("Item")

_QUIET_SECONDS = 1.0
# A terminal has room for one live bar, which the outermost piece of work gets.
_terminal = threading.Lock()


class _Job(NamedTuple):
    started: float = 0.0
    time_limit: float | None = None
    show: bool | None = None

    def time_left(self) -> float | None:
        if self.time_limit is None:
            return None
        if (left := self.time_limit - (working_clock() - self.started)) <= 0:
            raise TimeLimitError
        return left


_job = ContextVar("job", default=_Job())  # noqa: B039 - it is immutable
_stops: ContextVar[tuple[threading.Event, ...]] = ContextVar("stops", default=())


@contextmanager
def whole_fit(time_limit: float | None, show: bool | None) -> Iterator[None]:
    """Every `Progress` within shares this time limit, and shows a bar as asked here."""
    check_time_limit(time_limit)
    token = _job.set(_Job(working_clock(), time_limit, show))
    try:
        yield
    except TimeLimitError as error:
        error.args = (f"The fit reached its time limit of {time_limit:g} s and did not finish.",)
        raise
    finally:
        _job.reset(token)


@contextmanager
def stopped_on_exit() -> Iterator[threading.Event]:
    """Work in this context, or a thread's copy of it, ends at its next step once the block is left.

    Setting the event ends it sooner.
    """
    stop = threading.Event()
    token = _stops.set((*_stops.get(), stop))
    try:
        yield stop
    finally:
        stop.set()
        _stops.reset(token)


def time_left() -> float | None:
    """The seconds that the enclosing fit has left, if it has a limit."""
    return _job.get().time_left()


class Progress:
    """Context manager that counts work, shows a bar after a second, and enforces a time limit.

    Parameters
    ----------
    description : str
        What is being done, such as "Searching".
    total : int, optional
        The amount of work, where it is known.
    show : bool, optional
        By default the bar shows only on a terminal.
    time_limit : float, optional
        Seconds after which `advance` raises TimeLimitError. Compiling does not count.
    """

    def __init__(
        self,
        description: str,
        total: float | None = None,
        show: bool | None = None,
        time_limit: float | None = None,
    ) -> None:
        check_time_limit(time_limit)
        self._description = description
        self._total = total
        self._job = _job.get()
        show = self._job.show if show is None else show
        self._wanted = sys.stderr.isatty() if show is None else show
        self._time_limit = time_limit
        self._done = 0.0
        self._bar: Any = None
        self._drawing = threading.Lock()

    def __enter__(self) -> Self:
        self._started = working_clock()
        self._has_terminal = self._wanted and _terminal.acquire(blocking=False)
        return self

    def __exit__(self, *exception: object) -> None:
        with self._drawing:
            if self._bar is not None:
                self._bar.stop()
            if self._has_terminal:
                self._has_terminal = False
                _terminal.release()

    def advance(self, amount: float = 1) -> None:
        """Count finished work. Any thread may."""
        if any(stop.is_set() for stop in _stops.get()):
            raise CancelledError
        self._done += amount
        self._job.time_left()
        elapsed = working_clock() - self._started
        if self._time_limit is not None and elapsed > self._time_limit:
            raise TimeLimitError(
                f"{self._description} reached its time limit of {self._time_limit:.3g} s and did not finish."
            )
        with self._drawing:
            if self._has_terminal and elapsed > _QUIET_SECONDS:
                self._bar = self._bar or self._start_bar()
                self._bar.update(self._bar.task_ids[0], completed=self._done)

    def over(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, each counted as a step."""
        for item in items:
            yield item
            self.advance()

    def _start_bar(self) -> Any:
        from rich import console, progress

        bar = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.MofNCompleteColumn()
            if self._total
            else progress.TextColumn("{task.completed:,.0f} steps"),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
        )
        bar.add_task(self._description, total=self._total)
        bar.start()
        return bar
