import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pcalg_joint import GIES, Graph, InputError, JointGES, Knowledge, compare_groups, differential_edges
from pcalg_joint.analysis import selective
from pcalg_joint.analysis.readings import Readings, parent_sets
from pcalg_joint.analysis.regressions import Estimates, regress
from pcalg_joint.data.checks import check_groups
from pcalg_joint.graphs.members import chain_components, member_dag, orientations
from pcalg_joint.graphs.pattern import Pattern
from pcalg_joint.selection.families import Families
from pcalg_joint.simulate import sample, simulate_groups
from tests.analysis.designs import collider, pairs, scrambled

FEW = {"n_subsamples": 10}


def called(table):
    return pairs(table[table["verdict"] == "differs"])


def test_the_changed_edge_and_group_are_found():
    X, y = collider([(1, 1, 1), (1, 1, 1), (0, 1, 1)], rows=1500)
    result = compare_groups(JointGES(), X, y, **FEW)
    first = result.edges.iloc[0]
    assert (first["source"], first["target"], first["directed"]) == ("A", "C", True)
    assert list(result.edges["verdict"]) == ["differs", "same", "same"]
    assert [first[f"status_g{k}"] for k in range(3)] == ["present", "present", "absent"]
    assert first["low_g0"] < first["weight_g0"] == pytest.approx(1, abs=0.1)
    contrasts = result.contrasts()
    found = contrasts[contrasts["q_value"] < 0.01]
    assert len(contrasts) == 9
    assert found[["source", "group", "versus"]].to_numpy().tolist() == [["A", "g2", "g0"], ["A", "g2", "g1"]]
    assert found["difference"].tolist() == pytest.approx([-1, -1], abs=0.15)
    assert result.contrasts("g2")["difference"][0] == pytest.approx(-found["difference"].iloc[0])
    assert result.weights["weight"][2] == first["weight_g2"]
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).contrasts(), contrasts)


def test_too_few_rows_is_not_absent():
    data = sample(3, [500, 500, 8], [(0, 2), (1, 2)], [(1, 1), (0, 1), (0, 1)], random_state=1)
    row = differential_edges(JointGES(), data.X, data.y, **FEW).set_index("source").loc["X0"]
    assert [row[f"status_g{k}"] for k in range(3)] == ["present", "absent", "undetermined"]


@pytest.mark.parametrize("noisy", range(3))
def test_a_change_of_noise_is_not_a_changed_edge(noisy):
    variances = np.ones((2, 3))
    variances[1, noisy] = 5
    data = sample(3, [1000, 1000], [(0, 1), (1, 2)], 0.8, variances, random_state=noisy)
    table = differential_edges(JointGES(), data.X, data.y, fdr=0.01, **FEW)
    assert len(table) == 2
    assert not table["directed"].any()
    assert not called(table)


def test_edges_chosen_from_noise_are_rarely_called():
    X, y = np.random.default_rng(0).standard_normal((400, 80)), np.arange(400) % 4
    table = differential_edges(JointGES(penalty=7.5, refine=False, lasso=0.0), X, y, n_subsamples=1)
    assert len(table) > 8
    assert not called(table)


def test_a_required_edge_is_tested_without_a_selection():
    data = sample(2, [400, 400], [(0, 1)], [[0.2], [-0.2]], 1.0, random_state=0)
    model = JointGES(penalty=100.0, knowledge=Knowledge(required=[("X0", "X1")]))
    assert differential_edges(model, data.X, data.y, **FEW)["p_value"][0] < 1e-4


def test_order_units_and_workers_change_nothing():
    data = simulate_groups(12, [80, 60, 80], private_edges=4, random_state=3)
    expected = differential_edges(JointGES(), data.X, data.y, **FEW)
    table = differential_edges(JointGES(), scrambled(data.X, data.y), n_jobs=2, **FEW)
    free_of_units = [name for name in expected if not name.startswith(("weight", "low", "high"))]
    pd.testing.assert_frame_equal(table[free_of_units], expected[free_of_units])


def test_weights_are_in_the_users_units_under_their_names():
    X, y = collider()
    names = {"A": "p44/42", "B": 1, "C": "NA", "D": "=A1"}
    table = differential_edges(JointGES(), (X * [1e6, 1, 1, 1e-6]).rename(columns=names), y, **FEW)
    weights = table.set_index(["source", "target"])["weight_g0"].to_dict()
    assert weights == pytest.approx({("p44/42", "NA"): 1e-6, (1, "NA"): 1, ("NA", "=A1"): 1e-6}, rel=0.25)


def test_tiny_noise_gives_empty_tables():
    X, y = np.random.default_rng(0).standard_normal((28, 50)), np.repeat([0, 1], [20, 8])
    result = compare_groups(JointGES(penalty=100.0), X, y, **FEW)
    assert len(result.edges) == len(result.weights) == len(result.contrasts()) == 0
    assert not called(differential_edges(JointGES(), X, y, **FEW))


