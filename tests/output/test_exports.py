"""Directions and names survive every export, and nothing is half written or silently replaced."""

import csv
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from pcalg_joint import Graph, InputError, read_edges, write_edges, write_graphml, write_results
from pcalg_joint.output import results
from tests.files.samples import AWKWARD_LABELS, AWKWARD_NAMES

CHAIN = Graph("XYZ", undirected=[("X", "Y"), ("Y", "Z")])


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_directions_survive(model, tmp_path):
    write_results(model, tmp_path, report=False)
    arcs = {("A", "C"), ("B", "C"), ("C", "D")}
    for name in ("edges.csv", "union.csv"):
        table = pd.read_csv(tmp_path / name)
        assert set(zip(table["source"], table["target"], strict=True)) == arcs
        assert table["directed"].all()
    graph = nx.read_graphml(tmp_path / "networks.graphml")
    assert set(graph.edges()) == arcs
    written = sorted(weight for _, _, weight in graph.edges(data="coefficient"))
    assert written == sorted(model.edges_["weight"])


def test_a_chain_stays_undirected(tmp_path):
    write_results(CHAIN, tmp_path, report=False)
    assert not pd.read_csv(tmp_path / "edges.csv")["directed"].any()
    graph = nx.read_graphml(tmp_path / "networks.graphml")
    assert sorted(graph.edges(data="directed")) == [(a, b, False) for a, b in ("XY", "YX", "YZ", "ZY")]


def test_names_are_inert_and_recoverable(tmp_path):
    names = ["=A1", "+1", "-x", "@SUM(A1)", " =1", "\t=1", "'=1", "'", "NA", "01", "a,b", 'a"b', "a\nb", "κ"]
    table = pd.DataFrame({"source": names, "target": names[::-1], "weight": -0.1, "=directed": True})
    write_edges(table, tmp_path / "edges.csv")
    with open(tmp_path / "edges.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    text = [*header, *(cell for row in rows for cell in row[:2])]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in text)
    pd.testing.assert_frame_equal(read_edges(tmp_path / "edges.csv"), table)


def test_graphml_keeps_names(awkward_model, tmp_path):
    write_graphml(awkward_model, tmp_path / "g.graphml")
    graph = nx.read_graphml(tmp_path / "g.graphml")
    assert dict(graph.nodes(data="name")) == {name: name for name in AWKWARD_NAMES}
    assert {group for _, _, group in graph.edges(data="group")} == set(AWKWARD_LABELS)


def test_graphml_keeps_apart_names_that_differ_in_a_control_character(tmp_path):
    names = ["a\tb", "a\nb", "a\rb", "<&'>", "a\x01", "a\x02", r"a\x01"]
    write_graphml(Graph(names, directed=[names[4:6]]), tmp_path / "g.graphml")
    graph = nx.read_graphml(tmp_path / "g.graphml")
    written = ["a\tb", "a\nb", r"a\rb", "<&'>", r"a\x01", r"a\x02", r"a\\x01"]
    assert dict(graph.nodes(data="name")) == {name: name for name in written}
    assert list(graph.edges()) == [tuple(written[4:6])]


def test_graphml_counts_the_groups_of_an_edge_in_either_direction(tmp_path):
    arcs = {"a": [(0, 1), (1, 2), (2, 10)], "b": [(1, 0), (1, 2)], "c": [(0, 1)], "d": [(0, 1)]}
    write_graphml({label: Graph([10, 2, 1, 0], own) for label, own in arcs.items()}, tmp_path / "g.graphml")
    assert set(nx.read_graphml(tmp_path / "g.graphml").edges(data="sharing")) == {
        ("0", "1", "all groups"),
        ("1", "0", "all groups"),
        ("1", "2", "some groups"),
        ("2", "10", "one group"),
    }


def test_missing_cells_are_empty(tmp_path):
    write_edges(pd.DataFrame({"source": ["a", None], "weight": [None, 1.5]}), tmp_path / "edges.csv")
    assert (tmp_path / "edges.csv").read_text().splitlines()[1:] == ['"a",', ",1.5"]


def test_an_earlier_result_is_replaced_only_on_request_and_then_wholly(model, tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    write_results(model, tmp_path)
    before = files_in(tmp_path)
    with pytest.raises(InputError, match="already holds"):
        write_results(CHAIN, tmp_path)
    with pytest.raises(InputError, match="already holds"):
        write_edges(CHAIN, tmp_path / "edges.csv")
    assert files_in(tmp_path) == before
    written = write_results(CHAIN, tmp_path, overwrite=True, report=False)
    assert set(tmp_path.iterdir()) == {*written, tmp_path / "mine.txt"}


def test_the_same_result_gives_the_same_files(model, tmp_path):
    write_results(model, tmp_path / "a")
    write_results(model, tmp_path / "b")
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b")


def test_a_failure_while_writing_leaves_nothing(model, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(results, "save_graphml", fail)
    with pytest.raises(OSError, match="No space"):
        write_results(model, tmp_path / "results")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("moves_before", range(7))
def test_an_interrupt_between_moves_restores_the_earlier_result(model, tmp_path, monkeypatch, moves_before):
    write_results(model, tmp_path, report=False)
    before, replace, count = files_in(tmp_path), Path.replace, iter(range(100))

    def interrupted(source, target):
        replace(source, target)
        if next(count) == moves_before:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_results(CHAIN, tmp_path, overwrite=True, report=False)
    assert files_in(tmp_path) == before
