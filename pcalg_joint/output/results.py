"""A folder with everything about a result."""

import json
import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

from pcalg_joint.output.contents import Contents, contents_of, versions
from pcalg_joint.output.destination import RESULT_FILES
from pcalg_joint.output.graphml import save_graphml
from pcalg_joint.output.report import render
from pcalg_joint.storage.archive import SAVED_RESULT, write_archive
from pcalg_joint.storage.staging import staged
from pcalg_joint.storage.tables import save_table


def write_results(
    result: Any,
    folder: str | os.PathLike[str],
    overwrite: bool = False,
    around: Hashable | Iterable[Hashable] | None = None,
    report: bool = True,
) -> list[Path]:
    """Write a result's tables, GraphML, settings, pictures and report: all of them, or none.

    Parameters
    ----------
    result : fitted estimator, result of `stability_selection` or `compare_groups`, Graph, or dict of Graph
    folder : path
        It is made if need be. Files in it that are not part of a result are left alone.
    overwrite : bool
        Whether an earlier result in the folder may be replaced.
    around : name or list of names, optional
        The variables whose neighbourhood the pictures show.
    report : bool
        False leaves out the pictures and the report, which take most of the time.

    Returns
    -------
    list of Path
        The files written.
    """
    with staged(folder, RESULT_FILES, overwrite) as scratch:
        contents = contents_of(result)
        for name, table in contents.tables.items():
            save_table(table, scratch / name)
        save_graphml(contents.networks, scratch / "networks.graphml")
        write_archive(contents.parts.result, scratch / SAVED_RESULT)
        run = {
            "command": contents.command,
            "settings": contents.settings,
            "plan": contents.plan,
            "versions": versions(contents),
            "notes": contents.notes,
        }
        texts = {"run.json": json.dumps(run, indent=2) + "\n"}
        if report:
            texts |= {**_pictures(contents, around), "report.html": render(contents, around)}
        for name, text in texts.items():
            (scratch / name).write_text(text, encoding="utf-8", errors="backslashreplace")
        return [Path(folder, name) for name in sorted(os.listdir(scratch), key=RESULT_FILES.index)]


def _pictures(contents: Contents, around: Hashable | Iterable[Hashable] | None) -> dict[str, str]:
    """The result's pictures as SVG, by file name."""
    # matplotlib takes longer to import than most fits take to run.
    from pcalg_joint.output.canvas import to_svg
    from pcalg_joint.output.network_plot import plot_networks
    from pcalg_joint.output.stability_plot import plot_stability
    from pcalg_joint.output.weight_plot import plot_weights

    figures = {"networks.svg": plot_networks(contents.networks, around)}
    if "weight" in contents.networks.numbers and len(contents.networks.ends):
        figures["weights.svg"] = plot_weights(contents.networks, around)
    if contents.parts.selection is not None:
        figures["stability.svg"] = plot_stability(contents.parts.selection)
    return {name: to_svg(figure) for name, figure in figures.items()}
