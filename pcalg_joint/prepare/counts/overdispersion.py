"""Technical noise beyond Poisson's, as amplification adds. It is taken to be the same for all genes.

No gene's own counts tell it from biology, but a chain a - j - b does: there the level of j has the variance
cov(a, j) cov(j, b) / cov(a, b), and whatever else its readings have is noise.
"""

from functools import cache
from itertools import combinations, filterfalse, starmap

import numpy as np

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.prepare.counts.curvature import straightened
from pcalg_joint.prepare.counts.networks import least_signals
from pcalg_joint.prepare.pilot import Pilot

# A hub would otherwise cast a vote for every two of its neighbours.
_NEIGHBOURS = 3
# A poorly measured regulator is far down among its targets' neighbours, and missing from some.
_RIVALS = 12
# A chain must predict this many standard errors of correlation between its ends.
_CLEAR = 2.0
# The middle genes must agree that there is noise, by this many standard errors of a sign test.
_AGREEMENT = 2.0
# Noise that all genes share cannot exceed the steadiest's variance: this quantile of the better measured.
_STEADIEST = 0.05


def overdispersion(groups: Groups, curvatures: Floats, pilot: Pilot) -> float:
    """The variance, on the log scale, that the chains of a pilot show beyond ``groups.noise``."""
    assert groups.noise is not None
    triples = _triples(groups, pilot)
    triples = triples[np.asarray(groups.noise.any(axis=0))[triples].all(axis=1)]
    levels = groups.scales**2 - groups.noise
    votes = [
        _votes(groups, group, triples, *own) for group, own in enumerate(zip(levels, curvatures, strict=True))
    ]
    middles, excess = map(np.concatenate, zip(*votes, strict=True))
    by_gene = np.array([np.median(excess[middles == gene]) for gene in np.unique(middles)])
    if np.sign(by_gene).sum() <= _AGREEMENT * np.sqrt(len(by_gene)):
        return 0.0
    is_measured = (groups.noise > 0) & (groups.noise <= np.median(groups.noise[groups.noise > 0]))
    return float(np.clip(np.quantile(levels[is_measured], _STEADIEST), 0, np.median(by_gene)))


def _triples(groups: Groups, pilot: Pilot) -> Indices:
    """Each gene with two of its strongest neighbours, unless a fourth is closer to them than they are.

    Three targets of one regulator look like a chain whose middle has variance to spare.
    """
    neighbours: dict[int, list[int]] = {}
    for source, target in pilot.arcs[np.argsort(-np.abs(pilot.coefficients).mean(axis=0))].tolist():
        neighbours.setdefault(source, []).append(target)
        neighbours.setdefault(target, []).append(source)
    found = {
        tuple(sorted((gene, *pair)))
        for gene, own in neighbours.items()
        for pair in combinations(own[:_NEIGHBOURS], 2)
    }
    assert groups.noise is not None
    signal = np.maximum(1 - groups.noise / np.maximum(groups.scales**2, 1e-12), least_signals(groups))
    signal = np.average(signal, axis=0, weights=groups.sizes)

    @cache
    def closeness(a: int, b: int) -> float:
        return float(abs(groups.columns[a] @ groups.columns[b]) / np.sqrt(signal[a] * signal[b]))

    def has_regulator(triple: tuple[int, ...]) -> bool:
        others = {other for gene in triple for other in neighbours[gene][:_RIVALS]}.difference(triple)
        return any(
            sum(closeness(other, gene) for gene in triple) > sum(starmap(closeness, combinations(triple, 2)))
            for other in others
        )

    return np.array(sorted(filterfalse(has_regulator, found)), np.int64).reshape(-1, 3)


def _votes(
    groups: Groups, group: int, triples: Indices, levels: Floats, curvatures: Floats
) -> tuple[Indices, Floats]:
    """The middle gene of each triple that is a clear chain, and the variance that it has to spare."""
    block = groups.block(group)
    opposite = np.array([[block[a] @ block[b] for a, b in ((j, k), (i, k), (i, j))] for i, j, k in triples])
    products = curvatures[triples].prod(axis=1, keepdims=True) / curvatures[triples]
    opposite = straightened(opposite.reshape(-1, 3) / block.shape[1], products)
    predicted = np.roll(opposite, 1, axis=1) * np.roll(opposite, 2, axis=1)
    shares = np.divide(predicted, opposite, out=np.full_like(opposite, np.inf), where=opposite != 0)
    excess = levels[triples] - np.abs(shares).clip(max=1e3) * groups.scales[group, triples] ** 2
    middle = np.arange(len(triples)), excess.argmin(axis=1)
    signal = np.divide(levels, groups.scales[group] ** 2, out=np.ones_like(levels), where=levels > 0)
    is_clear = np.abs(predicted[middle]) * np.sqrt(groups.worth[group]) > _CLEAR * signal[triples[middle]]
    # Two causes of a gene are uncorrelated. The ends of a chain have the predicted correlation, or more.
    is_chain = is_clear & (shares[middle] > 0) & (shares[middle] < 1.5)
    return triples[middle][is_chain], excess[middle][is_chain]
