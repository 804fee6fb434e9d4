"""Noticing that a table has genes in rows, before its samples are taken for variables."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcalg_joint.data.files.table import Table
from pcalg_joint.data.identifiers import FEWEST_ROWS
from pcalg_joint.data.names import folded, is_index_name, is_label_name, stem
from pcalg_joint.errors import InputError, listed

# All of these are matched against folded names.
GENE_COLUMN = re.compile(
    r"(ensembl|hgnc|mgi|ncbi|entrez|external|official)?"
    r"(gene|probe|probeset|feature|protein|transcript|hugo|entrez|ensembl|symbol)s?(id|name|symbol)?s?|idref"
    r"|(metabolite|compound|analyte|peptide|marker|antibody|mirna|otu|taxon|variable|uniprot)s?(id|name)?"
)
_ACCESSION = re.compile(
    r"(ens[a-z]*[gtp]|ilmn|gene|protein|probe|otu|asv|fbgn|wbgene)\d+|\d+[a-z]?at|(cg|rs|n[mpr])\d{6,}"
    r"|(hsa|mmu)?(mir|let)\d.*|at\dg\d{5}|y[a-p][lr]\d{3}[wc]"
)
# Enough of the best-known genes and largest families that most lists of genes hold a few.
_SYMBOL = re.compile(
    r"actb|gapdh|tr?p53|myc|egfr|[hkn]ras|b?raf1?|pten|tnf.*|vegf.|ifn.+|fos|jun|ba[dkx]1?|mtor|erk|mek|pk[ac]"
    r"|(abc.|akt|atf|atp|bcl|brca|casp|ccl|ccn.|cd|cdk.?|col|cxc[lr]|cyp|erbb|esr|fgfr?|fox.|gata|hox.|hsp.?|il"
    r"|itg.|jak|klf|krt|linc|loc|mapk?|mmp|nfkb|pik|rp[ls]|slc|smad|sox|stat|tgfb|tlr|tmem|wnt|z(nf|fp))\d.*"
    r"|c\d+orf\d+|hla.+"
)
_SAMPLE = re.compile(
    r".*(sample|patient|subject|donor|mouse|rep|replicate)\d+|(gsm|srr|err)\d{5,}|(tcga|gtex).+|.*[acgt]{14}\d*"
    r"|(ctrl|control|(un)?treated|tumou?r|normal|case|wt|ko|cell)\d+"
)
_VARIABLE = re.compile(r"(|[gvxy]|var|gene|feature|pc)\d+")
ROWS_SEEN = 200
_SAMPLES_PER_STEM = 3
_WELL_KNOWN_SHARE = 0.05
# The share of the variation that lies between genes is above this in most expression tables.
_BETWEEN_GENES = 0.8


def is_heading(name: str) -> bool:
    """Whether the name could head a column of variables' names."""
    return is_label_name(name) or folded(name) == "name" or bool(GENE_COLUMN.fullmatch(folded(name)))


def refuse_genes_in_rows(table: Table, naming: Sequence[int], names: list[str], values: np.ndarray) -> None:
    """Refuse a table that is about to be read with samples in rows, if its names or values say otherwise.

    ``naming`` are the columns that could name the rows. ``names`` and ``values`` are the would-be variables.
    """
    columns = [folded(name) for name in names]
    if (len(columns) > 1 and _share(_SAMPLE, columns) > 0.5) or any(
        _lists_genes(table, j, columns, values) for j in naming
    ):
        raise InputError(
            f"{table.origin} seems to have a row per variable: its columns are {listed(table.names, 3)}. "
            "Give a sample sheet with `samples`, or set `genes_in_rows` if each file is one group. If the "
            "rows are samples after all, head the column of their names 'sample'."
        )


def _lists_genes(table: Table, position: int, columns: list[str], values: np.ndarray) -> bool:
    heading = table.names[position]
    rows = [folded(cell) for cell in table.first_cells(position, ROWS_SEEN)]
    if 2 * len(set(rows)) <= len(rows):
        return False
    if GENE_COLUMN.fullmatch(folded(heading)):
        return True
    says_samples = is_label_name(heading) and not is_index_name(heading) and folded(heading) != "id"
    is_text = all(re.search("[a-z]", cell) and not re.fullmatch(r"\d+e\+?\d+", cell) for cell in rows)
    if says_samples or _share(_SAMPLE, rows) > 0.5:
        return False
    are_numbered = _SAMPLES_PER_STEM * _n_stems(columns) <= len(columns)
    are_variables = _share(_VARIABLE, columns) > 0.5
    if not is_text:  # Row numbers, or Entrez IDs.
        is_entrez = (
            (is_label_name(heading) or folded(heading) == "name")
            and all(map(str.isdecimal, rows))
            and "1" not in rows
        )
        return is_entrez and are_numbered and not are_variables and _varies_between_rows(values)
    if _share(_ACCESSION, rows) > 0.5:
        return True
    if _share(_ACCESSION, columns) > 0.5 or _share(_SYMBOL, columns) > _WELL_KNOWN_SHARE:
        return False
    if _share(_SYMBOL, rows) > max(_WELL_KNOWN_SHARE, 1 / len(rows)) and _n_stems(rows) > 2:
        return True
    # Samples are numbered (s1, s2, ...), while each gene has a name of its own.
    has_own_names = 2 * _n_stems(rows) > len(rows) > 2
    if are_variables:
        return are_numbered and has_own_names and len(table.names) > len(table) + 1
    return are_numbered and (has_own_names or _varies_between_rows(values))


def _varies_between_rows(values: np.ndarray) -> bool:
    """Whether each row keeps to a level of its own, as genes do and samples do not."""
    ranks = pd.Series(values.ravel()).rank().to_numpy().reshape(values.shape)
    if len(values) < FEWEST_ROWS or not ranks.size:
        return False
    return bool(ranks.mean(axis=1).var() > _BETWEEN_GENES * ranks.var())


def _share(pattern: re.Pattern[str], names: list[str]) -> float:
    return sum(bool(pattern.fullmatch(name)) for name in names) / max(1, len(names))


def _n_stems(names: list[str]) -> int:
    return len(set(map(stem, names)))
