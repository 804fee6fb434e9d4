"""scikit-learn's conventions, the fitted numbers, and the settings."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils import estimator_checks

from pcalg_joint import GIES, Graph, InputError, JointGES, Knowledge, TimeLimitError, penalty_path
from pcalg_joint.simulate import sample, simulate_groups, simulate_interventions
from tests.estimators.cases import CONTROLS, TRUTH, assert_same_networks, collider_table


@pytest.fixture(params=[JointGES(), JointGES(lasso="cv"), JointGES(lasso=0.1), GIES(CONTROLS)], ids=repr)
def model(request):
    return clone(request.param).set_params(engine="builtin")


@pytest.mark.parametrize("check", ["no_attributes_set_in_init", "get_params_invariance", "set_params"])
def test_scikit_learns_checks_of_parameters(model, check):
    getattr(estimator_checks, f"check_{check}")(type(model).__name__, model)
    assert clone(model).get_params() == model.get_params()


def test_fitting_changes_neither_settings_nor_data(model):
    X, y = collider_table()
    settings = model.get_params()
    assert model.fit(X, y) is model
    assert model.get_params() == settings
    assert X.equals(collider_table()[0])
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (4, list("ABCD"))


def test_no_result_outlives_its_fit(model):
    X, y = collider_table()
    with pytest.raises(NotFittedError):
        model.score(X, y)
    assert len(model.fit(X, y).edges_) == 3 * (1 if isinstance(model, GIES) else 2)
    assert len(model.fit(X.to_numpy()[:, 2:], y).edges_) == (1 if isinstance(model, GIES) else 2)
    assert not hasattr(model, "feature_names_in_")
    with pytest.raises(InputError):
        model.fit(X * np.nan, y)
    assert not any(hasattr(model, name) for name in ("graph_", "graphs_", "edges_", "weights_"))


def test_the_two_steps_apart_give_the_whole(model):
    X, y = collider_table()
    union = clone(model).fit_union(X[list("DCBA")], y)
    model.set_params(resamples=0)
    assert_same_networks(clone(model).fit(X, y), model.fit_groups(X, y, union=union))


def test_step_two_takes_a_cyclic_graph(model):
    cycle = Graph("ABCD", [("A", "C"), ("C", "D"), ("D", "A")])
    assert model.fit_groups(*collider_table(), union=cycle).dag_.n_edges == 3
    assert "B" not in {*model.edges_.source, *model.edges_.target}


def test_step_two_fits_a_given_graph_past_the_cap_on_parents(model):
    assert model.set_params(max_parents=1).fit_groups(*collider_table(), union=TRUTH).graphs_["one"] == TRUTH


def test_gies_refuses_a_graph_that_the_rows_cannot_fit():
    X, y = collider_table()
    with pytest.raises(InputError, match="too few rows to fit the parents of 'C'"):
        GIES(CONTROLS).fit_groups(X[:3], y[:3], union=TRUTH)


def test_whole_numbers_may_come_as_floats(model):
    model.set_params(restarts=2.0, max_parents=3.0, random_state=1.0)
    assert model.fit(*collider_table()).graph_ == TRUTH


@pytest.mark.needs_pcalg
def test_a_model_fitted_by_pcalg_unpickles_without_r():
    model = JointGES(engine="pcalg").fit(*collider_table())
    reader = "import pickle, sys; sys.modules['rpy2'] = None; print(pickle.load(sys.stdin.buffer).edges_)"
    result = subprocess.run([sys.executable, "-c", reader], input=pickle.dumps(model), capture_output=True)
    assert result.stdout.decode().strip() == str(model.edges_).strip()


def test_score_is_the_gaussian_log_density(model):
    X, y = collider_table()
    model.fit(X, y)
    new, densities = collider_table(seed=1)[0], []
    for label in model.labels_:
        mixing = np.linalg.inv(np.eye(4) - model.weights_[label].to_numpy())
        law = multivariate_normal(X[y == label].mean(), mixing.T @ np.diag(model.variances_[label]) @ mixing)
        densities.extend(law.logpdf(new[y == label]))
    assert model.score(new[list("DCAB")], y) == pytest.approx(np.mean(densities))
    assert model.score(new.to_numpy()[-1:], ["two"]) == pytest.approx(densities[-1])
    assert pickle.loads(pickle.dumps(model)).score(new, y) == model.score(new, y)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X, None), "y is needed"),
        (lambda X, y: (X.drop(columns="B"), y), "lacks 'B'"),
        (lambda X, y: (X.shift(fill_value=np.inf), y), "1 row"),
    ],
)
def test_rows_that_cannot_be_scored(change, message):
    X, y = collider_table()
    with pytest.raises(InputError, match=message):
        JointGES(engine="builtin").fit(X, y).score(*change(X, y))


def test_a_group_that_was_not_fitted_scores_the_union():
    X, y = collider_table()
    model, empty = (JointGES(penalty, engine="builtin").fit(X, y) for penalty in ("auto", 1e4))
    with pytest.warns(UserWarning, match="'ONE' was not fitted.*nearest name is 'one'"):
        assert model.score(X[:200], ["ONE"] * 200) > empty.score(X[:200], ["ONE"] * 200) + 0.5


@pytest.mark.filterwarnings("ignore:Group .* was not fitted")
def test_a_grid_search_works_on_rows_sorted_by_group():
    data = simulate_interventions(12, [40] * 6, [[], *([j] for j in range(5))], random_state=0)
    for model in (JointGES(engine="builtin"), GIES(data.targets, engine="builtin")):
        model.set_params(resamples=0)
        found = GridSearchCV(model, {"penalty": [0.5, 8.0, 1e4]}, error_score="raise").fit(data.X, data.y)
        assert found.best_params_ == {"penalty": 8.0}


@pytest.mark.filterwarnings("ignore:Group .* was not fitted")
@pytest.mark.parametrize("sizes", [[200, 200], [340, 60], [80] * 5])
def test_a_grid_search_works_when_its_folds_leave_a_dose_out(sizes):
    X = sample(12, sizes, [(j, j + 1) for j in range(11)], 0.7, random_state=0).X
    doses = np.repeat(np.arange(1, len(sizes) + 1) / 2, sizes)
    model, grid = JointGES(lasso=0.0, engine="builtin", resamples=0), {"penalty": [1.0, 12.0, 1e4]}
    for cv in (2, 5):
        assert GridSearchCV(model, grid, cv=cv).fit(X, doses).best_params_ == {"penalty": 12.0}


def test_a_tiny_groups_variances_are_unbiased():
    arcs = [(parent, child) for child in range(3, 400) for parent in range(3)]
    data = sample(400, [200, 7], arcs, 1.0, 1.0, random_state=0)
    model = JointGES(lasso=0.0).fit_groups(data.X, data.y, union=data.dag)
    np.testing.assert_allclose(model.variances_.mean(), 1, atol=0.1)


@pytest.mark.parametrize("center", ["condition", "pooled"])
def test_gies_weights_and_variances_are_those_of_equation_15(center):
    data = simulate_interventions(6, [300, 200, 100], [[], [1, 2], [4]], n_edges=9, random_state=2)
    model = GIES(data.targets, center=center, engine="builtin").fit(data.X, data.y)
    centred = data.X - data.X.groupby(data.y).transform("mean") if center == "condition" else data.X
    log_likelihood = 0.0
    for node, parents in zip(data.X, model.dag_.parent_sets(), strict=True):
        free = [label for label, own in data.targets.items() if node not in own]
        rows = centred[np.isin(data.y, free)].pipe(lambda table: table - table.mean())
        weights = np.zeros(6)
        weights[parents] = np.linalg.lstsq(rows.iloc[:, parents], rows[node], rcond=None)[0]
        for label in data.labels:
            own = data.X.loc[data.y == label, node]
            variance = np.var(rows[node] - rows @ weights if label in free else own)
            np.testing.assert_allclose(model.weights_[label][node], weights * (label in free), atol=1e-9)
            assert model.variances_.loc[node, label] == pytest.approx(variance)
            log_likelihood -= len(own) / 2 * (np.log(2 * np.pi * variance) + 1)
    assert model.score(data.X, data.y) == pytest.approx(log_likelihood / 600)
    assert model.graphs_["g0"] == model.graph_
    assert not model.edges_.query("group == 'g1'").target.isin(["X1", "X2"]).any()


def test_knowledge_holds_in_every_group(model):
    knowledge = Knowledge(required=[("B", "A")], forbidden=[("C", "D")], tiers=[["B"], ["C"]])
    model.set_params(knowledge=knowledge).fit(*collider_table())
    for graph in (model.graph_, model.dag_, *model.graphs_.values()):
        assert ("B", "A") in graph.directed_edges
        possible = graph.to_pandas()
        assert not possible.loc["C", "D"]
        assert not possible.loc["C", "B"]
    assert model.edges_.query("source == 'B' and target == 'A'").directed.tolist() == [True] * (
        1 if isinstance(model, GIES) else 2
    )


def test_a_number_is_the_papers_lambda_2_squared():
    X, y = collider_table()
    model = JointGES(lasso=0.3).fit_groups(X, y, union=TRUTH)
    one = X[y == "one"]
    assert model.weights_["one"].loc["C", "D"] == pytest.approx(
        (one.C.corr(one.D) - 0.15) * one.D.std() / one.C.std()
    )


def test_the_time_limit_is_reported_and_leaves_no_result(model):
    with pytest.raises(TimeLimitError, match="time limit of 1e-06 s"):
        model.set_params(time_limit=1e-6).fit(*collider_table())
    assert not hasattr(model, "graph_")


@pytest.mark.parametrize(
    "setting",
    [
        {"penalty": -1},
        {"penalty": "aic"},
        {"max_parents": 2.5},
        {"refine": "no"},
        {"restarts": -1},
        {"restarts": 2, "refine": False},
        {"lasso": "CV"},
        {"lasso": -0.1},
        {"lasso": np.nan},
        {"lasso": True},
        {"member": "best"},
        {"member": "sparsest"},
        {"knowledge": [("A", "B")]},
        {"engine": "R"},
        {"missing": "impute"},
        {"time_limit": 0},
        {"random_state": "one"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        JointGES(**setting).fit(*collider_table())


def test_the_penalty_path_peaks_inside_and_ignores_order():
    data = simulate_groups(12, [60, 50], private_edges=3, random_state=0)
    unpruned = JointGES(lasso=0.0)
    path = penalty_path(unpruned, data.X, data.y, penalties=[1e4, 1, 6])
    assert path.chosen.tolist() == [False, True, False]
    assert path.n_edges.is_monotonic_decreasing
    again = penalty_path(unpruned, data.X.iloc[::-1, ::-1], data.y[::-1], penalties=path.penalty)
    pd.testing.assert_frame_equal(path, again)


def test_the_penalty_path_keeps_a_tiny_group_in_training():
    X, y = collider_table()
    path = penalty_path(JointGES(), X[:203], y[:203])
    assert np.isfinite(path.log_likelihood).all()
    assert path.penalty[2] == JointGES(engine="builtin").fit(X[:203], y[:203]).penalty_


def test_the_penalty_path_holds_rows_out():
    """With as many folds as rows and no edge, it is the leave-one-out likelihood of independent columns."""
    X = np.random.default_rng(0).normal(size=(12, 2))
    rests = [np.delete(X, row, axis=0) for row in range(12)]
    expected = [multivariate_normal(r.mean(0), r.var(0)).logpdf(x) for r, x in zip(rests, X, strict=True)]
    path = penalty_path(GIES({"all": []}, center="condition"), X, penalties=[1e4], n_folds=12)
    assert path.log_likelihood.item() == pytest.approx(np.mean(expected))
