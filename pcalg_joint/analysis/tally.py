"""Counting how often each edge is found, over subsamples and along a path of penalties."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.graph import Graph

# What a subsample can say of a pair (a, b) with a < b. Adjacency at each step of the path follows these.
EVENTS = ("adjacency", "forward", "backward", "undirected")


def events(path: Sequence[Sequence[Graph]]) -> Indices:
    """The codes of all that happened in one subsample, from each step's list of graphs."""
    size, n_events = len(path[0][0].nodes), len(EVENTS) + len(path)
    codes = []
    for step, graphs in enumerate(path):
        for number, graph in enumerate(graphs):
            pairs = graph.ordered_pairs()
            code = (np.sort(pairs) @ [size, 1] + number * size**2) * n_events
            direction = np.where(pairs[:, 0] < pairs[:, 1], EVENTS.index("forward"), EVENTS.index("backward"))
            undirected = code[len(graph.arcs) :] + EVENTS.index("undirected")
            codes += [code, code + direction, undirected, code + len(EVENTS) + step]
    return np.unique(np.concatenate(codes))


class Tally:
    """The share of the subsamples in which each event happened."""

    def __init__(self, subsamples: Iterable[Indices], n_variables: int, n_steps: int) -> None:
        counts: Counter[int] = Counter()
        self.n_subsamples = 0
        for codes in subsamples:
            counts.update(codes.tolist())
            self.n_subsamples += 1
        self._codes, self._counts = np.array(sorted(counts.items()), np.int64).reshape(-1, 2).T
        self._size, self._n_events = n_variables, len(EVENTS) + n_steps

    def shares(self, graph: int) -> tuple[Indices, Floats]:
        """The pairs that one of the graphs ever joined, and a row of the events' shares for each."""
        span = self._size**2 * self._n_events
        own = slice(*np.searchsorted(self._codes, [graph * span, (graph + 1) * span]))
        pair, event = np.divmod(self._codes[own] % span, self._n_events)
        distinct, row = np.unique(pair, return_inverse=True)
        shares = np.zeros((len(distinct), self._n_events))
        shares[row, event] = self._counts[own] / self.n_subsamples
        return np.column_stack(np.divmod(distinct, self._size)), shares
