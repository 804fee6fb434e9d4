"""Our scores under pcalg's search, and step 2, beside plain R and pcalg's own C++ score."""

import contextlib
import gc
import os
import signal
import threading
import time
import tracemalloc

import numpy as np
import psutil

from benchmarks import peers, workloads
from benchmarks.harness import Scorecard, best_time
from pcalg_joint import JointBIC, JointGES, ges
from pcalg_joint.rsession.session import run
from pcalg_joint.simulate import Simulation


def compare_search(
    card: Scorecard, name: str, data: Simulation, peer: peers.PeerResult, repeats: int
) -> float:
    """Time the search from the data matrix to the graph, and make sure that it is the peer's graph."""
    penalty, found = 2 * np.log(data.X.shape[1]), []
    seconds = best_time(lambda: found.append(ges(JointBIC(data.X, data.y, penalty), engine="pcalg")), repeats)
    card.note(f"{name}: the peer", peer.seconds, "s")
    card.note(f"{name}: the pcalg engine", seconds, "s")
    card.at_most(f"{name}: arcs that differ", peer.differences_from(found[-1]), 0)
    return seconds


def measure_memory(card: Scorecard) -> None:
    """What 500 fits add, after 100 others. Resident memory also rises and falls with R's collector."""
    data, live, resident = workloads.paper(20, 3, 600, 6), [], []
    tracemalloc.start()
    for count in 100, 500:
        for _ in range(count):
            ges(JointBIC(data.X, data.y), engine="pcalg")
        gc.collect()
        live.append(run("function() sum(gc()[, 2])")[0] + tracemalloc.get_traced_memory()[0] / 2**20)
        resident.append(psutil.Process().memory_info().rss / 2**20)
    tracemalloc.stop()
    card.at_most("500 fits: growth of live memory in R and Python", live[1] - live[0], 1, "MB")
    card.note("500 fits: change in resident memory", resident[1] - resident[0], "MB")


def slowest_ctrl_c() -> float:
    """Seconds from SIGINT until R is free again, at worst, over 20 moments of a search."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    score, waits = JointBIC(workloads.single(500).X), []
    for delay in np.linspace(0.01, 0.5, 20):
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.perf_counter()
        with contextlib.suppress(KeyboardInterrupt):
            ges(score, engine="pcalg")
        run("function() NULL")
        waits.append(time.perf_counter() - start - delay)
    return max(waits)


def main() -> None:
    with Scorecard("The pcalg engine") as card:
        measure_memory(card)
        card.at_most("slowest of 20 Ctrl-Cs", slowest_ctrl_c(), 1, "s")
        for p, repeats in (100, 5), (500, 1):
            data = workloads.single(p)
            peer = peers.pcalg_ges(data.X, 2 * np.log(p), repeats + 1)
            seconds = compare_search(card, f"single({p})", data, peer, repeats)
            card.at_most(
                f"single({p}): our time over pcalg's with its C++ score", seconds / peer.seconds, 3, "x"
            )

        data, penalty = workloads.paper(100, 3, 600, 30), 2 * np.log(100)
        peer = peers.plain_r_search(data.X, data.y, penalty)
        seconds = compare_search(card, "paper(100, 3, 600, 30)", data, peer, 3)
        card.at_least("paper(100, 3, 600, 30): plain R's time over ours", peer.seconds / seconds, 40, "x")

        model = JointGES(penalty=penalty, refine=False, lasso="cv").fit(data.X, data.y)
        seconds = best_time(lambda: model.fit_groups(data.X, data.y, union=model.graph_))
        peer = peers.plain_r_lasso(data.X, data.y, model.dag_.parent_sets())
        card.note("step 2: cv.glmnet", peer.seconds, "s")
        card.note('step 2: lasso="cv"', seconds, "s")
        card.at_least("step 2: cv.glmnet's time over ours", peer.seconds / seconds, 5, "x")


if __name__ == "__main__":
    main()
