"""A second opinion that assumes no sparse graph: each variable's ridge regression on all possible parents.

Where halves of the rows disagree, many small effects are at work, and which of them a sparse DAG picks is
largely chance. A ridge weight that stands out among its target's others is steadier evidence.
"""

import numpy as np

from pcalg_joint.data.groups import Floats, Groups, Indices, batches
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.progress import Progress
from pcalg_joint.threads import counted_in_threads

# The ridge, for each possible parent. Less ranks curated regulators a little better, and is less steady.
_RIDGE_PER_SOURCE = 1 / 12
# How many pairs are proposed in all, and at least and at most for one target.
_PROPOSALS, _FEWEST, _MOST = 100_000, 5, 50
_TARGETS_AT_ONCE = 256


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
        self._influences = [_influence(block, sources) for block in self._blocks]
        self._spreads = np.empty(groups.scales.shape)
        count = min(int(np.clip(_PROPOSALS // size, _FEWEST, _MOST)), len(sources))

        def propose(targets: Indices) -> Indices:
            squares = self._squares(sources, targets)
            best = np.argpartition(squares, -count, axis=1)[:, len(sources) - count :]
            return np.column_stack([sources[best.ravel()], np.repeat(targets, count)])

        pairs = np.concatenate(
            counted_in_threads(propose, np.array_split(np.arange(size), 1 + size // _TARGETS_AT_ONCE), bar)
        )
        self.proposals = pairs[pairs[:, 0] != pairs[:, 1]]
        # A unit short of what the largest of so many weights reaches by chance, about as many edges are
        # gained as lost.
        self._neutral = np.sqrt(2 * np.log(max(len(sources) - 1, 1))) - 1

    def excess(self, pairs: Indices) -> Floats:
        """How far each unordered pair stands out for an edge, as a mean over the directions open to it."""
        ends = np.concatenate([pairs, pairs[:, ::-1]])
        squares = np.zeros(len(ends))
        for block, influence, spreads, share in zip(
            self._blocks, self._influences, self._spreads, self._shares, strict=True
        ):
            for some in batches(len(ends), block.shape[1]):
                sources, targets = ends[some].T
                weights = np.einsum("ij,ij->i", influence[sources], block[targets])
                squares[some] += share * weights**2 / spreads[targets]
        n_open = np.maximum(self._is_source[pairs].sum(axis=1), 1)
        return np.sqrt(squares).reshape(2, -1).sum(axis=0) / n_open - self._neutral

    def _squares(self, sources: Indices, targets: Indices) -> Floats:
        """Targets by sources, averaged over the groups. It also records each target's spread."""
        total = np.zeros((len(targets), len(sources)))
        for block, influence, spreads, share in zip(
            self._blocks, self._influences, self._spreads, self._shares, strict=True
        ):
            squares = np.square(
                block[targets] @ (influence if self._is_source.all() else influence[sources]).T
            )
            # Leaving a target out of its own sources only rescales the other weights.
            squares[targets[:, None] == sources] = 0
            spreads[targets] = squares.sum(axis=1) / max(len(sources) - 1, 1) + np.finfo(float).tiny
            total += squares * (share / spreads[targets, None])
        return total


def _influence(block: Floats, sources: Indices) -> Floats:
    """For each source, the row whose product with a target's samples is its weight. Zero for others."""
    own, influence = block[sources], np.zeros(block.shape)
    ridge = own.shape[1] * max(_RIDGE_PER_SOURCE * len(own), 1)
    if len(own) <= own.shape[1]:
        influence[sources] = np.linalg.solve(own @ own.T + ridge * np.eye(len(own)), own)
    else:
        influence[sources] = np.linalg.solve(own.T @ own + ridge * np.eye(own.shape[1]), own.T).T
    return influence
