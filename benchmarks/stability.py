"""The paper's stability protocol and Table 1 on its ovarian data: ``python -m benchmarks.stability``."""

import time
from functools import partial

import numpy as np

from benchmarks.harness import Scorecard, best_time
from benchmarks.peers import plain_r_search
from benchmarks.real_data import read_real
from pcalg_joint.analysis.methods import compare_methods
from pcalg_joint.analysis.stability import stability_selection
from pcalg_joint.estimators.joint_ges import JointGES

PAPERS_HUBS = {"CAPN1", "CTSD", "LMNB1", "CSF2RB", "BIRC3"}


def wall_time(run: partial) -> float:
    """Workers' time does not count as this process's CPU time."""
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def main() -> None:
    with Scorecard("Stability selection") as card:
        ovarian = read_real("ovarian")
        if ovarian is None:
            return
        X, y = ovarian
        log_p = np.log(X.shape[1])
        published = JointGES(2 * log_p, refine=False, lasso="cv")
        plain_r = plain_r_search(X, y, 3 * log_p).seconds
        card.note("one search in plain R", plain_r, "s")
        for name, run in {
            "as published": partial(stability_selection, published, X, y, by_group=False),
            "defaults, factors left in": partial(stability_selection, JointGES(factors=0), X, y),
        }.items():
            leaders = run().hubs()["node"].head(6)
            card.at_least(f"{name}: the paper's hubs among the first six", leaders.isin(PAPERS_HUBS).sum(), 4)
            card.at_most(f"{name}: 400 searches", best_time(run, 1, warm_up=False), round(plain_r, 1), "s")
            rounds = [[wall_time(partial(run, n_jobs=n_jobs)) for n_jobs in (1, 2)] for _ in range(3)]
            one, two = np.min(rounds, axis=0)
            card.at_least(f"{name}: two workers against one", one / two, 1.6, "x")
        print(compare_methods(X, y, n_jobs=-1).to_string(index=False))


if __name__ == "__main__":
    main()
