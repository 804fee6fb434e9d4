"""The compiled sampler: two kinds of move, each of which leaves a node's posterior exactly as it is.

Both draw from a full conditional, so their Metropolis-Hastings ratio is 1 at every size, the empty set and
the cap included. `_redraw` decides an edge in many groups at once, which a strong coupling needs. `_replace`
hands a parent's place to another candidate, which correlated candidates and a full set need.
"""

import math

import numpy as np

from pcalg_joint.compiled import entry, inner
from pcalg_joint.data.groups import Indices
from pcalg_joint.hashing import scramble
from pcalg_joint.jesc.state import LARGEST_LOG_ODDS, WINDOW, Chain, Scratch, Tally, Target
from pcalg_joint.scores.kernel import addition_gains, removal_gains

# One sweep in this many is full: it visits every candidate. The others keep to a shortlist.
CYCLE = 32
# Redrawing an edge costs the square of the number of sets, so only full sweeps take more than this at once.
_SETS_AT_ONCE = 256
_SHARE_IN_ONE_SET = 0.25


@inner
def _uniform(chain: Chain) -> float:
    """The next number in [0, 1) from SplitMix64."""
    chain.random[0] += np.uint64(0x9E3779B97F4A7C15)
    return (np.uint64(scramble(chain.random[0])) >> np.uint64(11)) * 2.0**-53


@inner
def _flip(chain: Chain, index: int, variable: int) -> None:
    """Add a variable to a set, or take it out."""
    parents, size = chain.parents[index], chain.sizes[index]
    change = -1 if chain.held[variable, index] else 1
    if change > 0:
        parents[size] = variable
    else:
        # The rest keep their order, in which the kernel has found them to be independent.
        found = False
        for place in range(size - 1):
            found = found or parents[place] == variable
            if found:
                parents[place] = parents[place + 1]
    chain.held[variable, index] = change > 0
    chain.sizes[index] += change
    chain.counts[variable] += change


@inner
def _score_additions(target: Target, chain: Chain, index: int, candidates: Indices, scratch: Scratch) -> None:
    """Narrow the table to one set, and put each candidate's gain in log likelihood in ``scratch.gains``."""
    for end in range(2):
        target.table.node_terms[target.node, end] = target.set_terms[index, end]
    parents = chain.parents[index, : chain.sizes[index]]
    addition_gains(target.table, target.node, parents, candidates, scratch.gains, scratch.kernel)


@inner
def _score_window(target: Target, chain: Chain, index: int, window: Indices, scratch: Scratch) -> None:
    """The odds that one set holds each candidate, given its other parents and before any reward."""
    size, gains, odds = chain.sizes[index], scratch.gains, scratch.odds[index]
    _score_additions(target, chain, index, window, scratch)
    holds_any = False
    for slot in range(len(window)):
        odds[slot] = math.exp(min(gains[slot] - target.steps[index, size], LARGEST_LOG_ODDS))
        holds_any = holds_any or chain.held[window[slot], index]
    if holds_any:
        parents = chain.parents[index, :size]
        removal_gains(target.table, target.node, parents, gains, scratch.kernel)
        for place in range(size):
            for slot in range(len(window)):
                if window[slot] == parents[place]:
                    log_odds = -gains[place] - target.steps[index, size - 1]
                    odds[slot] = math.exp(min(log_odds, LARGEST_LOG_ODDS))


@inner
def _redraw(
    target: Target,
    chain: Chain,
    variable: int,
    slot: int,
    first: int,
    last: int,
    tally: Tally,
    scratch: Scratch,
) -> None:
    """Draw which of the sets from ``first`` to ``last`` hold a variable, from their joint conditional.

    The prior sees only how many do, so a backward pass over that count sums out the later sets and leaves
    ``joins[i, count]``: the chance that set i holds it, given that ``count`` of the sets before it do.
    """
    n_sets, joins = last - first, scratch.joins
    elsewhere = chain.counts[variable]
    for index in range(first, last):
        elsewhere -= chain.held[variable, index]
    # Each step averages two neighbouring odds, so nothing can overflow however many sets there are.
    prior_odds = scratch.by_count
    for count in range(n_sets):
        prior_odds[count] = target.count_odds[elsewhere + count]
    prior_odds[n_sets] = 0.0
    for i in range(n_sets - 1, -1, -1):
        evidence = scratch.odds[first + i, slot]
        for count in range(i + 1):
            odds = evidence * prior_odds[count]
            stays_out = 1.0 / (1.0 + odds)
            joins[i, count] = odds * stays_out
            prior_odds[count] = stays_out * prior_odds[count] + odds * stays_out * prior_odds[count + 1]

    chances, drawn = scratch.by_count, 0
    chances[0] = 1.0
    for i in range(n_sets):
        inclusion = arriving = 0.0
        for count in range(i + 1):
            joining = chances[count] * joins[i, count]
            chances[count] += arriving - joining
            inclusion += joining
            arriving = joining
        chances[i + 1] = arriving
        tally.inclusion[variable, first + i] += inclusion
        holds = _uniform(chain) < joins[i, drawn]
        drawn += holds
        if holds != chain.held[variable, first + i]:
            _flip(chain, first + i, variable)
            scratch.window_start[first + i] = -1
    for count in range(n_sets + 1):
        tally.by_count[elsewhere + count] += chances[count]


