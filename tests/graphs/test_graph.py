import pickle

import networkx as nx
import pytest

from pcalg_joint import Graph, InputError

NAMES = ["p44/42", "NF-κB", 1, "NA"]
GRAPH = Graph(NAMES, directed=[("p44/42", 1), ("NF-κB", 1)], undirected=[("NA", "NF-κB")])


def test_the_matrix_reads_source_by_target():
    matrix = GRAPH.to_pandas()
    assert matrix.loc["p44/42", 1]
    assert not matrix.loc[1, "p44/42"]
    assert matrix.loc["NA", "NF-κB"]
    assert matrix.loc["NF-κB", "NA"]
    assert matrix.to_numpy().sum() == 4


def test_round_trips_keep_names_and_directions():
    assert Graph.from_pandas(GRAPH.to_pandas().iloc[::-1]) == GRAPH
    assert Graph.from_networkx(GRAPH.to_networkx()) == GRAPH
    assert pickle.loads(pickle.dumps(GRAPH)).nodes == tuple(NAMES)
    assert Graph.from_networkx(nx.path_graph(3)) == Graph(range(3), undirected=[(0, 1), (2, 1)])


def test_equality_sees_directions_but_not_order():
    assert Graph("ab", ["ab"]) == Graph("ba", ["ab"])
    assert hash(Graph("ab", ["ab"])) == hash(Graph("ba", ["ab"]))
    assert Graph("ab", ["ab"]) != Graph("ab", ["ba"])
    assert Graph("ab", ["ab", "ba"]) == Graph("ab", undirected=["ab"])


def test_the_edge_table_and_degrees():
    assert GRAPH.edges().to_numpy().tolist() == [
        ["p44/42", 1, True],
        ["NF-κB", 1, True],
        ["NF-κB", "NA", False],
    ]
    assert GRAPH.degree().tolist() == [1, 2, 2, 1]
    assert Graph("ab").edges().empty


def test_it_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        GRAPH.arcs[0, 0] = 3
    with pytest.raises(AttributeError):
        GRAPH.nodes = ()


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        ("aab", [], "Duplicate"),
        ("ab", ["aa"], "itself"),
        (["Mek", "Raf"], [("MEK", "Raf")], "nearest name is 'Mek'"),
    ],
)
def test_bad_graphs_are_refused(nodes, edges, message):
    with pytest.raises(InputError, match=message):
        Graph(nodes, edges)
