import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

from benchmarks import workloads
from benchmarks.samples import fit, true_and_false_edges
from benchmarks.workloads.counts import latent
from benchmarks.workloads.factors import confounded
from benchmarks.workloads.samples import gaps
from pcalg_joint import GIES, InputError, JointGES
from pcalg_joint.data.checks import collect_groups
from pcalg_joint.prepare.gaps import fill_gaps
from tests.analysis.designs import collider


def filled(X, y=None, **facts):
    groups = fill_gaps(collect_groups(X, y, **facts))
    values = np.vstack([groups.values(k) for k in range(len(groups.labels))])
    return pd.DataFrame(values, groups.sample_names, list(groups.names)), groups


def test_observed_values_stay_and_the_loss_is_counted():
    data = gaps(latent(20, [200, 200]), 0.2, "uneven")
    table, groups = filled(data.X, data.y)
    assert table.notna().all(axis=None)
    assert table.mask(data.X.isna()).to_numpy() == pytest.approx(data.X.to_numpy(), nan_ok=True)
    assert groups.worth == pytest.approx([200 * 0.95**2, 200 * 0.65**2], rel=0.08)


@pytest.mark.parametrize("kind", ["random", "lowest", "mostly low"])
def test_the_covariances_are_those_of_the_whole_table(kind):
    whole = latent(15, [4000], seed=1)
    table, groups = filled(gaps(whole, 0.25, kind).X)
    units = np.outer(whole.X.std(), whole.X.std())
    assert np.abs((table.cov() - whole.X.cov()).to_numpy() / units).max() < 0.08
    assert ("detection limit" in groups.notes[-1]) == (kind != "random")


def test_skewed_data_do_not_pass_for_a_detection_limit():
    data = gaps(workloads.with_noise("exponential", latent(30, [200, 200])), 0.2)
    assert "detection limit" not in filled(data.X, data.y)[1].notes[-1]


@pytest.mark.parametrize("kind", ["random", "lowest", "uneven"])
def test_gaps_make_no_edges(kind):
    assert fit(gaps(workloads.noise(60, [100, 100]), 0.2, kind)).graph_.n_edges <= 1


def test_the_draws_ignore_order_and_units():
    data = gaps(latent(20, [60, 80]), 0.15)
    expected = filled(data.X, data.y)[0]
    shuffled = (
        (data.X * 1000 + 7).assign(group=np.where(data.y == "g0", "z", "a")).sample(frac=1, random_state=0)
    )
    found = filled(shuffled.iloc[:, ::-1], "group")[0].reindex_like(expected)
    assert (found.to_numpy() - 7) / 1000 == pytest.approx(expected.to_numpy(), abs=1e-6)


@pytest.mark.parametrize("kind", ["random", "lowest"])
def test_hidden_factors_inform_the_draws(kind):
    tables = [gaps(confounded(latent(50, [250, 250], seed=seed), 2), 0.15, kind) for seed in range(3)]
    true, false = np.mean([true_and_false_edges(fit(data), data) for data in tables], axis=0)
    assert true >= 46
    assert false <= 3


def test_more_variables_than_rows():
    data = gaps(latent(150, [40, 40]), 0.1)
    assert np.abs(filled(data.X, data.y)[0]).max(axis=None) < 2 * data.X.abs().max(axis=None)


def test_conditions_of_one_network_may_be_small_and_lack_a_variable():
    data = workloads.interventional(10, 5, rows=15, control_rows=400)
    X = gaps(data, 0.1).X
    X.loc[data.y == data.labels[1], X.columns[0]] = np.nan
    model = GIES(data.targets, engine="builtin", resamples=0).fit(X, data.y)
    assert true_and_false_edges(model, data) == (len(data.arcs), 0)
    means = fill_gaps(collect_groups(X, data.y), shared=True).means
    assert means[1, 0] == pytest.approx(X.iloc[:, 0].mean(), abs=0.05)


def test_new_rows_are_scored_on_what_they_hold():
    data = confounded(latent(20, [300]), 1)
    model, new = fit(data), gaps(data, 0.3).X[:8]
    networks, effects = model.result_.fitted, model.result_.factors.effects_in(0)
    mixing = np.linalg.inv(np.eye(20) - model.weights_["g0"].to_numpy())
    mean = networks.intercepts[0] @ mixing
    covariance = mixing.T * networks.variances[0] @ mixing + effects @ effects.T
    rows = zip(new.to_numpy(), new.notna().to_numpy(), strict=True)
    expected = [multivariate_normal(mean[on], covariance[on][:, on]).logpdf(row[on]) for row, on in rows]
    assert effects.size
    assert model.score(new, data.y[:8]) == pytest.approx(np.mean(expected))


def test_copies_with_gaps_are_still_refused():
    X = gaps(latent(12, [80]), 0.1).X
    with pytest.raises(InputError, match="'X1', 'copy'"):
        JointGES().fit(X.assign(copy=X["X1"]))


def test_error_and_drop_stay():
    X, y = collider()
    X.iloc[0, 0] = np.nan
    with pytest.raises(InputError, match=r"'A' \(1\)"):
        JointGES(missing="error").fit(X, y)
    with pytest.warns(UserWarning, match="399 of 400"):
        assert JointGES(missing="drop", engine="builtin").fit(X, y).n_samples_ == 399
    assert JointGES(engine="builtin").fit(X, y).n_samples_ == 400
