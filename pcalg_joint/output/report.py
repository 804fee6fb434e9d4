"""One self-contained HTML page about a result."""

import json
from collections.abc import Hashable, Iterable
from os import PathLike
from typing import Any

from pcalg_joint.output.conclusion import conclusion_of
from pcalg_joint.output.contents import Contents, contents_of, versions
from pcalg_joint.output.glossary import STAGES, TABLES, column_of
from pcalg_joint.output.names import chosen_positions
from pcalg_joint.output.page_data import page_data
from pcalg_joint.output.summary import hubs_of, what_ran
from pcalg_joint.output.templates import TEMPLATES
from pcalg_joint.storage.staging import staged_file


def write_report(
    result: Any,
    path: str | PathLike[str],
    overwrite: bool = False,
    around: Hashable | Iterable[Hashable] | None = None,
) -> None:
    """Write one HTML file with the conclusion, any variable's neighbourhood, the tables and the settings.

    The page loads nothing from elsewhere, so it can be mailed or archived.

    Parameters
    ----------
    result : fitted estimator, result of `stability_selection` or `compare_groups`, Graph, or dict of Graph
    path : path
    overwrite : bool
        Whether a file that is already there may be replaced.
    around : name or list of names, optional
        The variables that the page opens on.
    """
    with staged_file(path, overwrite) as scratch:
        scratch.write_text(render(contents_of(result), around), encoding="utf-8", errors="backslashreplace")


def render(contents: Contents, around: Hashable | Iterable[Hashable] | None) -> str:
    """The page."""
    networks = contents.networks
    data = page_data(contents, chosen_positions(around, networks.nodes, "variable"))
    settings = {name: json.dumps(value, ensure_ascii=False) for name, value in contents.settings.items()}
    return TEMPLATES.get_template("report.html").render(
        title=contents.title,
        conclusion=conclusion_of(contents),
        notes=contents.notes,
        counts=networks.counts(),
        column_of=column_of,
        hubs=[(networks.nodes.index(name), name, degree) for name, degree in hubs_of(contents)],
        level=f"{100 * contents.settings.get('confidence', 0.95):g}%",
        several=len(networks.labels) > 1,
        tables={file: TABLES[file] for file in data["tables"]},
        data=data,
        command=contents.command,
        stages=STAGES,
        run={"What ran": what_ran(contents), "Settings": settings, "Versions": versions(contents)},
    )
