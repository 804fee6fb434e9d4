import numpy as np
import pandas as pd
import pytest

from benchmarks.workloads.counts import bulk, cells, confounded_cells, hub_cells, latent, sequenced
from pcalg_joint import JESC, JointGES, adjust_covariates
from pcalg_joint.data.checks import collect_groups
from pcalg_joint.errors import InputError, PcalgJointWarning
from pcalg_joint.prepare.counts import noise
from pcalg_joint.prepare.counts.levels import latent_levels

pytestmark = pytest.mark.filterwarnings("ignore:.*oo rarely detected")


def model(**settings):
    return JointGES(**{"engine": "builtin", "resamples": 0, "factors": 0, **settings})


def fit(data, X=None, **settings):
    return model(**settings).fit(data.X if X is None else X, data.y, library_size=data.library_size)


def pairs(fitted):
    return set(map(frozenset, zip(fitted.edges_["source"], fitted.edges_["target"], strict=True)))


def true_and_false(fitted, data):
    truth = set(map(frozenset, data.X.columns.to_numpy()[data.arcs].tolist()))
    return len(pairs(fitted) & truth), len(pairs(fitted) - truth)


def readings_of(data, shared=False):
    groups = collect_groups(data.X, data.y, "estimate", shared, library_size=data.library_size)
    return latent_levels(groups, True, shared)[0]


def test_a_reading_is_its_level_plus_noise_of_the_stated_variance():
    data = cells(10_000, p=12, n_edges=0)
    readings = readings_of(data)
    levels = data.levels[data.y == "g0"].to_numpy()
    values = readings.values(0) - readings.means[0]
    np.testing.assert_allclose((values * levels).mean(axis=0) / levels.var(axis=0), 1, atol=0.06)
    np.testing.assert_allclose((values - levels).var(axis=0), readings.noise[0], rtol=0.1)


@pytest.mark.parametrize("dispersion", [0, 0.2])
def test_many_cells_do_not_make_false_edges(dispersion):
    data = cells(6000, 1, dispersion=dispersion)
    true, false = true_and_false(fit(data), data)
    assert true >= 47
    assert false <= 4
    normalised = np.log1p(data.X.div(data.library_size, axis=0) * 1e4)
    assert true_and_false(fit(data, normalised, counts=False), data)[1] > 20


def test_low_counts_in_very_many_cells_make_no_false_edge():
    data = cells(60_000, p=25, log_mean=(0, 0.5))
    assert true_and_false(fit(data), data) == (25, 0)


def test_weights_are_those_of_the_levels_at_any_depth():
    data = cells(6000, 2, depth=[1, 4])
    fitted = model().fit_groups(data.X, data.y, union=data.dag, library_size=data.library_size)
    edges = fitted.edges_[fitted.edges_["directed"]]
    for label, own in edges.groupby("group"):
        truth = data.weights(label).stack()[list(zip(own["source"], own["target"], strict=True))]
        assert np.median(own["weight"].to_numpy() / truth) == pytest.approx(1, abs=0.07)
    assert fitted.worth_["g1"] > 2 * fitted.worth_["g0"]


@pytest.mark.parametrize("sizes", [None, "row totals"])
def test_depth_may_be_measured_on_the_linked_genes_alone(sizes):
    data = cells(5000, 3)
    fitted = model().fit(data.X, data.y, library_size=sizes and data.X.sum(axis=1))
    true, false = true_and_false(fitted, data)
    assert true >= 47
    assert false <= 4


INDEPENDENT = {
    "cells": lambda: cells(2000, n_edges=0),
    "bulk": lambda: bulk(n_edges=0),
    "sparse": lambda: cells(1000, p=200, n_edges=0, log_mean=(-2.5, 1.5), size_spread=0.6),
}


@pytest.mark.parametrize("logged", [False, True])
@pytest.mark.parametrize("kind", INDEPENDENT)
def test_depth_makes_no_network(kind, logged):
    data = INDEPENDENT[kind]()
    fitted = model().fit(np.log1p(data.X) if logged else data.X, data.y)
    assert fitted.plan_.counts
    assert len(pairs(fitted)) <= 1


@pytest.mark.parametrize("form", ["log1p", "log2", "normalised", "log-normalised"])
def test_every_form_of_the_counts_gives_the_same_readings(form):
    data = cells(300, log_mean=(0, 0.8))
    X = data.X.div(data.library_size, axis=0) * 1e4 if "normalised" in form else data.X
    X = {"normalised": X, "log2": np.log2(1 + X)}.get(form, np.log1p(X)).astype(np.float32)
    sizes = None if "normalised" in form else data.library_size
    readings, _ = latent_levels(collect_groups(X, data.y, library_size=sizes), "auto", False)
    np.testing.assert_allclose(readings.columns, readings_of(data).columns, atol=1e-4)


