"""How this package compiles a function with numba.

Compiled code never allocates: callers pass work arrays in. That lets numba drop reference counting,
which would otherwise cost more than the small functions of a search, and halves the time to compile.
"""

import gc
import hashlib
import multiprocessing
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.extending import is_jitted

from pcalg_joint.code_cache import cached_where_possible

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would assume that nothing is infinite, and an infinite cost is how parents are capped.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "no_rewrites": True,  # They serve array expressions and indexing of mixed tuples, which we lack.
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
}
_INNER_OPTIONS: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
# Plain lines, not a bar: the first run is as often in a notebook, in R or in a batch job's log.
_SECONDS_BETWEEN_SIGNS = 8


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls. Import it by name, so that `entry` can see it."""
    return cast(Function, njit(**_INNER_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Like `inner`, for a short function whose many arrays would cost more to pass than to use."""
    return cast(Function, njit(forceinline=True, **_INNER_OPTIONS)(function))


def merged(function: Function) -> Function:
    """Like `inner`, for a function with one or two callers, into which it is copied before compiling.

    LLVM works through all that a function calls once more, so each level spared shortens the first fit.
    """
    return cast(Function, njit(inline="always", **_INNER_OPTIONS)(function))


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    # numba notices edits to the function's own file only; the cache file is named after __qualname__.
    digest = hashlib.sha256()
    for module in sorted(_compiled_modules(function.__module__, set())):
        digest.update(_source(module))
    function.__qualname__ += f"_{digest.hexdigest()[:10]}"
    return cast(Function, cached_where_possible(njit(nogil=True, **_OPTIONS)(function)))


def _compiled_modules(module: str, found: set[str]) -> set[str]:
    found.add(module)
    for value in vars(sys.modules[module]).values():
        if is_jitted(value) and value.__module__ not in found:
            _compiled_modules(value.__module__, found)
    return found


@cache
def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()


class _CompileWatch(event.TimingListener):
    """Times numba's compiling, and says why the first call is slow and that it is getting on.

    The collector rests while our code compiles: its passes over numba's objects would add a fifth.
    """

    told_at: float | None = None
    n_compiled = 0
    resting_for: object = None

    def on_start(self, started: event.Event) -> None:
        super().on_start(started)
        dispatcher = started.data["dispatcher"]
        if not dispatcher.py_func.__module__.startswith("pcalg_joint"):
            return
        if gc.isenabled():
            gc.disable()
            self.resting_for = dispatcher
        if self.told_at is None:
            self.told_at = time.monotonic()
            print(
                "pcalg_joint is compiling for this machine. Later runs skip this if it can be cached.",
                file=sys.stderr,
            )

    def on_end(self, ended: event.Event) -> None:
        super().on_end(ended)
        if ended.data["dispatcher"] is self.resting_for:
            self.resting_for = None
            gc.enable()
        if self.told_at is not None and ended.data["dispatcher"].py_func.__module__.startswith("pcalg_joint"):
            self.n_compiled += 1
            is_worker = multiprocessing.parent_process() is not None
            if time.monotonic() - self.told_at > _SECONDS_BETWEEN_SIGNS and not is_worker:
                self.told_at = time.monotonic()
                print(f"pcalg_joint is still compiling: {self.n_compiled} functions done.", file=sys.stderr)


_watch = _CompileWatch()
event.register("numba:compile", _watch)


def working_clock() -> float:
    """Seconds on a clock that stands still while numba compiles, for time limits."""
    return time.monotonic() - (_watch.duration if _watch.done else 0)
