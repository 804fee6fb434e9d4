"""Whether the chains of one node agree, from each edge's probability in each batch of each chain."""

import math
from typing import NamedTuple

import numpy as np

from pcalg_joint.data.groups import Floats

LARGEST_R_HAT = 1.01
# At this effective size a probability's standard error is at most 0.025.
SMALLEST_ESS = 400
# Both measures are relative to an edge's variance, and mean little where there is almost none.
_DOUBT = 0.05


class Diagnostics(NamedTuple):
    """The sweeps of each chain, and the worst split R-hat and effective sample size among a node's edges."""

    sweeps: int
    r_hat: float
    ess: float
    converged: bool

    def sweeps_needed(self) -> float:
        """The length at which the chains would converge, if they went on mixing as they have."""
        return self.sweeps * max(SMALLEST_ESS / self.ess, (self.r_hat**2 - 1) / (LARGEST_R_HAT**2 - 1))


def diagnose(means: Floats, sweeps: int) -> Diagnostics:
    """Judge batch means of shape (chains, batches, edges), where each chain has made ``sweeps``.

    An edge is a 0/1 variable, so its mean over any stretch also gives its variance within that stretch.
    """
    overall = means.mean(axis=(0, 1))
    in_doubt = np.minimum(overall, 1 - overall) >= _DOUBT
    means, variance = means[..., in_doubt], (overall * (1 - overall))[in_doubt]
    n_chains, n_batches, n_edges = means.shape

    halves = means.reshape(2 * n_chains, n_batches // 2, n_edges).mean(axis=1)
    within = np.maximum((halves * (1 - halves)).mean(axis=0), variance / sweeps)
    r_hat = math.sqrt(1 + (halves.var(axis=0, ddof=1) / within).max(initial=0))

    # Averaged conditional probabilities can beat independent draws; N log10(N) bounds that claim, as in Stan.
    most = n_chains * sweeps * math.log10(n_chains * sweeps)
    squared_error = means.var(axis=(0, 1), ddof=1) / (n_chains * n_batches)
    ess = float(1 / (squared_error / variance).max(initial=1 / most))
    return Diagnostics(sweeps, r_hat, ess, r_hat <= LARGEST_R_HAT and ess >= SMALLEST_ESS)
