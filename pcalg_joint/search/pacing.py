"""Cutting compiled work into calls short enough for Ctrl-C and time limits."""

import time
from collections.abc import Iterator

from pcalg_joint.progress import Progress

_SECONDS_A_CALL = 0.05
_GROWTH = 8


class Pacer:
    """Sizes each slice of one kind of work by how long the caller took over the last."""

    def __init__(self, bar: Progress, first_length: int = 4) -> None:
        self._bar = bar
        self._length = first_length

    def slices(self, count: int) -> Iterator[slice]:
        """Slices that cover ``range(count)``."""
        start = 0
        while start < count:
            length, began = min(self._length, count - start), time.perf_counter()
            yield slice(start, start + length)
            seconds = max(time.perf_counter() - began, _SECONDS_A_CALL / _GROWTH)
            self._bar.advance(length)
            start += length
            if length == self._length or seconds > _SECONDS_A_CALL:
                self._length = max(1, int(length * _SECONDS_A_CALL / seconds))
