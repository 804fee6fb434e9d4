"""The arrays that the compiled sampler reads and writes, for one node.

A node has one parent *set* for each group, or a single one where the groups share their support.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.scores.table import ScoreTable, Workspace, workspace

# The kernel scores this many candidates at a time, so a changed set wastes little of its work.
WINDOW = 32
# Odds are held within exp(+-300), so that the product of two stays finite.
LARGEST_LOG_ODDS = 300.0


class Target(NamedTuple):
    """The posterior of one node's parent sets.

    Its logarithm is the sum over the sets of the kernel's score less the steps up to the set's size, plus,
    for each candidate, the reward for the number of sets that hold it.

    Attributes
    ----------
    table : ScoreTable
        With no costs. The sampler narrows the node's terms to one set's, so ``node_terms`` is its own copy.
    set_terms : (sets, 2)
        The range of each set's terms.
    steps : (sets, cap + 1)
        The cost of one more parent at each size; infinite at a set's cap.
    rewards : (sets + 1,)
    count_odds : (sets,)
        The prior odds that one more set holds a candidate, by the number that do.
    """

    table: ScoreTable
    node: int
    set_terms: Indices
    steps: Floats
    rewards: Floats
    count_odds: Floats


class Chain(NamedTuple):
    """Where one Markov chain stands.

    Attributes
    ----------
    scan : (m,)
        The node's candidates, in the order in which this chain visits them.
    parents, sizes : (sets, cap) and (sets,)
    held, counts : (p, sets) and (p,)
        Which sets hold each variable, and how many.
    """

    scan: Indices
    parents: Indices
    sizes: Indices
    held: NDArray[np.bool_]
    counts: Indices
    random: NDArray[np.uint64]


class Tally(NamedTuple):
    """What a run of sweeps adds up. It sums conditional probabilities, which vary less than frequencies.

    Attributes
    ----------
    inclusion, visits : (p, sets) and (p,)
        The probability that each set holds each variable, summed over the visits to it.
    rivalry : (p,)
        The largest chance that each variable has had to take a parent's place.
    by_count : (sets + 1,)
        The expected number of candidates that 0, 1, 2, ... sets hold, summed over the full sweeps.
    draws : (n, sets, cap)
        Evenly spaced states. Places without a parent stay as they came.
    """

    inclusion: Floats
    visits: Floats
    rivalry: Floats
    by_count: Floats
    draws: NDArray[np.int32]


class Scratch(NamedTuple):
    """Work arrays. ``odds[s]`` is good for the window of candidates that starts at ``window_start[s]``."""

    kernel: Workspace
    odds: Floats
    window_start: Indices
    gains: Floats
    weights: Floats
    places: Indices
    joins: Floats
    by_count: Floats


def empty_chain(target: Target, candidates: Indices, rng: np.random.Generator) -> Chain:
    """A chain with no parents. Its own order of visits leads it to its own first mode."""
    n_sets, n_variables = len(target.steps), len(target.table.node_terms)
    return Chain(
        scan=rng.permutation(candidates),
        parents=np.zeros((n_sets, target.steps.shape[1] - 1), np.int64),
        sizes=np.zeros(n_sets, np.int64),
        held=np.zeros((n_variables, n_sets), np.bool_),
        counts=np.zeros(n_variables, np.int64),
        random=rng.integers(2**64, size=1, dtype=np.uint64),
    )


def empty_tally(target: Target) -> Tally:
    """A tally that keeps no draws."""
    n_sets, n_variables = len(target.steps), len(target.table.node_terms)
    return Tally(
        inclusion=np.zeros((n_variables, n_sets)),
        visits=np.zeros(n_variables),
        rivalry=np.zeros(n_variables),
        by_count=np.zeros(n_sets + 1),
        draws=np.empty((0, 0, 0), np.int32),
    )


def scratch_for(target: Target) -> Scratch:
    n_sets, n_variables = len(target.steps), len(target.table.node_terms)
    return Scratch(
        kernel=workspace(target.table),
        odds=np.empty((n_sets, WINDOW)),
        window_start=np.empty(n_sets, np.int64),
        gains=np.empty(n_variables),
        weights=np.empty(n_variables),
        places=np.empty(n_sets, np.int64),
        joins=np.empty((n_sets, n_sets)),
        by_count=np.empty(n_sets + 1),
    )
