"""Edge tables that are safe to open in a spreadsheet."""

from os import PathLike
from typing import Any

import pandas as pd

from pcalg_joint.graphs.graph import Graph
from pcalg_joint.output.networks import as_networks
from pcalg_joint.storage.staging import staged_file
from pcalg_joint.storage.tables import save_table


def write_edges(result: Any, path: str | PathLike[str], overwrite: bool = False) -> None:
    """Write an edge table as CSV, in UTF-8.

    A name that a spreadsheet would take for a formula, such as ``=A1``, gets an apostrophe in front.
    `read_edges` takes it off again.

    Parameters
    ----------
    result : DataFrame, fitted estimator or Graph
    path : path
    overwrite : bool
        Whether a file that is already there may be replaced.
    """
    if isinstance(result, Graph):
        result = result.edges()
    elif not isinstance(result, pd.DataFrame):
        result = as_networks(result).table
    with staged_file(path, overwrite) as scratch:
        save_table(result, scratch)
