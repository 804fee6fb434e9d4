"""Time and peak memory of a whole default fit under five hidden factors. Each case has a fresh process."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.harness import Scorecard, best_time
from benchmarks.timing_cases import five_factors
from pcalg_joint import JointGES

# Variables, rows and groups.
SHAPES = [(1000, 500, 2), (5000, 500, 2), (20_000, 500, 2), (1000, 4000, 16)]


def measure(p: int, n: int, n_groups: int) -> tuple[float, float]:
    """Seconds from the table to the edges, and the process's peak gigabytes, the table included."""
    small, data, model = five_factors(20, 200), five_factors(p, n, n_groups), JointGES(engine="builtin")
    model.fit(small.X, small.y)
    seconds = best_time(lambda: model.fit(data.X, data.y).edges_, 1, warm_up=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main() -> None:
    with Scorecard("The default fit at scale") as card:
        for p, n, n_groups in SHAPES:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                seconds, gigabytes = process.submit(measure, p, n, n_groups).result()
            name = f"{p:,} variables, {n:,} rows in {n_groups} groups"
            card.at_most(f"{name}: time", seconds, 120, "s")
            card.at_most(f"{name}: peak memory", gigabytes, 6, "GB")


if __name__ == "__main__":
    main()
