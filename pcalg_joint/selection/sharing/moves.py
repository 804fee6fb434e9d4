"""A Markov chain on the union DAG under the sharing prior, in compiled code. Cooled, it anneals.

A move adds, drops, replaces or reverses an edge. Rows p and p + 1 of the parent sets hold the proposal.
"""

import math
from typing import NamedTuple

from pcalg_joint.compiled import entry, inlined, merged
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.knowledge import is_banned
from pcalg_joint.hashing import scramble
from pcalg_joint.records import Records
from pcalg_joint.scores.table import ScoreTable
from pcalg_joint.search.memo import family_key, slot_of
from pcalg_joint.search.parent_sets import ParentSets, append, copy_row, place_of, remove_at
from pcalg_joint.selection.sharing.evidence import Scratch, family_evidence
from pcalg_joint.selection.sharing.prior import EdgeCounts, Prior

# No prior on directions makes up for a larger loss.
_HOPELESS = -15.0
# That prior at most doubles the odds of a new edge at each of its ends.
_MOST_FOR_AN_EDGE = math.log(4)
# Past this many parents, the time to weigh a family grows with their square or faster. Its moves are tried
# that much less often, or the few large families of a model that misfits would take nearly all of the time.
_LARGE_FAMILY = 12


class Chain(NamedTuple):
    """What the moves read and remember.

    Attributes
    ----------
    pairs : ndarray of shape (n, 2)
        The pairs that one sweep visits.
    temperatures : ndarray
        One for each sweep.
    keys : ndarray of shape (p, 2)
        Random numbers for each node, as a tail and as a head. They seed the moves.
    memo : records
        The scores of the families met so far.
    scores : ndarray of shape (p + 2,)
        Those of the rows of parents, or NaN until they are needed.
    degrees : ndarray of shape (p, 2)
        Each node's edges out and in.
    marks, stack : ndarray of shape (p,)
        Scratch for the search for cycles.
    """

    pairs: Indices
    temperatures: Floats
    keys: Indices
    memo: Records
    scores: Floats
    degrees: Indices
    marks: Indices
    stack: Indices


@entry
def make_moves(
    table: ScoreTable,
    prior: Prior,
    sets: ParentSets,
    chain: Chain,
    start: int,
    stop: int,
    keeps_class: bool,
    work: Scratch,
    no_counts: EdgeCounts,
) -> None:
    """Make the moves numbered from ``start`` to ``stop``. The pair and the sweep seed each one."""
    sweep, pair = divmod(start - 1, len(chain.pairs))
    for move in range(start, stop):
        sweep, pair = (sweep, pair + 1) if pair + 1 < len(chain.pairs) else (sweep + 1, 0)
        tail, head = chain.pairs[pair, 0], chain.pairs[pair, 1]
        bits = scramble(chain.keys[tail, 0] + chain.keys[head, 1] + sweep)
        if place_of(sets, head, tail) < 0 and (bits & 1 or place_of(sets, tail, head) >= 0):
            tail, head = head, tail
        n_changed = _propose(
            sets, chain, tail, head, len(table.cost) - 2, keeps_class, bits >> 1 & 0x7FFFFFFF
        )
        changed, largest = (head, tail), 0
        for index in range(n_changed):
            # Counting the size before and after slows a move and its reverse alike.
            largest = max(largest, sets.sizes[changed[index]], sets.sizes[len(chain.keys) + index])
        if n_changed == 0 or (largest > _LARGE_FAMILY and scramble(bits) % largest**2 >= _LARGE_FAMILY**2):
            continue
        gain = 0.0
        for term in range(2 * n_changed):
            node, is_new = changed[term >> 1], term & 1
            row = len(chain.keys) + (term >> 1) if is_new else node
            if is_new or math.isnan(chain.scores[row]):
                parents, n_required = sets.members[row, : sets.sizes[row]], sets.n_required[node]
                key = family_key(node, parents)
                known = slot_of(chain.memo, key)
                if known.key != key:
                    known.key = key
                    known.value = family_evidence(table, prior, node, parents, n_required, work, no_counts)
                chain.scores[row] = known.value
            gain += chain.scores[row] if is_new else -chain.scores[row]
        if not gain > _HOPELESS:
            continue
        chance = (bits >> 32 & 0x3FFFFFFF) / 2.0**30
        least_gain = math.log(chance) * chain.temperatures[sweep]
        # Most moves add one edge, and fail whatever the prior on directions says.
        growth = sets.sizes[len(chain.keys)] - sets.sizes[head] if n_changed == 1 else 0
        if growth > 0 and gain + _MOST_FOR_AN_EDGE < least_gain:
            continue
        odds = 1.0
        for index in range(n_changed):
            odds *= _recount(sets, chain, changed[index], changed[index], len(chain.keys) + index)
        is_taken = gain + math.log(odds) > least_gain
        if is_taken and growth >= 0:
            is_taken = not _closes_cycle(sets, chain, head, tail, n_changed, move + 1)
        for index in range(n_changed):
            if is_taken:
                copy_row(sets, len(chain.keys) + index, changed[index])
                chain.scores[changed[index]] = chain.scores[len(chain.keys) + index]
            else:
                _recount(sets, chain, changed[index], len(chain.keys) + index, changed[index])


