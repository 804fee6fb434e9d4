"""The compiled sampler: two kinds of move, each of which leaves a node's posterior exactly as it is.

Both draw from a full conditional, so their Metropolis-Hastings ratio is 1 at every size, the empty set and
the cap included. `_redraw` decides an edge in many groups at once, which a strong coupling needs. `_replace`
hands a parent's place to another candidate, which correlated candidates and a full set need.
"""

import math

import numpy as np

from pcalg_joint.compiled import entry, inlined, inner
from pcalg_joint.data.groups import Indices
from pcalg_joint.hashing import scramble
from pcalg_joint.jesc.odds import count_strengths, memo_row, window_key
from pcalg_joint.jesc.state import WINDOW, Chain, Memo, Prior, Scratch, SweepSums, Target
from pcalg_joint.search.memo import parent_key

# One sweep in this many is full: it visits every candidate. The others keep to a shortlist.
CYCLE = 32
# Redrawing an edge costs the square of the number of sets, so only full sweeps take more than this at once.
_SETS_AT_ONCE = 256
_SHARE_IN_ONE_SET = 0.25
# Beside 1, the exponential of anything smaller is lost in rounding.
_NEGLIGIBLE = -37.0


@inlined
def _uniform(chain: Chain) -> float:
    """The next number in [0, 1) from SplitMix64."""
    chain.random[0] += np.uint64(0x9E3779B97F4A7C15)
    return (np.uint64(scramble(chain.random[0])) >> np.uint64(11)) * 2.0**-53


@inlined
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
    chain.keys[index] += change * parent_key(variable)


