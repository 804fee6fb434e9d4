import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from pcalg_joint import GIES, InputError, JointGES, Knowledge, compare_groups, differential_edges
from pcalg_joint.simulate import sample, simulate_groups
from tests.analysis.designs import collider, pairs, scrambled


def called(table):
    return pairs(table[table["verdict"] == "differs"])


def test_the_changed_edge_and_group_are_found():
    X, y = collider([(1, 1, 1), (1, 1, 1), (0, 1, 1)], rows=1500)
    result = compare_groups(JointGES(), X, y)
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
    row = differential_edges(JointGES(), data.X, data.y).set_index("source").loc["X0"]
    assert [row[f"status_g{k}"] for k in range(3)] == ["present", "absent", "undetermined"]


@pytest.mark.parametrize("noisy", range(3))
def test_a_change_of_noise_is_not_a_changed_edge(noisy):
    variances = np.ones((2, 3))
    variances[1, noisy] = 5
    data = sample(3, [1000, 1000], [(0, 1), (1, 2)], 0.8, variances, random_state=noisy)
    table = differential_edges(JointGES(), data.X, data.y, fdr=0.01)
    assert len(table) == 2
    assert not table["directed"].any()
    assert not called(table)


def test_edges_chosen_from_noise_are_rarely_called():
    X, y = np.random.default_rng(0).standard_normal((400, 80)), np.arange(400) % 4
    table = differential_edges(JointGES(penalty=7.5, refine=False, lasso=0.0), X, y)
    assert len(table) > 8
    assert not called(table)


def test_a_required_edge_is_tested_without_a_selection():
    data = sample(2, [400, 400], [(0, 1)], [[0.2], [-0.2]], 1.0, random_state=0)
    model = JointGES(penalty=100.0, knowledge=Knowledge(required=[("X0", "X1")]))
    assert differential_edges(model, data.X, data.y)["p_value"][0] < 1e-4


def test_order_units_and_workers_change_nothing():
    data = simulate_groups(12, [80, 60, 80], private_edges=4, random_state=3)
    expected = differential_edges(JointGES(), data.X, data.y)
    table = differential_edges(JointGES(), scrambled(data.X, data.y), n_jobs=2)
    free_of_units = [name for name in expected if not name.startswith(("weight", "low", "high"))]
    pd.testing.assert_frame_equal(table[free_of_units], expected[free_of_units])


def test_weights_are_in_the_users_units_under_their_names():
    X, y = collider()
    names = {"A": "p44/42", "B": 1, "C": "NA", "D": "=A1"}
    table = differential_edges(JointGES(), (X * [1e6, 1, 1, 1e-6]).rename(columns=names), y)
    weights = table.set_index(["source", "target"])["weight_g0"].to_dict()
    assert weights == pytest.approx({("p44/42", "NA"): 1e-6, (1, "NA"): 1, ("NA", "=A1"): 1e-6}, rel=0.25)


def test_tiny_noise_gives_empty_tables():
    X, y = np.random.default_rng(0).standard_normal((28, 50)), np.repeat([0, 1], [20, 8])
    result = compare_groups(JointGES(penalty=100.0), X, y)
    assert len(result.edges) == len(result.weights) == len(result.contrasts()) == 0
    assert not called(differential_edges(JointGES(), X, y))


def test_a_weight_that_rests_on_one_row_is_not_called():
    X, y = collider()
    X.loc[y == "g1", "A"] = np.eye(200)[0] + 1e-3 * np.eye(200)[1]
    table = differential_edges(JointGES(), X, y).set_index("source")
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
        assert len(differential_edges(JointGES(missing="drop"), X, y)) == 3


@pytest.mark.parametrize(("others_differ", "verdict"), [(False, "differs"), (True, "undetermined")])
def test_steady_noise_settles_the_direction_of_a_changed_edge(others_differ, verdict):
    # Read backwards, the first edge has a weight of 0.4 in both groups.
    arcs, weights, variances = np.arange(100).reshape(50, 2), np.full((2, 50), 0.7), np.ones((2, 100))
    weights[:, 0] = 2, 0.5
    variances[1, 2:] = 2 if others_differ else 1
    data = sample(100, [300, 300], arcs, weights, variances, random_state=0)
    table = differential_edges(JointGES(engine="builtin", resamples=0, factors=0), data.X, data.y)
    first = table[table["source"].isin(["X0", "X1"])].squeeze()
    assert first["verdict"] == verdict
    assert (table["verdict"] == "differs").sum() == (not others_differ)
    assert others_differ or first["source"] == "X0"


def test_the_tables_show_the_regressions_of_the_network():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X, y = np.log(X + 0.01)[::5], y[::5]
    result = compare_groups(JointGES(factors=0, replicates=False, outliers=False), X, y)
    arcs = result.model.dag_.edges()
    shown = result.edges.query("verdict != 'differs'").merge(arcs[["source", "target"]])
    assert len(shown) == len(pairs(arcs) - called(result.edges)) > 20
    for row in shown.itertuples():
        parents = [row.source, *set(arcs.source[arcs.target == row.target]) - {row.source}]
        design = X.loc[y == 1, parents].assign(intercept=1)
        assert row.weight_1 == pytest.approx(np.linalg.lstsq(design, X.loc[y == 1, row.target])[0][0])
