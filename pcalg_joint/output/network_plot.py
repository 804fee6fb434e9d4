"""The groups' networks side by side, on one layout."""

import math
import re
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle

from pcalg_joint.output import canvas, layout
from pcalg_joint.output.networks import (
    PRIVATE,
    SHARED,
    SOME,
    NetworkView,
    as_networks,
    chosen_names,
    shortened,
)
from pcalg_joint.settings import check_number

MOST_PANELS = 12
_MARGIN, _TITLE, _FOOT_LINE = 0.2, 0.4, 0.24
_ARROW_LENGTH, _ARROW_WIDTH = 0.09, 0.034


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
    centres = chosen_names(around, networks.nodes, "variable")
    labels = chosen_names(groups, networks.labels, "group") or networks.labels[:MOST_PANELS]
    nodes = layout.readable_part(networks, centres, max_nodes) or sorted(networks.nodes)[:max_nodes]
    index = pd.Index(nodes)
    edges = networks.marked
    edges = edges[edges["source"].isin(nodes) & edges["target"].isin(nodes) & edges["group"].isin(labels)]
    edges = edges.assign(
        tail=index.get_indexer(pd.Index(edges["source"])), head=index.get_indexer(pd.Index(edges["target"]))
    )

    texts = [_wrapped(node) for node in nodes]
    halves = np.array(
        [(canvas.text_width(text) / 2 + 0.05, 0.095 + 0.068 * text.count("\n")) for text in texts]
    )
    union = np.unique(np.sort(edges[["tail", "head"]].to_numpy(), axis=1), axis=0)
    area = (2 * halves + 0.3).prod(axis=1).sum() * (1.2 + min(len(union) / len(nodes), 3) * 0.6)
    size = np.maximum(np.sqrt(area), (2.2, 1.2))
    points = layout.place(union, halves, size)

    n_columns = math.ceil(len(labels) / math.ceil(len(labels) / (4 if size[0] < 3.5 else 3)))
    cell = size + np.array([2 * _MARGIN, _MARGIN + _TITLE])
    caption = _caption(networks, nodes, labels, centres)
    key = _key(networks, edges)
    width = max(n_columns * cell[0], canvas.text_width(caption) + 2 * _MARGIN, _key_width(key) + _MARGIN)
    bottom = math.ceil(len(labels) / n_columns) * cell[1]
    figure, axes = canvas.sheet(width, bottom + _FOOT_LINE * (1 + bool(caption)) + 0.1)

    for panel, label in enumerate(labels):
        corner = cell * (panel % n_columns, panel // n_columns) + ((width - n_columns * cell[0]) / 2, 0)
        own = edges[edges["group"] == label]
        centred = points + corner + (_MARGIN, _TITLE)
        _draw_title(axes, corner, cell[0], label, networks)
        _draw_edges(axes, own, centred, halves)
        active = np.isin(np.arange(len(nodes)), own[["tail", "head"]].to_numpy())
        _draw_nodes(axes, texts, centred, halves, active, index.isin(centres))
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


def _caption(networks: NetworkView, nodes: list[str], labels: list[str], centres: list[str]) -> str:
    parts = []
    if len(nodes) < len(networks.nodes):
        if centres:
            where = "around " + shortened(", ".join(centres), 40)
        elif len(networks.hubs) <= len(nodes):
            where = "the rest have no edges"
        else:
            where = "around the differing edges" if networks.differing else "around the largest hubs"
        parts.append(f"{len(nodes)} of {len(networks.nodes):,} variables: {where}.")
    if len(labels) < len(networks.labels):
        parts.append(f"{len(labels)} of {len(networks.labels):,} groups.")
    return " ".join(parts)


def _draw_title(axes: Axes, corner: np.ndarray, width: float, label: str, networks: NetworkView) -> None:
    left, right, y = corner[0] + _MARGIN, corner[0] + width - _MARGIN, corner[1] + 0.17
    canvas.write(axes, left, y, shortened(label, int(width * 7)), fontsize=10, fontweight="bold")
    if networks.sizes:
        canvas.write(axes, right, y, f"n = {networks.sizes[label]:,}", ha="right", color=canvas.GREY)
    axes.add_collection(
        LineCollection([[(left, y + 0.11), (right, y + 0.11)]], colors=canvas.PALE, linewidths=0.6)
    )


def _draw_edges(axes: Axes, edges: pd.DataFrame, points: np.ndarray, halves: np.ndarray) -> None:
    tails, heads = edges["tail"].to_numpy(), edges["head"].to_numpy()
    units = points[heads] - points[tails]
    units /= np.linalg.norm(units, axis=1, keepdims=True) + 1e-12

    def to_border(nodes: np.ndarray) -> np.ndarray:
        return units * (halves[nodes] / (np.abs(units) + 1e-12)).min(axis=1, keepdims=True)

    starts, tips = points[tails] + to_border(tails), points[heads] - to_border(heads)
    directed = edges["directed"].to_numpy()
    necks = tips - units * _ARROW_LENGTH * directed[:, None]
    wings = units[:, ::-1] * [-_ARROW_WIDTH, _ARROW_WIDTH]
    lines, arrows = np.stack([starts, necks], axis=1), np.stack([tips, necks + wings, necks - wings], axis=1)

    _stroke(axes, np.stack([starts, tips], axis=1)[edges["differs"].to_numpy()], _DIFFERING)
    for sharing, stroke in _STROKES.items():
        own = (edges["sharing"] == sharing).to_numpy()
        _stroke(axes, lines[own], stroke)
        if (own & directed).any():
            axes.add_collection(
                PolyCollection(list(arrows[own & directed]), facecolors=stroke.colour, zorder=2)
            )


def _stroke(axes: Axes, lines: np.ndarray, stroke: _Stroke) -> None:
    if len(lines):
        axes.add_collection(
            LineCollection(
                list(lines), colors=stroke.colour, linestyles=[stroke.dashes], linewidths=stroke.width
            )
        )


def _draw_nodes(
    axes: Axes,
    texts: list[str],
    points: np.ndarray,
    halves: np.ndarray,
    active: np.ndarray,
    central: np.ndarray,
) -> None:
    rounded = BoxStyle.Round(pad=0, rounding_size=0.06)
    boxes = [rounded(x - w, y - h, 2 * w, 2 * h, 1) for (x, y), (w, h) in zip(points, halves, strict=True)]
    axes.add_collection(
        PathCollection(
            boxes,
            facecolors=np.where(central, "#D6EBF8", np.where(active, "#F3F4F6", "white")).tolist(),
            edgecolors=np.where(active, canvas.GREY, canvas.PALE).tolist(),
            linewidths=0.6,
            zorder=2.5,
        )
    )
    for text, (x, y), has_edges in zip(texts, points, active, strict=True):
        canvas.write(
            axes, x, y, text, ha="center", color=canvas.INK if has_edges else canvas.GREY, linespacing=1.15
        )


def _key(networks: NetworkView, edges: pd.DataFrame) -> list[tuple[_Stroke | None, str]]:
    strokes = [stroke for kind, stroke in _STROKES.items() if len(networks.labels) > 1 + (kind == SOME)]
    strokes += [_DIFFERING] if edges["differs"].any() else []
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