@merged
def _propose(
    sets: ParentSets, chain: Chain, tail: int, head: int, most_parents: int, keeps_class: bool, bits: int
) -> int:
    """Fill the scratch rows with a change to the edge, present or not, from tail to head.

    Returns how many sets change: the head's, then the tail's too, or none if the change is not allowed.
    """
    new_head, new_tail = len(chain.keys), len(chain.keys) + 1
    pick, choice = divmod(bits, 3)
    place, n_required = place_of(sets, head, tail), sets.n_required[head]
    most_parents = min(most_parents, sets.members.shape[1] - 1)
    copy_row(sets, head, new_head)
    if place < 0:
        if keeps_class or is_banned(sets.banned, tail, head):
            return 0
        if choice == 2 and sets.sizes[head] > n_required:
            remove_at(sets, new_head, n_required + pick % (sets.sizes[head] - n_required))
        append(sets, new_head, tail)
        return 1 if sets.sizes[new_head] <= most_parents else 0
    if place < n_required:
        return 0
    remove_at(sets, new_head, place)
    if choice == 0 and not keeps_class:
        return 1
    if is_banned(sets.banned, head, tail):
        return 0
    copy_row(sets, tail, new_tail)
    if keeps_class:
        # Only an edge whose ends have the same other parents can turn within the class.
        first, second = sets.members[new_head], sets.members[new_tail]
        if family_key(head, first[: sets.sizes[new_head]]) != family_key(
            head, second[: sets.sizes[new_tail]]
        ):
            return 0
    elif (choice == 2 and not _reassign(sets, tail, head, pick)) or sets.sizes[new_tail] >= most_parents:
        return 0
    append(sets, new_tail, head)
    return 2


@inlined
def _recount(sets: ParentSets, chain: Chain, node: int, old_row: int, new_row: int) -> float:
    """Update the degrees for a node's new parents, and return the factor by which the prior changes.

    In a random causal order, a node with many edges out is early, so its next edge is likely to point out
    too. Each node's directions are thus draws from a Polya urn, which keeps a hub's class from being
    undone by one chance collider.
    """
    degrees, factor = chain.degrees, 1.0
    for step in range(-1, 2, 2):
        row = new_row if step > 0 else old_row
        for parent in sets.members[row, : sets.sizes[row]]:
            for side in range(2):
                own = degrees[node if side else parent]
                own[side] -= step < 0
                chance = 2 * (own[side] + 1) / (own[0] + own[1] + 2)
                factor *= chance if step > 0 else 1 / chance
                own[side] += step > 0
    return factor


@inlined
def _reassign(sets: ParentSets, tail: int, head: int, pick: int) -> bool:
    """Change which ends of a reversed edge one of their other parents points to: one, the other, or both."""
    new_head = len(sets.n_required)
    count = sets.sizes[new_head] + sets.sizes[new_head + 1]
    if count == 0:
        return False
    place = (pick >> 1) % count
    owner, other, row, other_row = head, tail, new_head, new_head + 1
    if place >= sets.sizes[new_head]:
        owner, other, row, other_row, place = tail, head, other_row, row, place - sets.sizes[new_head]
    parent = sets.members[row, place]
    is_shared = place_of(sets, other_row, parent) >= 0
    if not is_shared:
        if is_banned(sets.banned, parent, other):
            return False
        append(sets, other_row, parent)
    if is_shared or pick & 1:
        if place < sets.n_required[owner]:
            return False
        remove_at(sets, row, place)
    return True


@inlined
def _closes_cycle(sets: ParentSets, chain: Chain, head: int, tail: int, n_changed: int, mark: int) -> bool:
    """Whether the proposal has a cycle. Any would pass through the last node whose set changes."""
    new_head = len(chain.keys)
    node, row, depth = (head, new_head, 0) if n_changed == 1 else (tail, new_head + 1, 0)
    while True:
        for parent in sets.members[row, : sets.sizes[row]]:
            if parent == node:
                return True
            if chain.marks[parent] != mark:
                chain.marks[parent] = mark
                chain.stack[depth] = parent
                depth += 1
        if depth == 0:
            return False
        depth -= 1
        row = new_head if chain.stack[depth] == head else chain.stack[depth]
