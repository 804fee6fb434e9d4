"""The whole default fit on the built-in engine, beside plain R and pcalg."""

import numpy as np

from benchmarks import peers, workloads
from benchmarks.harness import Scorecard, best_time
from pcalg_joint import JointGES
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.simulate import Simulation


def default_fit_time(data: Simulation) -> float:
    """Seconds from the table to the edge table, which needs every group's class."""
    return best_time(lambda: JointGES(engine="builtin").fit(data.X, data.y).edges_, repeats=5)


def main() -> None:
    with Scorecard("The default fit") as card:
        data, penalty = workloads.paper(100, 3, 600, 30), 2 * np.log(100)
        union = JointGES(penalty, refine=False, engine="builtin").fit_union(data.X, data.y)
        search = peers.plain_r_search(data.X, data.y, penalty)
        lasso = peers.plain_r_lasso(data.X, data.y, member_dag(union).parent_sets())
        ours, theirs = default_fit_time(data), search.seconds + lasso.seconds
        card.note("paper(100, 3, 600, 30): plain R, both steps", theirs, "s")
        card.note("paper(100, 3, 600, 30): the default fit", ours, "s")
        card.at_least("plain R's time over ours", theirs / ours, 500, "x")

        theirs = peers.pcalg_ges(workloads.single(1000).X, 2 * np.log(1000)).seconds
        ours = default_fit_time(workloads.paper(1000, 3, 1200, 300))
        card.note("single(1000): pcalg", theirs, "s")
        card.note("paper(1000, 3, 1200, 300): the default fit", ours, "s")
        card.at_most("our time over pcalg's", ours / theirs, 0.2, "x")


if __name__ == "__main__":
    main()
