"""A result as the JSON that the report's scripts read."""

import math
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.analysis.stability import Stability
from pcalg_joint.output import layout, style
from pcalg_joint.output.contents import Contents
from pcalg_joint.output.glossary import TABLES, column_of
from pcalg_joint.output.networks import NetworkView
from pcalg_joint.storage.tables import LIVE_TEXT

# A page must stay small enough to mail. The CSV files have every row.
_MOST_CELLS = 1_000_000
# If these were cut, a variable would seem to have no edges, or an edge no test.
_NEVER_CUT = ("edges.csv", "differences.csv")
_WORD_KINDS = ("variable", "group", "choice", "text")
# The network is laid out for a screen, for paper and for a phone, so that no label shrinks:
# the width in pixels, the most variables, and the width at which a name is shortened.
_MAPS = ((960, 40, 130), (660, 30, 110), (340, 15, 84))
_PIXELS_PER_INCH, _LETTER_WIDTH = 120, 8.6
_STYLE = ("ink", "grey", "pale", "positive", "negative", "unsigned", "differing", "confident", "likely")


class _Words(dict[str, int]):
    """Each distinct text's position. A table holds positions, so its filters can only match exactly."""

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))

    def of(self, cells: pd.Series) -> list[int | None]:
        codes, distinct = cells.array.factorize()
        positions = [*(self[str(text)] for text in distinct.tolist()), None]
        return [positions[code] for code in codes.tolist()]


def page_data(contents: Contents, around: list[int]) -> dict[str, Any]:
    """Everything that the page draws or lists. ``around`` are the variables to start from."""
    networks, fit = contents.networks, contents.parts.fit
    words = _Words({name: position for position, name in enumerate(networks.nodes)})
    tables = {file: _packed(file, contents.tables[file], words) for file in TABLES if file in contents.tables}
    sizes = networks.sizes or [0] * len(networks.labels)
    groups = [{"word": words[label], "size": n} for label, n in zip(networks.labels, sizes, strict=True)]
    return {
        "n_variables": len(networks.nodes),
        "n_differing": len(networks.differing),
        "first_variable": around[0] if around else _most_telling(networks),
        "groups": groups,
        "backing_of_arrows": contents.backing_of_arrows.capitalize(),
        "scales": _numbers(networks.scales),
        "tables": tables,
        "maps": [_map(networks, around, *size) for size in _MAPS],
        "paths": None if contents.parts.selection is None else _paths(contents.parts.selection, words),
        "unit": "samples" if fit is None or fit.n_subjects is None else "subjects",
        "left_out": [] if fit is None else [*map(str, fit.left_out)],
        "words": list(words),
        "style": {name: getattr(style, name.upper()) for name in _STYLE},
        "live_text": LIVE_TEXT.pattern,
    }


def _most_telling(networks: NetworkView) -> int:
    """An end of the clearest difference, or else the largest hub."""
    candidates = np.array(networks.differing[0] if networks.differing else range(len(networks.nodes)))
    return int(candidates[np.argmax(networks.degrees[candidates])])


def _packed(file: str, table: pd.DataFrame, words: _Words) -> dict[str, Any]:
    shown = table if file in _NEVER_CUT else table.head(_MOST_CELLS // table.shape[1])
    columns = []
    for name, cells in shown.items():
        column = column_of(file, str(name), cells)
        values = words.of(cells) if column.kind in _WORD_KINDS else _numbers(cells.to_numpy(float))
        columns.append({"name": str(name), **column._asdict(), "values": values})
    return {"columns": columns, "total": len(table)}


def _numbers(values: np.ndarray) -> list[Any]:
    return [*map(_number, values.tolist())]


def _number(value: float) -> float | str | None:
    """Six digits, which halve the page. JSON has no infinity, so that travels as JavaScript spells it."""
    if math.isfinite(value):
        return int(value) if value.is_integer() and abs(value) < 1e15 else float(f"{value:.6g}")
    return None if math.isnan(value) else "-Infinity" if value < 0 else "Infinity"


def _map(networks: NetworkView, around: list[int], width: int, most: int, longest: int) -> dict[str, Any]:
    nodes = layout.readable_part(networks, around, most)
    edges = np.searchsorted(nodes, networks.pairs[np.isin(networks.pairs, nodes).all(axis=1)])
    # With room on both sides for the count of neighbours that are left out.
    halves = np.array([(min(_LETTER_WIDTH * len(networks.nodes[k]), longest) / 2 + 20, 12) for k in nodes])
    area = (2 * halves + 30).prod(axis=1).sum() * (1.1 + 0.5 * min(len(edges) / len(nodes), 3))
    size = np.array([min(width, max(320, 1.5 * area**0.5)), 0])
    size[1] = max(90, area / size[0])
    points = layout.place(edges, halves / _PIXELS_PER_INCH, size / _PIXELS_PER_INCH) * _PIXELS_PER_INCH
    return {
        "least_width": width,
        "width": int(size[0]),
        "height": int(size[1]) + 2,
        "longest": longest,
        "nodes": nodes,
        "x": points[:, 0].round().tolist(),
        "y": (points[:, 1].round() + 1).tolist(),
        "caption": layout.caption(networks, len(nodes), around),
    }


def _paths(selection: Stability, words: _Words) -> dict[str, Any]:
    pairs = selection.frequencies()
    return {
        "multipliers": list(selection.multipliers),
        "threshold": selection.threshold,
        "sources": words.of(pairs["source"]),
        "targets": words.of(pairs["target"]),
        "kept": _numbers(pairs["kept"].to_numpy(float)),
        "shares": _numbers(selection.paths()["adjacency"].to_numpy()),
    }
