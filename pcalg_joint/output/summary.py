"""A result in a screenful of plain text."""

import math
import operator
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.output.conclusion import conclusion_of
from pcalg_joint.output.contents import Contents, contents_of
from pcalg_joint.output.glossary import STAGES
from pcalg_joint.output.names import shortened
from pcalg_joint.output.networks import NetworkView

_MOST_EDGES, _MOST_GROUPS, _MOST_WEIGHT_COLUMNS, _MOST_HUBS = 30, 20, 6, 8
_WIDTH = 79  # fits a terminal as it opens
_LISTED = ("target_effects.csv", "hidden_factors.csv", "methods.csv")


def summarise(result: Any) -> str:
    """Describe the networks in plain text: the conclusion, counts by group, the leading edges and the hubs.

    Parameters
    ----------
    result : fitted estimator, result of `stability_selection` or `compare_groups`, Graph, or dict of Graph
    """
    contents = contents_of(result)
    networks = contents.networks
    blocks = [
        contents.title,
        *(_wrapped(paragraph) for paragraph in conclusion_of(contents)),
        "\n".join(_wrapped(f"- {note}", "  ") for note in contents.notes),
        _aligned(networks.counts(), _MOST_GROUPS),
    ]
    if len(networks.ends):
        legend = f"A -> B: {contents.backing_of_arrows} this direction wherever the edge occurs."
        legend += "\nA -- B: the direction is open."
        blocks.append(f"{_aligned(_edge_rows(networks), _MOST_EDGES, len(networks.pairs))}\n{legend}")
    if networks.differing:
        tests = contents.tables["differences.csv"]
        called = [
            [_edge_name(row.source, row.target, row.directed), f"{row.p_value:.2g}", f"{row.q_value:.2g}"]
            for row in tests[tests["verdict"] == "differs"].itertuples()
        ]
        blocks.append(_aligned([["edge that differs", "p_value", "q_value"], *called], _MOST_EDGES))
    blocks += [_listed(contents.tables[file]) for file in _LISTED if len(contents.tables.get(file, ()))]
    hubs = hubs_of(contents)
    if hubs:
        blocks.append(
            _wrapped("Hubs (neighbours): " + ", ".join(f"{shortened(name)} ({n})" for name, n in hubs))
        )
    if ran := what_ran(contents):
        blocks.append(
            _wrapped("What ran: " + "; ".join(f"{name} {value}" for name, value in ran.items()) + ".")
        )
    return "\n\n".join(filter(None, blocks))


def what_ran(contents: Contents) -> dict[str, str]:
    """The plan's stages as they were resolved on the data, and the fit's own figures."""
    stages = {name: contents.plan[name] for name in STAGES if name in contents.plan}
    return {name: _stage_words(name, own) for name, own in stages.items()} | contents.facts


def _stage_words(name: str, value: Any) -> str:
    if not isinstance(value, bool):
        return str(value)
    # "outliers yes" would read as if some had been found.
    if name in ("outliers", "replicates"):
        return "checked" if value else "not checked"
    return "yes" if value else "no"


def hubs_of(contents: Contents) -> list[tuple[str, int]]:
    """The variables with most neighbours over all groups."""
    if "hubs.csv" in contents.tables:
        table = contents.tables["hubs.csv"].head(_MOST_HUBS)
        hubs = list(zip(map(str, table["node"]), table["degree"], strict=True))
    else:
        degrees = dict(zip(contents.networks.nodes, contents.networks.degrees.tolist(), strict=True))
        hubs = sorted(degrees.items(), key=lambda hub: (-hub[1], hub[0]))
    return [(name, degree) for name, degree in hubs[:_MOST_HUBS] if degree > 2]


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _edge_name(source: object, target: object, directed: object) -> str:
    return f"{shortened(str(source))} {'->' if directed else '--'} {shortened(str(target))}"


def _edge_rows(networks: NetworkView) -> list[Sequence[Any]]:
    """A header and the leading edges, with each group's weight if there are few groups."""
    edges = networks.leading(_MOST_EDGES)
    absent = np.isnan(edges.weights)
    if len(networks.labels) > _MOST_WEIGHT_COLUMNS:
        header, cells = ["groups"], (~absent).sum(axis=1, keepdims=True)
    else:
        present = np.char.mod("%.3g", edges.weights) if "weight" in networks.numbers else "yes"
        header, cells = networks.labels, np.where(absent, ".", present)
    if "probability" in networks.numbers:
        header, cells = (
            [*header, "probability"],
            np.column_stack([cells, np.char.mod("%.2f", edges.probabilities)]),
        )
    rows = [
        [_edge_name(networks.nodes[a], networks.nodes[b], directed), *own]
        for (a, b), directed, own in zip(edges.ends, edges.directed, cells, strict=True)
    ]
    return [["edge", *header], *rows]


def _listed(table: pd.DataFrame) -> str:
    """A table's first rows, with three digits of each number."""
    rows = [
        [("" if math.isnan(cell) else f"{cell:.3g}") if isinstance(cell, float) else cell for cell in row]
        for row in table.head(_MOST_GROUPS).itertuples(index=False)
    ]
    are_text = [dtype.kind not in "iuf" for dtype in table.dtypes]
    return _aligned([list(table), *rows], _MOST_GROUPS, len(table), are_text)


def _aligned(
    rows: list[Sequence[Any]], most: int, total: int | None = None, are_text: Sequence[bool] = ()
) -> str:
    """A header and the first rows in columns: text to the left, by default the first column alone."""
    cells = [[shortened(str(cell), 64) for cell in row] for row in rows[: 1 + most]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = [str.ljust if is_text else str.rjust for is_text in are_text or np.arange(len(widths)) == 0]
    lines = ["  ".join(map(operator.call, sides, row, widths)).rstrip() for row in cells]
    left_out = (total or len(rows) - 1) - most
    return "\n".join([*lines, f"... and {left_out:,} more"] if left_out > 0 else lines)
