"""How well the data support each candidate edge, and each arrow."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.data.tables import name_index
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.graphs.pairs import places_among


@dataclass(frozen=True, eq=False)
class Support:
    """The vote on every pair that was a candidate.

    Attributes
    ----------
    pairs : ndarray of shape (m, 2)
        Source and target, by position.
    probabilities : ndarray of shape (K, m)
        That the group has an edge between them.
    evidence : ndarray of shape (K, m)
        The mean log odds of that edge, which tells apart probabilities that round to 0 or 1.
    forward : ndarray of shape (m,)
        That such an edge points from source to target.
    arrows : ndarray of shape (2, K + 1, m)
        Whether the drawn classes support an arrow forward, and backward. The last row is the union's.
    frequencies : ndarray of shape (m,)
        The share of the drawn DAGs that join the pair.
    agreement : float
        How far two halves of the rows find the same edges, from 0 to 1.
    caution : float
        What divided the log odds. It is 1 where the model can be taken at its word.
    n_resamples : int
        The halves that were searched.
    single : ndarray of shape (E, 2)
        The DAG of the one fit to all rows, which no seed moves.
    """

    pairs: Indices
    probabilities: Floats
    evidence: Floats
    forward: Floats
    arrows: NDArray[np.bool_]
    frequencies: Floats
    agreement: float
    caution: float
    n_resamples: int
    single: Indices

    def only_where(self, is_possible: NDArray[np.bool_]) -> Self:
        """The same vote, with no chance of the other edges."""
        return replace(self, probabilities=self.probabilities * is_possible)

    def turned(self, is_turned: NDArray[np.bool_]) -> Self:
        """The same vote, with source and target exchanged in some pairs."""
        return replace(
            self,
            pairs=np.where(is_turned[:, None], self.pairs[:, ::-1], self.pairs),
            forward=np.where(is_turned, 1 - self.forward, self.forward),
            arrows=np.where(is_turned, self.arrows[::-1], self.arrows),
        )

    def places_of(self, arcs: Indices) -> Indices:
        """Where each arc stands among the pairs, in either direction, or -1."""
        size = int(max(self.pairs.max(initial=0), arcs.max(initial=0))) + 1
        return places_among(np.sort(arcs), np.sort(self.pairs), size)

    def read(self, arcs: Indices) -> tuple[Floats, Floats]:
        """For any arcs, candidates or not: the highest probability in a group, and that of the direction."""
        best, forward = np.zeros(len(arcs)), np.full(len(arcs), 0.5)
        places = self.places_of(arcs)
        places = places[is_known := places >= 0]
        best[is_known] = self.probabilities[:, places].max(axis=0)
        forward[is_known] = self.along(arcs[is_known]).forward[places]
        return best, forward

    def along(self, arcs: Indices) -> Self:
        """The same vote, with these pairs pointing as the arcs do."""
        is_turned, places = np.zeros(len(self.pairs), bool), self.places_of(arcs)
        is_turned[places] = self.pairs[places, 0] != arcs[:, 0]
        return self.turned(is_turned)

    def annotate(self, networks: Networks, arrows: bool) -> Networks:
        """Networks with their arcs' probabilities and, if asked, only the ``arrows`` that have support."""
        own, places = self.along(networks.arcs), self.places_of(networks.arcs)
        return replace(
            networks,
            directed=networks.directed & (own.arrows[0][:-1, places] | (not arrows)),
            probabilities=own.probabilities[:, places],
            direction_probabilities=np.broadcast_to(own.forward[places], networks.weights.shape),
        )

    def union_of(self, graph: Graph) -> Graph:
        """A class, with lines where the vote does not support its arrows."""
        is_arrow = self.along(graph.arcs).arrows[0, -1, self.places_of(graph.arcs)]
        lines = np.concatenate([graph.lines, graph.arcs[~is_arrow]])
        return Graph.from_indices(graph.nodes, graph.arcs[is_arrow], lines)

    def table(self, networks: Networks, minimum: float) -> pd.DataFrame:
        """The candidates above ``minimum``, best first. Those in the networks point as they do there."""
        own, places = self.along(networks.arcs), self.places_of(networks.arcs)
        is_kept, is_directed = np.zeros((2, *self.probabilities.shape), bool)
        is_kept[:, places] = networks.weights != 0
        is_directed[:, places] = is_kept[:, places] & networks.directed
        group, pair = np.nonzero(self.probabilities > minimum)
        # Errors in the last digits must not settle ties.
        best = np.lexsort((-self.evidence[group, pair].round(6), -self.probabilities[group, pair].round(9)))
        group, pair = group[best], pair[best]
        return pd.DataFrame(
            {
                "source": name_index(networks.nodes).take(own.pairs[pair, 0]),
                "target": name_index(networks.nodes).take(own.pairs[pair, 1]),
                "group": name_index(networks.labels).take(group),
                "probability": self.probabilities[group, pair],
                "directed": is_directed[group, pair],
                "direction_probability": own.forward[pair],
                "kept": is_kept[group, pair],
            }
        )
