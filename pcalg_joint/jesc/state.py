"""The arrays that the compiled sampler reads and writes, for one node.

A node has one parent *set* for each group, or a single one where the groups share their support.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.scores.table import ScoreTable, Workspace, workspace

# The kernel scores this many candidates at a time, so a changed set wastes little of its work.
WINDOW = 32
# Odds are held within exp(+-300), so that the product of two stays finite.
LARGEST_LOG_ODDS = 300.0
# The sizes of partial correlation at which slabs are tabulated.
STRENGTHS = np.linspace(0, 1, 65)
_MOST_WINDOWS_REMEMBERED = 2**16


class Target(NamedTuple):
    """The fixed part of one node's log posterior: each set's score, less the steps up to its size.

    Attributes
    ----------
    table : ScoreTable
        With no costs. The sampler takes the node's terms one at a time, so ``node_terms`` is its own copy.
    candidates : (m,)
    set_terms : (sets, 2)
        The range of each set's terms.
    steps : (sets, cap + 1)
        The cost of one more parent at each size; infinite at a set's cap.
    """

    table: ScoreTable
    node: int
    candidates: Indices
    set_terms: Indices
    steps: Floats


class Prior(NamedTuple):
    """The rest of the log posterior, which all nodes share and which may be learned.

    Attributes
    ----------
    rewards : (sets + 1,)
        What each candidate adds, by the number of sets that hold it.
    count_odds : (sets,)
        The prior odds that one more set holds a candidate, by the number that do.
    slab : (terms, strengths)
        What a parent adds in each term, at each of `STRENGTHS`. It has no rows where strength plays no part.
    """

    rewards: Floats
    count_odds: Floats
    slab: Floats

    @classmethod
    def of(cls, rewards: Floats, slab: Floats | None = None) -> Self:
        count_odds = np.exp(np.diff(rewards).clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS))
        return cls(rewards, count_odds, np.empty((0, len(STRENGTHS))) if slab is None else slab)


class Chain(NamedTuple):
    """Where one Markov chain stands.

    Attributes
    ----------
    parents, sizes, keys : (sets, cap), (sets,) and (sets,)
        A key is the sum of `parent_key` over a set's members.
    held, counts : (p, sets) and (p,)
        Which sets hold each variable, and how many.
    """

    parents: Indices
    sizes: Indices
    keys: Indices
    held: NDArray[np.bool_]
    counts: Indices
    random: NDArray[np.uint64]


class SweepSums(NamedTuple):
    """What a run of sweeps adds up. It sums conditional probabilities, which vary less than frequencies.

    Attributes
    ----------
    inclusion, visits : (p, sets) and (p,)
        The probability that each set holds each variable, summed over the visits to it.
    rivalry : (p,)
        The largest chance that each variable has had to take a parent's place.
    by_count, by_strength : (sets + 1,) and (terms, strengths)
        The expected number of candidates that 0, 1, 2, ... sets hold, and the number of parents nearest to
        each strength. Learning reads them after one full sweep.
    draws : (cap, n, sets)
        States, as each parent plus 1. Memory for the places that no set fills is never touched.
    first_draw, n_draws : int
        Where a cycle's evenly spaced states go, and how many.
    """

    inclusion: Floats
    visits: Floats
    rivalry: Floats
    by_count: Floats
    by_strength: Floats
    draws: NDArray[np.int32]
    first_draw: int = 0
    n_draws: int = 0


class Regression(NamedTuple):
    """Work arrays for one term's regression on a set."""

    kernel: Workspace
    coefficients: Floats
    inverse: Floats
    gains: Floats


class Memo(NamedTuple):
    """The odds of windows of candidates, kept because chains keep coming back to the same parents.

    Attributes
    ----------
    keys : (sets, rows)
        A hash of the parents and the window that each row is for.
    log_odds, odds : (sets, rows, WINDOW)
    """

    keys: Indices
    log_odds: Floats
    odds: Floats
    fit: Regression


class Scratch(NamedTuple):
    """The moves' work arrays. ``rows`` holds each set's row of the memo, or -1 once the set has changed."""

    rows: Indices
    evidence: Floats
    weights: Floats
    places: Indices
    joins: Floats
    by_count: Floats


def empty_chain(target: Target, rng: np.random.Generator) -> Chain:
    n_sets, n_variables = len(target.steps), len(target.table.node_terms)
    return Chain(
        parents=np.zeros((n_sets, target.steps.shape[1] - 1), np.int64),
        sizes=np.zeros(n_sets, np.int64),
        keys=np.zeros(n_sets, np.int64),
        held=np.zeros((n_variables, n_sets), np.bool_),
        counts=np.zeros(n_variables, np.int64),
        random=rng.bit_generator.random_raw(1),
    )


def empty_sums(target: Target) -> SweepSums:
    """Sums that keep no draws."""
    n_sets, n_variables = len(target.steps), len(target.table.node_terms)
    return SweepSums(
        inclusion=np.zeros((n_variables, n_sets)),
        visits=np.zeros(n_variables),
        rivalry=np.zeros(n_variables),
        by_count=np.zeros(n_sets + 1),
        by_strength=np.zeros((len(target.table.terms), len(STRENGTHS))),
        draws=np.empty((0, 0, 0), np.int32),
    )


def empty_memo(target: Target, n_states: int) -> Memo:
    """Room for about ``n_states`` of each set. It is good for any node, but for one prior only."""
    n_sets, size = len(target.steps), len(target.table.cost)
    wanted = min(n_states * (4 + len(target.candidates) // WINDOW), _MOST_WINDOWS_REMEMBERED // n_sets)
    n_rows = 1 << wanted.bit_length()
    return Memo(
        keys=np.zeros((n_sets, n_rows), np.int64),
        log_odds=np.empty((n_sets, n_rows, WINDOW)),
        odds=np.empty((n_sets, n_rows, WINDOW)),
        fit=Regression(
            kernel=workspace(target.table)._replace(rows=np.zeros((size + 2, WINDOW))),
            coefficients=np.empty(size),
            inverse=np.empty((size, size)),
            gains=np.empty(max(size, WINDOW)),
        ),
    )


def scratch_for(target: Target) -> Scratch:
    n_sets, n_variables = len(target.steps), len(target.table.node_terms)
    return Scratch(
        rows=np.empty(n_sets, np.int64),
        evidence=np.empty(n_sets),
        weights=np.empty(n_variables),
        places=np.empty(n_sets, np.int64),
        joins=np.empty((n_sets, n_sets)),
        by_count=np.empty(n_sets + 1),
    )
