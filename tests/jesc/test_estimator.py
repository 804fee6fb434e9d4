"""What a fitted JESC says, against formulas and simulated truth."""

import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedKFold, cross_val_score

from pcalg_joint import JESC, InputError
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.jesc.diagnostics import Diagnostics
from pcalg_joint.jesc.sampling import RunLength
from pcalg_joint.metrics import mcc
from pcalg_joint.simulate import random_arcs, random_weights, sample, simulate_groups
from tests.jesc.enumeration import exact_posterior, inclusion

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def data():
    return simulate_groups(40, [120, 60, 90], private_edges=12, random_state=0)


@pytest.fixture(scope="module")
def model(data):
    return JESC(data.order).fit(data.X, data.y)


def accuracy(model, data):
    return np.mean([mcc(model.graphs_[label], data.dags[label]) for label in data.labels])


def test_probabilities_and_differences_agree_with_enumeration():
    data = simulate_groups(4, [25, 15, 20], core_edges=3, private_edges=2, random_state=3)
    model = JESC(data.order, prior="poisson", coupling=0.2, n_chains=32).fit(data.X, data.y)
    blocks = [(table - table.mean()).to_numpy() for _, table in data.X[data.order].groupby(data.y)]
    costs = np.log([1, 3, 6, 6]) + np.arange(4) * np.log(1.999) / 2
    weights = [(0.999 * len(block) + 0.1) / 2 for block in blocks]
    states, chances = exact_posterior(blocks, 3, weights, [costs] * 3, [0, 0, 0.4, 1.2])
    *sources, target = data.order
    found = [model.probabilities_[label].loc[sources, target] for label in data.labels]
    np.testing.assert_allclose(found, inclusion(states, chances), atol=0.015)

    differences = model.differences(minimum=0).query("target == @target")
    assert len(differences) >= 12
    for row in differences.itertuples():
        held = states[:, :, sources.index(row.source)]
        only = held[:, data.labels.index(row.present_in)] & ~held[:, data.labels.index(row.absent_in)]
        assert row.probability == pytest.approx(chances @ only, abs=0.02)


def test_the_tables_agree_with_one_another(model, data):
    assert model.converged_
    assert (model.order_, model.order_is_estimated_) == (data.order, False)
    assert (model.edges_.direction_probability == 1).all()
    for label, edges in model.edges_.groupby("group"):
        probabilities, weights = model.probabilities_[label], model.weights_[label]
        assert (probabilities > 0.5).equals(model.graphs_[label].to_pandas())
        assert (probabilities > 0.5).equals(weights != 0)
        assert not np.tril(probabilities.loc[data.order, data.order]).any()
        assert [probabilities.loc[pair] for pair in zip(edges.source, edges.target, strict=True)] == list(
            edges.probability
        )
    assert model.graph_.to_pandas().equals(sum(graph.to_pandas() for graph in model.graphs_.values()) > 0)
    ranked = model.edge_probabilities(0.5)
    assert len(ranked.merge(model.edges_)) == len(ranked) == len(model.edges_)
    assert set(model.differences(["g2", "g0"]).present_in) == {"g0", "g2"}


def test_weights_are_least_squares_and_give_the_precision(model, data):
    table, weights = data.X[data.y == "g1"], model.weights_["g1"]
    residuals = (table - table.mean()) @ (np.eye(40) - weights)
    assert np.abs((table.T @ residuals).to_numpy()[weights != 0]).max() < 1e-8
    np.testing.assert_allclose(model.variances_["g1"], residuals.var(ddof=0), rtol=0.02)
    mixing = np.linalg.inv(np.eye(40) - weights)
    covariance = mixing.T @ np.diag(model.variances_["g1"]) @ mixing
    np.testing.assert_allclose(model.precision("g1") @ covariance, np.eye(40), atol=1e-8)


def test_draws_follow_the_conjugate_posterior():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(40, 2)) @ [[1, 0.8], [0, 0.6]] * [10, 0.1]
    X = np.column_stack([causes, causes @ [0.5, -50] + rng.normal(size=40)])
    model = JESC([0, 1, 2], prior="poisson", alpha=0.8, gamma=0.5, nu0=3).fit(X)
    centred = X - X.mean(axis=0)
    fitted, (rss,), *_ = np.linalg.lstsq(centred[:, :2], centred[:, 2], rcond=None)
    variance = stats.invgamma((0.8 * 40 + 3) / 2, scale=0.8 * rss / 2)

    variances = model.draw_variances(4000).query("node == 2").variance.to_numpy()
    weights = (
        model.draw_weights(4000).query("target == 2").pivot(index="draw", columns="source", values="weight")
    )
    root = np.linalg.cholesky((0.8 + 0.5) * centred[:, :2].T @ centred[:, :2])
    whitened = (weights.to_numpy() - fitted) @ root / np.sqrt(variances)[:, None]
    assert stats.kstest(variances, variance.cdf).pvalue > 0.001
    assert stats.kstest(whitened.ravel(), "norm").pvalue > 0.001
    np.testing.assert_allclose(np.cov(whitened.T), np.eye(2), atol=0.08)
    assert model.variances_.iloc[2, 0] == pytest.approx(variance.median())
    interval = model.variance_intervals(0.8).query("node == 2")[["low", "high"]].iloc[0]
    np.testing.assert_allclose(interval, variance.interval(0.8), rtol=0.04)


def test_intervals_cover_the_truth(model, data):
    weights, variances = model.weight_intervals(0.9, minimum=0.9), model.variance_intervals(0.9)
    truth = [data.weights(row.group).loc[row.source, row.target] for row in weights.itertuples()]
    assert np.mean((weights.low <= truth) & (truth <= weights.high)) == pytest.approx(0.9, abs=0.08)
    truth = [data.variances[int(row.group[1:]), int(row.node[1:])] for row in variances.itertuples()]
    assert np.mean((variances.low <= truth) & (truth <= variances.high)) == pytest.approx(0.9, abs=0.08)


