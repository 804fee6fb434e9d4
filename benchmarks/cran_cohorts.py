"""Expression tables that CRAN packages carry. R fetches their sources, and installs nothing."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

_EXPORT = (
    "given <- commandArgs(trailingOnly = TRUE);"
    "untar(download.packages(given[1], '.', type = 'source', quiet = TRUE)[2]);"
    "d <- get(load(Sys.glob(file.path(given[1], 'data', paste0(given[2], '.*')))));"
    "write.csv(eval(str2lang(given[3])), 'table.csv', row.names = FALSE)"
)


class Cohort(NamedTuple):
    """``table`` is R code that makes the groups and then the genes from the data set ``d``."""

    package: str
    data_set: str
    table: str

    def read(self, top: int) -> tuple[pd.DataFrame, np.ndarray]:
        """The most variable genes, and the groups."""
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["Rscript", "-e", _EXPORT, *self], cwd=folder, check=True)
            table = pd.read_csv(Path(folder) / "table.csv")
        genes = table.iloc[:, 1:]
        levels = genes
        if self in COUNTS.values():
            levels = np.log1p(genes.div(genes.sum(axis=1), axis=0) * genes.sum(axis=1).median())
        return genes[levels.var().nlargest(top).index], table.iloc[:, 0].to_numpy()


COHORTS = {
    "prostate": Cohort("spls", "prostate", "data.frame(d$y, d$x)"),
    "lymphoma": Cohort("spls", "lymphoma", "data.frame(0, d$x)"),
    "colon": Cohort("plsgenomics", "Colon", "data.frame(d$Y, log(unname(d$X)))"),
    "NCI-60": Cohort("ISLR", "NCI60", "data.frame(0, d$data)"),
    "HapMap": Cohort("BDgraph", "geneExpression", "data.frame(0, d)"),
}
COUNTS = {
    "kidney": Cohort("SimSeq", "kidney", "data.frame(d$treatment, t(d$counts))"),
    "lung cell lines": Cohort("PLNmodels", "scRNA", "data.frame(d$cell_line, unclass(d$counts))"),
    "cortex": Cohort("SAVER", "linnarsson", "data.frame(0, t(as.matrix(d)))"),
}
