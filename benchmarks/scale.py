"""Time and peak memory of the built-in search as p, n and K grow. Each case has a fresh process."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks import workloads
from benchmarks.harness import Scorecard, clock
from pcalg_joint import InterventionalBIC, JointBIC, ges

# (p, K, rows a group), from one base case along each axis.
GROWTH = [
    *((p, 2, 250) for p in (500, 1000, 2000, 4000, 8000)),
    *((1000, 2, rows) for rows in (2500, 25000)),
    *((1000, n_groups, 250) for n_groups in (8, 32)),
]


def measure(p: int, n_groups: int, rows: int, targeted: bool) -> tuple[float, float]:
    """Seconds from the table to the graph, and the process's peak gigabytes, the table included."""
    ges(JointBIC(workloads.single(5).X), "builtin")
    if targeted:
        problem = workloads.interventional(p, n_groups, rows, control_rows=0)
        start = clock()
        ges(InterventionalBIC(problem.X, problem.y, problem.targets), "builtin")
    else:
        problem = workloads.paper(p, n_groups, n_groups * rows, 3 * p // 10)
        start = clock()
        ges(JointBIC(problem.X, problem.y), "builtin")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return clock() - start, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main() -> None:
    cases = [(*case, False) for case in GROWTH] + [(20_000, 2, 250, False), (1000, 1000, 100, True)]
    with Scorecard("The built-in search at scale") as card:
        for p, n_groups, rows, targeted in cases:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                seconds, gigabytes = process.submit(measure, p, n_groups, rows, targeted).result()
            name = f"p = {p:,}, {n_groups:,} {'targets' if targeted else 'groups'} of {rows:,} rows"
            card.note(f"{name}: time", seconds, "s")
            card.at_most(f"{name}: peak memory", gigabytes, 4, "GB")


if __name__ == "__main__":
    main()
