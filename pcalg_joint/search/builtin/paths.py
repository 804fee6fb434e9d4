"""Paths along lines and arrows from the current node. One would close a cycle if its end became a parent."""

from pcalg_joint.compiled import inner
from pcalg_joint.data.groups import Indices
from pcalg_joint.graphs.labelled import BACKWARDS, ONWARDS, LabelledDag, gather, new_stamp
from pcalg_joint.search.builtin.agenda import watch
from pcalg_joint.search.builtin.state import FAR, NEAR, STACK, Agenda


@inner
def begin_paths(dag: LabelledDag, agenda: Agenda, blocked: Indices) -> None:
    """Start looking for paths that avoid the blocked nodes."""
    status = agenda.status[0]
    status.path_stamp = new_stamp(dag)
    for index in range(len(blocked)):
        agenda.nodes[blocked[index]].blocked = status.path_stamp
    agenda.nodes[status.node].reached, agenda.nodes[status.node].blocked = status.path_stamp, 0
    agenda.lists[STACK, 0], status.n_expanded, status.n_reached = status.node, 0, 1


@inner
def has_path(dag: LabelledDag, agenda: Agenda, end: int) -> bool:
    """Whether a path of two or more steps reaches ``end``, which is not known to be ``reached`` yet.

    It searches from both ends in turn, since one of them is nearly always soon exhausted or met. What the
    forward search has reached is kept, and doubled at each further question, so few need asking.
    """
    status, nodes = agenda.status[0], agenda.nodes
    forward, backward, near = agenda.lists[STACK], agenda.lists[FAR], agenda.lists[NEAR]
    stamp, back_stamp = status.path_stamp, new_stamp(dag)
    backward[0], n_done, n_back = end, 0, 1
    nodes[end].near = back_stamp
    met, doubled = -1, 2 * status.n_expanded
    while status.n_expanded < status.n_reached and (
        status.n_expanded < doubled or (met < 0 and n_done < n_back)
    ):
        is_forward = status.n_expanded < doubled or status.n_reached - status.n_expanded <= n_back - n_done
        node = forward[status.n_expanded] if is_forward else backward[n_done]
        status.n_expanded += is_forward
        n_done += not is_forward
        status.effort += 32
        for index in range(gather(dag, node, ONWARDS if is_forward else BACKWARDS, near)):
            other = nodes[near[index]]
            is_direct = node + near[index] == status.node + end and (node == end or node == status.node)
            if other.blocked == stamp or is_direct:
                continue
            if is_forward and other.reached != stamp:
                other.reached, other.via = stamp, node
                forward[status.n_reached] = near[index]
                status.n_reached += 1
            elif not is_forward and other.near != back_stamp:
                other.near, other.onward = back_stamp, node
                backward[n_back] = near[index]
                n_back += 1
            if other.reached == stamp and other.near == back_stamp and met < 0:
                met = near[index]
    while met >= 0 and met != end:
        following = nodes[met].onward
        if nodes[following].reached != stamp:
            nodes[following].reached, nodes[following].via = stamp, met
            forward[status.n_reached] = following
            status.n_reached += 1
        met = following
    return met >= 0


@inner
def watch_path(agenda: Agenda, end: int) -> None:
    """Watch every step of the path that was found to a node."""
    status, nodes = agenda.status[0], agenda.nodes
    while end != status.node and nodes[end].watched != status.path_stamp:
        watch(agenda, nodes[end].via, end)
        nodes[end].watched, end = status.path_stamp, nodes[end].via
