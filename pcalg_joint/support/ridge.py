"""A second opinion that assumes no sparse graph: each variable's ridge regression on all possible parents.

Where halves of the rows disagree, many small effects are at work, and which of them a sparse DAG picks is
largely chance. A ridge weight that stands out among its target's others is steadier evidence.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.special import chdtri

from pcalg_joint.data.groups import Floats, Groups, Indices, batches
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.progress import Progress
from pcalg_joint.threads import counted_in_threads

# What each possible parent adds to the ridge, in rows. Less ranks curated regulators a little better, and is
# less steady.
_ROWS_PER_SOURCE = 6
# How many pairs are proposed in all, and at least and at most for one target.
_PROPOSALS, _FEWEST, _MOST = 100_000, 5, 50
_TARGETS_AT_ONCE = 256
# The share of equal weights that pass for different. At this level hardly any then stands out.
_DIFFER_BY_CHANCE = 0.01


class Ridge:
    """How far each pair's weight stands out, in units of the root mean square of its target's weights.

    Attributes
    ----------
    proposals : ndarray of shape (m, 2)
        The best sources of every target.
    """

    def __init__(self, groups: Groups, constraints: Constraints | None, bar: Progress) -> None:
        size = len(groups.names)
        self._is_source = np.ones(size, bool)
        if constraints is not None:
            always_banned = np.bitwise_and.reduce(constraints.banned)
            self._is_source = np.unpackbits(always_banned, count=size, bitorder="little") == 0
        sources, self._shares = np.flatnonzero(self._is_source), groups.worth / groups.worth.sum()
        self._blocks = [groups.block(group) for group in range(len(groups.labels))]
        ridge = max(_ROWS_PER_SOURCE * len(sources) / groups.worth.sum(), 1)
        self._influences = [_influence(block, sources, ridge * block.shape[1]) for block in self._blocks]
        self._spreads, self._mean_squares = np.empty(groups.scales.shape), np.empty(size)
        count = min(int(np.clip(_PROPOSALS // size, _FEWEST, _MOST)), len(sources))

        def propose(targets: Indices) -> Indices:
            squares = self._combined(self._weights(sources, targets))
            self._mean_squares[targets] = _mean_of_others(squares)
            best = np.argpartition(squares, -count, axis=1)[:, len(sources) - count :]
            return np.column_stack([sources[best.ravel()], np.repeat(targets, count)])

        pairs = np.concatenate(
            counted_in_threads(propose, np.array_split(np.arange(size), 1 + size // _TARGETS_AT_ONCE), bar)
        )
        self.proposals = pairs[pairs[:, 0] != pairs[:, 1]]
        # A unit short of what the largest of so many weights reaches by chance. Any higher, and a second
        # cohort drops more of the sure edges.
        self._neutral = np.sqrt(2 * np.log(max(len(sources) - 1, 1))) - 1

    def excess(self, pairs: Indices) -> Floats:
        """How far each unordered pair stands out for an edge, as a mean over the directions open to it."""
        ends = np.concatenate([pairs, pairs[:, ::-1]])
        squares = np.empty(len(ends))
        for some in batches(len(ends), max(block.shape[1] for block in self._blocks)):
            sources, targets = ends[some].T
            squares[some] = self._combined(
                np.einsum("ij,ij->i", influence[sources], block[targets]) / spreads[targets]
                for block, influence, spreads in self._by_group()
            )
        squares /= self._mean_squares[ends[:, 1]]
        n_open = np.maximum(self._is_source[pairs].sum(axis=1), 1)
        return np.sqrt(squares).reshape(2, -1).sum(axis=0) / n_open - self._neutral

    def _by_group(self) -> Iterator[tuple[Floats, Floats, Floats]]:
        return zip(self._blocks, self._influences, self._spreads, strict=True)

    def _weights(self, sources: Indices, targets: Indices) -> Iterator[Floats]:
        """Each group's targets by sources, in units of the target's spread, which this records."""
        for block, influence, spreads in self._by_group():
            weights = block[targets] @ (influence if self._is_source.all() else influence[sources]).T
            # Leaving a target out of its own sources only rescales the other weights.
            weights[targets[:, None] == sources] = 0
            spreads[targets] = np.sqrt(_mean_of_others(np.square(weights)))
            yield weights / spreads[targets, None]

    def _combined(self, weights: Iterable[Floats]) -> Floats:
        """The square of the groups' common weight, and what they differ by beyond chance.

        So noise stands out no more in one group than in many, and the same rows say the same however grouped.
        """
        common, total = np.zeros((2, 1))
        for own, share in zip(weights, self._shares, strict=True):
            common, total = common + np.sqrt(share) * own, total + np.square(own)
        by_chance = chdtri(max(len(self._shares) - 1, 1), _DIFFER_BY_CHANCE)
        return np.maximum(np.square(common), total - by_chance)


def _mean_of_others(squares: Floats) -> Floats:
    return squares.sum(axis=1) / max(squares.shape[1] - 1, 1) + np.finfo(float).tiny


def _influence(block: Floats, sources: Indices, ridge: float) -> Floats:
    """For each source, the row whose product with a target's samples is its weight. Zero for others."""
    own, influence = block[sources], np.zeros(block.shape)
    if len(own) <= own.shape[1]:
        influence[sources] = np.linalg.solve(own @ own.T + ridge * np.eye(len(own)), own)
    else:
        influence[sources] = np.linalg.solve(own.T @ own + ridge * np.eye(own.shape[1]), own.T).T
    return influence
