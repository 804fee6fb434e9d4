"""The groups' networks side by side, on one layout."""

import math
import re
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle
from matplotlib.path import Path

from pcalg_joint.output import canvas, layout
from pcalg_joint.output.names import chosen_positions, shortened
from pcalg_joint.output.networks import PRIVATE, SHARED, SOME, Flags, NetworkView, as_networks
from pcalg_joint.settings import check_number

_MOST_PANELS = 12
_MARGIN, _TITLE, _FOOT_LINE = 0.2, 0.4, 0.24
_ARROW_LENGTH, _ARROW_WIDTH = 0.09, 0.034
_LINE, _TRIANGLE = [Path.MOVETO, Path.LINETO], [Path.MOVETO, Path.LINETO, Path.LINETO, Path.CLOSEPOLY]


class _Stroke(NamedTuple):
    words: str
    colour: str
    dashes: Any
    width: float


# Each kind has its own dashes or width too, so that it survives a grey print.
_STROKES = {
    SHARED: _Stroke("in all groups", "#4B5563", "solid", 1.1),
    SOME: _Stroke("in some groups", canvas.BLUE, (0, (4, 1.6)), 1.3),
    PRIVATE: _Stroke("in this group only", canvas.VERMILION, (0, (1.2, 1.2)), 1.7),
}
_DIFFERING = _Stroke("weight differs between groups", "#F7DF72", "solid", 6.0)
_RULE = _Stroke("", canvas.PALE, "solid", 0.6)


def plot_networks(
    result: Any,
    around: Hashable | Iterable[Hashable] | None = None,
    groups: Iterable[Hashable] | None = None,
    differences: pd.DataFrame | None = None,
    max_nodes: int = 30,
) -> Figure:
    """Draw each group's network on one layout, telling shared, private and differing edges apart.

    An arrow is a direction that the data identify, and a plain line is one that they do not.

    Parameters
    ----------
    result : fitted estimator, result of `stability_selection` or `compare_groups`, Graph, or dict of Graph
    around : name or list of names, optional
        Draw what lies within two steps of these variables. By default a large graph is drawn around its
        differing edges and its hubs.
    groups : list, optional
        The groups to draw. By default the first 12.
    differences : DataFrame, optional
        The table of `differential_edges`. The edges that differ are highlighted.
    max_nodes : int
        The most variables to draw.

    Returns
    -------
    matplotlib.figure.Figure
    """
    check_number("max_nodes", max_nodes, "from 2 to 200", lambda n: 2 <= n <= 200)
    max_nodes = int(max_nodes)
    networks = as_networks(result, differences)
    centres = chosen_positions(around, networks.nodes, "variable")
    panels = chosen_positions(groups, networks.labels, "group") or range(len(networks.labels))[:_MOST_PANELS]
    nodes = layout.readable_part(networks, centres, max_nodes)
    rows = np.flatnonzero(np.isin(networks.ends, nodes).all(axis=1) & np.isin(networks.group, panels))
    ends = np.searchsorted(nodes, networks.ends[rows])

    texts = [_wrapped(networks.nodes[node]) for node in nodes]
    halves = np.array(
        [(canvas.text_width(text) / 2 + 0.05, 0.095 + 0.068 * text.count("\n")) for text in texts]
    )
    union = np.unique(np.sort(ends, axis=1), axis=0)
    area = (2 * halves + 0.3).prod(axis=1).sum() * (1.2 + min(len(union) / len(nodes), 3) * 0.6)
    size = np.maximum(np.sqrt(area), (2.2, 1.2))
    points = layout.place(union, halves, size)

    n_columns = math.ceil(len(panels) / math.ceil(len(panels) / (4 if size[0] < 3.5 else 3)))
    cell = size + np.array([2 * _MARGIN, _MARGIN + _TITLE])
    caption = _caption(networks, len(nodes), len(panels), centres)
    key = _key(len(networks.labels), bool(networks.differs[rows].any()))
    width = max(n_columns * cell[0], canvas.text_width(caption) + 2 * _MARGIN, _key_width(key) + _MARGIN)
    bottom = math.ceil(len(panels) / n_columns) * cell[1]
    figure, axes = canvas.sheet(width, bottom + _FOOT_LINE * (1 + bool(caption)) + 0.1)

    row, column = np.divmod(np.arange(len(panels)), n_columns)
    corners = np.column_stack([column, row]) * cell + ((width - n_columns * cell[0]) / 2, 0)
    places = points + corners[:, None] + (_MARGIN, _TITLE)
    panel = np.argmax(networks.group[rows, None] == panels, axis=1)[:, None]
    active = np.zeros((len(panels), len(nodes)), bool)
    active[panel, ends] = True
    _draw_titles(axes, corners, cell[0], panels, networks)
    _draw_edges(axes, networks, rows, places[panel, ends], halves[ends])
    _draw_nodes(axes, texts, places, halves, active, np.isin(nodes, centres))
    _draw_key(axes, key, bottom + _FOOT_LINE / 2)
    canvas.write(axes, _MARGIN, bottom + 1.5 * _FOOT_LINE, caption, color=canvas.GREY)
    return figure