def test_a_weight_that_rests_on_one_row_is_not_called():
    X, y = collider()
    X.loc[y == "g1", "A"] = np.eye(200)[0]
    table = differential_edges(JointGES(), X, y, **FEW).set_index("source")
    assert table["p_value"].between(0, 1).all()
    assert table.loc["A", "status_g1"] == "undetermined"


@pytest.mark.parametrize(
    "settings", [{"fdr": 5}, {"confidence": 1}, {"n_subsamples": 2.5}, {"n_jobs": 0}, {"random_state": -1}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        differential_edges(JointGES(), *collider(), **settings)


def test_bad_input_is_named():
    X, y = collider()
    with pytest.raises(InputError, match="two groups"):
        differential_edges(JointGES(), X)
    with pytest.raises(InputError, match="not on GIES"):
        differential_edges(GIES(), X, y)
    with pytest.raises(InputError, match="linearly dependent"):
        differential_edges(JointGES(), X.assign(E=X["A"] + X["B"]), y)
    X.loc[3, "B"] = np.nan
    with pytest.raises(InputError, match=r"'B' \(1\)"):
        differential_edges(JointGES(missing="error"), X, y)
    with pytest.warns(UserWarning, match="399 of 400"):
        assert len(differential_edges(JointGES(missing="drop"), X, y, **FEW)) == 3


def test_regressions_agree_with_least_squares_and_the_jackknife():
    X = sample(3, [40], [(0, 1), (0, 2), (1, 2)], 0.7, degrees_of_freedom=3, random_state=0).X.to_numpy()
    families = Families(check_groups(X), [(2, [0, 1])])
    design, child = np.column_stack([X[:, families.arcs[:, 0]], np.ones(40)]), X[:, 2]
    weights, (rss,) = np.linalg.lstsq(design, child, rcond=None)[:2]
    without = [np.linalg.lstsq(design[rest], child[rest], rcond=None)[0] for rest in ~np.eye(40, dtype=bool)]
    (smaller_rss,) = np.linalg.lstsq(design[:, 1:], child, rcond=None)[1]
    estimates = regress(families)
    assert estimates.weight[0] == pytest.approx(weights[:2])
    assert estimates.variance[0] == pytest.approx(np.square(without - weights).sum(axis=0)[:2])
    assert estimates.classical_variance[0, 0] == pytest.approx(
        rss / 37 * np.linalg.inv(design.T @ design)[0, 0]
    )
    assert estimates.deviance[0, 0] == pytest.approx(40 * np.log(smaller_rss / rss))


def chosen_normals(means, penalty):
    z = np.random.default_rng(0).standard_normal((len(means), 200_000)) + np.array(means)[:, None]
    z = z[:, np.square(z).sum(axis=0) > 2 * penalty][:, :4000]
    estimates = Estimates(z, np.ones_like(z), np.ones_like(z), np.full_like(z, 1e6), z**2)
    return estimates, selective.spare_evidence(estimates, np.array(penalty))


@pytest.mark.parametrize("mean", [0.0, 1.5])
def test_p_values_are_uniform_given_the_selection(mean):
    estimates, spare = chosen_normals([mean] * 3, 5.0)
    assert stats.kstest(selective.equality_p_values(estimates, spare), "uniform").pvalue > 0.01
    contrast = selective.differences(estimates, spare, np.array([1]), 0)
    assert stats.kstest(contrast.p_values()[0], "uniform").pvalue > 0.01


@pytest.mark.parametrize("mean", [0.0, 1.0, -3.0])
def test_intervals_cover_given_the_selection(mean):
    low, high = selective.weights(*chosen_normals([mean, 0], 5.0)).intervals(0.9)
    assert 0.885 < np.mean((low[0] <= mean) & (mean <= high[0])) < 0.985


@pytest.mark.parametrize("seed", range(10))
def test_parent_sets_are_those_of_the_members(seed):
    graph = simulate_groups(6, [3], core_edges=5 + seed, random_state=seed).graph
    pattern = Pattern(graph.arcs.tolist(), graph.lines.tolist())
    for component in chain_components(graph):
        dags = [
            Graph.from_indices(graph.nodes, graph.arcs.tolist() + arcs)
            for arcs in orientations(graph, component)
        ]
        for node in component.tolist():
            listed = list(parent_sets(pattern, node))
            assert set(listed) == {frozenset(dag.parent_sets()[node]) for dag in dags}
            assert len(set(listed)) == len(listed)


def test_a_large_clique_is_set_aside_not_enumerated():
    groups = check_groups(np.random.default_rng(0).standard_normal((100, 42)))
    graph = Graph(range(42), undirected=[*combinations(range(40), 2), (40, 41)])
    readings = Readings(groups, member_dag(graph), [graph])
    assert (readings.untestable[0] == (readings.edges.max(axis=1) < 40)).all()
