"""Making a move, and marking the nodes whose best moves it may change."""

from pcalg_joint.compiled import inner, merged
from pcalg_joint.data.groups import Indices
from pcalg_joint.graphs.labelled import (
    ADJACENT,
    LINE_IN,
    LINES,
    LabelledDag,
    add_edge,
    enqueue,
    enqueue_children,
    gather,
    new_stamp,
    relabel_next,
    remove_edge,
)
from pcalg_joint.search.builtin.agenda import mark_stale, step_topic, wake
from pcalg_joint.search.builtin.arrangement import arrange
from pcalg_joint.search.builtin.state import (
    BACKWARD,
    EVERY_PHASE,
    FORWARD,
    MEMBERS,
    NEAR,
    NO_CLIQUE,
    TURNING,
    TURNING_ONLY,
    Agenda,
)


@merged
def _reorient(dag: LabelledDag, agenda: Agenda, head: Indices, n_clique: int) -> None:
    """Move to the DAG that `arrange` finds. The class stays the same."""
    near = agenda.lists[NEAR]
    for index in range(arrange(dag, agenda, head, n_clique)):
        node = agenda.lists[MEMBERS, index]
        for parent in range(gather(dag, node, LINE_IN, near)):
            if agenda.nodes[near[parent]].turn < agenda.nodes[node].turn:
                remove_edge(dag, near[parent], node)
                dag.edges[add_edge(dag, node, near[parent])].is_line = 1


@inner
def _touch(dag: LabelledDag, agenda: Agenda, node: int, phases: int) -> None:
    """An edge at this node has changed. A turn depends on both ends, so it outdates those next door too."""
    mark_stale(agenda, node, phases)
    agenda.nodes[node].listed = 0
    wake(agenda, node)
    near = agenda.lists[NEAR]
    for index in range(gather(dag, node, ADJACENT, near)):
        mark_stale(agenda, near[index], TURNING_ONLY)


@merged
def make_move(dag: LabelledDag, agenda: Agenda, head: Indices) -> None:
    """Make the move in the status. ``head`` starts with its clique, and has room for two more nodes."""
    status, nodes, near = agenda.status[0], agenda.nodes, agenda.lists[NEAR]
    node, other, size = status.node, status.best_other, status.best_size
    head[size], head[size + 1] = node, other
    turns_line = status.phase == TURNING and nodes[other].neighbour == status.adjacent_stamp
    _reorient(dag, agenda, head[: size + 1 + turns_line], size)
    if status.phase == TURNING:
        if not turns_line:
            _reorient(dag, agenda, head[size + 1 : size + 2], NO_CLIQUE)
        remove_edge(dag, node, other)
    moved = remove_edge(dag, other, node) if status.phase == BACKWARD else add_edge(dag, other, node)
    status.n_moves += 1

    for end, opposite in ((node, other), (other, node)):
        enqueue(dag, end)
        enqueue_children(dag, end)
        # A new arrow out of a node can only take insertions away from it.
        is_spared = status.phase == FORWARD and end == other
        _touch(dag, agenda, end, EVERY_PHASE ^ is_spared << FORWARD)
        wake(agenda, step_topic(agenda, moved, end, opposite))
    changed = relabel_next(dag)
    while changed >= 0:
        _touch(dag, agenda, changed, EVERY_PHASE)
        number = dag.nodes[changed].first_in
        while number:
            if dag.edges[number].flipped:
                _touch(dag, agenda, dag.edges[number].source, EVERY_PHASE)
                wake(agenda, step_topic(agenda, number, changed, dag.edges[number].source))
            number = dag.edges[number].next_in
        changed = relabel_next(dag)

    # A new edge makes new cliques for the neighbours of both ends; a lost one frees those of either.
    stamp = new_stamp(dag)
    for end in (node, other):
        nodes[end].epoch += status.phase == BACKWARD
        for index in range(gather(dag, end, LINES, near)):
            if status.phase != FORWARD or nodes[near[index]].near == stamp:
                mark_stale(agenda, near[index], EVERY_PHASE)
            nodes[near[index]].near = stamp
