"""Call R functions in whichever R this process has."""

import logging
import os
import re
import shutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pcalg_joint.errors import EngineError, warn_user

LOADER = str(Path(__file__).with_name("r") / "load.R")
_CANNOT_LOAD = "rpy2 cannot load this R ({}). With an R older than 4.5, run: pip install 'rpy2<3.6'"

# Takes the arguments of guarded_call() in r/call.R and returns its result.
Host = Callable[[str, list[Any]], dict[str, Any]]
_attached: list[Host] = []


def inside_r() -> bool:
    """Whether R hosts this Python. Child processes inherit the variable, hence the process id."""
    return re.search(rf"\bPID={os.getpid()}\b", os.environ.get("R_SESSION_INITIALIZED", "")) is not None


def attach(host: Host) -> None:
    """Send calls to the hosting R process. The R package does this when it starts Python."""
    _attached[:] = [host]


def start() -> Host:
    """Start R and load pcalg, once. Raises an EngineError with the command that mends what is missing."""
    if _attached:
        return _attached[0]
    if inside_r():
        # rpy2 would abort this process, or take Ctrl-C from R for good.
        raise EngineError("Inside R, reach pcalg through the R package: library(pcalgjoint).")
    host = _embed_r()
    if isinstance(host, str):
        raise EngineError(host)
    return host


def has_rpy2() -> bool:
    """Whether rpy2 is installed and may be used. Nothing is imported."""
    return not inside_r() and find_spec("rpy2") is not None


def can_embed() -> bool:
    """Whether rpy2 can run pcalg. R is started only once rpy2 has loaded and pcalg has been found."""
    if not has_rpy2() or _rpy2_fault():
        return False
    from pcalg_joint.rsession import embedded

    try:
        return embedded.may_have_pcalg() and callable(start())
    except (EngineError, OSError):
        return False


@cache
def _rpy2_fault() -> str | None:
    """Import rpy2, and say what stands in its way. That is remembered: rpy2 cannot be loaded twice."""
    if find_spec("rpy2") is None:
        return "The pcalg engine needs rpy2 and R. With R installed, run: pip install rpy2"
    home = os.environ.get("R_HOME")
    if not (os.path.isdir(home) if home else shutil.which("R")):
        return "R was not found. Install it (on Debian: apt-get install r-base-dev), or set R_HOME."
    # rpy2 logs each way of loading R that fails, to users who may never have asked for R.
    log = logging.getLogger("rpy2")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        import_module("pcalg_joint.rsession.embedded")
    except Exception as cause:  # a missing symbol of R's is an ffi.error, not an ImportError
        return _CANNOT_LOAD.format(cause)
    finally:
        log.setLevel(level)
    return None


@cache
def _embed_r() -> Host | str:
    """R in this process, or what stands in its way."""
    if fault := _rpy2_fault():
        return fault
    from pcalg_joint.rsession import embedded

    try:
        embedded.start(LOADER)
    except EngineError:
        raise  # pcalg is missing, and may yet be installed
    except Exception as cause:
        return _CANNOT_LOAD.format(cause)
    return embedded.call


def run(function: str, *arguments: Any) -> Any:
    """Call an R function, with pcalg's names in scope.

    Parameters
    ----------
    function : str
        R source that evaluates to a function. Users' text belongs in the arguments, never here.
    *arguments
        None, scalars, arrays (R vectors and matrices), lists and dicts (R lists), or R objects. An argument
        may also be a Python function that returns a value: R may call it until ``run`` returns.

    Returns
    -------
    object
        R vectors and matrices as arrays, lists as lists or dicts, NULL as None, anything else as it is.

    Raises
    ------
    EngineError
        If R or pcalg is missing, or R fails. An exception in a Python argument arrives as itself.
    """
    failures: list[BaseException] = []

    def recording(callback: Callable[..., Any]) -> Callable[..., Any]:
        def call(*values: Any) -> Any:
            try:
                return callback(*values)
            except BaseException as failure:
                failures.append(failure)
                raise

        return call

    outcome = start()(function, [recording(item) if callable(item) else item for item in arguments])
    if failures:
        raise failures.pop()
    if "interrupted" in outcome:
        raise KeyboardInterrupt
    if "error" in outcome:
        raise EngineError(f"R failed: {outcome['error'][0]}")
    for message in outcome["warnings"]:
        warn_user(f"R: {message}")
    return outcome["value"]
