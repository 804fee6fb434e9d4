"""The defaults on skewed, heavy-tailed and zero-heavy data."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks import workloads
from pcalg_joint import GIES, JointBIC, JointGES, Knowledge, differential_edges, ges, stability_selection
from pcalg_joint.data.checks import check_groups
from pcalg_joint.metrics import shd
from pcalg_joint.progress import Progress
from pcalg_joint.scores.ranks import Ranks, looks_gaussian, tempered_squares
from tests.estimators.cases import ENGINES, assert_same_networks

NOISE = workloads.with_noise("lognormal", workloads.noise(100, [100] * 3))
NETWORK = workloads.with_noise("lognormal", workloads.paper(60, 3, 450, 15))


def pairs(graph):
    return set(map(frozenset, [*graph.directed_edges, *graph.undirected_edges]))


@pytest.mark.parametrize("kind", workloads.SKEWED)
def test_independent_columns_give_almost_no_edge(kind):
    data = workloads.with_noise(kind, workloads.noise(150, [500 if "98%" in kind else 100] * 3))
    models = [JointGES(), JointGES(refine=False), GIES(data.targets), GIES(data.targets, center="pooled")]
    for model in models:
        assert model.fit(data.X, data.y).graph_.n_edges <= 1


def test_a_penalty_given_as_a_number_changes_only_the_cost():
    penalty = JointGES(engine="builtin").fit(NOISE.X, NOISE.y).penalty_
    assert JointGES(penalty, engine="builtin").fit(NOISE.X, NOISE.y).graph_.n_edges <= 2
    union = JointGES(penalty, refine=False, lasso="cv", engine="builtin").fit_union(NOISE.X, NOISE.y)
    assert union == ges(JointBIC(NOISE.X, NOISE.y, penalty), "builtin")
    assert union.n_edges > 10


def test_resampling_does_not_bring_the_coincidences_back():
    assert stability_selection(JointGES(), NOISE.X, NOISE.y, n_subsamples=10).graph.n_edges <= 1
    assert len(differential_edges(JointGES(), NOISE.X, NOISE.y, n_subsamples=3)) <= 1


@pytest.mark.parametrize("kind", ["lognormal", "t(3)", "90% zeros"])
def test_true_edges_are_kept(kind):
    data = workloads.with_noise(kind, workloads.paper(100, 3, 600, 30))
    model, truth = JointGES(engine="builtin").fit(data.X, data.y), pairs(data.graph)
    found, unscreened = pairs(model.graph_), pairs(ges(JointBIC(data.X, data.y), "builtin"))
    assert len(found - truth) <= max(2, len(unscreened - truth) / 4)
    assert len(found & truth) >= 0.9 * len(truth)


@pytest.mark.parametrize("center", ["condition", "pooled"])
def test_gies_gains_from_the_rank_screen(center):
    data = workloads.with_noise("lognormal", workloads.interventional(100, 10, 50, 200))
    model = GIES(data.targets, center=center, engine="builtin").fit(data.X, data.y)
    errors = shd(model.graph_, data.graph)
    assert errors < 0.8 * shd(model.set_params(rank_screen=False).fit(data.X, data.y).graph_, data.graph)


def test_knowledge_holds():
    union = JointGES(15.0, engine="builtin").fit_union(NOISE.X, NOISE.y)
    required = [*union.directed_edges, *union.undirected_edges][:1]
    model = JointGES(knowledge=Knowledge(required=required)).fit(NOISE.X, NOISE.y)
    assert model.graph_.directed_edges == required


@pytest.mark.parametrize("engine", ENGINES)
def test_order_units_signs_and_engine_change_nothing(engine):
    rng, X, y = np.random.default_rng(0), NETWORK.X, NETWORK.y
    scales = pd.Series(rng.choice([-1e3, -1, 1e-3, 7], X.shape[1]), X.columns)
    rows = rng.permutation(len(X))
    moved = (X * scales + 5).iloc[rows, rng.permutation(X.shape[1])]
    expected = JointGES(engine="builtin").fit(X, y)
    assert_same_networks(expected, JointGES(engine=engine).fit(moved, y[rows]), scales)


@pytest.mark.parametrize("shape", [(5, 1, 10), (100, 3, 600), (300, 8, 64), (20, 50, 500)])
def test_gaussian_networks_pass_for_gaussian(shape):
    tables = [workloads.paper(*shape, 0, seed) for seed in range(20)]
    assert all(looks_gaussian(check_groups(data.X, data.y)) for data in tables)


def test_scores_are_normal_quantiles_of_mean_ranks():
    counts = np.random.default_rng(0).poisson(2, (3, 80))
    with Progress("") as bar:
        scores = Ranks.of(stats.zscore(counts, axis=1), np.zeros(80, int), np.ones(80), bar).scores
    expected = stats.zscore(stats.norm.ppf((stats.rankdata(counts, axis=1) - 0.5) / 80), axis=1)
    np.testing.assert_allclose(scores * np.sqrt(80), expected)


def test_the_tail_between_sparse_columns_is_no_lighter_than_the_exact_one():
    n, m = 1000, 20
    column = stats.zscore(np.arange(n) < m)[None]
    with Progress("") as bar:
        lumpiness = Ranks.of(column, np.zeros(n, int), np.ones(n), bar).lumpiness
    shared = np.arange(2, 10)
    squares = tempered_squares((shared * n - m * m) / (m * (n - m)), lumpiness**2, n)
    ratio = stats.chi2.logsf(n * squares, 1) / stats.hypergeom.logsf(shared - 1, n, m, m)
    assert ((ratio > 0.8) & (ratio < 1.05)).all()
