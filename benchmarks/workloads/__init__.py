"""The simulated problems that the benchmarks share. Each takes a seed and returns a Simulation."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd

from pcalg_joint.simulate import (
    Simulation,
    erdos_renyi_size,
    random_arcs,
    random_weights,
    sample,
    simulate_groups,
    simulate_interventions,
    with_private_edges,
)

# The (K, n, private) cells of the paper's simulation, all at p = 100.
GRID = list(product((3, 5, 8), (600, 900, 1200), (30, 60)))

Draw = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]


def _counts(nonzero: float) -> Draw:
    return lambda rng, shape: (1.0 + rng.negative_binomial(1, 0.2, shape)) * (rng.random(shape) < nonzero)


# Ways to draw a table of independent columns that are not Gaussian.
SKEWED: dict[str, Draw] = {
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "t(3)": lambda rng, shape: rng.standard_t(3, shape),
    "Poisson": lambda rng, shape: rng.poisson(2, shape),
    "negative binomial": lambda rng, shape: rng.negative_binomial(0.5, 0.1, shape),
    "70% zeros, log1p": lambda rng, shape: np.log1p(_counts(0.3)(rng, shape)),
    "90% zeros": _counts(0.1),
    "98% zeros, log1p": lambda rng, shape: np.log1p(_counts(0.02)(rng, shape)),
    "a tenth lognormal": lambda rng, shape: np.where(
        np.arange(shape[1]) % 10, rng.normal(size=shape), rng.lognormal(size=shape)
    ),
    "one sample times 10": lambda rng, shape: rng.normal(size=shape) * np.c_[[10] + [1] * (shape[0] - 1)],
}


def paper(p: int, n_groups: int, n: int, private: int, seed: int = 0) -> Simulation:
    """The paper's section 6.1: a core of p edges in expectation, and n rows in equal groups."""
    return simulate_groups(p, [n // n_groups] * n_groups, private_edges=private, random_state=seed)


def single(p: int, seed: int = 0) -> Simulation:
    """One group of 1,000 rows. It is searched at a penalty of 2 log p."""
    return paper(p, 1, 1000, 0, seed)


def dense(seed: int = 0) -> Simulation:
    """Three groups of 500 rows on 50 variables, with 200 core edges and 15 private ones."""
    return simulate_groups(50, [500] * 3, core_edges=200, private_edges=15, random_state=seed)


def many_small(seed: int = 0) -> Simulation:
    """A hundred groups of 10 rows on 30 variables, with 10 private edges."""
    return paper(30, 100, 1000, 10, seed)


def patchy(q: float, seed: int = 0) -> Simulation:
    """Four groups of 200 rows; each holds each of 130 edges with probability q."""
    rng = np.random.default_rng(seed)
    return _weighted([200] * 4, random_arcs(100, 130, rng), rng.random((4, 130)) < q, rng)


def tree(seed: int = 0) -> Simulation:
    """Eight groups of 100 rows at the leaves of a binary tree; each branch swaps 8 of the 100 edges."""
    rng = np.random.default_rng(seed)
    level, n_edges = [np.arange(100)], 100
    for _ in range(3):
        parents, level = level * 2, []
        for held in parents:
            level.append(np.append(rng.permutation(held)[8:], np.arange(n_edges, n_edges + 8)))
            n_edges += 8
    present = np.array([np.isin(np.arange(n_edges), held) for held in level])
    return _weighted([100] * 8, random_arcs(100, n_edges, rng), present, rng)


def equal(seed: int = 0) -> Simulation:
    """paper(100, 4, 800, 30) with one set of weights for all groups."""
    rng = np.random.default_rng(seed)
    arcs, present = _four_related_graphs(rng)
    return sample(100, [200] * 4, arcs, present * random_weights(len(arcs), rng), random_state=rng)


def uneven(seed: int = 0) -> Simulation:
    """paper(100, 4, 800, 30) with one group a tenth the size of the others."""
    return simulate_groups(100, [258, 258, 258, 26], private_edges=30, random_state=seed)


def hubs(seed: int = 0) -> Simulation:
    """paper(100, 4, 800, 30) with a core grown by preferential attachment, directed by a random order."""
    rng = np.random.default_rng(seed)
    core = nx.barabasi_albert_graph(100, 1, seed=seed)
    apart = np.array(sorted(nx.non_edges(core)))
    pairs = np.vstack([core.edges, rng.choice(apart, 30, replace=False)])
    arcs = rng.permutation(100)[np.sort(rng.permutation(100)[pairs], axis=1)]
    return _weighted([200] * 4, arcs, with_private_edges(4, len(core.edges), 30, rng), rng)


def heavy(seed: int = 0) -> Simulation:
    """paper(100, 4, 800, 30) with t noise on 4 degrees of freedom."""
    rng = np.random.default_rng(seed)
    return _weighted([200] * 4, *_four_related_graphs(rng), rng, degrees_of_freedom=4)


def regulon(seed: int = 0) -> Simulation:
    """After bnlearn's ecoli70: 46 genes with hubs and triangles, and very uneven weights and variances.

    Four groups of 200 rows have the same weights, and each lacks a tenth of the 70 edges.
    """
    rng = np.random.default_rng(seed)
    arcs, fame = set(), np.ones(46)
    for child in [*range(3, 46), *rng.integers(8, 46, 27).tolist()]:
        free = np.array([parent for parent in range(child) if (parent, child) not in arcs])
        arcs.add((parent := int(rng.choice(free, p=fame[free] / fame[free].sum())), child))
        fame[parent] += 0.5
    weights = rng.choice([-1, 1], 70, p=[0.35, 0.65]) * rng.gamma(2.4, 0.26, 70)
    held, variances = rng.random((4, 70)) > 0.1, rng.lognormal(-1, 0.85, 46)
    return sample(46, [200] * 4, sorted(arcs), held * weights, variances, random_state=rng)


def unrelated(seed: int = 0) -> Simulation:
    """Four groups of 200 rows that share a causal order but none of their 100 edges each."""
    rng = np.random.default_rng(seed)
    present = np.repeat(np.eye(4, dtype=bool), 100, axis=1)
    return _weighted([200] * 4, random_arcs(100, 400, rng), present, rng)


def noise(p: int, sizes: list[int], seed: int = 0) -> Simulation:
    """Independent columns."""
    return simulate_groups(p, sizes, core_edges=0, random_state=seed)


def with_noise(kind: str, data: Simulation, seed: int = 0) -> Simulation:
    """The same networks, driven by a kind of `SKEWED` noise. A column that is constant is drawn again."""
    rng, groups = np.random.default_rng([seed, 2]), [data.y == label for label in data.labels]
    values = SKEWED[kind](rng, data.X.shape).astype(float)
    spread = values.std()
    for label, rows, variances in zip(data.labels, groups, data.variances, strict=True):
        own = values[rows]
        while (constant := np.ptp(own, axis=0) == 0).any():
            own[:, constant] = SKEWED[kind](rng, own.shape)[:, constant]
        own *= np.sqrt(variances) / spread
        if len(data.arcs):
            own = own @ np.linalg.inv(np.eye(len(variances)) - data.weights(label).to_numpy())
        values[rows] = own
    return replace(data, X=pd.DataFrame(values, columns=data.X.columns))


def interventional(
    p: int, n_targets: int, rows: int = 20, control_rows: int = 1000, at_once: int = 1, seed: int = 0
) -> Simulation:
    """A control, unless `control_rows` is 0, and conditions of `rows` rows that set `at_once` variables."""
    chosen = np.random.default_rng([seed, 1]).permutation(p)[:n_targets].tolist()
    targets = [chosen[start : start + at_once] for start in range(0, n_targets, at_once)]
    sizes = [rows] * len(targets)
    if control_rows:
        targets, sizes = [[], *targets], [control_rows, *sizes]
    return simulate_interventions(p, sizes, targets, random_state=seed)


def _four_related_graphs(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    n_core = erdos_renyi_size(100, 100, rng)
    return random_arcs(100, n_core + 30, rng), with_private_edges(4, n_core, 30, rng)


def _weighted(
    sizes: list[int],
    arcs: np.ndarray,
    present: np.ndarray,
    rng: np.random.Generator,
    degrees_of_freedom: float | None = None,
) -> Simulation:
    """Sample 100 variables with fresh weights in each group, leaving out the arcs that no group holds."""
    held = present.any(axis=0)
    weights = (present * random_weights(present.shape, rng))[:, held]
    return sample(100, sizes, arcs[held], weights, degrees_of_freedom=degrees_of_freedom, random_state=rng)