def _wrapped(name: str) -> str:
    """A long name on two lines, broken after the separator nearest to its middle."""
    name = shortened(name, 32)
    if len(name) <= 12:
        return name
    breaks = [match.end() for match in re.finditer(r"[ _/.:-]", name[:-1])]
    cut = min(breaks, key=lambda at: abs(2 * at - len(name)), default=len(name) // 2 if len(name) > 18 else 0)
    return f"{name[:cut].rstrip()}\n{name[cut:]}" if cut else name


def _caption(networks: NetworkView, n_nodes: int, n_panels: int, centres: list[int]) -> str:
    parts = []
    if n_nodes < len(networks.nodes):
        if centres:
            where = "around " + shortened(", ".join(networks.nodes[node] for node in centres), 40)
        elif np.count_nonzero(networks.degrees) <= n_nodes:
            where = "the rest have no edges"
        else:
            where = "around the differing edges" if networks.differing else "around the largest hubs"
        parts.append(f"{n_nodes} of {len(networks.nodes):,} variables: {where}.")
    if n_panels < len(networks.labels):
        parts.append(f"{n_panels} of {len(networks.labels):,} groups.")
    return " ".join(parts)


def _draw_titles(
    axes: Axes, corners: np.ndarray, width: float, groups: Iterable[int], networks: NetworkView
) -> None:
    _stroke(axes, corners[:, None] + [(_MARGIN, 0.28), (width - _MARGIN, 0.28)], _RULE)
    for (x, y), group in zip(corners + np.array([0, 0.17]), groups, strict=True):
        label = shortened(networks.labels[group], int(width * 7))
        canvas.write(axes, x + _MARGIN, y, label, fontsize=10, fontweight="bold")
        if networks.sizes:
            size = f"n = {networks.sizes[group]:,}"
            canvas.write(axes, x + width - _MARGIN, y, size, ha="right", color=canvas.GREY)


def _draw_edges(
    axes: Axes, networks: NetworkView, rows: np.ndarray, points: np.ndarray, halves: np.ndarray
) -> None:
    """``points`` and ``halves`` are the centres and half sizes of the boxes at both ends of each row."""
    units = points[:, 1] - points[:, 0]
    units /= np.linalg.norm(units, axis=1, keepdims=True) + 1e-12
    to_border = (halves / (np.abs(units[:, None]) + 1e-12)).min(axis=2)
    starts, tips = points[:, 0] + units * to_border[:, :1], points[:, 1] - units * to_border[:, 1:]
    directed = networks.directed[rows]
    necks = tips - units * _ARROW_LENGTH * directed[:, None]
    wings = units[:, ::-1] * [-_ARROW_WIDTH, _ARROW_WIDTH]
    lines = np.stack([starts, necks], axis=1)
    arrows = np.stack([tips, necks + wings, necks - wings, tips], axis=1)

    _stroke(axes, np.stack([starts, tips], axis=1)[networks.differs[rows]], _DIFFERING)
    for sharing, stroke in _STROKES.items():
        own = networks.sharing[rows] == sharing
        _stroke(axes, lines[own], stroke)
        canvas.trace(axes, arrows[own & directed], _TRIANGLE, facecolor=stroke.colour, linewidth=0)


def _stroke(axes: Axes, lines: np.ndarray, stroke: _Stroke) -> None:
    canvas.trace(
        axes,
        lines,
        _LINE,
        fill=False,
        edgecolor=stroke.colour,
        linestyle=stroke.dashes,
        linewidth=stroke.width,
    )


def _draw_nodes(
    axes: Axes, texts: list[str], places: np.ndarray, halves: np.ndarray, active: Flags, central: Flags
) -> None:
    """``places`` and ``active``, which is whether a node has edges, have a row for each panel."""
    rounded = BoxStyle.Round(pad=0, rounding_size=0.06)
    outlines = [rounded(-w, -h, 2 * w, 2 * h, 1) for w, h in halves]
    boxes = places[:, :, None] + [outline.vertices for outline in outlines]
    for chosen, plain, border in ((active, "#F3F4F6", canvas.GREY), (~active, "white", canvas.PALE)):
        for own, face in ((chosen & central, "#D6EBF8"), (chosen & ~central, plain)):
            canvas.trace(axes, boxes[own], outlines[0].codes, facecolor=face, edgecolor=border, linewidth=0.6)
    for (panel, node), has_edges in np.ndenumerate(active):
        x, y = places[panel, node]
        colour = canvas.INK if has_edges else canvas.GREY
        canvas.write(axes, x, y, texts[node], ha="center", color=colour, linespacing=1.15)


def _key(n_groups: int, any_differs: bool) -> list[tuple[_Stroke | None, str]]:
    strokes = [stroke for kind, stroke in _STROKES.items() if n_groups > 1 + (kind == SOME)]
    strokes += [_DIFFERING] if any_differs else []
    return [*((stroke, stroke.words) for stroke in strokes), (None, "No arrow: direction not identified")]


def _key_width(key: list[tuple[_Stroke | None, str]]) -> float:
    return sum(canvas.text_width(words) + 0.25 + 0.38 * (stroke is not None) for stroke, words in key)


def _draw_key(axes: Axes, key: list[tuple[_Stroke | None, str]], y: float) -> None:
    for position, (stroke, words) in enumerate(key):
        x = _MARGIN + _key_width(key[:position])
        if stroke is None:
            canvas.write(axes, x, y, words, color=canvas.GREY)
        else:
            _stroke(axes, np.array([[(x, y), (x + 0.3, y)]]), stroke)
            canvas.write(axes, x + 0.38, y, words)
