"""numba's disk cache, made optional: where it cannot be kept or read, the code is compiled and runs."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import config
from numba.core.errors import NumbaError
from numba.extending import is_jitted


def cached_where_possible(dispatcher: Any) -> Any:
    """Cache a numba function on disk, in numba's usual places or else among the temporary files."""
    if is_jitted(dispatcher):  # it is not under NUMBA_DISABLE_JIT
        with suppress(RuntimeError, OSError):
            _enable_caching(dispatcher)
            _forgive_faults(dispatcher)
    return dispatcher


def _enable_caching(dispatcher: Any) -> None:
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # neither the package nor the home folder can be written to
        settings: Any = config
        usual, settings.CACHE_DIR = settings.CACHE_DIR, str(_private_folder())
        try:
            dispatcher.enable_caching()
        finally:
            settings.CACHE_DIR = usual


def _private_folder() -> Path:
    """Cached code is run, so nobody else may be able to write there. Windows gives each user their own."""
    user = os.getuid() if hasattr(os, "getuid") else None
    folder = Path(tempfile.gettempdir(), f"pcalg-joint-cache-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if user is not None and (status.st_uid != user or status.st_mode & 0o077):
        raise PermissionError(f"{folder} is open to others.")
    return folder


def _forgive_faults(dispatcher: Any) -> None:
    strict = dispatcher.compile

    def forgiving(signature: Any) -> Any:
        # Reading can fail once, as its files are then removed. So can writing, as the code is then in memory.
        for _ in ("reading", "writing"):
            try:
                return strict(signature)
            except NumbaError:
                raise
            except Exception:  # a damaged pickle can raise anything
                for path in Path(dispatcher.stats.cache_path).glob(f"*.{dispatcher.py_func.__qualname__}-*"):
                    with suppress(OSError):
                        path.unlink()
        return strict(signature)

    dispatcher.compile = forgiving
