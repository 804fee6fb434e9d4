"""Figures 2 and 3: joint against separate estimation, with our defaults drawn in."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from benchmarks import workloads
from pcalg_joint import Graph, JointBIC, JointGES, ges
from pcalg_joint.data.checks import check_groups
from pcalg_joint.metrics import false_positive_rate, shd, true_positive_rate
from pcalg_joint.output.style import BLUE, GREEN, VERMILION
from pcalg_joint.simulate import Simulation

P = 100
CONSTANTS = (1, 2, 3, 4, 5)
# The joint ROC curve holds c and varies the lasso's penalty.
ROC_CONSTANT, ROC_LASSOS = 3, (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8)
COLOURS = {3: BLUE, 5: VERMILION, 8: GREEN}


def measure(n_seeds: int) -> pd.DataFrame:
    """A row for each cell, seed, method and setting, with the means over the groups."""
    rows = []
    for (n_groups, n, private), seed in product(workloads.GRID, range(n_seeds)):
        data = workloads.paper(P, n_groups, n, private, seed)
        for method, setting, graphs in _estimates(data, with_least_constant=seed % 10 == 0):
            errors = [
                (
                    shd(graphs[label], data.graphs[label]),
                    true_positive_rate(graphs[label], data.dags[label]),
                    false_positive_rate(graphs[label], data.dags[label]),
                )
                for label in data.labels
            ]
            rows.append((private, n, n_groups, method, setting, *np.mean(errors, axis=0)))
    return pd.DataFrame(rows, columns=["private", "n", "K", "method", "setting", "SHD", "TPR", "FPR"])


def _estimates(data: Simulation, with_least_constant: bool) -> Iterator[tuple[str, float, dict[str, Graph]]]:
    groups = check_groups(data.X, data.y)
    alone = {label: check_groups(data.X[data.y == label]) for label in data.labels}
    for c in CONSTANTS:
        penalty = c * np.log(P)
        yield "separate", c, {k: ges(JointBIC(own, penalty=penalty), "builtin") for k, own in alone.items()}
        # At c = 1 the union fills with noise, and costs ten times the rest to fit.
        if c == 1 and not with_least_constant:
            continue
        joint = JointGES(penalty, refine=False, lasso="cv", engine="builtin").fit(groups)
        yield "joint", c, joint.graphs_
        for lasso in ROC_LASSOS if c == ROC_CONSTANT else ():
            yield "joint ROC", lasso, JointGES(lasso=lasso).fit_groups(groups, union=joint.graph_).graphs_
    yield "defaults", 0, JointGES(engine="builtin").fit(groups).graphs_


def draw(results: pd.DataFrame, private: int) -> Figure:
    """SHD against c above, and ROC curves below, for each sample size."""
    means = results[results.private == private].groupby(["n", "K", "method", "setting"]).mean()
    figure = Figure((10, 6.4), layout="constrained")
    axes = figure.subplots(2, 3, sharex="row", sharey="row")
    for n, (upper, lower) in zip(means.index.unique("n"), axes.T, strict=True):
        for n_groups, colour in COLOURS.items():
            cell = means.loc[n, n_groups]
            upper.plot(cell.loc["joint"].SHD, "o-", color=colour, markersize=3)
            upper.plot(cell.loc["separate"].SHD, "--", color=colour)
            upper.plot(5.5, cell.loc["defaults"].SHD, "*", color=colour, markersize=11)
            lower.plot("FPR", "TPR", "o-", data=cell.loc["joint ROC"], color=colour, markersize=3)
            lower.plot("FPR", "TPR", "--", data=cell.loc["separate"], color=colour)
            lower.plot("FPR", "TPR", "*", data=cell.loc["defaults"], color=colour, markersize=11)
        upper.set(title=f"n = {n}", xlabel="c, in a penalty of c log p", yscale="log")
        upper.set_xticks([*CONSTANTS, 5.5], [*map(str, CONSTANTS), "auto"])
        upper.yaxis.set_major_formatter("{x:g}")
        lower.set(xlabel="False positive rate", xlim=(-0.0003, 0.007), ylim=(0.4, 1.02))
    axes[0, 0].set_ylabel("Mean SHD")
    axes[1, 0].set_ylabel("True positive rate")
    keys = [Line2D([], [], color=colour, label=f"K = {n_groups}") for n_groups, colour in COLOURS.items()]
    keys += [
        Line2D([], [], color="black", linestyle="--", label="Separate GES"),
        Line2D([], [], color="black", marker="o", markersize=3, label="Algorithm 1"),
        Line2D([], [], color="black", marker="*", markersize=11, linestyle="", label="Our defaults"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), frameon=False)
    return figure


def table(results: pd.DataFrame) -> pd.DataFrame:
    """Mean SHD by method and c, for each number of private edges."""
    return results[results.method != "joint ROC"].pivot_table("SHD", ["method", "setting"], "private")
