"""How far strong factors move each gene in each row, so that a count is read against what its row expects.

A reading is straight only near the expected count. A factor that takes genes from zero to hundreds would
bend them all together, and leave products of its scores that no linear model takes out.
"""

from typing import NamedTuple

import numpy as np

from pcalg_joint.data.groups import Floats, Indices, batches
from pcalg_joint.prepare.counts.readings import centred, depth_trends, read_counts
from pcalg_joint.prepare.factors.spectrum import leading_directions

# A factor is strong if it gives this many genes this standard deviation on the log scale. The curve of the
# readings is allowed for below that, and a gene with its descendants seldom gets there.
_GENES_MOVED, _STRONG = 8, 0.45
# Beside a strong factor, weaker ones cost little more to follow.
_WEAK = 0.3
_MOST_FACTORS = 6
# Enough rows to show a strong factor beyond doubt, and too few to tell one from a single row's noise.
_ROWS_LOOKED_AT, _FEWEST_ROWS = 500, 20
# No gene is taken to follow the factors more closely than this variance, or it alone would give the scores.
_LEAST_OWN = 0.1
# Scores with heavy tails could otherwise expect counts that overflow the weights.
_WIDEST = 8.0


class Swings(NamedTuple):
    """The strong factors of one pool. They only say where to read: the readings still hold them."""

    loadings: Floats  # genes x q, on the log scale
    scores: Floats  # q x rows

    def of(self, genes: slice) -> Floats:
        """What the factors add to these genes' log levels."""
        return (self.loadings[genes] @ self.scores).clip(-_WIDEST, _WIDEST)


def find_swings(
    counts: Floats, sizes: Floats, offsets: Indices, trends: Floats, order: Indices, ranks: Indices
) -> Swings | None:
    """The strong factors of counts (genes x rows), if any. ``order`` and ``ranks`` sort rows and genes."""
    rows = np.sort(order[:: max(len(order) // _ROWS_LOOKED_AT, 1)])
    bounds = np.unique(np.searchsorted(rows, offsets))
    if len(counts) < _GENES_MOVED or len(rows) - len(bounds) + 1 < _FEWEST_ROWS:
        return None
    filters = _strong_filters(_logs(counts[:, rows], bounds, depth_trends(sizes[rows], bounds)), ranks)
    if not filters.size:
        return None
    parts = list(batches(*counts.shape))
    scores = np.zeros((filters.shape[1], len(sizes)))
    for genes in parts:
        scores += filters[genes].T @ _logs(counts[genes], offsets, trends)
    swings = None
    # Once on the logarithms, and once on the readings that those allow. Further rounds change no network.
    for _ in range(2):
        scores = np.linalg.qr(scores.T)[0].T * np.sqrt(len(sizes))
        loadings, weighted, evidence = np.empty_like(filters), np.empty_like(filters), np.zeros_like(scores)
        for genes in parts:
            if swings is None:
                values = _logs(counts[genes], offsets, trends)
            else:
                read = read_counts(counts[genes], sizes, offsets, trends, swings.of(genes))
                values = np.nan_to_num(read.deviations, copy=False)
            loadings[genes] = values @ scores.T / len(sizes)
            own = np.square(values).mean(axis=1) - np.square(loadings[genes]).sum(axis=1)
            weighted[genes] = loadings[genes] / np.maximum(own, _LEAST_OWN)[:, None]
            evidence += weighted[genes].T @ values
        scores = np.linalg.solve(np.eye(len(scores)) + weighted.T @ loadings, evidence)
        swings = Swings(loadings, scores)
    return swings


def _logs(counts: Floats, offsets: Indices, trends: Floats) -> Floats:
    """Rough levels, free of depth, that stay in bounds however far a gene swings. A gap gets the mean."""
    is_seen = ~np.isnan(counts)
    counts = np.fmax(counts, 0)
    logs, n_seen = np.log(counts + 0.5), is_seen.sum(axis=1, keepdims=True).clip(1)
    slopes = (counts * (logs - np.log((counts - 0.5).clip(0.5)))).sum(axis=1, keepdims=True) / n_seen
    logs = centred(is_seen * (logs - (is_seen * logs).sum(axis=1, keepdims=True) / n_seen), offsets)
    return (logs - logs @ trends.T @ trends) / np.where(slopes > 0, slopes, np.inf)


def _strong_filters(logs: Floats, ranks: Indices) -> Floats:
    """The weights (genes x q) that give the scores of the strong principal components."""
    size, n_rows = logs.shape
    spreads = logs.std(axis=1, keepdims=True)
    inverse = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-9)
    unit = logs * inverse / np.sqrt(n_rows)
    variances, axes = leading_directions(lambda basis: unit @ (unit.T @ basis), ranks, _MOST_FACTORS)
    beyond_noise = (variances[0] - (1 + np.sqrt(size / n_rows)) ** 2).clip(0)
    moves = (np.abs(axes[0]) * np.sqrt(beyond_noise) - 1 / np.sqrt(n_rows)) * spreads
    reach = np.sort(moves, axis=0)[-_GENES_MOVED]
    return (axes[0] * inverse)[:, (reach > _WEAK) & (reach.max() > _STRONG)]
