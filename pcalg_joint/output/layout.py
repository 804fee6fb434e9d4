"""Which nodes of a graph to draw, and where."""

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import shortest_path

from pcalg_joint.output.names import shortened
from pcalg_joint.output.networks import NetworkView

_NEIGHBOURHOOD_STEPS = 2
_NODE_GAP = 0.24
_EDGE_GAP = 0.07
_ROUNDS = 120


def readable_part(networks: NetworkView, around: list[int], most: int) -> list[int]:
    """At most ``most`` nodes: those near ``around``, or else near the differing edges and the hubs."""
    ranking = np.argsort(-networks.degrees, kind="stable")
    hubs, pairs = ranking[: np.count_nonzero(networks.degrees)], networks.pairs
    if not around and len(hubs) <= most:
        return sorted(hubs.tolist() or ranking[:most].tolist())

    def ranked(nodes: ArrayLike) -> list[int]:
        return hubs[np.isin(hubs, nodes)].tolist()

    differing = [] if around else [node for pair in networks.differing[: most // 2] for node in pair]
    chosen = dict.fromkeys(differing)
    for seeds in [around] if around else ([node] for node in differing or hubs.tolist()):
        for _ in range(1 if differing else _NEIGHBOURHOOD_STEPS):
            seeds = list(dict.fromkeys(seeds + ranked(pairs[np.isin(pairs, seeds).any(axis=1)])))[:most]
        if len(chosen.keys() | seeds) > most and len(chosen) > most // 2:
            break
        chosen |= dict.fromkeys(seeds)
    return sorted(list(chosen)[:most])


def caption(networks: NetworkView, n_nodes: int, around: list[int]) -> str:
    """What `readable_part` left out, if anything."""
    if n_nodes == len(networks.nodes):
        return ""
    if around:
        where = "around " + shortened(", ".join(networks.nodes[node] for node in around), 40)
    elif np.count_nonzero(networks.degrees) <= n_nodes:
        where = "the rest have no edges"
    else:
        where = "around the differing edges" if networks.differing else "around the largest hubs"
    return f"{n_nodes} of {len(networks.nodes):,} variables: {where}."


def place(edges: np.ndarray, halves: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Centres, within a panel of ``size``, for boxes of half sizes ``halves`` that ``edges`` join."""
    points = _by_graph_distance(edges, len(halves))
    low, span = points.min(axis=0), np.maximum(np.ptp(points, axis=0), 1e-9)
    # Half way to evenly spaced coordinates, so that a long tail does not squeeze the rest.
    even = points.argsort(axis=0).argsort(axis=0) / max(1, len(points) - 1)
    unit = np.where(span > 0.05, ((points - low) / span + even) / 2, 0.5)
    points = halves + unit * (size - 2 * halves)
    for remaining in reversed(range(_ROUNDS)):
        step = _apart(points, halves)
        if remaining > _ROUNDS // 6:  # The last rounds serve only the labels, which must not overlap.
            step += _off_edges(points, halves, edges)
        if not step.any():
            break
        points = np.clip(points + np.clip(step, -0.08, 0.08), halves, size - halves)
    return points


def _by_graph_distance(edges: np.ndarray, n_nodes: int) -> np.ndarray:
    """Kamada and Kawai's layout with its longer axis level. Separate components are set just apart."""
    if n_nodes < 3:
        return np.column_stack([np.arange(n_nodes), np.zeros(n_nodes)])
    adjacent = np.zeros((n_nodes, n_nodes))
    adjacent[edges[:, 0], edges[:, 1]] = 1
    distances = shortest_path(adjacent, directed=False, unweighted=True)
    joined = np.isfinite(distances)
    distances[~joined] = max(2.0, 0.7 * distances[joined].max())
    # Classical scaling gives a start with few crossings; the jitter parts nodes with the same neighbours.
    centring = np.eye(n_nodes) - 1 / n_nodes
    start = np.linalg.eigh(-centring @ distances**2 @ centring)[1][:, -2:] * distances.max()
    start += np.random.default_rng(0).normal(scale=0.05, size=start.shape)
    layout = nx.kamada_kawai_layout(
        nx.empty_graph(n_nodes),
        dist={i: dict(enumerate(row)) for i, row in enumerate(distances)},
        pos=dict(enumerate(start)),
    )
    points = np.array([layout[i] for i in range(n_nodes)])
    return points @ np.linalg.svd(points, full_matrices=False)[2].T


def _apart(points: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """Steps that part the boxes which are too close."""
    # Boxes that were pushed into one corner need a direction in which to part.
    nudged = points + 1e-6 * np.arange(len(points))[:, None]
    offsets = nudged[:, None] - nudged
    reach = halves[:, None] + halves + _NODE_GAP
    overlap = (reach - np.abs(offsets)).min(axis=2).clip(min=0)
    overlap[overlap < 1e-3] = 0
    directions = offsets / reach**2
    directions /= np.linalg.norm(directions, axis=2, keepdims=True) + 1e-12
    return 0.6 * (overlap[..., None] * directions).sum(axis=1)


def _off_edges(points: np.ndarray, halves: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Steps that move boxes off the edges that pass behind them, and those edges' ends the other way."""
    starts, spans = points[edges[:, 0]], points[edges[:, 1]] - points[edges[:, 0]]
    lengths = np.linalg.norm(spans, axis=1) + 1e-9
    normals = spans[:, ::-1] * [-1, 1] / lengths[:, None]
    offsets = points[:, None] - starts
    along = (offsets * spans).sum(axis=2) / lengths**2
    across = (offsets * normals).sum(axis=2)
    depth = halves @ np.abs(normals).T + _EDGE_GAP - np.abs(across)
    push = np.where((depth > 1e-3) & (along > 0.02) & (along < 0.98), np.copysign(0.3 * depth, across), 0)
    step = push @ normals
    np.add.at(step, edges[:, 0], -(push * (1 - along)).sum(axis=0)[:, None] * normals)
    np.add.at(step, edges[:, 1], -(push * along).sum(axis=0)[:, None] * normals)
    return step
