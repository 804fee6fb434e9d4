"""A heat map of edge weights by group."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcalg_joint.errors import InputError
from pcalg_joint.output import canvas, style
from pcalg_joint.output.names import chosen_positions, shortened
from pcalg_joint.output.networks import as_networks
from pcalg_joint.settings import check_number

_MOST_NUMBERED_GROUPS, _MOST_NAMED_GROUPS = 12, 60
_ROW, _MARGIN, _KEY_WIDTH = 0.2, 0.16, 2.0
_ARROW, _LINE = "\u2192", "\u2014"
_COLOURS = colormaps["RdBu_r"]
# The ends of the colour map are too dark to tell apart, and to write on.
_LIMIT = 1.25


def plot_weights(
    result: Any,
    around: Hashable | Iterable[Hashable] | None = None,
    groups: Iterable[Hashable] | None = None,
    differences: pd.DataFrame | None = None,
    max_edges: int = 30,
) -> Figure:
    """Draw a heat map with a row per edge and a column per group.

    Weights are in the data's units, which differ from edge to edge. So a cell's colour is its weight in
    standard deviations, on one scale for all cells, and its number is the weight itself.

    Parameters
    ----------
    result : fitted estimator, or result of `stability_selection` or `compare_groups`
        For a comparison, the weights are the least-squares estimates that it tested.
    around : name or list of names, optional
        Draw only the edges of these variables.
    groups : list, optional
        The groups to draw. By default all.
    differences : DataFrame, optional
        The table of `differential_edges`. The edges that differ come first, in bold.
    max_edges : int
        The most edges to draw. After those that differ come the likeliest, and then the strongest.

    Returns
    -------
    matplotlib.figure.Figure
    """
    check_number("max_edges", max_edges, "from 1 to 500", lambda n: 1 <= n <= 500)
    max_edges = int(max_edges)
    networks = as_networks(result, differences)
    networks = networks.estimates or networks
    if "weight" not in networks.numbers:
        raise InputError("This result has no weights to draw. Pass a fitted estimator.")
    columns = chosen_positions(groups, networks.labels, "group") or list(range(len(networks.labels)))
    among = np.isin(networks.group, columns)
    if centres := chosen_positions(around, networks.nodes, "variable"):
        among &= np.isin(networks.ends, centres).any(axis=1)
    edges = networks.leading(max_edges, among)
    weights = edges.weights[:, columns]
    remarks = {
        f"{max_edges} of {edges.total:,} edges.": edges.total > max_edges,
        "Bold: shown by a test to differ.": edges.differs.any(),
        "Blank: not kept in that group.": np.isnan(weights).any(),
        "No edges.": not edges.total,
    }
    names = [
        f"{shortened(networks.nodes[a])} {_ARROW if directed else _LINE} {shortened(networks.nodes[b])}"
        for (a, b), directed in zip(edges.ends, edges.directed, strict=True)
    ]
    caption = " ".join(remark for remark, applies in remarks.items() if applies)
    strengths, labels = networks.standardised(weights.T, edges.ends).T, [networks.labels[k] for k in columns]
    return _draw(weights, strengths, names, edges.differs.tolist(), labels, caption)


def _draw(
    weights: np.ndarray,
    strengths: np.ndarray,
    names: list[str],
    bold: list[bool],
    labels: list[str],
    caption: str,
) -> Figure:
    numbered, named = len(labels) <= _MOST_NUMBERED_GROUPS, len(labels) <= _MOST_NAMED_GROUPS
    column = 0.62 if numbered else min(_ROW, 10 / len(labels))
    headings = [shortened(label) for label in labels] if named else []
    longest = max(map(canvas.text_width, headings), default=0)
    upright = longest > column - 0.05
    left = _MARGIN + 0.08 + max(map(canvas.text_width, names), default=0) * (1.13 if any(bold) else 1)
    top = _MARGIN + (longest + 0.08 if upright else _ROW)
    bottom = top + _ROW * len(names)
    width = max(left + column * len(labels), _MARGIN + max(canvas.text_width(caption), 4.2)) + _MARGIN
    figure, axes = canvas.sheet(width, bottom + 0.8)

    xs, ys = left + column * np.arange(len(labels) + 1), top + _ROW * np.arange(len(names) + 1)
    relative = np.clip(strengths, -1, 1)
    if len(names):
        _paint(axes, xs, ys, relative, edgecolors="white" if named else "none", rasterized=not named)
    for y, name, differs in zip(ys[:-1] + _ROW / 2, names, bold, strict=True):
        canvas.write(axes, left - 0.08, y, name, ha="right", fontweight="bold" if differs else "normal")
    for x, heading in zip(xs + column / 2, headings, strict=False):
        canvas.write(axes, x, top - 0.05, heading, ha="center", va="bottom", rotation=90 * upright)
    if not named:
        canvas.write(
            axes, (xs[0] + xs[-1]) / 2, top - 0.05, f"{len(labels):,} groups", ha="center", va="bottom"
        )
    for i, k in np.argwhere(np.isfinite(weights) & numbered):
        colour = "white" if abs(relative[i, k]) > 0.7 else style.INK
        number = f"{weights[i, k]:.3g}" if abs(weights[i, k]) >= 10 else f"{weights[i, k]:#.2g}"
        canvas.write(
            axes,
            xs[k] + column / 2,
            ys[i] + _ROW / 2,
            number.replace("-", "\u2212"),
            ha="center",
            color=colour,
            fontsize=7,
        )
    _draw_key(axes, bottom + 0.2)
    canvas.write(axes, _MARGIN, bottom + 0.62, caption, color=style.GREY)
    return figure


def _paint(axes: Axes, xs: np.ndarray, ys: np.ndarray, values: np.ndarray, **options: Any) -> None:
    axes.pcolormesh(xs, ys, values, cmap=_COLOURS, vmin=-_LIMIT, vmax=_LIMIT, linewidth=0.5, **options)


def _draw_key(axes: Axes, y: float) -> None:
    steps = np.linspace(-1, 1, 21)
    xs = _MARGIN + np.linspace(0, _KEY_WIDTH, len(steps) + 1)
    _paint(axes, xs, np.array([y, y + 0.1]), steps[None], edgecolors="face")
    for x, tick, side in ((xs[0], "\u22121", "left"), (xs.mean(), "0", "center"), (xs[-1], "1", "right")):
        canvas.write(axes, x, y + 0.19, tick, ha=side, fontsize=7)
    canvas.write(axes, xs[-1] + 0.1, y + 0.05, "weight in standard deviations")
