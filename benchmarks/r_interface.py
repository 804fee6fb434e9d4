"""The R package beside plain R and beside Python. Run it as: scripts/with_r.sh python -m benchmarks.r_interface"""

import numpy as np

from benchmarks import peers, workloads
from benchmarks.harness import Scorecard, best_time
from pcalg_joint import JointGES


def main() -> None:
    with Scorecard("The R package") as card:
        for data, repeats in (workloads.paper(100, 3, 600, 30), 20), (workloads.paper(1000, 3, 1200, 300), 3):
            name, model = f"p = {data.X.shape[1]}", JointGES(engine="builtin")
            in_python = best_time(lambda: model.fit(data.X, data.y).edges_, repeats)  # noqa: B023
            in_r = peers.run_r("package_fit.R", data.X, data.y, repeats + 1)
            card.note(f"{name}: JointGES in Python", in_python, "s")
            card.note(f"{name}: joint_ges() in R", in_r.seconds, "s")
            card.at_most(f"{name}: R's time over Python's", in_r.seconds / in_python, 1.5, "x")
            differing = in_r.edges ^ set(map(tuple, model.graph_.ordered_pairs().tolist()))
            card.at_most(f"{name}: arcs that differ", len(differing), 0)

        data, penalty = workloads.paper(100, 3, 600, 30), 2 * np.log(100)
        plugin = peers.run_r("package_score.R", data.X, data.y, 4, penalty=penalty)
        plain = peers.plain_r_search(data.X, data.y, penalty)
        card.note("plain R", plain.seconds, "s")
        card.note("pcalg::ges(joint_score(...))", plugin.seconds, "s")
        card.at_least("plain R's time over the plugin's", plain.seconds / plugin.seconds, 40, "x")
        card.at_most("arcs that differ", len(plain.edges ^ plugin.edges), 0)


if __name__ == "__main__":
    main()
