"""Times calls in whichever version of the package is on the path. timing_table.py runs it as a script.

Each line of input has a pickled input's path, a call and the most seconds to wait. Each line of output has
the call's seconds, which are infinite if it was stopped.
"""

import json
import math
import pickle
import signal
import sys
import time
import warnings
from pathlib import Path

import pcalg_joint

# A first run pays for fresh memory. So a job of a second is repeated too, like the quicker one beside it.
_SECONDS_OF_REPEATS, _MOST_REPEATS = 4, 10


def seconds_of(path: str, call: str, limit: int) -> float:
    scope = {"pj": pcalg_joint, "log": math.log, **pickle.loads(Path(path).read_bytes())}
    clock = getattr(time, sys.argv[1])

    def once() -> float:
        start = clock()
        eval(call, scope)
        return clock() - start

    timer = signal.ITIMER_PROF if clock is time.process_time else signal.ITIMER_REAL
    signal.setitimer(timer, limit)
    try:
        first = once()
    except KeyboardInterrupt:
        if signal.getitimer(timer)[0]:  # Time was left, so this is the user's Ctrl-C.
            raise
        return math.inf
    signal.setitimer(timer, 0)
    # A running timer coarsens the CPU clock, so a short job is timed again without it.
    repeats = int(_SECONDS_OF_REPEATS / max(first, _SECONDS_OF_REPEATS / _MOST_REPEATS))
    return min((once() for _ in range(repeats)), default=first)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for alarm in signal.SIGALRM, signal.SIGPROF:
        signal.signal(alarm, signal.default_int_handler)
    for line in sys.stdin:
        print(seconds_of(*json.loads(line)), flush=True)
