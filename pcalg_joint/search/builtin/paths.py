"""Paths along lines and arrows from the current node. One would close a cycle if its end became a parent."""

import numpy as np

from pcalg_joint.compiled import inner
from pcalg_joint.data.groups import Indices
from pcalg_joint.graphs.labelled import ONWARDS, LabelledDag, gather, new_stamp
from pcalg_joint.search.builtin.agenda import step_topic, watch
from pcalg_joint.search.builtin.state import REACHED, STACK, VIA, Agenda

# A node's best candidates that are blocked are mostly among so many of its nearest descendants.
_NEAREST = 64


@inner
def find_paths(dag: LabelledDag, agenda: Agenda, blocked: Indices, child: int) -> None:
    """Give ``path_stamp`` in ``REACHED`` to the end of each path that avoids the blocked nodes.

    The direct step to ``child``, which may be NOBODY, is no such path, and any other to it ends the search.
    Unless ``checking`` is set, only the nearest nodes are gone through.
    """
    status, queue, steps = agenda.status[0], agenda.lists[STACK], agenda.steps
    reached, via = agenda.lists[REACHED], agenda.lists[VIA]
    stamp = status.path_stamp = new_stamp(dag)
    # No stamp so far is as high, so one comparison finds the nodes that are neither reached nor blocked.
    higher = new_stamp(dag)
    for index in range(len(blocked)):
        reached[blocked[index]] = higher
    queue[0], reached[status.node], reached[child] = status.node, stamp, higher
    n_done, count, most = 0, 1, len(queue) if status.checking else _NEAREST
    while n_done < min(count, most) and reached[child] != stamp:
        node = queue[np.uint64(n_done)]
        own = agenda.nodes[np.uint64(node)]
        if own.listed != status.listing:
            if status.n_steps + len(queue) > len(steps):
                status.n_steps, status.listing = 0, status.listing + 1
            own.listed, own.first_step = status.listing, status.n_steps
            status.n_steps += gather(dag, node, ONWARDS, steps[status.n_steps :])
            own.last_step = status.n_steps
        for step in range(np.uint64(own.first_step), np.uint64(own.last_step)):
            other = np.uint64(steps[step])
            if reached[other] < stamp:
                queue[np.uint64(count)], via[other], reached[other] = other, node, stamp
                count += 1
        if n_done == 0:
            reached[child] = 0
        n_done += 1
    status.effort += 32 * count


@inner
def watch_path(dag: LabelledDag, agenda: Agenda, end: int) -> None:
    """Watch every step of the path that was found to a node."""
    status, nodes, via = agenda.status[0], agenda.nodes, agenda.lists[VIA]
    while end != status.node and nodes[end].watched != status.path_stamp:
        source, edge = via[end], dag.nodes[end].first_in
        while edge and dag.edges[edge].source != source:
            edge = dag.edges[edge].next_in
        if not edge:  # The step goes up a line.
            edge = dag.nodes[source].first_in
            while dag.edges[edge].source != end:
                edge = dag.edges[edge].next_in
        watch(agenda, step_topic(agenda, edge, source, end))
        nodes[end].watched, end = status.path_stamp, source
