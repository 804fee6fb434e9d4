"""The defaults' errors beside Algorithm 1's and separate GES's, on pure noise, and their calibration."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from benchmarks import reliability, workloads
from benchmarks.harness import Scorecard
from pcalg_joint import Graph, JointBIC, JointGES, ges
from pcalg_joint.data.checks import check_groups
from pcalg_joint.metrics import shd
from pcalg_joint.simulate import Simulation

Design = Callable[[int], Simulation]

# The constants c, in a penalty of c log p, among which each baseline takes its best in hindsight.
JOINT_CONSTANTS, SEPARATE_CONSTANTS = (2, 2.5, 3, 3.5, 4, 5), (1, 1.25, 1.5, 2, 2.5, 3)
# On dense graphs both do best at larger constants.
DENSE_CONSTANTS = (3, 5, 8, 12, 20, 30, 50, 80)
# A hundred groups need larger ones still. On 10 rows, separate GES does best with no edge at all.
MANY_GROUPS_CONSTANTS = (40, 50, 70)
OTHER_SHARING: dict[str, Design] = {
    "patchy(0.5)": partial(workloads.patchy, 0.5),
    "patchy(0.8)": partial(workloads.patchy, 0.8),
    "tree": workloads.tree,
    "equal": workloads.equal,
    "uneven": workloads.uneven,
    "hubs": workloads.hubs,
    "heavy": workloads.heavy,
    "regulon": workloads.regulon,
}
NOISE_SHAPES = [
    *((p, [rows] * 2) for p in (5, 100, 2000) for rows in (8, 100, 10_000)),
    (100, [8]),
    (2000, [8, 20, 500]),
    (500, [8] * 8),
    (100, [30] * 50),
]


def mean_shd(graphs: dict[str, Graph], data: Simulation) -> float:
    return float(np.mean([shd(graphs[label], data.graphs[label]) for label in data.labels]))


def compare(design: Design, seeds: range, stated: list[pd.DataFrame], constants: tuple = ()) -> pd.Series:
    """Each method's mean SHD at its best constant. The defaults' probabilities are added to ``stated``."""
    rows = []
    for data in map(design, seeds):
        groups, log_p = check_groups(data.X, data.y), np.log(data.X.shape[1])
        model = JointGES(engine="builtin").fit(groups)
        stated.append(reliability.outcomes(model, data))
        rows.append(("defaults", 0, mean_shd(model.graphs_, data)))
        for c in constants or JOINT_CONSTANTS:
            model = JointGES(c * log_p, refine=False, lasso="cv", engine="builtin").fit(groups)
            rows.append(("Algorithm 1", c, mean_shd(model.graphs_, data)))
        alone = {label: check_groups(data.X[data.y == label]) for label in data.labels}
        for c in constants or SEPARATE_CONSTANTS:
            graphs = {label: ges(JointBIC(own, penalty=c * log_p), "builtin") for label, own in alone.items()}
            rows.append(("separate GES", c, mean_shd(graphs, data)))
    means = pd.DataFrame(rows, columns=["method", "c", "SHD"]).pivot_table("SHD", "method", "c")
    return pd.concat([means.min(axis=1), means.idxmin(axis=1).drop("defaults").add_prefix("c of ")])


def judge_errors(card: Scorecard, grid: pd.DataFrame, others: pd.DataFrame) -> None:
    ratios = grid["defaults"] / grid["Algorithm 1"]
    card.at_most("grid: SHD over Algorithm 1's", grid["defaults"].mean() / grid["Algorithm 1"].mean(), 0.3)
    card.at_most("grid: the same in the worst cell", ratios.max(), 0.99)
    for name, target in ("dense", 0.1), ("patchy(0.8)", 0.6):
        card.at_most(
            f"{name}: SHD over Algorithm 1's", others["defaults"][name] / others["Algorithm 1"][name], target
        )
    ratios = others["defaults"] / others[["Algorithm 1", "separate GES"]].min(axis=1)
    for name in OTHER_SHARING:
        card.at_most(f"{name}: SHD over the better baseline's", ratios[name], 1)
    card.note("unrelated: SHD over the better baseline's", ratios["unrelated"])


def judge_noise(card: Scorecard, seeds: range) -> None:
    for p, sizes in NOISE_SHAPES:
        counts = []
        for data in map(partial(workloads.noise, p, sizes), seeds):
            groups = check_groups(data.X, data.y)
            counts.append(
                [JointGES(refine=on, engine="builtin").fit(groups).graph_.n_edges for on in (True, False)]
            )
        name = f"noise, p = {p}, K = {len(sizes)}, {min(sizes)} rows or more: edges"
        for suffix, mean in zip(("", " unrefined"), np.mean(counts, axis=0), strict=True):
            card.at_most(name + suffix, mean, 0.99)


def main(seeds: int = 10, first_seed: int = 60_000, out: Path = Path("docs/images")) -> None:
    """Each cell of the grid has seeds of its own, so that no two share a graph."""
    chosen = range(first_seed, first_seed + seeds)
    stated: dict[str, list[pd.DataFrame]] = {"The paper's grid": [], "Other kinds of sharing": []}
    on_grid, elsewhere = stated.values()
    cells = {}
    for number, cell in enumerate(workloads.GRID):
        own = range(chosen.start + number * seeds, chosen.stop + number * seeds)
        cells[cell] = compare(partial(workloads.paper, 100, *cell), own, on_grid)
    grid = pd.DataFrame(cells).T.rename_axis(["K", "n", "private"])
    designs = {**OTHER_SHARING, "unrelated": workloads.unrelated}
    others = pd.DataFrame({name: compare(design, chosen, elsewhere) for name, design in designs.items()}).T
    others.loc["dense"] = compare(workloads.dense, chosen, elsewhere, DENSE_CONSTANTS)
    others.loc["many small"] = compare(workloads.many_small, chosen, elsewhere, MANY_GROUPS_CONSTANTS)
    for table in grid, grid.groupby("K").mean(), grid.mean().to_frame("grid").T, others:
        print(table.round(1).to_string(), end="\n\n")

    outcomes = {name: pd.concat(tables) for name, tables in stated.items()}
    out.mkdir(parents=True, exist_ok=True)
    reliability.draw(outcomes).savefig(out / "reliability.png", dpi=90)
    with Scorecard("The defaults' accuracy") as card:
        judge_errors(card, grid, others)
        for name, table in outcomes.items():
            print(reliability.curve(table).round(3).to_string())
            card.note(f"{name}: calibration error", reliability.calibration_error(table))
        judge_noise(card, chosen)


if __name__ == "__main__":
    typer.run(main)
