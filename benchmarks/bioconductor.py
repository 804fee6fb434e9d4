"""Two real expression tables from Bioconductor. On Debian: apt-get install r-bioc-all r-bioc-bladderbatch."""

import subprocess
import tempfile
from pathlib import Path

import pandas as pd

_EXPORT = (
    "given <- commandArgs(trailingOnly = TRUE); suppressMessages(library(Biobase)); held <- new.env();"
    "data(list = given[2], package = given[1], envir = held); found <- get(ls(held), held);"
    "write.csv(exprs(found), given[3]); write.csv(pData(found), given[4])"
)


def leukaemia(top: int | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """ALL's 128 samples by its most variable probes, and their annotations. ``lineage`` is B or T."""
    values, annotations = _expression_set("ALL", "ALL", top)
    return values, annotations.assign(lineage=annotations["BT"].str[0])


def bladder(top: int | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """bladderbatch's 57 samples by its most variable probes, with ``batch``, ``cancer`` and ``outcome``."""
    values, annotations = _expression_set("bladderbatch", "bladderdata", top)
    return values, annotations.astype({"batch": "category"})


def _expression_set(package: str, name: str, top: int | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / "values.csv", Path(folder) / "annotations.csv"]
        subprocess.run(["Rscript", "-e", _EXPORT, package, name, *files], check=True)
        values, annotations = (pd.read_csv(file, index_col=0) for file in files)
    values = values.T.set_axis(annotations.index)
    return values if top is None else values[values.var().nlargest(top).index], annotations
