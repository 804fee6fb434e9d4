"""Improving a search's result by reordering its nodes.

GES stalls on dense graphs, where many edges must change at once. Moving a node within a causal order and
refitting the parents makes such changes in one step: the idea of BOSS (Andrews et al., 2023) and FLOP.
"""

import math

import numpy as np

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.errors import TimeLimitError
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.members import topological_order
from pcalg_joint.progress import Progress
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.scores.table import workspace
from pcalg_joint.search.memo import new_memo
from pcalg_joint.search.pacing import Pacer
from pcalg_joint.search.parent_sets import ParentSets, neighbour_lists, within_two_steps
from pcalg_joint.search.reorder_moves import TIE, Ordering, move_nodes, score_families

# A node rests after this many visits in which nothing near it improved. Ties move it within the class.
_PATIENCE = 3
# Two searches of nearly the same data differ by what this share of their edges costs.
SEARCH_NOISE = 0.03
# GES stalls on graphs with more edges a node than this.
DENSE = 1.5
# Refitting a family of this size takes about as long as a whole slide among usual ones.
_MANY_PARENTS = 30
_MOST_SWEEPS = 500
_FAMILIES_PER_PAIR = 32


def reorder(
    score: GaussianScore,
    graph: Graph,
    *,
    constraints: Constraints | None = None,
    ranks: Indices | None = None,
    restarts: int = 0,
    random_state: int | np.random.Generator | None = 0,
    time_limit: float | None = None,
    progress: bool | None = None,
    rough: bool = False,
) -> Graph:
    """A class that scores higher than ``graph``, or ``graph`` itself if none is found.

    Parameters
    ----------
    score : GaussianScore
    graph : Graph
        The class to start from, on the score's nodes.
    constraints : Constraints, optional
        Background knowledge, which ``graph`` honours.
    ranks : ndarray, optional
        A rank for each node that settles ties; by default the names do.
    restarts : int, default 0
        How many times to shake the best order and improve it again.
    random_state : int or Generator, optional
        Seeds the restarts. Without restarts the result does not depend on it.
    time_limit : float, optional
        Seconds after which TimeLimitError is raised.
    progress : bool, optional
    rough : bool, default False
        Stop once three sweeps together gain less than two searches differ by, and seldom refit very large
        families. That will do for a start, and spares most of the time on a dense graph.
    """
    if graph.n_edges == 0:
        return graph
    places = np.argsort(topological_order(graph, ranks))
    pairs = graph.ordered_pairs()
    arcs = pairs[places[pairs[:, 0]] < places[pairs[:, 1]]]
    try:
        with Progress("Reordering", show=progress, time_limit=time_limit) as bar:
            best = _Descent(score, arcs, places, constraints, bar)
            to_beat = best.total() + TIE
            best.settle(np.random.default_rng(0), rough)
            rng = np.random.default_rng(random_state)
            for _ in range(restarts):
                trial = _Descent(score, best.sets.arcs(), best.order.places, constraints, bar)
                trial.shake(rng)
                trial.settle(rng, rough)
                if trial.total() > best.total() + TIE:
                    best = trial
    except TimeLimitError as error:
        error.graph = graph
        raise
    if not best.total() > to_beat:
        return graph
    return class_of_arcs(graph.nodes, best.sets.arcs(), score.targets, constraints)


class _Descent:
    """One DAG with its order, on the way to a local optimum."""

    def __init__(
        self,
        score: GaussianScore,
        arcs: Indices,
        places: Indices | Floats,
        constraints: Constraints | None,
        bar: Progress,
    ) -> None:
        size = len(places)
        self.table, self.work, self.pacer = score.table, workspace(score.table), Pacer(bar)
        self.first_arcs = arcs
        self.sets = ParentSets.of_arcs(
            arcs, np.argsort(np.argsort(places)), score.max_parents, size + 1, constraints
        )
        starts, nearby = neighbour_lists(within_two_steps(arcs, size), size)
        self.order = Ordering(
            places.astype(np.float64),
            np.zeros(2 * size + 1),
            np.zeros(size, np.int64),
            starts,
            nearby,
            new_memo(_FAMILIES_PER_PAIR * len(nearby)),
            candidates=np.empty(size, np.int64),
            gains=np.empty(size),
            many_parents=size,
        )
        for some in Pacer(bar).slices(size):
            score_families(self.table, self.sets, np.arange(size)[some], self.order.scores, self.work)

    def total(self) -> float:
        return float(self.order.scores[: len(self.order.places)].sum())

    def shake(self, rng: np.random.Generator) -> None:
        """Move a few nodes to random places, and wake only the nodes near them."""
        in_order = np.argsort(self.order.places)
        joined = in_order[np.diff(self.order.starts)[in_order] > 0]
        self.order.idle[:] = _PATIENCE
        self._move(rng.permutation(joined)[: 2 + int(math.log(len(in_order)))], rng, 1e3 * self.table.cost[1])

    def settle(self, rng: np.random.Generator, rough: bool) -> None:
        """Sweep through the nodes until all rest, or if ``rough`` until they gain little."""
        size, totals = len(self.order.places), [-np.inf] * _PATIENCE + [self.total()]
        least_gain = -np.inf
        if rough:
            least_gain = SEARCH_NOISE * self.table.cost[1] * len(self.first_arcs)
            self.order = self.order._replace(many_parents=_MANY_PARENTS)
        for _ in range(_MOST_SWEEPS):
            in_order = np.argsort(self.order.places)
            self.order.places[in_order] = np.arange(size)
            awake = in_order[self.order.idle[in_order] < _PATIENCE]
            if not len(awake) or totals[-1] - totals[-1 - _PATIENCE] < least_gain:
                return
            self._move(rng.permutation(awake), rng, TIE)
            totals.append(self.total())

    def _move(self, nodes: Indices, rng: np.random.Generator, noise: float) -> None:
        draws, size = rng.random(len(nodes)), len(self.order.places)
        for some in self.pacer.slices(len(nodes)):
            move_nodes(self.table, self.sets, self.order, nodes[some], draws[some], noise, self.work)
        if (self.order.idle == 0).any():
            pairs = np.concatenate([self.first_arcs, within_two_steps(self.sets.arcs(), size)])
            starts, nearby = neighbour_lists(pairs, size)
            self.order = self.order._replace(starts=starts, nearby=nearby)
