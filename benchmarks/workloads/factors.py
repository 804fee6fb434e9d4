"""Networks under hidden factors, and networks that only look so."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, eye_array
from scipy.sparse.linalg import splu

from benchmarks.workloads import paper
from pcalg_joint.simulate import Simulation, random_weights, sample, simulate_groups

_LOADING_SPREAD = 0.7
# Each has variance 1.
_SCORES: dict[str, Callable[[np.random.Generator, tuple[int, int]], np.ndarray]] = {
    "heavy-tailed": lambda rng, shape: rng.standard_t(3, shape) / np.sqrt(3),
    "batch": lambda rng, shape: rng.choice([-1.0, 1.0], shape),
}
KINDS = ("shared", "own in each group", "heavy-tailed", "batch", "on the measurements")


def confounded(
    data: Simulation, q: int, density: float = 1.0, kind: str = "shared", seed: int = 0
) -> Simulation:
    """The same rows with q factors of one of the `KINDS`, each on a share ``density`` of the variables."""
    rng, values = np.random.default_rng([seed, 3]), data.X.to_numpy(copy=True)
    p = values.shape[1]
    scores = _SCORES.get(kind, np.random.Generator.standard_normal)(rng, (len(values), q))
    for group, label in enumerate(data.labels):
        if group == 0 or kind == "own in each group":
            loadings = rng.normal(0, _LOADING_SPREAD, (p, q)) * (rng.random((p, q)) < density)
        total = loadings
        if kind != "on the measurements":
            weights = csc_array((data.coefficients[group], data.arcs.T[::-1]), shape=(p, p))
            free = ~data.X.columns.isin(data.targets[label])
            total = splu(eye_array(p, format="csc") - weights).solve(loadings * free[:, None])
        values[data.y == label] += scores[data.y == label] @ total.T
    return replace(data, X=pd.DataFrame(values, columns=data.X.columns))


def purity(seed: int = 0) -> Simulation:
    """200 independent genes in two groups of 100. A factor on 60 of them is five times as wide in one."""
    rng = np.random.default_rng(seed)
    data = sample(200, [100, 100], [], [], 1.0, random_state=rng)
    loadings = rng.normal(1, 0.3, 200) * (np.arange(200) < 60)
    return replace(data, X=data.X + np.outer(rng.normal(0, np.repeat([1, 0.2], 100)), loadings))


def regulators(seed: int = 0, p: int = 100, children: int = 40) -> Simulation:
    """Three groups of 200 rows, in which X0 and X1 each regulate their own genes."""
    rng = np.random.default_rng(seed)
    arcs = np.column_stack([np.repeat([0, 1], children), 2 + np.arange(2 * children)])
    weights = np.sign(random_weights(len(arcs), rng)) * rng.uniform(0.4, 1, (3, len(arcs)))
    return sample(p, [200] * 3, arcs, weights, random_state=rng)


def few_variables(seed: int = 0) -> Simulation:
    """Two groups of 300 rows on 10 variables, with 20 edges."""
    return simulate_groups(10, [300, 300], core_edges=20, random_state=seed)


def adjusted(data: Simulation, how: str, count: int = 3) -> Simulation:
    """The table as users adjust it: less ``count`` "components", less a "gene score", or "centred" by row."""
    values = data.X - data.X.groupby(data.y).transform("mean")
    if how == "centred":
        return replace(data, X=data.X.sub(data.X.mean(axis=1), axis=0))
    if how == "components":
        covariates = np.linalg.svd(values, full_matrices=False)[0][:, :count]
    else:
        covariates = values.iloc[:, :20].mean(axis=1).to_numpy()[:, None]
    return replace(data, X=data.X - covariates @ np.linalg.lstsq(covariates, values, rcond=None)[0])


def modules(
    seed: int = 0, p: int = 100, n: int = 600, sizes: tuple[int, ...] = (20,), loading: float = 3.0
) -> Simulation:
    """paper(p, 2, n, 0), with sets of genes that each follow a hidden score closely, as ribosomal genes do.

    The ``loading`` is in the genes' standard deviations.
    """
    data, rng = paper(p, 2, n, 0, seed), np.random.default_rng([seed, 5])
    member = rng.permutation(np.repeat(np.eye(len(sizes) + 1)[:, :-1], [*sizes, p - sum(sizes)], axis=0))
    loadings = member * rng.normal(loading, loading / 5, (p, 1)) * data.X.std().to_numpy()[:, None]
    return replace(data, X=data.X + rng.standard_normal((n, len(sizes))) @ loadings.T)
