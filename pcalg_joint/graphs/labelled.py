"""A DAG that knows its equivalence class while it is edited, for compiled code.

Each edge is labelled as a line (its direction differs within the class) or as compelled. A node's labels
follow from those of its last parent alone (Chickering, 1995), so after an edit they are mended outwards from
the edited node and no further than they change. Under interventions an edge is also compelled when its ends
have different signatures, that is, when some condition targets exactly one (Hauser and Bühlmann, 2012).
"""

from typing import NamedTuple

import numpy as np

from pcalg_joint.compiled import entry, inner
from pcalg_joint.data.groups import Indices
from pcalg_joint.records import Records, records

# Kinds of edge at a node, for `gather`. numba would compile it anew for each plain Python integer.
COMPELLED_IN, LINE_IN, COMPELLED_OUT, LINE_OUT = 1 << np.arange(4)
LINES = LINE_IN | LINE_OUT
ONWARDS = LINES | COMPELLED_OUT
ADJACENT = ONWARDS | COMPELLED_IN


class LabelledDag(NamedTuple):
    """Each node heads a linked list of the edges into it and one of the edges out. Edge 0 ends a list."""

    nodes: Records
    edges: Records
    tally: Records


def empty_dag(signatures: Indices, most_edges: int) -> LabelledDag:
    """A DAG without edges. Room for edges that never come is reserved, but takes no memory."""
    dag = LabelledDag(
        nodes=records(len(signatures), "first_in first_out in_degree signature mark queued next_queued"),
        edges=records(most_edges + 2, "source target next_in next_out is_line flipped"),
        tally=records(1, "clock edges_used free_edge n_queued first_queued last_queued"),
    )
    dag.nodes["signature"] = signatures
    return dag


def arcs_and_lines(dag: LabelledDag) -> tuple[Indices, Indices]:
    """The edges of the class's essential graph."""
    edges = dag.edges[: dag.tally["edges_used"][0] + 1]
    edges = edges[edges["source"] != edges["target"]]
    pairs = np.column_stack([edges["source"], edges["target"]])
    return pairs[edges["is_line"] == 0], pairs[edges["is_line"] != 0]


@entry
def load_arcs(dag: LabelledDag, arcs: Indices) -> None:
    """Add the edges of a DAG, and label them."""
    for index in range(len(arcs)):
        add_edge(dag, arcs[index, 0], arcs[index, 1])
        enqueue(dag, arcs[index, 1])
    while relabel_next(dag) >= 0:
        pass


@inner
def new_stamp(dag: LabelledDag) -> int:
    """A number never used before: nodes are marked with it, so no mark ever needs clearing."""
    dag.tally[0].clock += 1
    return dag.tally[0].clock


@inner
def gather(dag: LabelledDag, node: int, kinds: int, out: Indices) -> int:
    """List the far ends of a node's edges of the given kinds, and return their number."""
    count = 0
    number = dag.nodes[node].first_in
    while number:
        out[count] = dag.edges[number].source
        count += kinds >> dag.edges[number].is_line & 1
        number = dag.edges[number].next_in
    number = dag.nodes[node].first_out if kinds >= COMPELLED_OUT else 0
    while number:
        out[count] = dag.edges[number].target
        count += kinds >> 2 + dag.edges[number].is_line & 1
        number = dag.edges[number].next_out
    return count


@inner
def add_edge(dag: LabelledDag, source: int, target: int) -> int:
    """Add a compelled edge, and return its number."""
    tally = dag.tally[0]
    number = tally.free_edge
    if number:
        tally.free_edge = dag.edges[number].next_in
    else:
        tally.edges_used += 1
        number = tally.edges_used
    edge = dag.edges[number]
    edge.source, edge.target, edge.is_line = source, target, 0
    edge.next_in, edge.next_out = dag.nodes[target].first_in, dag.nodes[source].first_out
    dag.nodes[target].first_in = dag.nodes[source].first_out = number
    dag.nodes[target].in_degree += 1
    return number


@inner
def remove_edge(dag: LabelledDag, source: int, target: int) -> int:
    """Remove an edge, and return its number. The next edge added takes it, so one that turns keeps it."""
    edges = dag.edges
    previous, number = 0, dag.nodes[target].first_in
    while edges[number].source != source:
        previous, number = number, edges[number].next_in
    if previous:
        edges[previous].next_in = edges[number].next_in
    else:
        dag.nodes[target].first_in = edges[number].next_in
    previous, following = 0, dag.nodes[source].first_out
    while following != number:
        previous, following = following, edges[following].next_out
    if previous:
        edges[previous].next_out = edges[number].next_out
    else:
        dag.nodes[source].first_out = edges[number].next_out
    dag.nodes[target].in_degree -= 1
    edges[number].source = target
    edges[number].next_in = dag.tally[0].free_edge
    dag.tally[0].free_edge = number
    return number


@inner
def enqueue(dag: LabelledDag, node: int) -> None:
    """Have a node's labels looked at again."""
    tally = dag.tally[0]
    if not dag.nodes[node].queued:
        dag.nodes[node].queued = 1
        if tally.n_queued:
            dag.nodes[tally.last_queued].next_queued = node
        else:
            tally.first_queued = node
        tally.last_queued = node
        tally.n_queued += 1


@inner
def enqueue_children(dag: LabelledDag, node: int) -> None:
    number = dag.nodes[node].first_out
    while number:
        enqueue(dag, dag.edges[number].target)
        number = dag.edges[number].next_out


@inner
def relabel_next(dag: LabelledDag) -> int:
    """Work through the queue until a node's labels change, and return it; or -1 when all are right.

    The edges into it whose label changed have ``flipped`` set.
    """
    tally = dag.tally[0]
    while tally.n_queued:
        node = tally.first_queued
        tally.first_queued = dag.nodes[node].next_queued
        tally.n_queued -= 1
        dag.nodes[node].queued = 0
        line_stamp = _stamp_line_parents(dag, node)
        changed = False
        number = dag.nodes[node].first_in
        while number:
            edge = dag.edges[number]
            edge.flipped = edge.is_line != (dag.nodes[edge.source].mark == line_stamp)
            if edge.flipped:
                edge.is_line = 1 - edge.is_line
                changed = True
            number = edge.next_in
        if changed:
            enqueue_children(dag, node)
            return node
    return -1


@inner
def _stamp_line_parents(dag: LabelledDag, node: int) -> int:
    """Mark the parents whose edge into the node is a line.

    The node has any only if it joins the chain component of a parent: one with the same signature, whose own
    parents include the node's others, and whose compelled parents are all the node's too.
    """
    nodes, edges = dag.nodes, dag.edges
    parent_stamp, line_stamp = new_stamp(dag), new_stamp(dag)
    number = nodes[node].first_in
    while number:
        nodes[edges[number].source].mark = parent_stamp
        number = edges[number].next_in
    number = nodes[node].first_in
    while number:
        last = edges[number].source
        number = edges[number].next_in
        joins = nodes[last].signature == nodes[node].signature
        n_shared = 0
        above = nodes[last].first_in
        while above and joins:
            if nodes[edges[above].source].mark == parent_stamp:
                n_shared += 1
            elif not edges[above].is_line:
                joins = False
            above = edges[above].next_in
        if joins and n_shared == nodes[node].in_degree - 1:
            nodes[last].mark = line_stamp
            above = nodes[last].first_in
            while above:
                if edges[above].is_line:
                    nodes[edges[above].source].mark = line_stamp
                above = edges[above].next_in
            break
    return line_stamp
