"""Groups whose weights differ in known ways."""

from collections.abc import Sequence

import numpy as np

from benchmarks.workloads.counts import latent_network
from pcalg_joint.simulate import Simulation, erdos_renyi_size, random_arcs, random_weights, sample

N_VARIABLES = 100
N_SHIFTED = 10


def shifted(
    sizes: Sequence[int], seed: int, n_shifted: int = N_SHIFTED, t: float | None = None
) -> Simulation:
    """The paper's core with one set of weights, but for some edges that one group has 0.5 higher or lower."""
    rng = np.random.default_rng([seed, len(sizes)])
    arcs = random_arcs(N_VARIABLES, erdos_renyi_size(N_VARIABLES, None, rng), rng)
    weights = np.tile(random_weights(len(arcs), rng), (len(sizes), 1))
    groups = rng.integers(len(sizes), size=n_shifted)
    weights[groups, np.arange(n_shifted)] += rng.choice([-0.5, 0.5], n_shifted)
    return sample(N_VARIABLES, sizes, arcs, weights, degrees_of_freedom=t, random_state=rng)


def uneven_noise(rows: int, seed: int) -> Simulation:
    """`shifted` in two groups whose noise variances are lognormal(0, 0.8), which invites wrong directions."""
    data, rng = shifted([rows] * 2, seed), np.random.default_rng([seed, 1])
    variances = rng.lognormal(0, 0.8, data.variances.shape)
    return sample(N_VARIABLES, [rows] * 2, data.arcs, data.coefficients, variances, random_state=rng)


def diffuse(rows: int, seed: int) -> Simulation:
    """Two groups in which every weight differs a little, by N(0, 0.1²)."""
    data, rng = shifted([rows] * 2, seed, n_shifted=0), np.random.default_rng([seed, 1])
    weights = data.coefficients + [[0], [1]] * rng.normal(0, 0.1, len(data.arcs))
    return sample(N_VARIABLES, [rows] * 2, data.arcs, weights, data.variances, random_state=rng)


def few_noises(n: int, seed: int = 0, *, share: float = 0.1) -> Simulation:
    """Two groups with the same 50 weights. In a share of the variables one has up to twice the noise."""
    rng = np.random.default_rng(seed)
    arcs, weights = latent_network(50, rng)
    variances = np.ones((2, 50))
    variances[1] = 2 ** (rng.choice([-1, 1], 50) * rng.uniform(0.3, 1, 50) * (rng.random(50) < share))
    return sample(50, [n, n], arcs, weights, variances, random_state=rng)
