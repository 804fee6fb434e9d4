"""The best insertion, deletion or turn at the current node, for one clique of its neighbours.

``family`` is the node's compelled parents, then the clique, then the node itself.
"""

import math

import numpy as np

from pcalg_joint.compiled import inner, merged
from pcalg_joint.data.groups import Indices
from pcalg_joint.graphs.knowledge import is_banned
from pcalg_joint.graphs.labelled import ADJACENT, COMPELLED_IN, LINES, LabelledDag, gather
from pcalg_joint.scores.kernel import addition_gains, removal_gains, screen
from pcalg_joint.scores.table import ScoreTable, Workspace
from pcalg_joint.search.builtin.arrangement import is_arrangeable
from pcalg_joint.search.builtin.paths import find_paths, watch_path
from pcalg_joint.search.builtin.state import (
    CANDIDATES,
    CHILDREN,
    HEAD,
    NEAR,
    NEIGHBOURS,
    NO_CLIQUE,
    NOBODY,
    OTHER_PARENTS,
    REACHED,
    Agenda,
    Scratch,
)
from pcalg_joint.search.memo import family_key, slot_of


@inner
def _offer(agenda: Agenda, scratch: Scratch, family: Indices, other: int, gain: float) -> None:
    status = agenda.status[0]
    if gain > status.best_gain:
        status.best_gain, status.best_other = gain, other
        status.best_size = len(family) - 1 - status.n_compelled
        for index in range(status.best_size):
            scratch.clique[index] = family[status.n_compelled + index]


@merged
def try_insertions(
    dag: LabelledDag, agenda: Agenda, scratch: Scratch, table: ScoreTable, work: Workspace, family: Indices
) -> None:
    status, nodes = agenda.status[0], agenda.nodes
    node, parents, head = status.node, family[:-1], family[status.n_compelled :]
    candidates, bounds, gains = agenda.lists[CANDIDATES], scratch.bounds, scratch.gains

    # A parent set's gains never change, and its candidates only dwindle until the node loses an edge.
    key = family_key((nodes[node].epoch << 32) + node, parents)
    screened = slot_of(scratch.screened, key)
    if screened.key == key and screened.value <= status.best_gain:
        return
    screen(table, node, parents, bounds, work)
    status.effort += len(bounds) * len(family)
    for index in range(len(family)):
        bounds[family[index]] = -math.inf
    for index in range(status.n_children):
        bounds[agenda.lists[CHILDREN, index]] = -math.inf
    least_gain, highest, count = status.least_gain, -math.inf, 0
    for variable in range(len(bounds)):
        if bounds[variable] > least_gain:
            candidates[np.uint64(count)] = variable
            count += 1
    for index in range(count):
        other = np.uint64(candidates[index])
        if is_banned(agenda.banned, candidates[index], node):
            bounds[other] = -math.inf
        highest = max(highest, bounds[other])
    screened.key, screened.value = key, highest
    if highest <= status.best_gain or (
        status.checking and not is_arrangeable(dag, agenda, head, len(head) - 1)
    ):
        return

    # The clique must hold every neighbour that is adjacent to the new parent, and block every path to it.
    near, reached = agenda.lists[NEAR], agenda.lists[REACHED]
    for index in range(status.n_neighbours):
        neighbour = agenda.lists[NEIGHBOURS, index]
        if nodes[neighbour].in_clique != status.clique_stamp:
            for beside in range(gather(dag, neighbour, ADJACENT, near)):
                bounds[near[beside]] = -math.inf
    find_paths(dag, agenda, head, NOBODY)
    blocked = status.path_stamp

    # The bounds are close, so the leader's exact gain rules out nearly all the others.
    highest, n_open = status.best_gain, 0
    for index in range(count):
        other = np.uint64(candidates[index])
        if (bounds[other] > highest) & (reached[other] != blocked):
            highest, near[0], n_open = bounds[other], other, 1
    while n_open:
        addition_gains(table, node, parents, near[:n_open], gains, work)
        for index in range(n_open):
            _offer(agenda, scratch, family, near[index], gains[index])
            bounds[near[index]] = -math.inf
        highest, n_left, n_open = status.best_gain, 0, 0
        for index in range(count):
            other = np.uint64(candidates[index])
            if bounds[other] > highest:
                candidates[n_left] = near[n_open] = other
                n_left += 1
                n_open += reached[other] != blocked
        count = n_left
    for index in range(count):
        if bounds[candidates[index]] > status.best_gain:
            watch_path(dag, agenda, candidates[index])


