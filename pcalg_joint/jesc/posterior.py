"""The sampled posterior of every node, and what it says about edges."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.data.tables import name_index
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.sampling import NodeSample
from pcalg_joint.jesc.state import Prior

# Doubt leaves a probability this small alone, and lowers none further.
NEGLIGIBLE = 0.01


class EdgeProbabilities(NamedTuple):
    """Arcs by position, of shape (E, 2), and each group's probability of each, of shape (K, E)."""

    arcs: Indices
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class Posterior:
    """One sample for each node, in the model's order.

    ``trust`` has, for each node's candidates, the chance that a link in a draw is real. All groups lose a
    link together, so that edges, differences and draws stay those of one distribution.
    """

    model: Model
    prior: Prior
    samples: list[NodeSample]
    seed: int
    trust: list[Floats] | None = None

    def families(self) -> Iterator[tuple[int, NodeSample, Floats]]:
        """Each node, its sample, and its candidates' probabilities by group, of shape (K, m)."""
        for position, (node, sample) in enumerate(zip(self.model.order.tolist(), self.samples, strict=True)):
            yield node, sample, self._as_sampled(position) * self._trust(position)

    def at_most(self, ceilings: Callable[[Indices], Floats]) -> Self:
        """Trust each link no more than its ceiling, a function of arcs."""
        best = [self._as_sampled(position).max(axis=0) for position in range(len(self.samples))]
        counts = list(map(len, best))
        sources = np.concatenate([sample.candidates for sample in self.samples])
        arcs, stated = np.column_stack([sources, np.repeat(self.model.order, counts)]), np.concatenate(best)
        trust, is_open = np.ones(len(arcs)), stated > NEGLIGIBLE
        arcs, stated = arcs[is_open], stated[is_open]
        trust[is_open] = ceilings(arcs).clip(NEGLIGIBLE, stated) / stated
        return replace(self, trust=np.split(trust, np.cumsum(counts)[:-1]))

    def parent_sets(self, position: int) -> NDArray[np.integer]:
        """A node's draws, each without the links that it loses to doubt."""
        node, sample = int(self.model.order[position]), self.samples[position]
        trust = np.ones(len(self.samples))
        trust[sample.candidates] = self._trust(position)
        drawn, which = np.unique(sample.draws, return_inverse=True)
        # A variable's luck goes by its place in the order, which the columns' order does not move.
        turn = np.argsort(np.argsort(np.argsort(self.model.order)[drawn]))
        luck = self.model.generator(self.seed, "doubting", position).random((len(sample.draws), len(drawn)))
        places = np.arange(len(luck))[:, None, None], turn[which].reshape(sample.draws.shape)
        kept = np.where(luck[places] < trust[sample.draws], sample.draws, node)
        return np.take_along_axis(kept, np.argsort(kept == node, kind="stable"), axis=-1)

    def edges(self, minimum: float = 0.0) -> EdgeProbabilities:
        """The arcs whose probability is above ``minimum`` in some group."""
        arcs, values = [], []
        for node, sample, probabilities in self.families():
            chosen = probabilities.max(axis=0) > minimum
            arcs.append(np.column_stack(np.broadcast_arrays(sample.candidates[chosen], node)))
            values.append(probabilities[:, chosen])
        return EdgeProbabilities(np.concatenate(arcs), np.concatenate(values, axis=1))

    def difference_table(self, groups: Indices, minimum: float) -> pd.DataFrame:
        """The probabilities above ``minimum`` that an edge is in one of these groups and not in another."""
        no_rows = dict.fromkeys(("source", "target", "present_in", "absent_in"), groups[:0])
        pieces: list[dict] = [no_rows | {"probability": np.empty(0)}]
        sets = self.model.set_of_group[groups]
        for position, (node, sample) in enumerate(zip(self.model.order.tolist(), self.samples, strict=True)):
            draws, probabilities = sample.draws[:, sets], self._as_sampled(position)[groups]
            has_room, trust = (draws != node).sum(axis=2) < self.model.row_caps[sets], self._trust(position)
            most = trust * np.minimum(probabilities.max(axis=0), 1 - probabilities.min(axis=0))
            for place in np.flatnonzero(most > minimum):
                source, own = sample.candidates[place], probabilities[:, place]
                only = trust[place] * _one_and_not_the_other((draws == source).any(axis=2), has_room, own)
                # Where an end is constant, nothing shows whether the edge is absent.
                varies = (self.model.scales[groups][:, [source, node]] > 0).all(axis=1)
                present, absent = np.nonzero(only * varies > minimum)
                places = {"source": source, "target": node, "present_in": groups[present]}
                pieces.append(places | {"absent_in": groups[absent], "probability": only[present, absent]})
        return self.table(pieces).sort_values(
            "probability", ascending=False, kind="stable", ignore_index=True
        )

    def diagnostic_table(self) -> pd.DataFrame:
        return self.table(
            [{"node": node, **sample.diagnostics._asdict()} for node, sample, _ in self.families()]
        )

    def table(self, pieces: Sequence[dict]) -> pd.DataFrame:
        """Stack pieces of a table, each of scalars and arrays, and turn positions into the user's names."""
        parts = zip(*(np.broadcast_arrays(*piece.values()) for piece in pieces), strict=True)
        table = pd.DataFrame(
            {key: np.concatenate(part, axis=None) for key, part in zip(pieces[0], parts, strict=True)}
        )
        names: dict[str, tuple[Hashable, ...]] = dict.fromkeys(("source", "target", "node"), self.model.nodes)
        names |= dict.fromkeys(("group", "present_in", "absent_in"), self.model.labels)
        for column in names.keys() & set(table):
            table[column] = name_index(names[column]).take(table[column].to_numpy())
        return table

    def _as_sampled(self, position: int) -> Floats:
        """The data say nothing against an edge of a constant, so the other groups would lend it theirs."""
        sample, scales = self.samples[position], self.model.scales
        varies = (scales[:, sample.candidates] > 0) & (scales[:, self.model.order[position], None] > 0)
        return sample.probabilities.T[self.model.set_of_group] * varies

    def _trust(self, position: int) -> Floats:
        return np.ones(len(self.samples[position].candidates)) if self.trust is None else self.trust[position]


def _one_and_not_the_other(held: np.ndarray, has_room: np.ndarray, probabilities: Floats) -> Floats:
    """For each two groups, the probability that the first holds an edge and the second does not.

    The draws, ``held``, say only how often the two disagree. The rest follows from the probabilities, which
    are more precise, and keeps the answer consistent with them. A group whose few rows allow it no more
    parents says nothing of the edges that it lacks, so only draws in which it ``has_room`` count.
    """
    only = held.T.astype(float) @ ~held / len(held)
    first, second = probabilities[:, None], probabilities
    most = np.minimum(first + second, 2 - first - second)
    disagree = np.clip(only + only.T, np.abs(first - second), most)
    crowded_out = held.T.astype(float) @ ~(held | has_room) / len(held)
    return (disagree + first - second) / 2 * (1 - crowded_out / np.maximum(only, 1 / len(held)))
