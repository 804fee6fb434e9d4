"""How far an estimated graph is from the true one. Nodes are matched by name."""

from math import sqrt

import numpy as np

from pcalg_joint.data.tables import positions_by_name
from pcalg_joint.graphs.graph import Graph

Pair = tuple[int, int]


def shd(estimate: Graph, truth: Graph) -> int:
    """Structural Hamming distance: the pairs of nodes whose edge is missing, extra or marked otherwise.

    Compare an equivalence class with the true class, not with the true DAG.

    Examples
    --------
    >>> shd(Graph("abc", directed=[("a", "b")]), Graph("abc", undirected=[("a", "b"), ("b", "c")]))
    2
    """
    return len(_unordered(_ordered_pairs(estimate, truth) ^ _ordered_pairs(truth, truth)))


def true_positive_rate(estimate: Graph, truth: Graph) -> float:
    """The share of the true DAG's edges found, in the right direction or undirected. NaN if it has none."""
    hits, _, misses, _ = _confusion(estimate, truth)
    return hits / (hits + misses) if hits + misses else float("nan")


def false_positive_rate(estimate: Graph, truth: Graph) -> float:
    """Extra or reversed edges, over the pairs that the true DAG leaves apart. NaN if it leaves none."""
    _, false, _, rest = _confusion(estimate, truth)
    return false / (false + rest) if false + rest else float("nan")


def mcc(estimate: Graph, truth: Graph) -> float:
    """Matthews correlation over pairs of nodes, from the counts behind the two rates. 0 if undefined."""
    hits, false, misses, rest = _confusion(estimate, truth)
    margins = (hits + false) * (hits + misses) * (rest + false) * (rest + misses)
    return (hits * rest - false * misses) / sqrt(margins) if margins > 0 else 0.0


def _confusion(estimate: Graph, truth: Graph) -> tuple[int, int, int, int]:
    """True positives, false positives, false negatives and true negatives."""
    hits = len(_unordered(_ordered_pairs(estimate, truth) & _ordered_pairs(truth, truth)))
    false = estimate.n_edges - hits
    apart = len(truth.nodes) * (len(truth.nodes) - 1) // 2 - truth.n_edges
    return hits, false, truth.n_edges - hits, apart - false


def _ordered_pairs(graph: Graph, reference: Graph) -> set[Pair]:
    """The graph's edges by the reference's positions; an undirected edge counts both ways."""
    moved = np.argsort(positions_by_name(graph.nodes, reference.nodes, "beside the truth, the estimate"))
    return {(a, b) for a, b in moved[graph.ordered_pairs()].tolist()}


def _unordered(pairs: set[Pair]) -> set[Pair]:
    return {(min(pair), max(pair)) for pair in pairs}
