"""The R package beside plain R and beside Python. Run it under scripts/with_r.sh."""

import numpy as np

from benchmarks import peers, workloads
from benchmarks.harness import Scorecard, best_time
from pcalg_joint import JointGES
from pcalg_joint.simulate import Simulation


def compare_fits(card: Scorecard, data: Simulation, repeats: int) -> None:
    name, model = f"p = {data.X.shape[1]}", JointGES(engine="builtin")
    in_python = best_time(lambda: model.fit(data.X, data.y).edges_, repeats)
    in_r = peers.run_r("package_fit.R", data.X, data.y, repeats + 1)
    card.note(f"{name}: JointGES in Python", in_python, "s")
    card.note(f"{name}: joint_ges() in R", in_r.seconds, "s")
    card.at_most(f"{name}: R's time over Python's", in_r.seconds / in_python, 1.5, "x")
    card.at_most(f"{name}: arcs that differ", in_r.differences_from(model.graph_), 0)


def main() -> None:
    with Scorecard("The R package") as card:
        compare_fits(card, workloads.paper(100, 3, 600, 30), repeats=20)
        compare_fits(card, workloads.paper(1000, 3, 1200, 300), repeats=3)

        data, penalty = workloads.paper(100, 3, 600, 30), 2 * np.log(100)
        plugin = peers.run_r("package_score.R", data.X, data.y, 4, penalty=penalty)
        plain = peers.plain_r_search(data.X, data.y, penalty)
        card.note("plain R", plain.seconds, "s")
        card.note("pcalg::ges(joint_score(...))", plugin.seconds, "s")
        card.at_least("plain R's time over the plugin's", plain.seconds / plugin.seconds, 40, "x")
        card.at_most("arcs that differ", len(plain.edges ^ plugin.edges), 0)


if __name__ == "__main__":
    main()
