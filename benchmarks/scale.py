"""Time and peak memory of the built-in search as p, n and K grow. Each case has a fresh process."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from benchmarks import workloads
from benchmarks.harness import Scorecard, best_time, clock
from pcalg_joint import InterventionalBIC, JointBIC, JointGES, ges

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


def time_dense(card: Scorecard, p: int = 500, n_factors: int = 10, n: int = 3000) -> None:
    """Hidden factors, as in real expression data, leave about ten edges for each variable."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, n_factors)) @ rng.normal(size=(n_factors, p)) / 2
    y, model = np.arange(n) % 3, JointGES(engine="builtin")
    model.fit(X[:, :10], y)
    name = f"p = {p}, {n_factors} hidden factors"
    card.note(f"{name}: the search", best_time(lambda: ges(JointBIC(X, y), "builtin"), 1, False), "s")
    card.note(f"{name}: the default fit", best_time(lambda: model.fit(X, y), 1, False), "s")
    card.note(f"{name}: its edges", model.graph_.n_edges)


def main() -> None:
    cases = [(*case, False) for case in GROWTH] + [(20_000, 2, 250, False), (1000, 1000, 100, True)]
    with Scorecard("The built-in search at scale") as card:
        for p, n_groups, rows, targeted in cases:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                seconds, gigabytes = process.submit(measure, p, n_groups, rows, targeted).result()
            name = f"p = {p:,}, {n_groups:,} {'targets' if targeted else 'groups'} of {rows:,} rows"
            card.note(f"{name}: time", seconds, "s")
            card.at_most(f"{name}: peak memory", gigabytes, 4, "GB")
        time_dense(card)


if __name__ == "__main__":
    main()
