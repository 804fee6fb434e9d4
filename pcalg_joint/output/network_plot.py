"""The groups' networks side by side, on one layout."""

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle
from matplotlib.path import Path

from pcalg_joint.output import canvas, layout, style
from pcalg_joint.output.names import chosen_positions, shortened
from pcalg_joint.output.networks import Flags, NetworkView, as_networks
from pcalg_joint.settings import check_number

_MOST_PANELS = 12
_MARGIN, _TITLE, _FOOT_LINE = 0.2, 0.4, 0.24
_ARROW_LENGTH, _ARROW_WIDTH, _BAR_GAP = 0.1, 0.042, 0.035
_LINE, _TRIANGLE = [Path.MOVETO, Path.LINETO], [Path.MOVETO, Path.LINETO, Path.LINETO, Path.CLOSEPOLY]


class _Stroke(NamedTuple):
    colour: str
    width: float = 1.1
    dashes: tuple[float, ...] = ()


_DASHED, _DOTTED = (5, 2.5), (1.2, 2.4)
_DIFFERING, _RULE = _Stroke(style.DIFFERING, 6.0), _Stroke(style.PALE, 0.6)
_Key = list[tuple[_Stroke | None, str]]


def plot_networks(
    result: Any,
    around: Hashable | Iterable[Hashable] | None = None,
    groups: Iterable[Hashable] | None = None,
    differences: pd.DataFrame | None = None,
    max_nodes: int = 30,
) -> Figure:
    """Draw each group's network on one layout, with every edge's sign, strength and confidence.

    An edge has a head only where the data support its direction: an arrow if it raises its target, and a bar
    if it lowers it. Edges that a test showed to differ are highlighted.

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
    more = _left_out(networks, nodes, panels)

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
    caption = layout.caption(networks, len(nodes), centres)
    if len(panels) < len(networks.labels):
        caption = f"{caption} {len(panels)} of {len(networks.labels):,} groups.".strip()
    keys = _keys(networks, rows, bool(more.any()))
    width = max(n_columns * cell[0], canvas.text_width(caption) + 2 * _MARGIN, *map(_key_width, keys))
    bottom = math.ceil(len(panels) / n_columns) * cell[1]
    figure, axes = canvas.sheet(width, bottom + _FOOT_LINE * (len(keys) + bool(caption)) + 0.1)

    row, column = np.divmod(np.arange(len(panels)), n_columns)
    corners = np.column_stack([column, row]) * cell + ((width - n_columns * cell[0]) / 2, 0)
    places = points + corners[:, None] + (_MARGIN, _TITLE)
    panel = np.argmax(networks.group[rows, None] == panels, axis=1)[:, None]
    active = np.zeros((len(panels), len(nodes)), bool)
    active[panel, ends] = True
    _draw_titles(axes, corners, cell[0], panels, networks)
    _draw_edges(axes, networks, rows, places[panel, ends], halves[ends])
    _draw_nodes(axes, texts, places, halves, active, np.isin(nodes, centres))
    for panel, node in np.argwhere(more):
        x, y = places[panel, node] + halves[node] * (1, -1)
        canvas.write(axes, x, y - 0.03, f"+{more[panel, node]}", fontsize=6, color=style.GREY)
    for line, key in enumerate(keys):
        _draw_key(axes, key, bottom + (line + 0.5) * _FOOT_LINE)
    canvas.write(axes, _MARGIN, bottom + (len(keys) + 0.5) * _FOOT_LINE, caption, color=style.GREY)
    return figure


def _wrapped(name: str) -> str:
    """A long name on two lines, broken after the separator nearest to its middle."""
    name = shortened(name, 32)
    if len(name) <= 12:
        return name
    breaks = [match.end() for match in re.finditer(r"[ _/.:-]", name[:-1])]
    cut = min(breaks, key=lambda at: abs(2 * at - len(name)), default=len(name) // 2 if len(name) > 18 else 0)
    return f"{name[:cut].rstrip()}\n{name[cut:]}" if cut else name


def _left_out(networks: NetworkView, nodes: list[int], panels: Sequence[int]) -> np.ndarray:
    """For each panel and node, its neighbours in that group that are not drawn."""
    drawn = np.isin(networks.ends, nodes)
    rows, ends = np.nonzero(drawn & ~drawn[:, ::-1])
    counts = np.zeros((len(networks.labels), len(nodes)), int)
    np.add.at(counts, (networks.group[rows], np.searchsorted(nodes, networks.ends[rows, ends])), 1)
    return counts[panels]


def _draw_titles(
    axes: Axes, corners: np.ndarray, width: float, groups: Iterable[int], networks: NetworkView
) -> None:
    _stroke(axes, corners[:, None] + [(_MARGIN, 0.28), (width - _MARGIN, 0.28)], _RULE)
    for (x, y), group in zip(corners + np.array([0, 0.17]), groups, strict=True):
        label = shortened(networks.labels[group], int(width * 7))
        canvas.write(axes, x + _MARGIN, y, label, fontsize=10, fontweight="bold")
        if networks.sizes:
            size = f"n = {networks.sizes[group]:,}"
            canvas.write(axes, x + width - _MARGIN, y, size, ha="right", color=style.GREY)


def _draw_edges(
    axes: Axes, networks: NetworkView, rows: np.ndarray, points: np.ndarray, halves: np.ndarray
) -> None:
    """``points`` and ``halves`` are the centres and half sizes of the boxes at both ends of each row."""
    units = points[:, 1] - points[:, 0]
    units /= np.linalg.norm(units, axis=1, keepdims=True) + 1e-12
    to_border = (halves / (np.abs(units[:, None]) + 1e-12)).min(axis=2)
    starts, tips = points[:, 0] + units * to_border[:, :1], points[:, 1] - units * to_border[:, 1:]
    strokes = _strokes_of(networks, rows)
    directed = networks.directed[rows]
    barred = directed & np.array([stroke.colour == style.NEGATIVE for stroke in strokes], bool)
    necks = tips - units * np.where(barred, _BAR_GAP, _ARROW_LENGTH * directed)[:, None]
    wings = units[:, ::-1] * [-_ARROW_WIDTH, _ARROW_WIDTH]
    lines = np.stack([starts, necks], axis=1)
    arrows = np.stack([tips, necks + wings, necks - wings, tips], axis=1)

    _stroke(axes, np.stack([starts, tips], axis=1)[networks.differs[rows]], _DIFFERING)
    for stroke in dict.fromkeys(strokes):
        own = np.array([other == stroke for other in strokes])
        _stroke(axes, lines[own], stroke)
        canvas.trace(axes, arrows[own & directed & ~barred], _TRIANGLE, facecolor=stroke.colour, linewidth=0)
    _stroke(axes, np.stack([necks + wings, necks - wings], axis=1)[barred], _Stroke(style.NEGATIVE, 1.8))


def _strokes_of(networks: NetworkView, rows: np.ndarray) -> list[_Stroke]:
    if "weight" not in networks.numbers:
        return [_Stroke(style.UNSIGNED)] * len(rows)
    strengths = networks.standardised(networks.numbers["weight"], networks.ends)[rows]
    # A few widths, since edges that look alike are drawn as one path.
    widths = 0.6 + 0.4 * np.round(4 * np.minimum(np.abs(strengths), 1))
    probabilities = networks.numbers.get("probability", np.ones(len(networks.ends)))[rows]
    return [
        _Stroke(
            style.NEGATIVE if strength < 0 else style.POSITIVE,
            width,
            _DOTTED if probability < style.LIKELY else _DASHED if probability < style.CONFIDENT else (),
        )
        for strength, width, probability in zip(strengths, widths, probabilities, strict=True)
    ]


def _stroke(axes: Axes, lines: np.ndarray, stroke: _Stroke) -> None:
    canvas.trace(
        axes,
        lines,
        _LINE,
        fill=False,
        edgecolor=stroke.colour,
        # matplotlib scales dashes by the width, which would make a thin dashed line look dotted.
        linestyle=(0, np.divide(stroke.dashes, stroke.width).tolist()) if stroke.dashes else "solid",
        linewidth=stroke.width,
    )


def _draw_nodes(
    axes: Axes, texts: list[str], places: np.ndarray, halves: np.ndarray, active: Flags, central: Flags
) -> None:
    """``places`` and ``active``, which is whether a node has edges, have a row for each panel."""
    rounded = BoxStyle.Round(pad=0, rounding_size=0.06)
    outlines = [rounded(-w, -h, 2 * w, 2 * h, 1) for w, h in halves]
    boxes = places[:, :, None] + [outline.vertices for outline in outlines]
    for chosen, plain, border in ((active, "#F3F4F6", style.GREY), (~active, "white", style.PALE)):
        for own, face in ((chosen & central, "#D6EBF8"), (chosen & ~central, plain)):
            canvas.trace(axes, boxes[own], outlines[0].codes, facecolor=face, edgecolor=border, linewidth=0.6)
    for (panel, node), has_edges in np.ndenumerate(active):
        x, y = places[panel, node]
        colour = style.INK if has_edges else style.GREY
        canvas.write(axes, x, y, texts[node], ha="center", color=colour, linespacing=1.15)


def _keys(networks: NetworkView, rows: np.ndarray, has_more: bool) -> list[_Key]:
    """The lines of the key."""
    plain = _Stroke(style.UNSIGNED)
    keys: list[_Key] = []
    if "weight" in networks.numbers:
        signs = [
            (_Stroke(style.POSITIVE), "positive (raises)"),
            (_Stroke(style.NEGATIVE), "negative (lowers)"),
        ]
        keys.append([*signs, (plain._replace(width=2.2), "thicker: stronger")])
    if "probability" in networks.numbers:
        keys.append(
            [
                (plain, f"probability {style.CONFIDENT} or more"),
                (plain._replace(dashes=_DASHED), f"{style.LIKELY} to {style.CONFIDENT}"),
                (plain._replace(dashes=_DOTTED), f"below {style.LIKELY}"),
            ]
        )
    last: dict[tuple[_Stroke | None, str], bool] = {
        (_DIFFERING, "shown by a test to differ"): bool(networks.differs[rows].any()),
        (None, "No head: direction unknown"): True,
        (None, "+3: neighbours not drawn"): has_more,
    }
    return [*keys, [entry for entry, applies in last.items() if applies]]


def _key_width(key: _Key) -> float:
    return _MARGIN + sum(
        canvas.text_width(words) + 0.25 + 0.38 * (stroke is not None) for stroke, words in key
    )


def _draw_key(axes: Axes, key: _Key, y: float) -> None:
    for position, (stroke, words) in enumerate(key):
        x = _key_width(key[:position])
        if stroke is None:
            canvas.write(axes, x, y, words, color=style.GREY)
        else:
            _stroke(axes, np.array([[(x, y), (x + 0.3, y)]]), stroke)
            canvas.write(axes, x + 0.38, y, words)