@pytest.mark.parametrize("sizes", ["none", "totals", "sums of the normalised values"])
def test_a_few_normalised_genes_need_no_count_of_one_in_each_cell(sizes):
    data = cells(500, p=12, log_mean=(1.4, 0.4))
    assert (data.X == 1).any(axis=1).mean() < 0.8
    X = np.log1p(data.X.div(data.library_size, axis=0) * 1e4)
    given = {"none": None, "totals": data.library_size}.get(sizes, np.full(1000, 1e4))
    readings, _ = latent_levels(collect_groups(X, data.y, library_size=given), "auto", False)
    assert np.abs(readings.columns - readings_of(data).columns).mean() < 0.02


@pytest.mark.parametrize("has_sizes", [True, False])
def test_the_order_of_rows_and_columns_changes_nothing(has_sizes):
    data, rng = cells(600, 4, p=30, log_mean=(-0.5, 1.6)), np.random.default_rng(0)
    table = data.X.assign(group=data.y, **({"size": data.library_size} if has_sizes else {}))
    shuffled = table.iloc[rng.permutation(len(table)), rng.permutation(table.shape[1])]
    first, second = (
        model().fit(own, "group", library_size="size" if has_sizes else None).weights_["g0"]
        for own in (table, shuffled)
    )
    assert first.to_numpy().any()
    pd.testing.assert_frame_equal(first, second, check_like=True, atol=1e-6)


def test_a_gene_that_is_too_sparse_in_a_group_has_no_edges_there():
    data = cells(1500, p=20)
    X, linked = data.X.copy(), data.X.columns[data.arcs[0]].tolist()
    X.loc[data.y == "g1", linked] = 0
    X.loc[len(X) - 1, linked] = 5
    with pytest.warns(PcalgJointWarning, match=f"Too rarely detected.*'{linked[0]}'.* in group 'g1'"):
        fitted = fit(data, X)
    edges = fitted.edges_
    assert set(edges["group"][edges["source"].isin(linked) | edges["target"].isin(linked)]) == {"g0"}
    unmeasured = fitted.result_.counts.table().query("signal.isna()")
    assert set(zip(unmeasured["node"], unmeasured["group"], strict=True)) == {(own, "g1") for own in linked}


def test_rows_without_counts_are_left_out_and_gaps_are_allowed():
    data = cells(2000, 5, p=30)
    X = data.X.mask(np.random.default_rng(0).random(data.X.shape) < 0.03)
    X.iloc[:3] = 0
    with pytest.warns(PcalgJointWarning) as caught:
        fitted = model().fit(X, data.y)
    assert any("Left out 3 sample(s) that have no counts" in str(own.message) for own in caught)
    assert fitted.n_samples_ == 3997
    true, false = true_and_false(fitted, data)
    assert true >= 27
    assert false <= 4


def test_conditions_keep_their_shifts_and_pool_their_rows():
    fold = np.ones((30, 30))
    np.fill_diagonal(fold[1:], 0.25)
    data = sequenced(latent(30, [3000] + [100] * 29), fold=fold)
    readings = readings_of(data, shared=True)
    levels = noise.remove_noise(readings, shared=True)
    means = levels.means[[levels.labels.index(label) for label in data.labels]]
    shifts = means[1:] - means[0]
    assert shifts.diagonal().mean() == pytest.approx(np.log(0.25), abs=0.08)
    assert shifts[fold[1:] == 1].mean() == pytest.approx(0, abs=0.03)
    truth = data.levels.cov().to_numpy()
    found = np.cov(levels.pooled().values(0).T)
    assert np.median(found[*data.arcs.T] / truth[*data.arcs.T]) == pytest.approx(1, abs=0.1)


def test_a_condensed_table_gives_the_weights_of_all_its_rows(monkeypatch):
    data = cells(3000, 6, p=20)
    whole = fit(data, rank_screen=False)
    monkeypatch.setattr("pcalg_joint.prepare.condensed._VALUES_KEPT", 20_000)
    prepared = model().prepared(data.X, data.y, library_size=data.library_size)
    assert prepared.groups.sizes.tolist() == [500, 500]
    condensed = fit(data, rank_screen=False)
    assert condensed.n_samples_ == 6000
    assert len(pairs(condensed) ^ pairs(whole)) <= 1
    assert condensed.worth_["g0"] == pytest.approx(whole.worth_["g0"], rel=0.15)


def test_a_batch_and_a_hidden_factor_come_out_of_counts():
    rng, levels = np.random.default_rng(7), latent(50, [3000, 3000], 7)
    batch = rng.integers(3, size=6000)
    levels.X.iloc[:] += rng.normal(0, 0.4, (3, 50))[batch] + np.outer(
        rng.normal(size=6000), rng.normal(0, 0.4, 50)
    )
    data = sequenced(levels, 7)
    facts = {"library_size": data.library_size, "covariates": batch.astype(str)}
    fitted = model(factors="auto").fit(data.X, data.y, **facts)
    true, false = true_and_false(fitted, data)
    assert fitted.n_factors_ >= 1
    assert true >= 45
    assert false <= 6


