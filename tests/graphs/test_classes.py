from itertools import product

import numpy as np
import pytest

from pcalg_joint import Graph, InputError, Knowledge
from pcalg_joint.graphs.essential import essential_graph
from pcalg_joint.graphs.members import chain_components, member_dag, orientations
from tests.graphs.enumeration import equivalent_dags, random_dag, union


def random_classes(count):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        p = int(rng.integers(2, 8))
        dag = random_dag(rng, p, rng.uniform(0.2, 0.8))
        targets = [rng.choice(p, rng.integers(1, 3), replace=False).tolist() for _ in range(rng.integers(3))]
        known = [arc for arc in sorted(dag) if rng.random() < 0.2 * (seed % 2)]
        members = {member for member in equivalent_dags(dag, targets) if set(known) <= member}
        constraints = Knowledge(forbidden=[(b, a) for a, b in known]).resolve(range(p))
        yield essential_graph(Graph(range(p), dag), targets, constraints), members


def test_the_essential_graph_is_the_union_of_the_equivalent_dags():
    for graph, members in random_classes(400):
        assert graph == union(graph.nodes, members)


def test_the_member_dag_is_in_the_class():
    for graph, members in random_classes(200):
        assert frozenset(member_dag(graph).directed_edges) in members


def test_orientations_give_each_member_once():
    for graph, members in random_classes(150):
        choices = product(*(list(orientations(graph, part)) for part in chain_components(graph)))
        found = [frozenset(graph.directed_edges).union(*choice) for choice in choices]
        assert len(found) == len(members)
        assert set(found) == members


def test_the_member_dag_does_not_depend_on_node_order():
    lines = [("a", "b"), ("b", "c"), ("c", "d"), ("b", "d")]
    assert member_dag(Graph("abcd", undirected=lines)) == member_dag(Graph("dbca", undirected=lines))


def test_a_cycle_is_no_dag():
    with pytest.raises(InputError, match="cycle among 'a', 'b', 'c'"):
        essential_graph(Graph("abcd", ["ab", "bc", "ca", "cd"]))
    with pytest.raises(InputError, match="no DAG"):
        member_dag(Graph("abcd", undirected=["ab", "bc", "cd", "da"]))