@inlined
def _redraw(
    prior: Prior, chain: Chain, variable: int, first: int, last: int, sums: SweepSums, scratch: Scratch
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
        prior_odds[count] = prior.count_odds[elsewhere + count]
    prior_odds[n_sets] = 0.0
    for i in range(n_sets - 1, -1, -1):
        evidence = scratch.evidence[first + i]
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
        sums.inclusion[variable, first + i] += inclusion
        holds = _uniform(chain) < joins[i, drawn]
        drawn += holds
        if holds != chain.held[variable, first + i]:
            _flip(chain, first + i, variable)
            scratch.rows[first + i] = -1
    for count in range(n_sets + 1):
        sums.by_count[elsewhere + count] += chances[count]


@inlined
def _in_turn(step: int, length: int, start: int, is_reversed: bool) -> int:
    """The place that a step visits, going round from ``start``."""
    place = start + step - (length if start + step >= length else 0)
    return length - 1 - place if is_reversed else place


@inner
def _redraw_each(
    target: Target,
    prior: Prior,
    chain: Chain,
    candidates: Indices,
    at_once: int,
    sums: SweepSums,
    memo: Memo,
    scratch: Scratch,
) -> None:
    """Redraw every candidate. A random start and direction lead each chain to its own first mode."""
    n_sets, n_windows = len(chain.sizes), -(-len(candidates) // WINDOW)
    first_window, is_reversed = int(_uniform(chain) * n_windows), _uniform(chain) < 0.5
    for turn in range(n_windows):
        start = WINDOW * _in_turn(turn, n_windows, first_window, is_reversed)
        window = candidates[start : start + WINDOW]
        key, first_slot = window_key(target.node, window), int(_uniform(chain) * len(window))
        for step in range(len(window)):
            slot = _in_turn(step, len(window), first_slot, is_reversed)
            for index in range(n_sets):
                if step == 0 or scratch.rows[index] < 0:
                    scratch.rows[index] = memo_row(target, prior, chain, index, window, key, memo)
                scratch.evidence[index] = memo.odds[index, scratch.rows[index], slot]
            first = 0
            while first < n_sets:
                _redraw(prior, chain, window[slot], first, min(first + at_once, n_sets), sums, scratch)
                first += at_once
            sums.visits[window[slot]] += 1


@inlined
def _is_held(chain: Chain, variable: int, first: int, last: int) -> bool:
    """Whether a variable is in the one set ``first``, or in any set where the range is all of them."""
    return chain.held[variable, first] if last - first == 1 else chain.counts[variable] > 0


@inlined
def _draw_heir(chain: Chain, candidates: Indices, parent: int, sums: SweepSums, scratch: Scratch) -> int:
    """Draw a candidate by the logarithms in ``scratch.weights``."""
    weights, largest, total = scratch.weights, -math.inf, 0.0
    for slot in range(len(candidates)):
        largest = max(largest, weights[slot])
    for slot in range(len(candidates)):
        weights[slot] = math.exp(weights[slot] - largest) if weights[slot] - largest > _NEGLIGIBLE else 0.0
        total += weights[slot]
    heir, left = parent, _uniform(chain)
    for slot in range(len(candidates)):
        chance = weights[slot] / total
        if chance > sums.rivalry[candidates[slot]]:
            sums.rivalry[candidates[slot]] = chance
        if 0 <= left < chance:
            heir = candidates[slot]
        left -= chance
    return heir


@inlined
def _replace(
    target: Target,
    prior: Prior,
    chain: Chain,
    candidates: Indices,
    first: int,
    last: int,
    sums: SweepSums,
    memo: Memo,
    scratch: Scratch,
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

    places, n_places = scratch.places, 0
    for index in range(first, last):
        if chain.held[parent, index]:
            places[n_places] = index
            n_places += 1
            _flip(chain, index, parent)
    for start in range(0, len(candidates), WINDOW):
        window, weights = candidates[start : start + WINDOW], scratch.weights[start:]
        for slot in range(len(window)):
            count = chain.counts[window[slot]]
            is_held = _is_held(chain, window[slot], first, last)
            weights[slot] = -math.inf if is_held else prior.rewards[count + n_places] - prior.rewards[count]
        key = window_key(target.node, window)
        for index in places[:n_places]:
            row = memo_row(target, prior, chain, index, window, key, memo)
            for slot in range(len(window)):
                weights[slot] += memo.log_odds[index, row, slot]
    heir = _draw_heir(chain, candidates, parent, sums, scratch)
    for index in places[:n_places]:
        _flip(chain, index, heir)


@entry
def run_sweeps(
    target: Target,
    prior: Prior,
    chain: Chain,
    shortlist: Indices,
    start: int,
    stop: int,
    sums: SweepSums,
    memo: Memo,
    scratch: Scratch,
) -> None:
    """Make the sweeps of a cycle from ``start`` to ``stop``. Sweep 0 is the full one.

    Which candidates a sweep visits does not depend on the chain's state, so a shortlist biases nothing.
    """
    n_sets = len(chain.sizes)
    for sweep in range(start, stop):
        is_full = sweep == 0
        candidates, at_once = (target.candidates, n_sets) if is_full else (shortlist, _SETS_AT_ONCE)
        _redraw_each(target, prior, chain, candidates, at_once, sums, memo, scratch)

        n_held = 0
        for variable in candidates:
            n_held += chain.counts[variable] > 0
        # Replacing in all sets keeps n_held, which may therefore say how often. In one set it does not.
        together = 1 if _uniform(chain) < _SHARE_IN_ONE_SET else n_sets
        for _ in range(1 if is_full or together < n_sets else (n_held + 1) // 2):
            for first in range(0, n_sets, together):
                _replace(target, prior, chain, candidates, first, first + together, sums, memo, scratch)

        if is_full and len(prior.slab):
            count_strengths(target, chain, sums.by_strength, memo.fit)
        draw = sweep * sums.n_draws // CYCLE
        if (sweep + 1) * sums.n_draws // CYCLE > draw:
            for index in range(n_sets):
                for place in range(chain.sizes[index]):
                    sums.draws[place, sums.first_draw + draw, index] = chain.parents[index, place] + 1
