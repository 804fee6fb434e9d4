"""Workers that start as copies of this process.

A fresh Python takes longer to load the package than a usual analysis takes to run, and threads queue for
the GIL between searches of a millisecond. A fork starts at once, with the data and the compiled code.
"""

import multiprocessing
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator
from concurrent.futures import as_completed
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from joblib.parallel import LokyBackend, get_active_backend
from threadpoolctl import threadpool_limits

from pcalg_joint.rsession.session import inside_r

# Workers whose parent was killed leave after this long.
_IDLE_SECONDS = 30
_inherited: list[Callable[[int], Any]] = []


def may_fork() -> bool:
    """Whether no other thread can hold a lock at the fork, and the user has chosen no other backend."""
    is_alone = sys.platform == "linux" and threading.active_count() == 1 and not inside_r()
    return is_alone and isinstance(get_active_backend()[0], LokyBackend)


def run_forked(task: Callable[[int], Any], n_tasks: int, n_workers: int) -> Generator[Any, None, None]:
    """The results of the numbered tasks, as they finish. The workers end with the iteration."""
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(
        n_workers, context=context, timeout=_IDLE_SECONDS, initializer=_inherit, initargs=(task,)
    )
    try:
        with threadpool_limits(1), warnings.catch_warnings():
            # Python counts the threads of BLAS and of memory allocators too, which prepare for a fork.
            warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
            futures = [pool.submit(_run, number) for number in range(n_tasks)]
        for future in as_completed(futures):
            yield future.result()
    finally:
        pool.shutdown(kill_workers=True)


def _inherit(task: Callable[[int], Any]) -> None:
    # Ctrl-C reaches every process of the terminal. The parent ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _inherited[:] = [task]


def _run(number: int) -> Any:
    return _inherited[0](number)
