"""Genes that are mostly zero. Two that meet by chance in a few rows look linked to any Gaussian score."""

import hashlib

import numpy as np

from pcalg_joint.data.groups import Floats, Indices

FEWEST_DETECTED = 10
"""The rows of a group in which a gene must have a count, unless that is over half of them."""

# The skewness and excess kurtosis allowed to the correlation of two independent genes. At five standard
# errors either makes the tail a few times heavier than the Gaussian one.
_SKEWNESS, _KURTOSIS = 0.08, 0.02


def lighten_tails(deviations: Floats, counts: Floats, order: Indices) -> Floats:
    """Add to the readings of sparse genes (genes x rows) just enough Gaussian noise, and return its variance.

    The draws depend on the gene's counts and on the rows' ``order``, so the table's layout changes nothing.
    """
    added = np.zeros(len(counts))
    sparse = np.flatnonzero((counts == 0).sum(axis=1) > (counts > 0).sum(axis=1))
    added[sparse] = _variance_needed(np.nan_to_num(deviations[sparse]))
    for gene in np.flatnonzero(added):
        digest = hashlib.sha256(np.nan_to_num(counts[gene, order]).astype(np.int64).tobytes()).digest()
        draws = np.random.default_rng(list(digest)).standard_normal(len(order))
        deviations[gene, order] += np.sqrt(added[gene]) * draws
    return added


def _variance_needed(values: Floats) -> Floats:
    squares, n_rows = values * values, values.shape[1]
    variance = np.maximum(squares.mean(axis=1), np.finfo(float).eps)
    skewness = np.einsum("ij,ij->i", squares, values) / n_rows / variance**1.5
    kurtosis = np.einsum("ij,ij->i", squares, squares) / n_rows / variance**2 - 3
    dilution = np.maximum(
        (skewness**2 / np.sqrt(n_rows) / _SKEWNESS) ** (1 / 3),
        (kurtosis.clip(0) ** 2 / n_rows / _KURTOSIS) ** (1 / 4),
    )
    return variance * np.maximum(dilution - 1, 0)
