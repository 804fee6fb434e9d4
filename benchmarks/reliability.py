"""How often a group holds an edge, against the probability stated for it."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pcalg_joint import JointGES
from pcalg_joint.output.style import BLUE, VERMILION
from pcalg_joint.simulate import Simulation


def outcomes(model: JointGES, data: Simulation) -> pd.DataFrame:
    """A row for each union edge in each group, kept or not. Direction is left aside."""
    networks, held = model.result_.fitted, []
    for label in networks.labels:
        truth = data.dags[label].to_pandas().to_numpy()
        held.append((truth | truth.T)[tuple(networks.arcs.T)])
    return pd.DataFrame({"stated": np.ravel(networks.probabilities), "held": np.ravel(held)})


def curve(table: pd.DataFrame) -> pd.DataFrame:
    """The means in each tenth of the range."""
    tenths = table.groupby(np.minimum(table.stated * 10 // 1, 9).rename("tenth"))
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
