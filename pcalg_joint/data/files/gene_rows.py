"""A table with a row per variable and a column per sample."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcalg_joint.data.files.columns import dates_among, refuse_doubts, refuse_summary_row, sort_columns
from pcalg_joint.data.files.measurements import Measurements, Request, refuse_repeats
from pcalg_joint.data.files.numbers import MISSING, NUMBER
from pcalg_joint.data.files.orientation import GENE_COLUMN, is_heading
from pcalg_joint.data.files.sample_sheet import sheet_rows
from pcalg_joint.data.files.table import Table
from pcalg_joint.data.files.tool_formats import Export
from pcalg_joint.data.names import folded, is_index_name
from pcalg_joint.errors import InputError

_DETAIL = re.compile(
    r"(gene|transcript|tx|exon|eff|effective)?(length|len|width|size|start|end|stop|strand)(position|bp|kb)?"
    r"|chr|chrom|chromosome(name)?|seqnames|pos|position|tss|entrez.*|(percent(age)?)?(gene)?gc(content)?"
    r"|(row|base|grand)?(mean|median|sum|total|min|max|sd|std|var)s?|total(counts?|reads)|aveexpr|logcpm"
    r"|se|sem|cv|iqr|mad|rank|score|stat|lfcse|dispersion|(avg)?(log2?)?(fc|foldchange)"
    r"|(adj)?[pq]val(ue)?(adj)?|padj|fdr|(row)?(m/?z|rt|retentiontime)(\W*min\W*)?"
)
_STATISTIC = re.compile(r"(?<![a-z])(mean|median|average|avg|stdev|variance)(?![a-z])")
_CELLS_SEEN = 20


def genes_in_rows(
    table: Table, request: Request, ids: pd.Series | None, export: Export | None
) -> Measurements:
    """The samples are those that the format says, or else the columns of numbers that describe no gene.

    ``ids`` are a sample sheet's. What is wrong in a column that it does not list is of no concern.
    """
    titles = [table.title(j) for j in range(len(table.names))]
    own = None if export is None else set(export.samples)
    # Labels that go by place need every sample, so those that are excluded are left out later.
    counted = own if own and request.samples is not None and request.samples.by_position else ()
    included = [j for j, title in enumerate(titles) if title not in request.exclude or title in counted]
    offered = [j for j in included if own is None or titles[j] in own]
    stated = {j for j in offered if own is not None or titles[j] in request.keep}
    listed = set(offered)
    if ids is not None:
        header = pd.Series([table.names[j] for j in offered], dtype="string")
        listed = set(np.array(offered)[sheet_rows(table.origin, header, ids) >= 0].tolist())
        stated |= listed
    naming = _gene_column(table, [j for j in included if j not in stated], request, export)

    genes = table.text(naming)
    seen = {*titles, *genes.tolist()}.difference(counted)
    # htseq-count ends its output with rows such as __no_feature.
    rows = np.flatnonzero(~(genes.isin(request.exclude) | genes.str.startswith("__")))
    if not len(rows):
        raise InputError(f"{table.origin} has no variables left to read.")
    table = table.take(rows) if len(rows) < len(table) else table
    names = genes.iloc[rows].tolist()
    wanted = [names[i] for i in request.wanted(names)]
    if "" in wanted:
        raise InputError(f"{table.place(names.index(''), naming)}: the variable has no name.")

    details = _gene_details(table.names) - stated
    positions = [j for j in offered if j != naming and j not in details]
    found = sort_columns(table, positions, listed, request.decimal)
    if found.doubts and 0 < len(wanted) < len(names):  # The fault may lie in a gene that is not wanted.
        table, names = table.take(np.array(request.wanted(names))), wanted
        found = sort_columns(table, positions, listed, request.decimal)
    in_words = {titles[j]: f"the sample {titles[j]!r} holds text" for j in found.text if j in stated}
    refuse_doubts(table.origin, in_words | found.doubts | dates_among(wanted))
    refuse_summary_row(table, found.values, [naming])
    is_sample = np.array([j in stated for j in found.numeric], bool) | ~np.isnan(found.values).all(axis=0)
    samples = [titles[j] for j in np.compress(is_sample, found.numeric)]
    refuse_repeats(table.origin, samples, "sample")
    if not stated and samples and all(map(NUMBER.fullmatch, samples)) and not is_heading(table.names[naming]):
        raise InputError(
            f"{table.origin} may have no header: its first row holds {titles[naming]!r} and numbers. "
            "Add a header, and call the column of names 'gene'."
        )

    values = found.values.T if is_sample.all() else found.values.T[is_sample]
    data = Measurements(table.origin, values, list(range(len(names))), names, seen)
    data.samples = pd.Series(samples, name="", dtype="string")
    if export is None:
        others = set(included) - {naming, *np.compress(is_sample, found.numeric)}
        data.note_left_out("not samples", [table.names[j] for j in sorted(others)])
    else:
        export.describe(data)
    return data


def _gene_details(names: Sequence[str]) -> set[int]:
    """The columns that are named like an annotation or a summary of each gene."""
    details = {j for j, name in enumerate(names) if is_heading(name) or _DETAIL.fullmatch(folded(name))}
    words = {j: re.sub("(?<=[a-z])(?=[A-Z])", " ", name) for j, name in enumerate(names) if j not in details}
    statistics = {j for j, name in words.items() if _STATISTIC.search(name.lower())}
    # Where most columns are means, as of a spot's pixels, they are the samples.
    return details | statistics if 2 * len(statistics) < len(words) else details


def _gene_column(table: Table, candidates: list[int], request: Request, export: Export | None) -> int:
    """The column that names the variables. Its place in the table has no say."""
    ranked = []
    for j in candidates:
        name, key = table.names[j], folded(table.names[j])
        first = table.columns[j][0].as_py()
        if not is_heading(name) and (not isinstance(first, str) or NUMBER.fullmatch(first.strip())):
            continue
        is_text = not any(NUMBER.fullmatch(cell) for cell in table.first_cells(j, _CELLS_SEEN))
        cells = table.text(j)
        if (
            (is_heading(name) or is_text)
            and (2 * cells.nunique() > len(cells))
            and not cells.isin(MISSING).all()
        ):
            rank = (
                cells[cells.isin(request.named)].nunique(),
                export is not None and name == export.genes,
                is_text and is_index_name(name),
                is_text and is_heading(name),
                bool(GENE_COLUMN.fullmatch(key)),
                is_text,
                not is_index_name(name),
                cells.nunique(),
                key.endswith(("id", "ids")),
            )
            ranked.append(([-int(value) for value in rank], name, j))
    if not ranked:
        raise InputError(f"{table.origin} has samples in its columns, but no column of variable names.")
    return min(ranked)[-1]
