"""The directions in which a table varies most: the candidates for factors."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pcalg_joint.data.groups import Floats, Groups, Indices

# Spare directions make the wanted ones converge sooner.
_SPARE, _STEPS = 4, 5
# A candidate stands this far above the largest eigenvalue of noise. A sparse network alone seldom does.
_CLEAR_OF_NOISE = 1.35
# A gene and its descendants reach about this multiple of the usual variance. A wide table's model holds only
# some variables, and would take such a module for a factor if it lacked that gene.
_MODULE = 8


class Candidates(NamedTuple):
    """Each group's leading principal components. Columns past a group's count are zero."""

    loadings: Floats  # K x p x q
    counts: Indices  # K
    leverages: Floats  # p: how much each variable shows of them
    variances: Floats  # K x (most + 1): those of all components up to the first that may not be a factor


def leading_directions(
    multiply: Callable[[Floats], Floats], ranks: Indices, count: int
) -> tuple[Floats, Floats]:
    """The largest eigenvalues (K x count) and eigenvectors (K x p x count) of K symmetric matrices.

    ``multiply`` applies them. The start follows ``ranks``, so the variables' order does not matter.
    """
    basis = _start(len(ranks), min(count + _SPARE, len(ranks)))[None, ranks]
    for _ in range(_STEPS):
        basis = np.linalg.qr(multiply(multiply(basis)))[0]
    values, rotation = np.linalg.eigh(basis.swapaxes(1, 2) @ multiply(basis))
    return values[:, ::-1][:, :count], basis @ rotation[:, :, ::-1][:, :, :count]


def candidates(groups: Groups, most: Indices, is_fixed: bool, is_wide: bool) -> Candidates:
    """Up to ``most`` components of each group: those clear of noise, or all if the number ``is_fixed``."""
    size, number = len(groups.names), np.arange(1, most.max() + 1)
    is_tall = groups.sizes.min() > size

    def multiply(basis: Floats) -> Floats:
        if is_tall and groups.correlations is not None:
            return groups.correlations @ basis
        parts = zip(
            map(groups.block, range(len(most))), np.resize(basis, (len(most), *basis.shape[1:])), strict=True
        )
        return np.stack([block @ (block.T @ own) / block.shape[1] for block, own in parts])

    variances, vectors = leading_directions(multiply, groups.column_ranks, len(number) + 1)
    values, vectors = variances[:, :-1], vectors[:, :, :-1]
    rest = np.maximum((groups.scales > 0).sum(axis=1, keepdims=True) - values.cumsum(axis=1), 0) / (
        size - number
    )
    noise = rest * np.square(1 + np.sqrt(size / (groups.worth[:, None] - number).clip(1)))
    stands_out = is_fixed | (values > np.maximum(_CLEAR_OF_NOISE * noise, is_wide * _MODULE * rest))
    counts = (number * (stands_out & (number <= most[:, None]))).max(axis=1)
    vectors = (vectors * (number <= counts[:, None])[:, None])[:, :, : counts.max()]
    excess = values - np.take_along_axis(rest, counts[:, None] - 1, axis=1)
    loadings = vectors * np.sqrt(excess.clip(0))[:, None, : counts.max()]
    return Candidates(loadings, counts, groups.worth @ np.square(vectors).sum(axis=2), variances)


@lru_cache(8)
def _start(size: int, width: int) -> Floats:
    return np.random.default_rng(0).standard_normal((width, size)).T