@inner
def _is_held(chain: Chain, variable: int, first: int, last: int) -> bool:
    """Whether a variable is in the one set ``first``, or in any set where the range is all of them."""
    return chain.held[variable, first] if last - first == 1 else chain.counts[variable] > 0


@inner
def _replace(
    target: Target, chain: Chain, candidates: Indices, first: int, last: int, tally: Tally, scratch: Scratch
) -> None:
    """Lift a random parent out of one set or all, and draw who takes its places: itself or an outsider.

    The number of candidates that those sets hold does not change, so the choice of parent is symmetric.
    """
    parent, n_held = -1, 0
    for variable in candidates:
        if _is_held(chain, variable, first, last):
            n_held += 1
            if _uniform(chain) * n_held < 1:
                parent = variable
    if parent < 0:
        return

    weights, places, n_places = scratch.weights, scratch.places, 0
    for slot in range(len(candidates)):
        weights[slot] = 0.0
    for index in range(first, last):
        if chain.held[parent, index]:
            places[n_places] = index
            n_places += 1
            _flip(chain, index, parent)
            _score_additions(target, chain, index, candidates, scratch)
            for slot in range(len(candidates)):
                weights[slot] += scratch.gains[slot]
    largest = -math.inf
    for slot in range(len(candidates)):
        if _is_held(chain, candidates[slot], first, last):
            weights[slot] = -math.inf
        else:
            count = chain.counts[candidates[slot]]
            weights[slot] += target.rewards[count + n_places] - target.rewards[count]
            largest = max(largest, weights[slot])
    total = 0.0
    for slot in range(len(candidates)):
        weights[slot] = math.exp(weights[slot] - largest)
        total += weights[slot]

    heir, left = parent, _uniform(chain)
    for slot in range(len(candidates)):
        chance = weights[slot] / total
        if chance > tally.rivalry[candidates[slot]]:
            tally.rivalry[candidates[slot]] = chance
        if 0 <= left < chance:
            heir = candidates[slot]
        left -= chance
    for index in places[:n_places]:
        _flip(chain, index, heir)
        if heir != parent:
            scratch.window_start[index] = -1


@inner
def _redraw_each(
    target: Target, chain: Chain, candidates: Indices, at_once: int, tally: Tally, scratch: Scratch
) -> None:
    n_sets = len(chain.sizes)
    for start in range(0, len(candidates), WINDOW):
        window = candidates[start : start + WINDOW]
        for slot in range(len(window)):
            for index in range(n_sets):
                if scratch.window_start[index] != start:
                    _score_window(target, chain, index, window, scratch)
                    scratch.window_start[index] = start
            for first in range(0, n_sets, at_once):
                _redraw(
                    target, chain, window[slot], slot, first, min(first + at_once, n_sets), tally, scratch
                )
            tally.visits[window[slot]] += 1


@inner
def _replace_some(
    target: Target, chain: Chain, candidates: Indices, is_full: bool, tally: Tally, scratch: Scratch
) -> None:
    """Offer places to other candidates: once in a full sweep, and otherwise for about half the parents."""
    n_sets, n_held = len(chain.sizes), 0
    for variable in candidates:
        n_held += chain.counts[variable] > 0
    # Replacing in all sets keeps n_held, which may therefore say how often. In one set it does not.
    together = 1 if _uniform(chain) < _SHARE_IN_ONE_SET else n_sets
    for _ in range(1 if is_full or together < n_sets else (n_held + 1) // 2):
        for first in range(0, n_sets, together):
            _replace(target, chain, candidates, first, first + together, tally, scratch)


@entry
def run_sweeps(
    target: Target, chain: Chain, shortlist: Indices, start: int, stop: int, tally: Tally, scratch: Scratch
) -> None:
    """Make the sweeps of a cycle from ``start`` to ``stop``. Sweep 0 is the full one.

    Which candidates a sweep visits does not depend on the chain's state, so a shortlist biases nothing.
    """
    n_sets = len(chain.sizes)
    for sweep in range(start, stop):
        if sweep <= max(start, 1):
            # The odds at hand are another chain's, or another list's.
            for index in range(n_sets):
                scratch.window_start[index] = -1
        is_full = sweep == 0
        candidates = chain.scan if is_full else shortlist
        _redraw_each(target, chain, candidates, n_sets if is_full else _SETS_AT_ONCE, tally, scratch)
        _replace_some(target, chain, candidates, is_full, tally, scratch)
        draw = sweep * len(tally.draws) // CYCLE
        if (sweep + 1) * len(tally.draws) // CYCLE > draw:
            for index in range(n_sets):
                for place in range(chain.sizes[index]):
                    tally.draws[draw, index, place] = chain.parents[index, place]
