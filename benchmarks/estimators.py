"""Step 2 against cv.glmnet, and how step 2 and the result tables grow: python -m benchmarks.estimators"""

from functools import partial

import numpy as np

from benchmarks import workloads
from benchmarks.harness import Scorecard, best_time
from benchmarks.peers import plain_r_lasso
from pcalg_joint import GIES, JointGES
from pcalg_joint.estimators.base import SearchEstimator
from pcalg_joint.simulate import Simulation

# (p, K, n, private edges): the usual size, then each dimension far past it.
SIZES = [(100, 3, 600, 30), (20_000, 2, 500, 6000), (100, 1000, 30_000, 30), (100, 3, 300_000, 30)]


def second_step(model: SearchEstimator, data: Simulation) -> None:
    """From the table and the true union to the edge table, checks included."""
    assert len(model.fit_groups(data.X, data.y, union=data.graph).edges_)


def main() -> None:
    with Scorecard("Step 2 by cross-validation, on the union found in paper(100, 3, 600, 30)") as card:
        data = workloads.paper(*SIZES[0])
        model = JointGES(2 * np.log(100), refine=False, lasso="cv", engine="builtin").fit(data.X, data.y)
        theirs = plain_r_lasso(data.X, data.y, model.dag_.parent_sets()).seconds
        ours = best_time(partial(model.fit_groups, data.X, data.y, union=model.graph_))
        card.note("cv.glmnet, which leaves lone parents untested", theirs, "s")
        card.note("ours", ours, "s")
        card.at_least("times as fast", theirs / ours, 5)

    with Scorecard("From the table and the true union to the edge table") as card:
        for size in SIZES:
            data = workloads.paper(*size)
            for lasso in ("informed", "cv", 0.1):
                seconds = best_time(partial(second_step, JointGES(lasso=lasso), data), 1, size == SIZES[0])
                card.note(f"paper{size}, lasso={lasso!r}", seconds, "s")
        data = workloads.interventional(1000, 1000)
        seconds = best_time(partial(second_step, GIES(data.targets), data), 1)
        card.note("GIES, 1,000 variables, each targeted", seconds, "s")


if __name__ == "__main__":
    main()