def test_learned_coupling_helps_related_groups(model, data):
    alone = JESC(data.order, coupling=0).fit(data.X, data.y)
    assert model.coupling_ > 1
    assert alone.coupling_ == pytest.approx(0)
    assert accuracy(model, data) > accuracy(alone, data) + 0.03


def test_unrelated_groups_learn_their_sparsity_and_no_coupling():
    rng = np.random.default_rng(0)
    present = rng.random((3, 780)) < 0.05
    weights = present * np.copysign(0.5, random_weights(present.shape, rng))
    data = sample(40, [200] * 3, random_arcs(40, 780, rng), weights, random_state=rng)
    model = JESC(data.order).fit(data.X, data.y)
    assert model.edges_.equals(JESC(data.order, coupling=0).fit(data.X, data.y).edges_)
    assert model.posterior_.prior.rewards[1] == pytest.approx(np.log(0.05 / 0.95), abs=0.3)


def test_an_edge_that_one_group_lacks_is_found_among_shared_ones():
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.4, 0.8, (3, 90)) * rng.choice([-1, 1], (3, 90))
    weights[2, :5] = 0
    data = sample(60, [150] * 3, random_arcs(60, 90, rng), weights, random_state=rng)
    found = JESC(data.order).fit(data.X, data.y).differences(["g0", "g2"], minimum=0.5)
    lacking = {tuple(data.X.columns[arc]) for arc in data.arcs[:5]}
    called = set(zip(found.source, found.target, strict=True))
    assert len(called & lacking) >= 4
    assert len(called - lacking) <= 1


def test_the_twin_of_a_very_strong_parent_is_no_parent():
    rng = np.random.default_rng(0)
    arcs = [(0, 1), (0, 2), *((j, j + 1) for j in range(3, 20))]
    data = sample(21, [40] * 20, arcs, [30, 30] + [0.5] * 17, random_state=rng)
    assert JESC(data.order).fit(data.X, data.y).dag_ == data.dag


def test_a_fixed_coupling_is_kept_while_the_sparsity_is_learned(data):
    model = JESC(data.order, coupling=1.5).fit(data.X, data.y)
    assert model.coupling_ == pytest.approx(1.5)
    assert accuracy(model, data) > 0.8


@pytest.mark.parametrize("prior", ["learned", "complexity"])
@pytest.mark.parametrize("support", ["common", "identical"])
def test_a_common_support_has_one_graph_and_each_groups_own_weights(data, prior, support):
    model = JESC(data.order, prior=prior, support=support).fit(data.X, data.y)
    assert model.graphs_["g0"] == model.graphs_["g2"] == model.graph_
    assert not model.weights_["g0"].equals(model.weights_["g2"])
    assert model.differences().empty
    assert model.draw_weights(3).groupby(["draw", "source", "target"]).weight.nunique().eq(3).all()


def test_hitting_the_bound_is_reported(data):
    with pytest.warns(PcalgJointWarning, match="not converged after 256 sweeps.*max_sweeps"):
        model = JESC(data.order, n_chains=1, max_sweeps=300, prior="poisson").fit(data.X, data.y)
    assert not model.converged_
    assert (model.diagnostics_.query("not converged").sweeps == 256).all()


def test_chains_that_cannot_converge_stop_short_of_the_bound():
    assert not RunLength(4, "auto", 16384).allows_more(Diagnostics(512, 2.0, 15, False))
    assert RunLength(4, "auto", 16384).allows_more(Diagnostics(512, 1.05, 100, False))
    assert RunLength(4, "auto", 16384).allows_more(Diagnostics(128, 2.0, 15, False))


def test_a_few_nodes_that_stopped_short_run_again(data, monkeypatch):
    monkeypatch.setattr("pcalg_joint.jesc.sampling._FAIR_TRIAL", 0)
    monkeypatch.setattr(Diagnostics, "sweeps_needed", lambda self: np.inf)
    monkeypatch.setattr("pcalg_joint.jesc.fitting._FEW_NODES", 0)
    hasty = JESC(data.order, n_chains=1)
    with pytest.warns(PcalgJointWarning, match="not converged after 128 sweeps"):
        hasty.fit(data.X, data.y)
    monkeypatch.setattr("pcalg_joint.jesc.fitting._FEW_NODES", 40)
    assert hasty.fit(data.X, data.y).converged_


def test_scikit_learn_conventions(model, data):
    copy = pickle.loads(pickle.dumps(model))
    assert copy.probabilities_["g0"].equals(model.probabilities_["g0"])
    assert copy.draw_weights(2).equals(model.draw_weights(2))
    fresh = clone(model)
    assert fresh.get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        fresh.differences()
    empty = clone(model).set_params(max_parents=0)
    folds = StratifiedKFold(2)
    scores = [cross_val_score(own, data.X, data.y, cv=folds) for own in (fresh, empty)]
    assert (scores[0] > scores[1]).all()


@pytest.mark.parametrize(
    ("method", "argument", "message"),
    [
        ("edge_probabilities", 2, "minimum"),
        ("weight_intervals", 95, "level"),
        ("draw_weights", 0, "n_draws"),
        ("draw_variances", 10**12, "memory"),
        ("precision", "G1", "nearest name is 'g1'"),
        ("differences", "g1", "at least two"),
    ],
)
def test_summaries_refuse_bad_arguments(model, method, argument, message):
    with pytest.raises(InputError, match=message):
        getattr(model, method)(argument)
