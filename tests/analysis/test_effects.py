from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.stats import linregress, t

from pcalg_joint import GIES, Graph, InputError, JointGES, Knowledge, total_effects
from pcalg_joint.errors import LimitError
from pcalg_joint.graphs.members import chain_components, orientations
from pcalg_joint.simulate import sample, simulate_groups
from tests.analysis.designs import collider


def test_effects_multiply_along_a_path_in_the_users_units():
    X, y = collider([(1, 1, 0.5), (-1, 1, 2)], rows=3000)
    X["D"] *= 1000
    model = JointGES().fit(X, y)
    table = total_effects(model, X[list("DCBA")], y, source="A").set_index(["target", "group"])
    assert table["identified"].all()
    assert table.loc["D", "low"].tolist() == pytest.approx([500, -2000], rel=0.15)
    assert table.loc["B", "high"].tolist() == [0, 0]


@pytest.mark.parametrize("seed", range(4))
def test_ranges_agree_with_adjustment_in_every_member(seed):
    data = simulate_groups(6, [200], core_edges=6, random_state=seed)
    model = JointGES(lasso=0.0, factors=0, resamples=0).fit_groups(data.X, data.y, union=data.graph)
    graph, values = model.graphs_["g0"], (data.X - data.X.mean()).to_numpy()
    component = max(chain_components(graph), key=len)
    source, targets, effects = component[0], component[1:], []
    for arcs in orientations(graph, component):
        dag = Graph.from_indices(graph.nodes, graph.arcs.tolist() + arcs)
        slopes = np.linalg.lstsq(
            values[:, [source, *dag.parent_sets()[source]]], values[:, targets], rcond=None
        )[0]
        below = nx.descendants(dag.to_networkx(), f"X{source}")
        effects.append(slopes[0] * data.X.columns[targets].isin(below))
    table = total_effects(model, data.X, data.y, source=f"X{source}", targets=data.X.columns[targets])
    assert table["low"].tolist() == pytest.approx(np.min(effects, axis=0), abs=1e-9)
    assert table["high"].tolist() == pytest.approx(np.max(effects, axis=0), abs=1e-9)
    assert not table["identified"].all()


def test_an_intervention_cuts_the_path():
    data = sample(3, [2000, 2000], [(0, 1), (1, 2)], 0.8, targets=[[], [1]], random_state=0)
    data.X.loc[data.y == "g1", "X1"] = 0.0
    model = GIES(data.targets, center="pooled").fit_groups(data.X, data.y, union=data.graph)
    table = total_effects(model, data.X, data.y, source="X0", targets="X2")
    assert table["low"].tolist() == pytest.approx([0.64, 0], abs=0.1)
    table = total_effects(model, data.X, data.y, source="X1", targets="X2")
    assert table["group"].tolist() == ["g0"]
    assert table["low"].tolist() == pytest.approx([0.8], abs=0.1)


def test_no_effect_comes_from_a_dag_that_knowledge_rules_out():
    data = sample(3, [5000], [(0, 1), (1, 2), (0, 2)], [0.3, 2.0, 1.0], 1.0, random_state=0)
    model = JointGES(knowledge=Knowledge(required=[("X1", "X2")]), factors=0).fit(data.X, data.y)
    # Adjusting for X2 alone would give a negative effect, but X2 -> X0 -> X1 closes a cycle.
    assert np.linalg.lstsq(data.X[["X0", "X2"]], data.X["X1"], rcond=None)[0][0] < -0.2
    table = total_effects(model, data.X, data.y, source="X0", targets="X1")
    assert table.loc[0, ["low", "high"]].tolist() == pytest.approx([0, 0.3], abs=0.04)


def test_lines_of_doubt_may_point_any_way():
    data = sample(4, [3000], [(0, 1), (0, 2), (1, 3), (2, 3)], 0.8, 1.0, random_state=0)
    model = JointGES(factors=0, resamples=0).fit(data.X, data.y)
    fit = model.result_
    doubted = replace(fit.networks, directed=np.zeros_like(fit.networks.directed))
    model.with_result(replace(fit, networks=doubted))
    table = total_effects(model, data.X, data.y, source="X3", targets="X1")
    assert table.loc[0, "low"] == 0
    assert table.loc[0, "high"] >= linregress(data.X["X3"], data.X["X1"]).slope - 1e-9 > 0.4


def test_the_interval_is_that_of_least_squares():
    X, y = collider([(1, 1, 0.5)], rows=200)
    table = total_effects(JointGES(factors=0).fit(X, y), X, y, source="A", targets="D", confidence=0.9)
    line = linregress(X["A"], X["D"])
    expected = t.interval(0.9, 198, line.slope, line.stderr)
    assert table.loc[0, ["ci_low", "ci_high"]].tolist() == pytest.approx(expected)


def test_refusals():
    star = sample(15, [300], [(0, j) for j in range(1, 15)], 0.8, random_state=0)
    model = JointGES().fit_groups(star.X, star.y, union=star.graph)
    with pytest.raises(LimitError, match="14 undirected edges"):
        total_effects(model, star.X, star.y, source="X0")
    with pytest.raises(InputError, match="nearest name is 'X1'"):
        total_effects(model, star.X, star.y, source="x1")
