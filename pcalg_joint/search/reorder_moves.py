"""Moving one node to its best place in an order, in compiled code.

Places are real numbers, so a move touches only the node and the nearby nodes that it passes. Of the rows of
parents, j holds node j's, p + j its trial set, and 2p the moving node's best set so far.
"""

import math
from typing import NamedTuple

from pcalg_joint.compiled import entry, inner, merged
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.knowledge import is_banned
from pcalg_joint.records import Records
from pcalg_joint.scores.kernel import addition_gains, local_score, removal_gains
from pcalg_joint.scores.table import ScoreTable, Workspace
from pcalg_joint.search.memo import family_key, parent_key, slot_of
from pcalg_joint.search.parent_sets import ParentSets, append, copy_row, place_of, remove_at

# A node slides no further once it has lost as much as this many edges cost.
_DEEPEST_VALLEY = 12.0
# Smaller changes of the score count as ties. This is far above rounding, and far below any evidence.
TIE = 1e-3


class Ordering(NamedTuple):
    """An order, with a score for each row of parents, and the nodes near each node.

    ``idle`` counts a node's visits since anything near it improved. ``memo`` has families' scores, since most
    are met many times. ``candidates`` and ``gains`` are scratch. A family with more than ``many_parents`` is
    slow to refit, and is passed that much less often.
    """

    places: Floats
    scores: Floats
    idle: Indices
    starts: Indices
    nearby: Indices
    memo: Records
    candidates: Indices
    gains: Floats
    many_parents: int


@entry
def move_nodes(
    table: ScoreTable,
    sets: ParentSets,
    order: Ordering,
    nodes: Indices,
    draws: Floats,
    noise: float,
    work: Workspace,
) -> None:
    """Move each node to the place that scores best, once up to ``noise`` is added to each place's score."""
    n_nodes = len(order.places)
    deepest = _DEEPEST_VALLEY * (table.cost[1] - table.cost[0])
    for visit in range(len(nodes)):
        node, draw = nodes[visit], draws[visit]
        nearby = order.nearby[order.starts[node] : order.starts[node + 1]]
        home_place = order.places[node]
        home = _sort_by_place(nearby, order.places, home_place)
        best, best_merit, best_gain, best_place = home, -math.inf, 0.0, home_place
        for step in range(-1, 2, 2):
            # Slot s lies between nearby[s - 1] and nearby[s].
            slot, others_gain = home, 0.0
            copy_row(sets, node, n_nodes + node)
            while 0 <= slot <= len(nearby):
                # Squaring a shifted draw scrambles it into the next one.
                draw = (draw + 7.0) ** 2 % 1.0
                low = order.places[nearby[slot - 1]] if slot else -1.0
                high = order.places[nearby[slot]] if slot < len(nearby) else float(n_nodes)
                order.places[node] = place = low + (high - low) * draw
                if slot == home:
                    _climb(table, sets, order, node, work)
                else:
                    passed = nearby[slot - (step > 0)]
                    if draw * sets.sizes[passed] ** 2 > order.many_parents**2:
                        break
                    copy_row(sets, passed, n_nodes + passed)
                    order.scores[n_nodes + passed] = order.scores[passed]
                    early, late = (passed, node) if step > 0 else (node, passed)
                    if not _swap(table, sets, order, early, late, work):
                        break
                    others_gain += order.scores[n_nodes + passed] - order.scores[passed]
                gain = others_gain + order.scores[n_nodes + node] - order.scores[node]
                if gain + noise * draw > best_merit and low < place < high:
                    best, best_merit, best_gain, best_place = slot, gain + noise * draw, gain, place
                    copy_row(sets, n_nodes + node, 2 * n_nodes)
                    order.scores[2 * n_nodes] = order.scores[n_nodes + node]
                if gain < -deepest:
                    break
                slot += step
        order.places[node] = best_place
        order.idle[node] += 1
        if best_merit > -math.inf:
            copy_row(sets, 2 * n_nodes, node)
            order.scores[node] = order.scores[2 * n_nodes]
        for slot in range(min(home, best), max(home, best)):
            copy_row(sets, n_nodes + nearby[slot], nearby[slot])
            order.scores[nearby[slot]] = order.scores[n_nodes + nearby[slot]]
        if abs(best_gain) > 2 * TIE:
            order.idle[node] = 0
            for other in nearby:
                order.idle[other] = 0


