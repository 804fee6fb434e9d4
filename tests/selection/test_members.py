from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest

from pcalg_joint import Graph, JointGES, Knowledge
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.graphs.essential import essential_graph
from pcalg_joint.selection.members import nearest_dag
from pcalg_joint.simulate import sample, simulate_groups

NODES = ("X0", "X1", "X2")


@pytest.mark.parametrize("lasso", ["cv", 0.1])
def test_example_4_13_of_the_paper(lasso):
    """One group has 1 -> 2 and the other 2 <- 3. Step 1 may give the collider or the chain."""
    data = sample(3, [5000, 5000], [(0, 1), (2, 1)], [[0.8, 0], [0, 0.8]], random_state=0)
    collider = Graph(NODES, directed=[("X0", "X1"), ("X2", "X1")])
    chain = Graph(NODES, undirected=collider.directed_edges)
    expected = {"g0": Graph(NODES, undirected=[("X0", "X1")]), "g1": Graph(NODES, undirected=[("X1", "X2")])}
    model = JointGES("bic", refine=False, lasso=lasso, member="sparsest", engine="builtin")
    assert model.fit(data.X, data.y).graph_ in (collider, chain)
    assert model.graphs_ == expected
    for union in (collider, chain):
        assert model.fit_groups(data.X, data.y, union=union).graphs_ == expected


def test_the_sparsest_member_finds_a_collider_that_the_union_shields():
    weights = [[0.8, 0.8, 0], [0, 0, 0.8]]
    data = sample(3, [3000, 3000], [(0, 2), (1, 2), (0, 1)], weights, random_state=0)
    assert len(data.graph.lines) == 3
    model = JointGES(lasso="cv", member="sparsest").fit_groups(data.X, data.y, union=data.graph)
    assert model.graphs_ == data.graphs


@pytest.mark.parametrize("seed", range(4))
def test_no_member_of_the_class_is_sparser(seed):
    data = simulate_groups(5, [80, 80], core_edges=2, private_edges=3, random_state=seed)
    pairs = data.arcs.tolist()
    dags = {
        Graph.from_indices(data.dag.nodes, [sorted(pair, key=order.index) for pair in pairs])
        for order in permutations(range(5))
    }
    members = [dag for dag in dags if essential_graph(dag) == data.graph]
    sizes = [len(JointGES(lasso=0.3).fit_groups(data.X, data.y, union=dag).edges_) for dag in members]
    model = JointGES(lasso=0.3, member="sparsest").fit_groups(data.X, data.y, union=data.graph)
    assert model.dag_ in members
    assert len(model.edges_) == min(sizes)


@pytest.mark.parametrize("size", [8, 25])
def test_a_large_clique_is_bounded_and_reported(size):
    X = np.random.default_rng(0).normal(size=(200, size))
    clique = Graph(range(size), undirected=combinations(range(size), 2))
    with pytest.warns(PcalgJointWarning, match="sparsest may have been missed"):
        model = JointGES(lasso=0.1, member="sparsest").fit_groups(X, union=clique)
    assert essential_graph(model.dag_) == clique


@pytest.mark.parametrize("seed", range(30))
def test_any_graph_becomes_a_dag_with_its_adjacencies(seed):
    rng = np.random.default_rng(seed)
    graph = Graph.from_indices(range(8), np.argwhere((rng.random((8, 8)) < 0.25) & ~np.eye(8, dtype=bool)))
    dag = nearest_dag(graph, rng.permutation(8), None).to_networkx()
    assert nx.is_directed_acyclic_graph(dag)
    assert set(map(frozenset, dag.edges)) == set(map(frozenset, graph.to_networkx().edges))
    arcs = nx.DiGraph(graph.directed_edges)
    assert all(dag.has_edge(a, b) for a, b in arcs.edges if not nx.has_path(arcs, b, a))

    knowledge = Knowledge(required=[(0, 1), (1, 2)], tiers=[[3, 4], [5, 6]]).resolve(range(8))
    known = nearest_dag(graph, rng.permutation(8), knowledge)
    assert nx.is_directed_acyclic_graph(known.to_networkx())
    assert {(0, 1), (1, 2)} <= set(known.directed_edges)
    assert knowledge.allows(*known.arcs.T).all()
