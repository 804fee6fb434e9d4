"""Workers that start as copies of this process.

A fresh Python takes longer to load the package than a usual analysis takes to run, and threads queue for
the GIL between searches of a millisecond. A fork starts at once, with the data and the compiled code.
The standard library's pools can fork, but either hang when a worker dies or cannot stop one at Ctrl-C.
"""

import gc
import multiprocessing
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from multiprocessing.connection import Connection, wait
from typing import Any

from joblib.parallel import LokyBackend, get_active_backend
from threadpoolctl import threadpool_limits

from pcalg_joint.rsession.session import inside_r

Numbered = Iterator[tuple[int, Any]]


def may_fork() -> bool:
    """Whether no other thread can hold a lock at the fork, and the user has chosen no other backend."""
    is_alone = sys.platform == "linux" and threading.active_count() == 1 and not inside_r()
    return is_alone and isinstance(get_active_backend()[0], LokyBackend)


def run_forked(task: Callable[[int], Any], n_tasks: int, n_workers: int) -> Generator[Any, None, None]:
    """The results of the numbered tasks, as they finish. This process is one of the workers.

    What a worker fails to deliver is done again here, where an exception then arrives as itself.
    """
    claimed = multiprocessing.RawArray("b", n_tasks)

    def work(worker: int) -> Numbered:
        # No lock is needed: at worst, a task is done twice.
        for number in chain(range(worker, n_tasks, n_workers), reversed(range(n_tasks))):
            if not claimed[number]:
                claimed[number] = True
                yield number, task(number)

    missing = set(range(n_tasks))
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        pipes = [_start(work(worker), stack) for worker in range(1, n_workers)]
        for number, result in _merged(work(0), pipes):
            if number in missing:
                missing.remove(number)
                yield result
    yield from map(task, missing)


def _start(results: Numbered, stack: ExitStack) -> Connection:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    stack.enter_context(receiver)
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(results, receiver, sender))
    with sender, warnings.catch_warnings():
        # Python also counts the threads of BLAS and of memory allocators, which prepare for a fork.
        warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
        process.start()
    stack.callback(process.join)
    stack.callback(process.kill)
    return receiver


def _serve(results: Numbered, receiver: Connection, sender: Connection) -> None:
    # Ctrl-C reaches every process of the terminal. The parent ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A collection would write to every inherited object, and so copy all of their pages.
    gc.freeze()
    # Sending then fails if the parent is gone, which ends this process.
    receiver.close()
    with sender, suppress(Exception):
        for result in results:
            sender.send(result)


def _merged(own: Numbered, pipes: list[Connection]) -> Numbered:
    for result in own:
        yield result
        yield from _received(pipes, timeout=0)
    yield from _received(pipes, timeout=None)


def _received(pipes: list[Connection], timeout: float | None) -> Numbered:
    while pipes and (ready := wait(pipes, timeout)):
        for pipe in [pipe for pipe in pipes if pipe in ready]:
            try:
                yield pipe.recv()
            except (EOFError, OSError):
                pipes.remove(pipe)
