"""Learning the prior: the chance that a pair is an edge in 0, 1, ..., K groups, and how strong edges are."""

import math
from functools import partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, log_softmax, softmax

from pcalg_joint.data.groups import Floats
from pcalg_joint.graphs.knowledge import Bits
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.moves import run_sweeps
from pcalg_joint.jesc.sharing import DrawnEdges, chance_of_partial_sharing
from pcalg_joint.jesc.slabs import Slabs
from pcalg_joint.jesc.state import STRENGTHS, Prior, empty_chain, empty_memo, empty_sums, scratch_for
from pcalg_joint.progress import Progress
from pcalg_joint.threads import counted_in_threads

_ROUNDS = 30
_ROUNDS_AVERAGED = 15
# A few hundred nodes settle the prior, however many there are.
_MOST_NODES = 256
_NODES_A_TASK = 32


def learn_prior(model: Model, barred: Bits | None, seed: int) -> Prior:
    """The prior that fits the data. A coupling is learned only if it earns its K - 1 numbers."""
    if model.constants.coupling != "auto" or model.n_sets == 1:
        return _learn(model, barred, model.coupling_rewards(), seed)[0]
    prior, counts = _learn(model, barred, None, seed)
    uncoupled = np.zeros(model.n_sets + 1)
    gain = counts @ (_log_chances(prior.rewards) - _log_chances(_fitted_rewards(counts, uncoupled)))
    # Twice the BIC's charge, since counts that were imputed under a coupling overstate the evidence for it.
    if gain > (model.n_sets - 1) * math.log(counts.sum()):
        return prior
    return _learn(model, barred, uncoupled, seed)[0]


def mean_coupling(rewards: Floats) -> float:
    """The c2 of the Markov random field whose rewards bend as much as these do on average."""
    steps = np.diff(rewards)
    return float(steps[-1] - steps[0]) / max(2 * (len(steps) - 1), 1)


def _learn(model: Model, barred: Bits | None, coupled: Floats | None, seed: int) -> tuple[Prior, Floats]:
    """Monte Carlo EM: each round makes one full sweep of each node, and refits the prior to what they held.

    Also returns the number of pairs that those sweeps expect to be an edge in 0, 1, 2, ... sets.
    """
    n_variables, sizes = len(model.order), model.sizes[model.counted]
    positions = np.linspace(n_variables - 1, 0, min(n_variables, _MOST_NODES)).round().astype(int).tolist()
    targets = {position: model.target(position, barred) for position in positions}
    nodes = [(own, empty_chain(own, model.generator(seed, "learning", at))) for at, own in targets.items()]
    n_tasks = math.ceil(len(nodes) / _NODES_A_TASK)
    slabs = Slabs(sizes, n_variables) if model.constants.learns_slab else None
    # These imagined pairs, p without an edge and one with, steady a small problem and give a sparse start.
    imagined = np.append(n_variables, np.full(model.n_sets, 1 / model.n_sets))

    def fitted(by_count: Floats, by_strength: Floats) -> Prior:
        return Prior.of(
            _fitted_rewards(imagined + by_count, coupled), slabs.fitted(by_strength) if slabs else None
        )

    def sweep(prior: Prior, task: int) -> tuple[Floats, Floats]:
        first = nodes[task][0]
        sums, memo, scratch = empty_sums(first), empty_memo(first, 1), scratch_for(first)
        for target, chain in nodes[task::n_tasks]:
            bar.advance(0)
            run_sweeps(target, prior, chain, target.candidates, 0, 1, sums, memo, scratch)
        return sums.by_count, sums.by_strength

    history = [[np.zeros(model.n_sets + 1), np.zeros((len(sizes), len(STRENGTHS)))]]
    with Progress("Learning the prior", _ROUNDS * n_tasks) as bar:
        for _ in range(_ROUNDS):
            of_tasks = counted_in_threads(partial(sweep, fitted(*history[-1])), range(n_tasks), bar)
            history.append([sum(parts) for parts in zip(*of_tasks, strict=True)])
    by_count, by_strength = (
        np.mean(parts, axis=0) for parts in zip(*history[-_ROUNDS_AVERAGED:], strict=True)
    )
    counts = imagined + by_count
    if coupled is not None or slabs is None or model.n_sets < 3:
        return fitted(by_count, by_strength), counts
    # In the simple model, edges that seem partly shared are in all groups, and their gaps are weak effects.
    edges = DrawnEdges.of(model, nodes)
    doubt = 1 - chance_of_partial_sharing(edges, slabs, by_strength)
    moved = doubt * counts[2:-1]
    by_count += np.concatenate([[0, 0], -moved, [moved.sum()]])
    return fitted(by_count, by_strength + doubt * edges.gaps_by_strength()), counts


def _fitted_rewards(counts: Floats, coupled: Floats | None) -> Floats:
    """The most likely rewards for these counts. Given those of a coupling, only the sparsity is free."""
    count, log_patterns = np.arange(len(counts)), _log_patterns(len(counts) - 1)
    if coupled is None:
        return np.log(counts / counts[0]) - log_patterns

    def surplus(log_odds: float) -> float:
        return (softmax(log_odds * count + coupled + log_patterns) - counts / counts.sum()) @ count

    reach = 50 + coupled[-1]
    return brentq(surplus, -reach, reach) * count + coupled


def _log_chances(rewards: Floats) -> Floats:
    """The log prior of each number of sets that hold an edge."""
    return log_softmax(rewards + _log_patterns(len(rewards) - 1))


def _log_patterns(n_sets: int) -> Floats:
    count = np.arange(n_sets + 1)
    return gammaln(n_sets + 1) - gammaln(count + 1) - gammaln(n_sets - count + 1)