@merged
def try_deletions(
    dag: LabelledDag, agenda: Agenda, scratch: Scratch, table: ScoreTable, work: Workspace, family: Indices
) -> None:
    status = agenda.status[0]
    parents, head = family[:-1], family[status.n_compelled :]
    removal_gains(table, status.node, parents, scratch.gains, work)
    for index in range(len(parents)):
        is_required = agenda.nodes[parents[index]].required == status.adjacent_stamp
        if scratch.gains[index] > status.best_gain and not is_required:
            if not is_arrangeable(dag, agenda, head, len(head) - 1):
                return
            _offer(agenda, scratch, family, parents[index], scratch.gains[index])


@merged
def try_turns(
    dag: LabelledDag, agenda: Agenda, scratch: Scratch, table: ScoreTable, work: Workspace, family: Indices
) -> None:
    status, nodes = agenda.status[0], agenda.nodes
    node, n_clique = status.node, len(family) - 1 - status.n_compelled
    candidates, others = agenda.lists[CANDIDATES], agenda.lists[OTHER_PARENTS]
    count = 0
    for index in range(status.n_children):
        child = agenda.lists[CHILDREN, index]
        if nodes[child].in_clique != status.clique_stamp and not is_banned(agenda.banned, child, node):
            candidates[count] = child
            count += 1
    addition_gains(table, node, family[:-1], candidates[:count], scratch.gains, work)
    status.effort += 16 * count * len(family)
    for index in range(count):
        child = candidates[index]
        n_others, n_shared = _other_parents(dag, agenda, child)
        is_line = nodes[child].neighbour == status.adjacent_stamp
        # Turning a line whose ends share the whole clique stays within the class.
        if n_others < 0 or (is_line and n_shared == n_clique):
            continue
        if n_shared or nodes[child].loss_stamp != status.adjacent_stamp:
            addition_gains(table, child, others[:n_others], family[-1:], scratch.bounds, work)
            nodes[child].loss = scratch.bounds[0]
            nodes[child].loss_stamp = 0 if n_shared else status.adjacent_stamp
        gain = scratch.gains[index] - nodes[child].loss
        if gain > status.best_gain and gain < math.inf and _can_turn(dag, agenda, family, child):
            _offer(agenda, scratch, family, child, gain)


@inner
def _other_parents(dag: LabelledDag, agenda: Agenda, child: int) -> tuple[int, int]:
    """List the child's parents but the current node in ``OTHER_PARENTS``.

    Returns their number, or -1 if the clique does not suit the turn; and how many are lines to the clique.
    """
    status, nodes = agenda.status[0], agenda.nodes
    others, near = agenda.lists[OTHER_PARENTS], agenda.lists[NEAR]
    count = n_shared = 0
    for index in range(gather(dag, child, COMPELLED_IN, near)):
        parent = nodes[near[index]]
        if parent.neighbour == status.adjacent_stamp and parent.in_clique != status.clique_stamp:
            return -1, 0
        others[count] = near[index]
        count += near[index] != status.node
    if nodes[child].neighbour == status.adjacent_stamp:
        for index in range(gather(dag, child, LINES, near)):
            others[count + n_shared] = near[index]
            n_shared += nodes[near[index]].in_clique == status.clique_stamp
    return count + n_shared, n_shared


@merged
def _can_turn(dag: LabelledDag, agenda: Agenda, family: Indices, child: int) -> bool:
    status, head = agenda.status[0], agenda.lists[HEAD]
    size = len(family) - status.n_compelled
    for index in range(size):
        head[index] = family[status.n_compelled + index]
    head[size] = child
    if agenda.nodes[child].neighbour == status.adjacent_stamp:
        return is_arrangeable(dag, agenda, head[: size + 1], size - 1)
    # The child of an arrow must lead its own component, and no other path may reach it.
    if not (
        is_arrangeable(dag, agenda, head[:size], size - 1)
        and is_arrangeable(dag, agenda, head[size : size + 1], NO_CLIQUE)
    ):
        return False
    n_blocked = size + gather(dag, child, LINES, head[size:])
    find_paths(dag, agenda, head[:n_blocked], child)
    if agenda.lists[REACHED, child] == status.path_stamp:
        watch_path(dag, agenda, child)
        return False
    return True
