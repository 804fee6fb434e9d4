"""Time things, and print what was measured beside its target."""

import os
import time
from collections.abc import Callable

# On a busy machine only CPU time means anything: set BENCHMARK_CLOCK=cpu there.
CPU_CLOCK = os.environ.get("BENCHMARK_CLOCK") == "cpu"
clock = time.process_time if CPU_CLOCK else time.perf_counter


def best_time(run: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    """The shortest of several runs, in seconds. The untimed first run does any compiling."""
    if warm_up:
        run()
    times = []
    for _ in range(repeats):
        start = clock()
        run()
        times.append(clock() - start)
    return min(times)


class Scorecard:
    """Prints each figure as it arrives. Leaving the ``with`` block exits with 1 if a target was missed."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.missed = 0

    def __enter__(self) -> "Scorecard":
        print(self.title, flush=True)
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if error_type is None and self.missed:
            raise SystemExit(f"Targets missed: {self.missed}")

    def note(self, name: str, measured: float, unit: str = "") -> None:
        """A figure that has no target."""
        self._print(name, measured, unit, "")

    def at_least(self, name: str, measured: float, target: float, unit: str = "") -> None:
        self._judge(name, measured, unit, f"at least {target:g}", measured >= target)

    def at_most(self, name: str, measured: float, target: float, unit: str = "") -> None:
        self._judge(name, measured, unit, f"at most {target:g}", measured <= target)

    def _judge(self, name: str, measured: float, unit: str, target: str, met: bool) -> None:
        self.missed += not met
        self._print(name, measured, unit, f"{target:<16} {'met' if met else 'MISSED'}")

    def _print(self, name: str, measured: float, unit: str, verdict: str) -> None:
        print(f"  {name:<64} {measured:>10.4g} {unit:<4} {verdict}".rstrip(), flush=True)
