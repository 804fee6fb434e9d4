"""Random problems, and pcalg's own answers to them with its C++ score."""

import numpy as np

from pcalg_joint import Graph, InterventionalBIC, JointBIC
from pcalg_joint.rsession.classes import r_indices
from pcalg_joint.rsession.session import run
from pcalg_joint.simulate import simulate_interventions

_OWN_SCORE = 'new("GaussL0penIntScore", x, targets, index, lambda = penalty, intercept = TRUE)'


class Problem:
    """Odd seeds have interventions, some on two nodes at once."""

    def __init__(self, seed, largest=20, every_node_targeted=False):
        rng = np.random.default_rng(seed)
        self.p = p = int(rng.integers(4, largest + 1))
        hit = {tuple(sorted(rng.choice(p, rng.integers(1, 3), replace=False))) for _ in range(seed % 2 * 3)}
        if every_node_targeted:
            hit = {(node,) for node in range(p)}
        self.targets = [[], *map(list, sorted(hit))]
        sizes = rng.integers(60, 200, len(self.targets))
        edges = p * rng.uniform(0.5, 1.5)
        self.data = simulate_interventions(p, sizes, self.targets, n_edges=edges, random_state=rng)
        self.penalty = float(rng.uniform(2, 8))

    def score(self):
        data, limits = self.data, {"penalty": self.penalty, "max_parents": self.p - 1}
        if len(self.targets) == 1:
            return JointBIC(data.X, **limits)
        return InterventionalBIC(data.X, data.y, data.targets, center="pooled", **limits)

    def ask_pcalg(self, expression, extra=None):
        """Evaluate R code in which `score` is pcalg's own."""
        columns, labels = self.data.X.columns, list(self.data.labels)
        targets = r_indices(columns.get_indexer(self.data.targets[label]) for label in labels)
        index = np.array([labels.index(label) + 1 for label in self.data.y])
        source = f"function(x, targets, index, penalty, extra) {{ score <- {_OWN_SCORE}; {expression} }}"
        return run(source, self.data.X.to_numpy(), targets, index, self.penalty, extra)

    def pcalg_graph(self, call="gies(score)", extra=None):
        in_edges = self.ask_pcalg(f"lapply(unname({call}$essgraph$.in.edges), as.integer)", extra)
        return Graph.from_in_edges(self.data.X.columns, [sources - 1 for sources in in_edges])


class Borrowed:
    """A user's own score, which here gives another score's numbers, plus `extra(node, parents)`."""

    def __init__(self, score, extra=lambda node, parents: 0.0):
        self.nodes, self.targets = score.nodes, score.targets
        self.local_score = lambda node, parents: score.local_score(node, parents) + extra(node, parents)
