import numpy as np
import pytest

from benchmarks import workloads
from benchmarks.real_data import read_real
from benchmarks.workloads.counts import latent
from pcalg_joint import InputError, JointGES
from pcalg_joint.data.checks import collect_groups
from pcalg_joint.prepare.usable import usable_part

BREAKS = {"zeroed": lambda row: 0 * row, "unlogged": lambda row: 2**row}


def usable(X, y=None, shared=False):
    return usable_part(collect_groups(X, y), "estimate", True, shared)


@pytest.fixture
def study():
    data = latent(20, [60, 60])
    return (data.X + np.linspace(4, 10, 20)).set_axis([f"s{i}" for i in range(120)]), data.y


def test_what_is_mostly_missing_is_left_out_and_named(study):
    X, y = study
    X["X5"] += X["X0"]
    X.iloc[:100, 3] = X.iloc[7, 4:] = X.iloc[60:110, 5] = np.nan
    with pytest.warns(UserWarning, match="missing|Constant") as caught:
        model = JointGES(engine="builtin").fit(X, y)
    said = [str(warning.message) for warning in caught]
    assert [said[0][-5:], said[1][-5:], said[2][-5:]] == ["'X3'.", "'X5'.", "'s7'."]
    assert (model.n_samples_, len(model.graph_.nodes)) == (119, 19)
    assert set(model.edges_.query("source == 'X5' or target == 'X5'")["group"]) == {"g0"}


def test_a_table_that_is_mostly_missing_is_refused(study):
    X, y = study
    with pytest.raises(InputError, match="Every variable is missing"):
        usable(X.mask(np.random.default_rng(0).random(X.shape) < 0.8), y)


@pytest.mark.parametrize("how", BREAKS)
def test_broken_samples_are_left_out_and_named(study, how):
    X, y = study
    X.iloc[[3, 9]] = BREAKS[how](X.iloc[[3, 9]])
    X.iloc[::7, 2] = np.nan
    with pytest.warns(UserWarning, match="another scale: 's3', 's9'"):
        groups = usable(X, y)
    assert groups.values(0) == pytest.approx(X[:60].drop(["s3", "s9"]).to_numpy(), nan_ok=True)
    assert groups.strict


def test_a_typo_is_replaced_and_named(study):
    X, y = study
    clean = JointGES(engine="builtin").fit(X, y)
    X.iloc[5, [2, 11]] *= 10
    with pytest.warns(UserWarning, match="far beyond"):
        assert JointGES(engine="builtin").fit(X, y).graphs_ == clean.graphs_
    X.iloc[::7, 2] = np.nan
    with pytest.warns(UserWarning, match="2 values .* 'X2 in row 6', 'X11 in row 6'"):
        groups = usable(X.reset_index(drop=True), np.asarray(y))
    expected = X[:60].copy()
    expected.iloc[5, [2, 11]] = expected.iloc[:, [2, 11]].median()
    assert groups.values(0) == pytest.approx(expected.to_numpy(), nan_ok=True)


def test_two_typos_in_one_variable_are_named_by_sample(study):
    X, y = study
    X.iloc[[5, 9], 2] *= [100, 10]
    with pytest.warns(UserWarning, match="'X2 in s5', 'X2 in s9'"):
        assert usable(X, y).values(0)[[5, 9], 2] == pytest.approx(X.iloc[:60, 2].median())


def test_a_rare_subtype_keeps_its_values(study):
    X, y = study
    X.iloc[:4, 2] += 30
    assert usable(X, y).values(0) == pytest.approx(X[:60].to_numpy())


@pytest.mark.parametrize("kind", ["lognormal", "t(3)", "negative binomial", "90% zeros"])
def test_heavy_tails_keep_their_rows(kind):
    for seed in range(3):
        data = workloads.with_noise(kind, latent(30, [100, 100], seed), seed)
        assert usable(data.X, data.y).sizes.tolist() == [100, 100]


def test_a_deep_library_is_not_broken():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.outer([30] + [1] * 49, rng.lognormal(3, 1, 60)))
    assert usable(counts).sizes.tolist() == [50]


@pytest.mark.parametrize("how", BREAKS)
def test_a_broken_sample_has_no_say_in_the_ovarian_edges(how):
    X, y = read_real("ovarian") or pytest.skip("needs PCALG_JOINT_DATA")
    model = JointGES(engine="builtin", resamples=0)
    expected = model.fit(X[1:], y[1:]).graphs_
    X = X.copy()
    X.iloc[0] = BREAKS[how](X.iloc[0])
    with pytest.warns(UserWarning, match="row 1 "):
        assert model.fit(X, y).graphs_ == expected