@pytest.mark.parametrize("logged", [False, True])
def test_columns_beside_the_genes_are_left_as_they_are(logged):
    data, rng = bulk(150, p=60, n_edges=0), np.random.default_rng(0)
    others = {"age": rng.integers(40, 80, 300), "sex": rng.integers(2, size=300)}
    others["score"] = 2 * data.levels["X0"] + rng.normal(0, 0.3, 300)
    X = np.log1p(data.X) if logged else data.X
    X = pd.DataFrame(others).join(X) if not logged else X.assign(age=others["age"], score=others["score"])
    readings, _ = latent_levels(collect_groups(X, data.y, library_size=data.library_size), "auto", False)
    kept = X.columns.isin(list(others))
    assert readings.names == tuple(X.columns)
    assert (readings.noise[0] == 0).tolist() == kept.tolist()
    np.testing.assert_allclose(readings.values(0)[:, kept], X.loc[data.y == "g0", kept], atol=1e-9)
    assert pairs(fit(data, X)) == {frozenset(["X0", "score"])}


@pytest.mark.parametrize("logged", [False, True])
def test_a_gene_that_is_lowest_in_the_largest_cells_is_still_a_gene(logged):
    data, rng = cells(500, p=20), np.random.default_rng(0)
    X = data.X.assign(steady=rng.poisson(rng.lognormal(3, 0.6, 1000)))
    groups = collect_groups(np.log1p(X) if logged else X, data.y, library_size=data.library_size)
    assert latent_levels(groups, "auto", False)[0].noise.all()


def test_a_programme_of_genes_without_variance_of_their_own_is_a_factor():
    data, rng = cells(1000, p=30), np.random.default_rng(0)
    rates = data.library_size[:, None] / 1e4 * np.exp(1.5 + rng.normal(0, 0.4, (2000, 1)))
    X = data.X.join(pd.DataFrame(rng.poisson(np.tile(rates, 30))).add_prefix("RP"))
    fitted = fit(data, X, factors="auto")
    assert fitted.plan_.factors == 1
    assert true_and_false(fitted, data)[1] <= 3


@pytest.mark.parametrize("has_gaps", [False, True])
def test_strong_factors_leave_no_products_of_their_scores(has_gaps):
    data = confounded_cells(2000, 1)
    X = data.X.mask(np.random.default_rng(0).random(data.X.shape) < 0.01) if has_gaps else data.X
    fitted = fit(data, X, factors="auto")
    true, false = true_and_false(fitted, data)
    assert fitted.plan_.factors == 2
    assert true >= 47
    assert false <= 3


def test_readings_under_strong_factors_do_not_depend_on_the_layout():
    data, rng = confounded_cells(1200, 2), np.random.default_rng(0)
    rows, genes = rng.permutation(2400), rng.permutation(50)
    tables = []
    for X, kept in ((data.X, np.arange(2400)), (data.X.iloc[rows, genes], rows)):
        groups = collect_groups(X, np.asarray(data.y)[kept], library_size=data.library_size[kept])
        readings, _ = latent_levels(groups, True, False)
        tables.append(pd.DataFrame(readings.columns.T, kept[readings.rows], readings.names))
    pd.testing.assert_frame_equal(*tables, check_like=True, atol=1e-6)


def test_a_gene_that_follows_a_factor_closely_is_no_hub_at_low_counts():
    data = confounded_cells(2000, 3, q=1, log_mean=(-1, 0.8))
    fitted = fit(data, data.X, factors="auto")
    assert fitted.plan_.factors == 1
    assert true_and_false(fitted, data)[1] <= 8


@pytest.mark.parametrize(("seed", "log_mean"), [(0, 1), (3, 1), (4, 0)])
def test_a_counted_hub_keeps_its_edges_and_is_no_factor(seed, log_mean):
    data = hub_cells(2000, seed, log_mean=(log_mean, 0.8))
    fitted = fit(data, data.X, factors="auto")
    true, false = true_and_false(fitted, data)
    assert fitted.plan_.factors == 0
    assert true >= 19
    assert false <= 1


def test_adjusted_counts_are_still_counts():
    data = cells(1000, p=20)
    facts = {"covariates": np.arange(2000) % 2 == 0, "library_size": data.library_size}
    adjusted = model(counts=True).fit(adjust_covariates(data.X, data.y, **facts))
    pd.testing.assert_frame_equal(adjusted.edges_, model().fit(data.X, data.y, **facts).edges_)


def test_jesc_reads_counts():
    data = cells(2000, 8, p=20)
    true, false = true_and_false(JESC().fit(data.X, data.y, library_size=data.library_size), data)
    assert true >= 18
    assert false <= 2


def test_new_counts_score_better_under_their_network_than_under_none():
    data = cells(2000, 9, p=30)
    scores = [
        model(**settings).fit(data.X[::2], data.y[::2]).score(data.X[1::2], data.y[1::2])
        for settings in ({}, {"penalty": 1e9})
    ]
    assert scores[0] > scores[1] + 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda X: X - X.mean(), "some values are negative"),
        (lambda X: np.log(X + 1.7), "look like logarithms"),
        (lambda X: X.iloc[:, :3], "library_size"),
    ],
)
def test_what_cannot_be_modelled_is_refused(change, cause):
    data = cells(200)
    with pytest.raises(InputError, match=cause):
        model(counts=True).fit(change(data.X), data.y)
