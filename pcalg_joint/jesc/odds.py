"""The odds that one set holds each candidate, given its other parents and before any reward."""

import math

from pcalg_joint.compiled import inlined, inner
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.hashing import scramble
from pcalg_joint.jesc.state import LARGEST_LOG_ODDS, Chain, Memo, Prior, Regression, Target
from pcalg_joint.jesc.strengths import regress, strength, weigh_additions, weigh_parent
from pcalg_joint.scores.kernel import addition_gains, removal_gains
from pcalg_joint.search.memo import family_key


@inlined
def window_key(node: int, window: Indices) -> int:
    """Scrambled, so that a variable in the window cannot pass for one among the parents."""
    return scramble(family_key(node, window))


@inlined
def memo_row(
    target: Target, prior: Prior, chain: Chain, index: int, window: Indices, key: int, memo: Memo
) -> int:
    """The row of the memo that holds one set's odds for the window with this key."""
    key += chain.keys[index]
    row = key & (memo.keys.shape[1] - 1)
    if memo.keys[index, row] != key:
        memo.keys[index, row] = key
        log_odds = memo.log_odds[index, row, : len(window)]
        _fill_log_odds(target, prior.slab, chain, index, window, log_odds, memo.fit)
        for slot in range(len(window)):
            memo.odds[index, row, slot] = math.exp(min(log_odds[slot], LARGEST_LOG_ODDS))
    return row


@inner
def count_strengths(target: Target, chain: Chain, counts: Floats, fit: Regression) -> None:
    """Count each parent, in each term, at the strength nearest to its own."""
    for index in range(len(chain.sizes)):
        parents = chain.parents[index, : chain.sizes[index]]
        for term in range(target.set_terms[index, 0], target.set_terms[index, 1]):
            residual = regress(target.table, term, target.node, parents, fit)
            for place in range(len(parents)):
                own = strength(fit.coefficients[place], fit.inverse[place, place], residual)
                counts[term, int(own * (counts.shape[1] - 1) + 0.5)] += 1


@inner
def _fill_log_odds(
    target: Target, slab: Floats, chain: Chain, index: int, window: Indices, out: Floats, fit: Regression
) -> None:
    table, node, size, gains = target.table, target.node, chain.sizes[index], fit.gains
    parents, holds_any = chain.parents[index, :size], False
    for slot in range(len(window)):
        is_held = chain.held[window[slot], index]
        out[slot] = -target.steps[index, size - is_held]
        holds_any |= is_held
    for term in range(target.set_terms[index, 0], target.set_terms[index, 1]):
        table.node_terms[node, 0], table.node_terms[node, 1] = term, term + 1
        addition_gains(table, node, parents, window, gains, fit.kernel)
        residual = regress(table, term, node, parents, fit) if len(slab) else 0.0
        if residual > 0:
            weigh_additions(slab[term], size, residual, gains[: len(window)], fit)
        for slot in range(len(window)):
            if not chain.held[window[slot], index]:
                out[slot] += gains[slot]
        if holds_any:
            removal_gains(table, node, parents, gains, fit.kernel)
            for place in range(size):
                for slot in range(len(window)):
                    if window[slot] == parents[place]:
                        weight = weigh_parent(slab[term], size, residual, place, fit) if residual > 0 else 0.0
                        out[slot] += weight - gains[place]
