"""How often a group holds an edge, against the probability stated for it."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pcalg_joint import JointGES
from pcalg_joint.output.style import BLUE, VERMILION
from pcalg_joint.simulate import Simulation


def outcomes(model: JointGES, data: Simulation) -> pd.DataFrame:
    """Each group's candidate edges, with whether it ``held`` them, and in that direction: ``forward``."""
    table = model.edge_probabilities()
    true = {(*edge, label) for label, dag in data.dags.items() for edge in dag.directed_edges}
    forward, backward = (
        np.array([edge in true for edge in zip(table[first], table[second], table.group, strict=True)], bool)
        for first, second in (("source", "target"), ("target", "source"))
    )
    return table.assign(stated=table.probability, held=forward | backward, forward=forward)


def by_kind(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Outcomes of the edges, and of the directions of those that are kept and true."""
    true = table[table.held & table.kept]
    return {"edges": table, "directions": true.assign(stated=true.direction_probability, held=true.forward)}


def curve(table: pd.DataFrame) -> pd.DataFrame:
    """The means in each tenth of the range."""
    tenths = table[["stated", "held"]].groupby(np.minimum(table.stated.to_numpy() * 10 // 1, 9))
    return tenths.mean().assign(count=tenths.size())


def calibration_error(table: pd.DataFrame) -> float:
    """The mean distance of the curve from the diagonal, over all rows."""
    points = curve(table)
    return float(np.average((points.held - points.stated).abs(), weights=points["count"]))


def draw(tables: dict[str, pd.DataFrame]) -> Figure:
    """The curves above, and the rows behind each point below."""
    figure = Figure((5.5, 6.2), layout="constrained")
    upper, lower = figure.subplots(2, sharex=True, height_ratios=[4, 1])
    upper.plot([0, 1], [0, 1], color="grey", linewidth=0.8)
    for (name, table), colour in zip(tables.items(), (BLUE, VERMILION), strict=True):
        points = curve(table)
        upper.plot(points.stated, points.held, "o-", color=colour, label=name)
        lower.plot(points.stated, points["count"], "o-", color=colour, markersize=3)
    upper.set(ylabel="Share that the group holds")
    upper.legend(frameon=False)
    lower.set(xlabel="Stated probability", ylabel="Count", yscale="log")
    return figure
