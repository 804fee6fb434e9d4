"""Learning the sparsity and the coupling: the chance that a pair is an edge in 0, 1, ..., K groups."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, softmax

from pcalg_joint.data.groups import Floats
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.moves import run_sweeps
from pcalg_joint.jesc.state import empty_chain, empty_tally, scratch_for
from pcalg_joint.jesc.workers import Workers

_ROUNDS = 30
_ROUNDS_AVERAGED = 15
# A few hundred nodes settle the K numbers of the prior, however many there are.
_MOST_NODES = 256


def learn_rewards(model: Model, seed: int, workers: Workers) -> Floats:
    """The log prior of an edge's pattern over the sets, by how many hold it, from Monte Carlo EM.

    Each round makes one full sweep of each node, and refits the prior to the expected counts.
    """
    n_variables = len(model.order)
    positions = (
        np.linspace(n_variables - 1, 1, min(n_variables - 1, _MOST_NODES)).round().astype(int).tolist()
    )
    # These imagined pairs, p without an edge and one with, steady a small problem and give a sparse start.
    imagined = np.append(n_variables, np.full(model.n_sets, 1 / model.n_sets))
    rewards = _fitted_rewards(model, imagined)
    chains = {
        position: empty_chain(
            model.target(position, rewards),
            model.order[:position],
            model.generator(seed, "learning", position),
        )
        for position in positions
    }

    def expected_counts(position: int) -> Floats:
        workers.check_in()
        target, chain = model.target(position, rewards), chains[position]
        tally = empty_tally(target)
        run_sweeps(target, chain, chain.scan, 0, 1, tally, scratch_for(target))
        return tally.by_count

    history = []
    with workers.stage("Learning the prior", _ROUNDS * len(positions)):
        for _ in range(_ROUNDS):
            history.append(sum(workers.map(expected_counts, positions), start=imagined))
            rewards = _fitted_rewards(model, history[-1])
    return _fitted_rewards(model, np.mean(history[-_ROUNDS_AVERAGED:], axis=0))


def mean_coupling(rewards: Floats) -> float:
    """The c2 of the Markov random field whose rewards bend as much as these do on average."""
    steps = np.diff(rewards)
    return float(steps[-1] - steps[0]) / max(2 * (len(steps) - 1), 1)


def _fitted_rewards(model: Model, counts: Floats) -> Floats:
    """The most likely prior for these counts. Where the user has fixed c2, only the sparsity is free."""
    count = np.arange(model.n_sets + 1)
    log_patterns = gammaln(model.n_sets + 1) - gammaln(count + 1) - gammaln(model.n_sets - count + 1)
    if model.constants.coupling == "auto":
        return np.log(counts / counts[0]) - log_patterns
    coupled = model.coupling_rewards()

    def surplus(log_odds: float) -> float:
        return (softmax(log_odds * count + coupled + log_patterns) - counts / counts.sum()) @ count

    reach = 50 + coupled[-1]
    return brentq(surplus, -reach, reach) * count + coupled
