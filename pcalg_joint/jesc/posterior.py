"""The sampled posterior of every node, and what it says about edges."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.data.tables import name_index
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.sampling import NodeSample
from pcalg_joint.jesc.state import Prior


class EdgeProbabilities(NamedTuple):
    """Arcs by position, of shape (E, 2), and each group's probability of each, of shape (K, E)."""

    arcs: Indices
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class Posterior:
    """One sample for each node, in the model's order."""

    model: Model
    prior: Prior
    samples: list[NodeSample]
    seed: int

    def families(self) -> Iterator[tuple[int, NodeSample, Floats]]:
        """Each node, its sample, and its candidates' probabilities by group, of shape (K, m)."""
        for node, sample in zip(self.model.order.tolist(), self.samples, strict=True):
            yield node, sample, sample.probabilities.T[self.model.set_of_group]

    def edges(self, minimum: float = 0.0) -> EdgeProbabilities:
        """The arcs whose probability is above ``minimum`` in some group."""
        arcs, values = [], []
        for node, sample, probabilities in self.families():
            chosen = probabilities.max(axis=0) > minimum
            arcs.append(np.column_stack(np.broadcast_arrays(sample.candidates[chosen], node)))
            values.append(probabilities[:, chosen])
        return EdgeProbabilities(np.concatenate(arcs), np.concatenate(values, axis=1))

    def edge_table(self, minimum: float) -> pd.DataFrame:
        arcs, probabilities = self.edges(minimum)
        group, edge = np.nonzero(probabilities > minimum)
        columns = {"source": arcs[edge, 0], "target": arcs[edge, 1], "group": group}
        return self.table([columns | {"probability": probabilities[group, edge]}])

    def difference_table(self, groups: Indices, minimum: float) -> pd.DataFrame:
        """The probabilities above ``minimum`` that an edge is in one of these groups and not in another."""
        no_rows = dict.fromkeys(("source", "target", "present_in", "absent_in"), groups[:0])
        pieces: list[dict] = [no_rows | {"probability": np.empty(0)}]
        sets = self.model.set_of_group[groups]
        for node, sample, probabilities in self.families():
            draws, probabilities = sample.draws[:, sets], probabilities[groups]
            has_room = (draws != node).sum(axis=2) < self.model.row_caps[sets]
            may_differ = np.minimum(probabilities.max(axis=0), 1 - probabilities.min(axis=0)) > minimum
            for source, own in zip(sample.candidates[may_differ], probabilities.T[may_differ], strict=True):
                only = _one_and_not_the_other((draws == source).any(axis=2), has_room, own)
                present, absent = np.nonzero(only > minimum)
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
