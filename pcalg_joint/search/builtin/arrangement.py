"""Finding the DAG of the class that a move starts from."""

from pcalg_joint.compiled import inner
from pcalg_joint.data.groups import Indices
from pcalg_joint.graphs.knowledge import is_banned
from pcalg_joint.graphs.labelled import LINE_IN, LINES, LabelledDag, gather, new_stamp
from pcalg_joint.search.builtin.agenda import watch
from pcalg_joint.search.builtin.state import FAR, MEMBERS, NEAR, STACK, Agenda

# A node's role in `arrange`. The one or two nodes after the clique have the roles between these.
_IN_CLIQUE, _FREE = 0, 3


@inner
def arrange(dag: LabelledDag, agenda: Agenda, head: Indices, n_clique: int) -> int:
    """Find a DAG of the class, true to the knowledge, that a move can start from.

    ``head`` is a clique of ``n_clique`` nodes, then one or two nodes whose undirected parents must be their
    neighbours earlier in ``head`` and no others. Only the ancestors of those need to move. They are taken
    off as sinks (Dor and Tarsi, 1992) and listed in ``MEMBERS``, each with its ``turn`` as a sink.
    Returns how many they are, or 0 if there is no such DAG.
    """
    nodes, members, stack, near = agenda.nodes, agenda.lists[MEMBERS], agenda.lists[STACK], agenda.lists[NEAR]
    stamp = new_stamp(dag)
    count = len(head)
    for index in range(count):
        members[index] = head[index]
        nodes[head[index]].member, nodes[head[index]].role = stamp, max(index + 1 - n_clique, _IN_CLIQUE)
    done = 0
    while done < count:
        for index in range(gather(dag, members[done], LINE_IN, near)):
            if nodes[near[index]].member != stamp:
                nodes[near[index]].member, nodes[near[index]].role = stamp, _FREE
                members[count] = near[index]
                count += 1
        stack[done], nodes[members[done]].stacked = members[done], 1
        done += 1

    n_stacked, n_removed = count, 0
    while n_stacked:
        n_stacked -= 1
        node = stack[n_stacked]
        nodes[node].stacked = 0
        n_parents = _parents_as_sink(dag, agenda, node, stamp)
        if n_parents >= 0:
            nodes[node].member, nodes[node].turn = 0, n_removed
            n_removed += 1
        for index in range(n_parents):
            if not nodes[near[index]].stacked:
                stack[n_stacked], nodes[near[index]].stacked = near[index], 1
                n_stacked += 1
    if n_removed == count:
        return count
    for index in range(count):
        watch(agenda, members[index])
    return 0


@inner
def _parents_as_sink(dag: LabelledDag, agenda: Agenda, node: int, stamp: int) -> int:
    """List the node's remaining neighbours in ``NEAR``; -1 unless they are a clique of allowed parents."""
    nodes, near, far = agenda.nodes, agenda.lists[NEAR], agenda.lists[FAR]
    near_stamp, role = new_stamp(dag), nodes[node].role
    count = 0
    for index in range(gather(dag, node, LINES, near)):
        other = nodes[near[index]]
        if other.member == stamp:
            must_follow = other.role > role and (role != _IN_CLIQUE or other.role != _FREE)
            if must_follow or is_banned(agenda.banned, near[index], node):
                return -1
            near[count], other.near = near[index], near_stamp
            count += 1
    n_joined = 0
    for index in range(count):
        for above in range(gather(dag, near[index], LINE_IN, far)):
            n_joined += nodes[far[above]].near == near_stamp
    return count if 2 * n_joined == count * (count - 1) else -1


@inner
def is_arrangeable(dag: LabelledDag, agenda: Agenda, head: Indices, n_clique: int) -> bool:
    """Whether `arrange` would succeed. Without knowledge it always can for a clique and one node."""
    return (len(agenda.banned) == 0 and len(head) == n_clique + 1) or arrange(dag, agenda, head, n_clique) > 0