@inner
def _sort_by_place(nodes: Indices, places: Floats, place: float) -> int:
    """Sort nodes that are mostly in order already, and count those before a place."""
    before = 0
    for end in range(len(nodes)):
        node, slot = nodes[end], end
        before += places[node] < place
        while slot and places[nodes[slot - 1]] > places[node]:
            nodes[slot] = nodes[slot - 1]
            slot -= 1
        nodes[slot] = node
    return before


@merged
def _swap(
    table: ScoreTable, sets: ParentSets, order: Ordering, early: int, late: int, work: Workspace
) -> bool:
    """Mend the trial sets of two nodes that have changed places. False if a required edge forbids that."""
    n_nodes = len(order.places)
    place = place_of(sets, n_nodes + early, late)
    if place >= sets.n_required[early]:
        remove_at(sets, n_nodes + early, place)
        _climb(table, sets, order, early, work)
    elif place >= 0:
        return False
    row = n_nodes + late
    if not is_banned(sets.banned, early, late):
        append(sets, row, early)
        parents = sets.members[row, : sets.sizes[row]]
        if _score(table, order, family_key(late, parents), late, parents, work) > order.scores[row] + TIE:
            _climb(table, sets, order, late, work)
        else:
            sets.sizes[row] -= 1
    return True


@inner
def _climb(table: ScoreTable, sets: ParentSets, order: Ordering, node: int, work: Workspace) -> None:
    """Shrink and grow a node's trial set, among the nearby nodes before it, until neither gains."""
    row = len(order.places) + node
    # The bound on steps only matters if rounding in a nearly singular fit were to lead in circles.
    for _ in range(4 * len(table.cost)):
        parents = sets.members[row, : sets.sizes[row]]
        key = family_key(node, parents)
        order.scores[row] = score = _score(table, order, key, node, parents, work)
        if score == -math.inf:
            return
        place = _best_removal(table, order, key, node, parents, sets.n_required[node], score, work)
        if place >= 0:
            remove_at(sets, row, place)
            continue
        best, highest, count = -1, score + TIE, 0
        for other in order.nearby[order.starts[node] : order.starts[node + 1]]:
            is_open = order.places[other] < order.places[node] and not is_banned(sets.banned, other, node)
            if is_open and place_of(sets, row, other) < 0:
                known = slot_of(order.memo, key + parent_key(other))
                if known.key != key + parent_key(other):
                    order.candidates[count] = other
                    count += 1
                elif known.value > highest:
                    best, highest = other, known.value
        if count:
            addition_gains(table, node, parents, order.candidates[:count], order.gains, work)
        for index in range(count):
            other = order.candidates[index]
            known = slot_of(order.memo, key + parent_key(other))
            known.key, known.value = key + parent_key(other), score + order.gains[index]
            if known.value > highest:
                best, highest = other, known.value
        if best < 0:
            return
        append(sets, row, best)
    order.scores[row] = local_score(table, node, sets.members[row, : sets.sizes[row]], work)


@merged
def _best_removal(
    table: ScoreTable,
    order: Ordering,
    key: int,
    node: int,
    parents: Indices,
    n_required: int,
    score: float,
    work: Workspace,
) -> int:
    """The place of the parent whose loss gains most, or -1 if none gains more than a tie."""
    best, highest, has_gains = -1, score + TIE, False
    for place in range(n_required, len(parents)):
        smaller = key - parent_key(parents[place])
        known = slot_of(order.memo, smaller)
        if known.key != smaller:
            if not has_gains:
                removal_gains(table, node, parents, order.gains, work)
                has_gains = True
            known.key, known.value = smaller, score + order.gains[place]
        if known.value > highest:
            best, highest = place, known.value
    return best


@merged
def _score(
    table: ScoreTable, order: Ordering, key: int, node: int, parents: Indices, work: Workspace
) -> float:
    known = slot_of(order.memo, key)
    if known.key != key:
        known.key, known.value = key, local_score(table, node, parents, work)
    return known.value


@entry
def score_families(
    table: ScoreTable, sets: ParentSets, nodes: Indices, scores: Floats, work: Workspace
) -> None:
    for node in nodes:
        scores[node] = local_score(table, node, sets.members[node, : sets.sizes[node]], work)
