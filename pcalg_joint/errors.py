"""The package's exceptions, and the wording that they share."""

import re
import warnings
from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from inspect import currentframe
from traceback import walk_stack
from typing import Any

_NUMPY_SCALAR = re.compile(
    r"""\bnp\.(?:(?:u?int|float|complex|datetime)\d+|longdouble|str_|bytes_)"""
    r"""\((b?'(?:[^'\\]|\\.)*'|b?"(?:[^"\\]|\\.)*"|[^()]*)\)|\bnp\.(True|False)_"""
)


class _PlainMessage(Exception):
    """Names and labels often arrive as NumPy scalars, whose repr is np.int64(3) where the user wrote 3."""

    def __str__(self) -> str:
        return _NUMPY_SCALAR.sub(r"\1\2", super().__str__())


class PcalgJointError(_PlainMessage):
    """Base of every error that this package raises on purpose."""


class InputError(PcalgJointError, ValueError):
    """The data or a setting cannot be used. The message names the cause."""


class LimitError(InputError):
    """The input is past a stated limit."""


class DependentColumnsError(InputError):
    """Some columns are an exact linear function of others."""


class EngineError(PcalgJointError, RuntimeError):
    """A search engine is missing or failed."""


class TimeLimitError(PcalgJointError, TimeoutError):
    """The time limit ended the work. ``graph`` is the unfinished graph, where there is one."""

    graph: Any = None


class PcalgJointWarning(_PlainMessage, UserWarning):
    """The result stands, but something about it should be known."""


def warn_user(message: str) -> None:
    """Warn at the line of the user's that called into the package, however deep the cause lies."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe())]
    ours = [depth for depth, name in enumerate(modules, 1) if name.partition(".")[0] == __package__]
    warnings.warn(message, PcalgJointWarning, stacklevel=max(ours) + 1)


def counted(n: int, noun: str) -> str:
    """``1 edge``, or ``1,200 edges``."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listed(items: Iterable[Hashable], most: int = 8) -> str:
    """Quote the first few items for a message, and count the rest."""
    quoted = [repr(str(item)) for item in items]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def nearest_name(name: Hashable, known: Iterable[Hashable]) -> str:
    """A sentence that offers the most similar of the known names, or the first few if none is like it."""
    by_folded = {str(item).casefold(): item for item in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.4)
    if nearest:
        return f" The nearest name is {by_folded[nearest[0]]!r}."
    return f" The choices are {listed(by_folded.values(), 5)}." if by_folded else ""


def unknown_name(name: Hashable, known: Iterable[Hashable], what: str) -> InputError:
    """The error for a name that is not among ``known``."""
    return InputError(f"Unknown {what} {name!r}.{nearest_name(name, known)}")
