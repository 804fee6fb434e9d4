"""Simulated annealing of the union DAG under the sharing prior, in compiled code.

A move adds, drops, replaces or reverses an edge. Two scratch rows of the parent sets hold the proposal.
"""

import math
from typing import NamedTuple

import numpy as np

from pcalg_joint.compiled import entry, inner
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.knowledge import is_banned
from pcalg_joint.lasso.informed_evidence import Scratch, family_evidence
from pcalg_joint.lasso.informed_prior import Prior, Tally
from pcalg_joint.scores.table import ScoreTable
from pcalg_joint.search.parent_sets import ParentSets, append, copy_row, place_of, remove_at


class Chain(NamedTuple):
    """What the moves read and remember.

    Attributes
    ----------
    pairs : ndarray of shape (n, 2)
        The pairs that one sweep visits.
    temperatures : ndarray
        One for each sweep.
    keys : ndarray of shape (p, 2)
        Random numbers for each node, as a child and as a parent. Their sum names a family.
    known_keys, known_scores : ndarray
        The families scored so far, each in the slot that the low bits of its key give.
    marks, stack : ndarray of shape (p,)
        Scratch for the search for cycles.
    """

    pairs: Indices
    temperatures: Floats
    keys: Indices
    known_keys: Indices
    known_scores: Floats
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
    no_tally: Tally,
) -> None:
    """Make the moves numbered from ``start`` to ``stop``. The pair and the sweep seed each one."""
    new_tail, new_head = len(chain.keys), len(chain.keys) + 1
    most_parents = min(sets.members.shape[1] - 1, len(table.cost) - 2)
    for move in range(start, stop):
        sweep, pair = divmod(move, len(chain.pairs))
        tail, head = chain.pairs[pair, 0], chain.pairs[pair, 1]
        bits = _scrambled(chain.keys[tail, 0] + chain.keys[head, 1] + sweep)
        choice, pick, chance = (bits & 0xFFFF) % 6, bits >> 16 & 0xFFFF, (bits >> 32 & 0x3FFFFFFF) / 2.0**30
        if choice & 1:
            tail, head = head, tail
        if place_of(sets, tail, head) >= 0:
            tail, head = head, tail
        place = place_of(sets, head, tail)
        reverses = place >= 0 and (choice >= 2 or keeps_class)
        if 0 <= place < sets.n_required[head]:
            continue
        copy_row(sets, head, new_head)
        if place >= 0:
            remove_at(sets, new_head, place)
        elif keeps_class or is_banned(sets.banned, tail, head):
            continue
        else:
            if choice >= 4:
                # The new parent takes the place of an old one.
                if sets.sizes[head] == sets.n_required[head]:
                    continue
                remove_at(
                    sets, new_head, sets.n_required[head] + pick % (sets.sizes[head] - sets.n_required[head])
                )
            append(sets, new_head, tail)
        if reverses:
            copy_row(sets, tail, new_tail)
            if is_banned(sets.banned, head, tail) or sets.sizes[tail] > most_parents:
                continue
            if keeps_class:
                if _key_of(sets, chain, new_head) != _key_of(sets, chain, new_tail):
                    continue
            elif choice >= 4 and not _reassign(sets, tail, head, pick):
                continue
            if sets.sizes[new_tail] >= most_parents + keeps_class:
                continue
            append(sets, new_tail, head)
        if sets.sizes[new_head] > max(most_parents, sets.sizes[head]):
            continue

        gain = 0.0
        for term in range(4 if reverses else 2):
            node, new = (head, new_head) if term < 2 else (tail, new_tail)
            row = new if term & 1 else node
            key = chain.keys[node, 0] + _key_of(sets, chain, row)
            slot = key & (len(chain.known_keys) - 1)
            if chain.known_keys[slot] != key:
                chain.known_keys[slot] = key
                chain.known_scores[slot] = family_evidence(
                    table,
                    prior,
                    node,
                    sets.members[row, : sets.sizes[row]],
                    sets.n_required[node],
                    work,
                    no_tally,
                )
            gain += chain.known_scores[slot] if term & 1 else -chain.known_scores[slot]
        gain /= chain.temperatures[sweep]
        if not (gain > -20 and chance < math.exp(gain)):
            continue
        # Any new cycle would pass through the node that gained the edge.
        if reverses:
            if _closes_cycle(sets, chain, tail, new_tail, head, move + 1):
                continue
            copy_row(sets, new_tail, tail)
        elif place < 0 and _closes_cycle(sets, chain, head, new_head, head, move + 1):
            continue
        copy_row(sets, new_head, head)


@inner
def _scrambled(number: int) -> int:
    """Well-mixed bits, by the finaliser of SplitMix64."""
    bits = np.uint64(number)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ bits >> np.uint64(31))  # type: ignore[return-value]


@inner
def _key_of(sets: ParentSets, chain: Chain, row: int) -> int:
    key = 0
    for place in range(sets.sizes[row]):
        key += chain.keys[sets.members[row, place], 1]
    return key


@inner
def _reassign(sets: ParentSets, tail: int, head: int, pick: int) -> bool:
    """Change which ends of a reversed edge one of their other parents points to: one, the other, or both."""
    new_tail = len(sets.n_required)
    n_at_tail = sets.sizes[new_tail]
    count = n_at_tail + sets.sizes[new_tail + 1]
    if count == 0:
        return False
    place = (pick >> 1) % count
    at_tail = place < n_at_tail
    owner, other = (tail, head) if at_tail else (head, tail)
    row, other_row = (new_tail, new_tail + 1) if at_tail else (new_tail + 1, new_tail)
    place -= 0 if at_tail else n_at_tail
    parent = sets.members[row, place]
    # A parent of both is picked twice as often, and so has half as many choices.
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


@inner
def _closes_cycle(sets: ParentSets, chain: Chain, node: int, row: int, head: int, mark: int) -> bool:
    """Whether a node would be its own ancestor, with the parents in ``row`` and the head's proposed ones."""
    depth = 0
    while True:
        for place in range(sets.sizes[row]):
            parent = sets.members[row, place]
            if parent == node:
                return True
            if chain.marks[parent] != mark:
                chain.marks[parent] = mark
                chain.stack[depth] = parent
                depth += 1
        if depth == 0:
            return False
        depth -= 1
        row = len(chain.keys) + 1 if chain.stack[depth] == head else chain.stack[depth]
