"""Which columns of a table with genes in rows describe the genes, and are not samples."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.data.files.measurements import Measurements
from pcalg_joint.data.files.panel import find_panel
from pcalg_joint.data.names import folded, is_label_name, stem
from pcalg_joint.errors import InputError, listed

_DETAIL = re.compile(
    r"(gene|transcript|tx|exon|eff|effective)?(length|len|width|size|start|end|stop|strand)(position|bp|kb)?"
    r"|chr|chrom|chromosome(name)?|seqnames|pos|position|tss|entrez.*|(percent(age)?)?(gene)?gc(content)?"
    r"|(row|base|grand)?(mean|median|sum|total|min|max|sd|std|var)s?|total(counts?|reads)|aveexpr|logcpm"
    r"|se|sem|cv|iqr|mad|rank|score|stat|lfcse|dispersion|(avg)?(log2?)?(fc|foldchange)"
    r"|(adj)?[pq]val(ue)?(adj)?|padj|fdr|(row)?(m/?z|rt|retentiontime)(\W*min\W*)?"
)
_STATISTIC = re.compile(r"(?<![a-z])(mean|median|average|avg|stdev|variance)(?![a-z])")
_ROWS_SEEN = 200
_FEWEST_TO_COMPARE = 4
_FEWEST_TO_CORRELATE = 20
# Samples agree this well on which genes are high, where they agree at all.
_AGREEMENT = 0.8
# As a share of a gene's spread over the samples.
_ROUNDING = 0.01


def gene_details(names: Sequence[str]) -> set[int]:
    """The columns that are named like an annotation or a summary of each gene."""
    details = {j for j, name in enumerate(names) if is_label_name(name) or _DETAIL.fullmatch(folded(name))}
    words = {j: re.sub("(?<=[a-z])(?=[A-Z])", " ", name) for j, name in enumerate(names) if j not in details}
    statistics = {j for j, name in words.items() if _STATISTIC.search(name.lower())}
    # Where most columns are means, as of a spot's pixels, they are the samples.
    return details | statistics if 2 * len(statistics) < len(words) else details


def refuse_false_samples(data: Measurements, declared: Collection[str]) -> None:
    """Refuse columns that no sample sheet confirms, and that stand out from the other samples."""
    names = list(data.sample_columns)
    _refuse_summary_column(data.origin, data.matrix, names, declared)
    panel = find_panel(data.matrix.T, names)
    stems = Counter(stem(name) for j, name in enumerate(names) if j not in panel.ends)
    are_numbered = min(stems.values(), default=0) > 1
    strays = [j for j in panel.foreign if are_numbered or _lies_apart(data.matrix, j, panel.ends)]
    odd = {*range(data.n_ahead), *strays, *panel.unlike, *panel.coded, *_disagreeing(data.matrix)}
    if doubtful := [names[j] for j in sorted(odd) if names[j] not in declared]:
        raise InputError(
            f"{data.origin}: {listed(doubtful)} may describe the genes, being unlike the other columns. "
            "Say which with `exclude`, or with `keep` for a sample."
        )


def _lies_apart(values: np.ndarray, sample: int, doubted: Collection[int]) -> bool:
    """Whether a sample is often far outside the range of those that are not ``doubted``."""
    seen = values[:, :_ROWS_SEEN]
    others = np.delete(seen, list(doubted), axis=0)
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    return bool((np.abs(seen[sample] - (low + high) / 2) > high - low).mean() > 0.5)


def _disagreeing(values: np.ndarray) -> list[int]:
    """The samples that rank the genes in a way of their own, where the others rank them alike."""
    seen = values[:, :: 1 + values.shape[1] // _ROWS_SEEN]
    if len(seen) < _FEWEST_TO_COMPARE or seen.shape[1] < _FEWEST_TO_CORRELATE:
        return []
    ranks = pd.DataFrame(seen.T).rank(pct=True).fillna(0.5).to_numpy() - 0.5
    typical = np.median(ranks, axis=1)
    agreement = typical @ ranks / np.sqrt((typical @ typical) * np.square(ranks).sum(axis=0)).clip(1e-9)
    odd = np.flatnonzero(agreement < _AGREEMENT / 2)
    return odd.tolist() if np.quantile(agreement, 0.25, method="higher") > _AGREEMENT else []


def _refuse_summary_column(
    origin: str, values: np.ndarray, names: Sequence[str], declared: Collection[str]
) -> None:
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
        if distances.min() < _ROUNDING and names[distances.argmin()] not in declared:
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
