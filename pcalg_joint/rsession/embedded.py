"""R inside this process, through rpy2.

R runs on a worker thread while the caller waits. Python raises KeyboardInterrupt only on the main thread, so
Ctrl-C arrives at once and never in the middle of a callback, where rpy2 would lose it.
"""

import atexit
import inspect
import subprocess
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from contextvars import copy_context
from functools import cache
from pathlib import Path
from threading import Event, local
from typing import Any

import numpy as np
from rpy2 import rinterface
from rpy2.rinterface_lib import callbacks, embedded, openrlib

from pcalg_joint.errors import EngineError
from pcalg_joint.rsession.surroundings import surroundings_kept

INSTALL_PCALG = """Rscript -e 'install.packages("BiocManager"); BiocManager::install("pcalg")'"""
# The set-up script keeps R packages inside the Python environment.
_OWN_LIBRARY = str(Path(sys.prefix, "r-library"))

_DTYPES = {rinterface.BoolSexpVector: bool, rinterface.IntSexpVector: int, rinterface.FloatSexpVector: float}

_loaded: dict[str, Any] = {}
# The Python functions that R may call now. rpy2 never frees a function that it has wrapped, so it wraps only
# _dispatch, which finds the others here.
_exposed: list[Callable[..., Any]] = []
_thread = local()


def start(loader: str) -> None:
    """Start R, and load pcalg and our R code."""
    _on_r_thread(lambda _: _load(loader))


@cache
def may_have_pcalg() -> bool:
    """Whether R is worth starting. Another process is asked, since R can never be taken out of this one."""
    if embedded.isinitialized():
        return True
    question = "find.package('pcalg', c(.libPaths(), commandArgs(TRUE)))"
    rscript = Path(str(openrlib.R_HOME), "bin", "Rscript")
    command = [str(rscript), "--default-packages=NULL", "-e", question, _OWN_LIBRARY]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def call(function: str, arguments: list[Any]) -> dict[str, Any]:
    """Call guarded_call() in r/call.R."""

    def job(abandoned: Event) -> dict[str, Any]:
        usual = callbacks.processevents

        def interrupt_if_abandoned() -> None:
            # Only once: R catches the first interrupt, and one that reached rpy2 would end the process.
            if abandoned.is_set():
                callbacks.processevents = usual
                raise KeyboardInterrupt

        try:
            guarded_call, in_r = _loaded["bridge"]["guarded_call"], _to_r(arguments)
            callbacks.processevents = interrupt_if_abandoned
            outcome = guarded_call(function, in_r)
        finally:
            callbacks.processevents = usual
            _exposed.clear()
        return _to_python(outcome)

    return _on_r_thread(job)


def _on_r_thread(job: Callable[[Event], Any]) -> Any:
    """Run a job under R's lock. Its argument is set once the caller has stopped waiting."""
    if hasattr(_thread, "abandoned"):
        raise EngineError("A score cannot start another pcalg call while pcalg is searching on it.")
    abandoned = Event()

    def locked() -> Any:
        _thread.abandoned = abandoned
        with openrlib.rlock:
            return None if abandoned.is_set() else job(abandoned)

    # A thread per call, because a lasting one would be missing from a forked child.
    worker = ThreadPoolExecutor(1, thread_name_prefix="R")
    future = worker.submit(copy_context().run, locked)
    try:
        return future.result()
    finally:
        abandoned.set()
        worker.shutdown(wait=future.done())


def _load(loader: str) -> None:
    if _loaded:
        return
    base = rinterface.baseenv
    # An R that the user started stays as they have it.
    with nullcontext() if embedded.isinitialized() else surroundings_kept(), warnings.catch_warnings():
        # rpy2 warns about the thread, and about each environment variable that R overrides.
        warnings.simplefilter("ignore", UserWarning)
        rinterface.initr()
        base[".libPaths"](rinterface.StrSexpVector([*base[".libPaths"](), _OWN_LIBRARY]))
        if not base["requireNamespace"]("pcalg", quietly=True)[0]:
            raise EngineError(f"R cannot load pcalg. Install it with: {INSTALL_PCALG}")
    bridge = base["source"](loader, local=base["new.env"]())[0](str(Path(loader).parent))
    _loaded.update(bridge=bridge, dispatch=rinterface.rternalize(_dispatch))
    # rpy2 cannot free a wrapped function once its own module is gone.
    atexit.register(_loaded.clear)


def _dispatch(position: Any, *values: Any) -> Any:
    if not _thread.abandoned.is_set():
        with suppress(BaseException):  # session.run has kept the exception
            return _to_r(_exposed[position[0]](*map(_to_python, values)))
    return rinterface.emptyenv  # R stops on this


# rpy2 inspects the signature at every call, which would cost more than the rest of the round trip.
_dispatch.__signature__ = inspect.signature(_dispatch)  # type: ignore[attr-defined]


def _to_r(value: Any) -> Any:
    if value is None:
        return rinterface.NULL
    if isinstance(value, rinterface.Sexp):
        return value
    if isinstance(value, dict):
        named = _to_r(list(value.values()))
        named.names = rinterface.StrSexpVector(list(value))
        return named
    if isinstance(value, list | tuple):
        return rinterface.ListSexpVector([_to_r(item) for item in value])
    if callable(value):
        _exposed.append(value)
        return _loaded["bridge"]["python_function"](_loaded["dispatch"], len(_exposed) - 1)
    array = np.asarray(value)
    flat = array.ravel(order="F")
    if array.dtype.kind == "f":
        vector = rinterface.FloatSexpVector.from_memoryview(flat.astype(float, copy=False).data)
    elif array.dtype.kind in "iub":
        vector = rinterface.IntSexpVector.from_memoryview(flat.astype(np.intc).data)
        if array.dtype.kind == "b":
            vector = rinterface.baseenv["as.logical"](vector)
    else:
        vector = rinterface.StrSexpVector(flat.tolist())
    if array.ndim > 1:
        vector.do_slot_assign("dim", rinterface.IntSexpVector(array.shape))
    return vector


def _to_python(value: Any) -> Any:
    if value is rinterface.NULL:
        return None
    if isinstance(value, rinterface.ListSexpVector):
        items = [_to_python(item) for item in value]
        return items if value.names is rinterface.NULL else dict(zip(value.names, items, strict=True))
    if type(value) in _DTYPES:
        return np.array(value.memoryview() if len(value) else [], dtype=_DTYPES[type(value)])
    if isinstance(value, rinterface.StrSexpVector):
        return np.array(list(value), dtype=object)
    return value
