"""The built-in engine against pcalg with its own C++ score: one thread, from the data matrix to the graph."""

import os
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import peers, workloads
from benchmarks.harness import Scorecard, best_time
from pcalg_joint import Graph, InterventionalBIC, JointBIC, ges
from pcalg_joint.simulate import Simulation


def search(problem: Simulation) -> Graph:
    penalty = 2 * np.log(problem.X.shape[1])
    if len(problem.labels) == 1:
        return ges(JointBIC(problem.X, penalty=penalty), "builtin")
    return ges(InterventionalBIC(problem.X, problem.y, problem.targets, "pooled", penalty), "builtin")


def race(card: Scorecard, name: str, problem: Simulation, target: float, repeats: int) -> float:
    """Print one comparison, and return pcalg's seconds."""
    penalty = 2 * np.log(problem.X.shape[1])
    if len(problem.labels) == 1:
        peer = peers.pcalg_ges(problem.X, penalty, repeats)
    else:
        peer = peers.pcalg_gies(problem.X, problem.y, problem.targets, penalty, repeats)
    seconds = best_time(partial(search, problem), 5)
    card.note(f"{name}: pcalg", peer.seconds, "s")
    card.note(f"{name}: built in", seconds, "s")
    card.at_least(f"{name}: speed-up", peer.seconds / seconds, target, "x")
    card.at_most(f"{name}: arcs that differ", peer.differences_from(search(problem)), 0)
    return peer.seconds


def first_calls(card: Scorecard) -> None:
    """Whole processes, from an empty cache and then from a full one."""
    program = (
        "from pcalg_joint import JointGES; from pcalg_joint.simulate import simulate_groups;"
        "data = simulate_groups(20, [99, 99], random_state=0);"
        "JointGES(engine='builtin').fit(data.X, data.y).edges_"
    )
    with TemporaryDirectory() as cache:
        for name in "first", "second":
            start, settings = perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            ended = subprocess.run(
                [sys.executable, "-c", program], env=settings, capture_output=True, check=True
            )
            card.at_most(f"the {name} process to make a default fit", perf_counter() - start, 20, "s")
    card.at_most("times that the second says it is compiling", ended.stderr.count(b"compiling"), 0)


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # For R, which starts afresh.
    with threadpool_limits(1), Scorecard("The built-in engine against pcalg") as card:
        first_calls(card)
        race(card, "single(100)", workloads.single(100, seed=41), 16, repeats=5)
        pcalg_at_1000 = race(card, "single(1000)", workloads.single(1000, seed=42), 40, repeats=1)
        race(card, "p = 500, 50 targets", workloads.interventional(500, 50, seed=43), 40, repeats=1)
        seconds = best_time(partial(search, workloads.single(5000, seed=44)), 1, warm_up=False)
        card.at_most("single(5000), against pcalg on single(1000)", seconds, pcalg_at_1000, "s")


if __name__ == "__main__":
    main()
