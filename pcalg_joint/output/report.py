"""One self-contained HTML page about a result."""

import base64
import json
import math
from collections.abc import Hashable, Iterable
from os import PathLike
from typing import Any

import pandas as pd

from pcalg_joint.output.canvas import to_svg
from pcalg_joint.output.contents import Contents, contents_of, versions
from pcalg_joint.output.destination import staged_file
from pcalg_joint.output.names import NAME_COLUMNS
from pcalg_joint.output.network_plot import plot_networks
from pcalg_joint.output.stability_plot import plot_stability
from pcalg_joint.output.summary import facts_of, hubs_of
from pcalg_joint.output.templates import TEMPLATES
from pcalg_joint.output.weight_plot import plot_weights

# A browser stays quick below this many cells. The CSV files have every row.
_MOST_CELLS = 1_000_000
_PICTURES = {
    "networks.svg": (
        "Networks",
        "Every panel has the same layout. An edge that one group lacks may only have been too weak to "
        "detect there: its absence is not evidence of a difference.",
    ),
    "weights.svg": (
        "Weights",
        "The change in the second variable per unit of the first, in the data's units. Where the direction "
        "is not identified, the weight is that of one direction that fits the data.",
    ),
    "stability.svg": (
        "Stability paths",
        "An edge is kept if the share of subsamples that hold it, at any penalty, passes the threshold.",
    ),
}
_TABLES = {
    "differences.csv": "Tests of equal weights",
    "edges.csv": "Edges",
    "frequencies.csv": "Frequencies in the union",
    "methods.csv": "Methods compared",
}


def write_report(
    result: Any,
    path: str | PathLike[str],
    overwrite: bool = False,
    around: Hashable | Iterable[Hashable] | None = None,
) -> None:
    """Write one HTML file with a summary, pictures, searchable tables, the settings and the versions.

    The page loads nothing from elsewhere, so it can be mailed or archived.

    Parameters
    ----------
    result : fitted estimator, result of `stability_selection` or `compare_groups`, Graph, or dict of Graph
    path : path
    overwrite : bool
        Whether a file that is already there may be replaced.
    around : name or list of names, optional
        The variables whose neighbourhood the pictures show.
    """
    with staged_file(path, overwrite) as scratch:
        contents = contents_of(result)
        scratch.write_text(render(contents, draw(contents, around)), encoding="utf-8")


def draw(contents: Contents, around: Hashable | Iterable[Hashable] | None) -> dict[str, str]:
    """The result's pictures as SVG, by file name."""
    figures = {"networks.svg": plot_networks(contents.networks, around)}
    if "weight" in contents.networks.numbers and len(contents.networks.ends):
        figures["weights.svg"] = plot_weights(contents.networks, around)
    if "frequencies.csv" in contents.tables:
        figures["stability.svg"] = plot_stability(contents.source)
    return {name: to_svg(figure) for name, figure in figures.items()}


def render(contents: Contents, pictures: dict[str, str]) -> str:
    """The page."""
    return TEMPLATES.get_template("report.html").render(
        title=contents.title,
        facts=facts_of(contents),
        notes=contents.notes,
        counts=contents.networks.counts(),
        hubs=hubs_of(contents),
        pictures=[
            (*_PICTURES[name], base64.b64encode(svg.encode()).decode()) for name, svg in pictures.items()
        ],
        tables=[
            _searchable(heading, name, contents.tables[name])
            for name, heading in _TABLES.items()
            if name in contents.tables
        ],
        command=contents.command,
        settings={name: json.dumps(value, ensure_ascii=False) for name, value in contents.settings.items()},
        versions=versions(contents),
    )


def _searchable(heading: str, file_name: str, table: pd.DataFrame) -> dict[str, Any]:
    shown = table.head(_MOST_CELLS // table.shape[1])
    data = {
        "names": list(shown),
        "numeric": [dtype.kind in "iuf" and name not in NAME_COLUMNS for name, dtype in shown.dtypes.items()],
        "columns": [_as_text(cells) for _, cells in shown.items()],
    }
    return {"heading": heading, "file": file_name, "left_out": len(table) - len(shown), "data": data}


def _as_text(cells: pd.Series) -> list[str]:
    if cells.dtype.kind == "f" and cells.name not in NAME_COLUMNS:
        return ["" if math.isnan(value) else f"{value:.4g}" for value in cells.tolist()]
    if cells.dtype.kind == "b":
        return ["yes" if value else "no" for value in cells.tolist()]
    return [*map(str, cells.tolist())]
