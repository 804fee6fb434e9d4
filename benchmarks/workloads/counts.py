"""Networks among log expression levels, and the counts that sequencing makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.workloads.factors import confounded
from pcalg_joint.simulate import Simulation, random_arcs, sample

NOISE_VARIANCE = 0.25
TOTAL_COUNT = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Counts(Simulation):
    """`X` holds counts of the log expression `levels`. `library_size` is each row's total over all genes."""

    levels: pd.DataFrame
    library_size: np.ndarray


def latent_network(p: int, rng: np.random.Generator, n_edges: int | None = None) -> tuple[np.ndarray, ...]:
    """The arcs of a random DAG with p edges, and weights from U(0.4, 0.9) of which a third are negative."""
    arcs = random_arcs(p, p if n_edges is None else n_edges, rng)
    return arcs, rng.uniform(0.4, 0.9, len(arcs)) * np.where(rng.random(len(arcs)) < 1 / 3, -1, 1)


def latent(
    p: int, sizes: Sequence[int], seed: int = 0, *, n_edges: int | None = None, changed: int = 0
) -> Simulation:
    """Groups that share a `latent_network`. In the last, the first `changed` weights are 0.4 nearer to 0."""
    rng = np.random.default_rng(seed)
    arcs, weights = latent_network(p, rng, n_edges)
    coefficients = np.tile(weights, (len(sizes), 1))
    coefficients[-1, :changed] -= 0.4 * np.sign(weights[:changed])
    return sample(p, sizes, arcs, coefficients, NOISE_VARIANCE, random_state=rng)


def sequenced(
    data: Simulation,
    seed: int = 0,
    *,
    log_mean: tuple[float, float] = (1.0, 0.8),
    size_spread: float = 0.28,
    depth: ArrayLike = 1.0,
    fold: ArrayLike = 1.0,
    dispersion: float = 0.0,
) -> Counts:
    """Poisson(size * mean * exp(level)) counts of any simulation, with lognormal sizes and gene means.

    `depth` multiplies each group's sizes, and `fold` (groups by genes) its means. A `dispersion` makes the
    counts negative binomial, of size 1 / dispersion.
    """
    rng = np.random.default_rng([seed, 3])
    shape = len(data.labels), data.X.shape[1]
    group = pd.Index(data.labels).get_indexer(pd.Index(data.y))
    means = rng.lognormal(*log_mean, shape[1]) * np.broadcast_to(fold, shape)
    sizes = rng.lognormal(0, size_spread, len(group)) * np.broadcast_to(depth, shape[:1])[group]
    rates = sizes[:, None] * means[group] * np.exp(data.X.to_numpy())
    if dispersion:
        rates *= rng.gamma(1 / dispersion, dispersion, rates.shape)
    given = {field.name: getattr(data, field.name) for field in fields(Simulation)}
    given["X"] = pd.DataFrame(rng.poisson(rates), columns=data.X.columns)
    return Counts(**given, levels=data.X, library_size=np.rint(TOTAL_COUNT * sizes))


def cells(
    n: int, seed: int = 0, *, p: int = 50, n_edges: int | None = None, changed: int = 0, **sequencing
) -> Counts:
    """Two groups of n cells, with about 3 counts a gene. Further keywords go to `sequenced`."""
    return sequenced(latent(p, [n, n], seed, n_edges=n_edges, changed=changed), seed, **sequencing)


def confounded_cells(n: int, seed: int = 0, *, q: int = 2, changed: int = 0, **sequencing) -> Counts:
    """`cells` under q factors on every gene, which take some from zero to thousands of counts."""
    return sequenced(confounded(latent(50, [n, n], seed, changed=changed), q, seed=seed), seed, **sequencing)


def hub_cells(n: int, seed: int = 0, **sequencing) -> Counts:
    """Two groups of n cells on 60 genes, of which X0 regulates 20."""
    arcs = [(0, target) for target in range(1, 21)]
    return sequenced(sample(60, [n, n], arcs, 0.7, NOISE_VARIANCE, random_state=seed), seed, **sequencing)


def bulk(
    n: int = 60, seed: int = 0, *, p: int = 200, n_edges: int | None = None, changed: int = 0, **sequencing
) -> Counts:
    """Two groups of n tissue samples: about 150 counts a gene, negative binomial of size 10."""
    sequencing = {"log_mean": (5.0, 1.5), "size_spread": 0.4, "dispersion": 0.1, **sequencing}
    return cells(n, seed, p=p, n_edges=n_edges, changed=changed, **sequencing)
