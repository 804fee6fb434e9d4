"""Equivalence classes by their definition, for graphs small enough to enumerate. A DAG is a set of arcs."""

import networkx as nx

from pcalg_joint import Graph


def is_acyclic(dag):
    return nx.is_directed_acyclic_graph(nx.DiGraph(list(dag)))


def parents(dag, node):
    return {a for a, b in dag if b == node}


def equivalent_dags(dag, targets=()):
    """Reverse covered edges whose ends no target separates, until nothing new comes (Chickering, 1995)."""
    found, waiting = {frozenset(dag)}, [frozenset(dag)]
    while waiting:
        current = waiting.pop()
        for a, b in current:
            covered = parents(current, b) == parents(current, a) | {a}
            if covered and all((a in own) == (b in own) for own in targets):
                turned = current - {(a, b)} | {(b, a)}
                if turned not in found:
                    found.add(turned)
                    waiting.append(turned)
    return found


def union(nodes, dags):
    return Graph.from_indices(nodes, sorted(set().union(*dags)))


def random_dag(rng, p, density):
    order = rng.permutation(p).tolist()
    return frozenset((order[i], order[j]) for j in range(p) for i in range(j) if rng.random() < density)
