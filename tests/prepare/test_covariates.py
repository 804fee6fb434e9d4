import numpy as np
import pandas as pd
import pytest

from benchmarks.samples import true_and_false_edges
from benchmarks.workloads import noise
from benchmarks.workloads.counts import latent
from benchmarks.workloads.samples import replicated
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


def test_whole_numbers_are_categories_only_under_a_batch_s_name(study):
    X, y = study
    numbers = X["batch"].map(dict(zip("wxyz", [3, 1, 4, 2], strict=True)))
    expected = adjust_covariates(X, y, covariates=NAMES)
    for batch in numbers, numbers.astype(float):
        assert adjust_covariates(X.assign(batch=batch), y, covariates=NAMES).columns == pytest.approx(
            expected.columns
        )
    as_dose = adjust_covariates(X[list("ABCD")], y, covariates=numbers.rename("dose"))
    assert expected.notes == ("Adjusted for 'batch' (4 categories), 'age' (a slope).",)
    assert as_dose.notes == ("Adjusted for 'dose' (a slope).",)


def test_a_covariate_with_gaps_is_still_taken_out():
    data, rng = latent(30, [200, 200]), np.random.default_rng(0)
    sheet = pd.DataFrame({"batch": rng.integers(4, size=400), "age": rng.normal(size=400)})
    X = data.X + rng.normal(size=(4, 30))[sheet["batch"]] + np.outer(sheet["age"], rng.normal(size=30))
    sheet = sheet.mask(rng.random(sheet.shape) < 0.15)
    model = JointGES(engine="builtin", factors=0, resamples=0).fit(X, data.y, covariates=sheet)
    true, false = true_and_false_edges(model, data)
    assert (true, model.n_samples_) == (30, 400)
    assert false <= 1
    with pytest.raises(InputError, match="by covariate: 'batch'"):
        JointGES(missing="error").fit(X, data.y, covariates=sheet)


def test_a_covariate_of_subjects_costs_subjects():
    data, subject = replicated(noise(20, [40, 40]), 3, error=0.1)
    sheet = pd.DataFrame({"batch": subject // 4}).mask(np.arange(240)[:, None] % 3 > 0)
    groups = JointGES().prepared(data.X, data.y, subject=subject, covariates=sheet).groups
    assert groups.worth.tolist() == [31, 31]
    with pytest.raises(InputError, match="39 of the 40 subjects in group 'g0'"):
        JointGES().fit(data.X, data.y, subject=subject, covariates=pd.Series(subject, name="patient"))


def test_conditions_share_one_fit_and_their_means_are_corrected():
    rng = np.random.default_rng(0)
    condition = np.repeat(np.arange(30), [1, 7] + [4] * 28)
    sheet = pd.DataFrame(
        {"lane": (condition // 10 + rng.integers(2, size=120)), "size": rng.normal(size=120)}
    )
    X = (
        rng.normal(size=(120, 3))
        + rng.normal(0, 3, (4, 3))[sheet["lane"]]
        + rng.normal(size=(30, 3))[condition]
    )
    adjusted = adjust_covariates(X, condition, covariates=sheet, targets={k: [] for k in range(30)})
    own = pd.get_dummies(sheet, columns=["lane"], drop_first=True).to_numpy(float)
    slopes = np.linalg.lstsq(np.hstack([own, np.eye(30)[condition]]), X, rcond=None)[0][:4]
    expected = pd.DataFrame(X - (own - own.mean(axis=0)) @ slopes).groupby(condition).mean()
    assert adjusted.means == pytest.approx(expected.to_numpy())
