"""Finding a node's best move, by going through the cliques among its undirected neighbours."""

from pcalg_joint.compiled import inner, merged
from pcalg_joint.graphs.labelled import COMPELLED_IN, LINE_IN, LINES, ONWARDS, LabelledDag, gather, new_stamp
from pcalg_joint.scores.table import ScoreTable, Workspace
from pcalg_joint.search.builtin.operators import try_deletions, try_insertions, try_turns
from pcalg_joint.search.builtin.state import (
    ABOVE,
    BACKWARD,
    CHILDREN,
    FORWARD,
    NEIGHBOURS,
    NOBODY,
    PARENTS,
    Agenda,
    Scratch,
)

# A clique has exponentially many subsets. Of a larger one than this, only the extreme subsets are tried.
LARGEST_FULL_CLIQUE = 11


@inner
def _survey(dag: LabelledDag, agenda: Agenda) -> None:
    """List and stamp the nodes round the current one."""
    status, nodes, lists = agenda.status[0], agenda.nodes, agenda.lists
    stamp = status.adjacent_stamp = new_stamp(dag)
    status.n_compelled = gather(dag, status.node, COMPELLED_IN, lists[PARENTS])
    status.n_neighbours = gather(dag, status.node, LINES, lists[NEIGHBOURS])
    status.n_children = gather(dag, status.node, ONWARDS, lists[CHILDREN])
    nodes[status.node].adjacent = stamp
    for index in range(status.n_children):
        nodes[lists[CHILDREN, index]].adjacent = stamp
    for index in range(status.n_neighbours):
        nodes[lists[NEIGHBOURS, index]].neighbour = stamp
    number = dag.nodes[status.node].first_in
    while number:
        nodes[dag.edges[number].source].adjacent = stamp
        # Required edges were added first, and never move.
        if number <= status.n_required:
            nodes[dag.edges[number].source].required = stamp
        number = dag.edges[number].next_in


@inner
def _list_above(dag: LabelledDag, agenda: Agenda, neighbour: int) -> int:
    """List in ``ABOVE`` the neighbour's parents that are neighbours too. They are a clique."""
    above, count = agenda.lists[ABOVE], 0
    for index in range(gather(dag, neighbour, LINE_IN, above)):
        above[count] = above[index]
        count += agenda.nodes[above[index]].neighbour == agenda.status[0].adjacent_stamp
    return count


@merged
def find_best_move(
    dag: LabelledDag, agenda: Agenda, scratch: Scratch, table: ScoreTable, work: Workspace
) -> None:
    """Leave the current node's best move of the current phase in the status.

    Unless ``checking`` is set, a move's costly conditions are passed over, so its gain is only a bound.
    """
    status, nodes = agenda.status[0], agenda.nodes
    family, above = agenda.lists[PARENTS], agenda.lists[ABOVE]
    status.best_gain, status.best_other = status.least_gain, NOBODY
    _survey(dag, agenda)
    is_bounded = False
    if status.n_neighbours > LARGEST_FULL_CLIQUE:
        for position in range(status.n_neighbours):
            is_bounded |= _list_above(dag, agenda, agenda.lists[NEIGHBOURS, position]) >= LARGEST_FULL_CLIQUE
        status.is_bounded |= is_bounded
    # A clique is its last member in the DAG and a subset of that one's parents. The empty one comes first.
    for position in range(-1, status.n_neighbours):
        n_above, n_fixed = 0, status.n_compelled
        if position >= 0:
            family[n_fixed] = agenda.lists[NEIGHBOURS, position]
            n_above = _list_above(dag, agenda, family[n_fixed])
            n_fixed += 1
        for subset in range(2 * n_above + 2 if is_bounded else 1 << n_above):
            size = n_fixed
            for index in range(n_above):
                family[size] = above[index]
                # Bounded, the subsets are each one alone and all but it, then none and all.
                size += (subset >> 1 == index) != (subset & 1) if is_bounded else subset >> index & 1
            family[size] = status.node
            status.clique_stamp = new_stamp(dag)
            for index in range(status.n_compelled, size):
                nodes[family[index]].in_clique = status.clique_stamp
            status.effort += 64 + size**3
            if status.phase == FORWARD:
                try_insertions(dag, agenda, scratch, table, work, family[: size + 1])
            elif status.phase == BACKWARD:
                try_deletions(dag, agenda, scratch, table, work, family[: size + 1])
            else:
                try_turns(dag, agenda, scratch, table, work, family[: size + 1])
