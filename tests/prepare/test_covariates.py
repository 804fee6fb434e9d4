import numpy as np
import pandas as pd
import pytest

from pcalg_joint import GIES, Graph, InputError, JointGES, adjust_covariates, differential_edges
from tests.analysis.designs import collider

NAMES = ["batch", "age"]
T = Graph("ABCD", [("A", "C"), ("B", "C"), ("C", "D")])


@pytest.fixture
def study():
    X, y = collider()
    rng = np.random.default_rng(1)
    batch, age = rng.integers(4, size=400), rng.normal(50, 10, 400)
    X = X + rng.normal(0, 3, (4, 4))[batch] + np.outer(age, [0.2, 0.2, 0, -0.1])
    return X.assign(batch=np.array(list("wxyz"))[batch], age=age), y


def test_the_rows_are_the_residuals_and_count_the_loss(study):
    X, y = study
    adjusted = adjust_covariates(X, y, covariates=NAMES)
    own = X[y == "g1"]
    design, values = pd.get_dummies(own[NAMES]).to_numpy(float), own[list("ABCD")].to_numpy()
    residuals = values - design @ np.linalg.lstsq(design, values, rcond=None)[0]
    centred = adjusted.values(1) - values.mean(axis=0)
    assert adjusted.worth.tolist() == [196, 196]
    assert centred == pytest.approx(residuals * np.sqrt(200 / 196))


def test_adjusting_restores_the_graph(study):
    X, y = study
    adjusted = adjust_covariates(X, y, covariates=NAMES)
    assert JointGES(engine="builtin").fit(X[list("ABCD")], y).graph_ != T
    assert JointGES(engine="builtin").fit(adjusted).graph_ == T
    assert GIES({"g0": [], "g1": []}, engine="builtin").fit(adjusted).graph_ == T
    assert "differs" not in set(differential_edges(JointGES(), adjusted, n_subsamples=5)["verdict"])


def test_many_small_batches_make_no_edges():
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((120, 40)))
    adjusted = adjust_covariates(X, covariates=pd.Series(np.arange(120) // 2, dtype="category"))
    assert adjusted.worth.tolist() == [61]
    assert JointGES(engine="builtin").fit(adjusted).graph_.n_edges <= 1


def test_every_form_and_order_gives_the_same_rows(study):
    X, y = study
    X = X.set_axis([f"s{i}" for i in range(400)])
    expected = np.sort(adjust_covariates(X, y, covariates=NAMES).columns)
    shuffled = X.assign(group=y, age=X["age"] * 365 + 1e6).sample(frac=1, random_state=0)
    variables = X.drop(columns=NAMES)
    for adjusted in (
        adjust_covariates(shuffled, "group", covariates=NAMES[::-1]),
        adjust_covariates(variables, y, covariates=shuffled[NAMES]),
        adjust_covariates(variables.to_numpy(), y, covariates=X[NAMES].to_numpy()),
        adjust_covariates(dict(list(X.groupby(y))), covariates=NAMES),
        adjust_covariates(X.assign(months=12 * X["age"]), y, covariates=[*NAMES, "months"]),
    ):
        assert np.sort(adjusted.columns) == pytest.approx(expected, abs=1e-7)


def test_batches_nested_in_groups_cost_only_their_own_levels(study):
    X, y = study
    X["batch"] = np.where(y == "g0", "only", X["batch"])
    assert adjust_covariates(X, y, covariates=NAMES).worth.tolist() == [199, 196]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda X, y: y, "constant within every group"),
        (lambda X, y: [f"id{i}" for i in range(400)], "sample ID"),
        (lambda X, y: X["A"] * 2, "determine 'A' in group 'g0'"),
        (lambda X, y: [np.inf, *range(399)], r"'extra' \(1\)"),
    ],
)
def test_refusals(study, column, message):
    X, y = study
    with pytest.raises(InputError, match=message):
        adjust_covariates(X.assign(extra=column(X, y)), y, covariates=[*NAMES, "extra"])


def test_names_lengths_and_missing_values(study):
    X, y = study
    with pytest.raises(InputError, match="nearest name is 'batch'"):
        adjust_covariates(X, y, covariates="Batch")
    with pytest.raises(InputError, match="400 rows; it has 3"):
        adjust_covariates(X, y, covariates=np.arange(3))
    X.loc[0, "batch"] = None
    with pytest.warns(UserWarning, match="lack a covariate: row 1 "):
        assert adjust_covariates(X, y, covariates=NAMES, missing="drop").worth.tolist() == [195, 196]
