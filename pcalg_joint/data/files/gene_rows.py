"""Recognising a table with genes in rows, and which of its columns describe the genes and are not samples."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pcalg_joint.data.files.identifiers import is_index_name, is_label_name
from pcalg_joint.data.files.measurements import Measurements
from pcalg_joint.data.files.table import Table, folded
from pcalg_joint.errors import InputError, listed

GENE_COLUMN = re.compile(
    r"(ensembl|hgnc|mgi|ncbi|entrez|external|official)?"
    r"(gene|probe|probeset|feature|protein|transcript|hugo|entrez|ensembl|symbol)s?(id|name|symbol)?s?|idref"
)
_GENE_NAME = re.compile(r"(ens[a-z]*[gtp]|ilmn|gene)\d+|\d+[a-z]?at")
_SAMPLE_NAME = re.compile(r".*(sample|patient|subject|rep|replicate)\d+|(gsm|srr|err)\d{5,}|tcga.+")
_DETAIL = re.compile(
    r"(gene|transcript|tx|exon|eff|effective)?(length|len|width|size|start|end|stop|strand)(position|bp|kb)?"
    r"|chr|chrom|chromosome(name)?|seqnames|pos|position|tss|entrez.*|(percent(age)?)?(gene)?gc(content)?"
    r"|(row|base|grand)?(mean|median|sum|total|min|max|sd|std|var)s?|total(counts?|reads)|aveexpr|logcpm"
    r"|se|sem|cv|iqr|mad|rank|score|stat|lfcse|dispersion|(avg)?(log2?)?(fc|foldchange)"
    r"|(adj)?[pq]val(ue)?(adj)?|padj|fdr"
)
_STATISTIC = re.compile(r"(?<![a-z])(mean|median|average|avg|stdev|variance)(?![a-z])")
_ROWS_SEEN = 200
_FEWEST_TO_COMPARE = 4
_SAMPLES_PER_STEM = 5
# As a share of a gene's spread over the samples.
_ROUNDING = 0.01


def refuse_genes_in_rows(table: Table, excluded: Sequence[str]) -> None:
    """Refuse a table that is about to be read with samples in rows, if its names say otherwise."""
    names = [folded(name) for name in table.names[1:]]
    if (len(names) > 1 and all(map(_SAMPLE_NAME.fullmatch, names))) or any(
        _lists_genes(table, j, names) for j, name in enumerate(table.names[:2]) if name not in excluded
    ):
        raise InputError(
            f"{table.origin} seems to have a row per variable: its columns are {listed(table.names, 3)}. "
            "Give a sample sheet with `samples`, or set `genes_in_rows` if each file is one group."
        )


def _lists_genes(table: Table, position: int, columns: list[str]) -> bool:
    name = table.names[position]
    cells = [folded(cell) for cell in table.text(position).head(_ROWS_SEEN)]
    if 2 * len(set(cells)) <= len(cells):
        return False
    if GENE_COLUMN.fullmatch(folded(name)) or all(map(_GENE_NAME.fullmatch, cells)):
        return True
    # Samples are numbered (s1, s2, ...), while each gene has a name of its own.
    says_samples = is_label_name(name) and not is_index_name(name) and folded(name) != "id"
    return (
        not (says_samples or _GENE_NAME.fullmatch(columns[-1] if columns else ""))
        and len(columns) > max(len(table), _SAMPLES_PER_STEM * _n_stems(columns))
        and all(re.search("[a-z]", cell) and not re.fullmatch(r"\d+e\+?\d+", cell) for cell in cells)
        and 2 * _n_stems(cells) > len(cells) > 2
    )


def _n_stems(names: list[str]) -> int:
    return len({re.sub(r"\d+", "", name) for name in names})


def gene_details(names: Sequence[str]) -> set[int]:
    """The columns that are named like an annotation or a summary of each gene."""
    details = {j for j, name in enumerate(names) if is_label_name(name) or _DETAIL.fullmatch(folded(name))}
    words = {j: re.sub("(?<=[a-z])(?=[A-Z])", " ", name) for j, name in enumerate(names) if j not in details}
    statistics = {j for j, name in words.items() if _STATISTIC.search(name.lower())}
    # Where most columns are means, as of a spot's pixels, they are the samples.
    return details | statistics if 2 * len(statistics) < len(words) else details


def refuse_summary_column(origin: str, values: np.ndarray, names: Sequence[str]) -> None:
    """Refuse a sample, under any name, that is the mean or the sum of the others."""
    if min(values.shape) < _FEWEST_TO_COMPARE:
        return
    seen = values[:, np.isfinite(values).all(axis=0)][:, :_ROWS_SEEN]
    spreads = np.median(np.abs(seen - np.median(seen, axis=0)), axis=0)
    seen = seen[:, spreads > 0] / spreads[spreads > 0]
    if seen.shape[1] < _FEWEST_TO_COMPARE:
        return
    for summary in (seen.mean(axis=0), seen.sum(axis=0) / 2):
        distances = np.abs(seen - summary).mean(axis=1)
        if distances.min() < _ROUNDING:
            raise InputError(
                f"{origin}: the column {names[distances.argmin()]!r} is the mean or the sum of the others, "
                "and no sample. Leave it out with `exclude`."
            )


def refuse_shared_columns(parts: Sequence[Measurements], blocks: Sequence[Any]) -> None:
    """Refuse a sample that two files share, name and values, as they would a gene's length."""
    first_seen: dict[tuple[str, int], Measurements] = {}
    for part, block in zip(parts, blocks, strict=True):
        for row, name in enumerate(part.sample_columns):
            other = first_seen.setdefault((name, hash(block[row].tobytes())), part)
            if other is not part and len(part.names) >= _FEWEST_TO_COMPARE:
                raise InputError(
                    f"The column {name!r} is the same in {other.origin} and {part.origin}, so it is no "
                    "sample of either. Leave it out with `exclude`."
                )
