from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pcalg_joint import Graph, JointBIC, JointGES, Knowledge, ges
from pcalg_joint.data.checks import check_groups
from pcalg_joint.metrics import shd
from pcalg_joint.progress import Progress
from pcalg_joint.search.pacing import Pacer
from pcalg_joint.selection.sharing.model import weigh
from pcalg_joint.selection.sharing.prior import N_KNOTS, PriorLearner
from pcalg_joint.simulate import random_arcs, random_weights, sample, simulate_groups


def fit(data, **settings):
    return JointGES(engine="builtin", **settings).fit(data.X, data.y)


def mean_shd(model, data):
    return np.mean([shd(model.graphs_[label], data.graphs[label]) for label in data.labels])


def adjacencies(graph):
    return set(map(frozenset, graph.directed_edges + graph.undirected_edges))


def enumerated_probabilities(prior, correlations, sizes):
    """One edge's probability in each group, summed over all 2^K patterns."""
    knots, freedom = prior.knot_step * np.arange(N_KNOTS), sizes - 2.5
    z = np.sign(correlations) * np.sqrt(-freedom * np.log1p(-(correlations**2)))
    z = np.append(z, z @ np.sqrt(freedom / freedom.sum()))

    def look_up(table, row):
        return np.interp(np.log1p(abs(z[row])), knots, table[row])

    factors = np.exp([z[row] ** 2 / 2 + look_up(prior.log_factors, row) for row in range(len(z))])
    patterns = np.array(list(product([False, True], repeat=len(sizes))))[1:]
    mass = np.zeros(len(patterns))
    mass[-1] = np.exp(prior.log_alike) * factors[-1]
    for kind, form in product(range(len(prior.kinds)), range(len(prior.forms))):
        leanings = [look_up(prior.leanings[..., form ^ int(z[k] < 0)], k) for k in range(len(sizes))]
        chances = prior.chances[:, kind]
        terms = np.where(patterns, chances * factors[:-1] * leanings, 1 - chances)
        mass += prior.kinds[kind] * prior.forms[form] * terms.prod(axis=1)
    return expit(prior.log_odds + np.log(mass.sum())) * (mass @ patterns) / mass.sum()


@pytest.mark.parametrize("seed", range(8))
def test_probabilities_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(10, 200, size=1 + seed)
    data = sample(2, sizes.tolist(), [(0, 1)], rng.normal(0, 0.25, (len(sizes), 1)), random_state=rng)
    groups = check_groups(data.X, data.y)
    learner = PriorLearner(sizes - 1, 2, 20)
    with Progress("Weighing") as bar:
        fits = weigh(JointBIC(groups).table, learner, data.arcs, np.arange(2), np.zeros(2, int), Pacer(bar))[
            1
        ]
    expected = enumerated_probabilities(learner.prior, groups.correlations[:, 0, 1], sizes)
    np.testing.assert_allclose(fits.probabilities[:, 0], expected, atol=1e-6)


def test_the_prior_is_a_distribution():
    prior = PriorLearner(np.array([20, 300]), 50, 40).prior
    z = np.expm1(prior.knot_step * np.arange(N_KNOTS))
    density = np.exp(prior.log_factors[:2]) / np.sqrt(2 * np.pi)
    np.testing.assert_allclose((density[:, 1:] + density[:, :-1]) @ np.diff(z), 1, atol=0.03)
    np.testing.assert_allclose(prior.leanings @ prior.forms, 1)
    assert prior.kinds @ (1 - (1 - prior.chances).prod(axis=0)) + np.exp(prior.log_alike) == pytest.approx(1)


def test_weights_and_variances_are_least_squares_on_the_kept_edges():
    data = simulate_groups(15, [150, 90, 40], core_edges=25, private_edges=9, random_state=0)
    model = fit(data)
    assert model.edges_.probability.between(0.5, 1).all()
    assert len(model.edges_) < 3 * model.graph_.n_edges
    for label, node in product(data.labels, data.X):
        X, weights = data.X[data.y == label], model.weights_[label][node]
        X, kept = X - X.mean(), weights[weights != 0]
        np.testing.assert_allclose(kept, np.linalg.lstsq(X[kept.index], X[node], rcond=None)[0])
        assert model.variances_.loc[node, label] == pytest.approx(
            np.var(X[node] - X @ weights, ddof=1 + len(kept))
        )


@pytest.mark.parametrize("sizes", [[300], [150] * 3, [60] * 12])
def test_defaults_beat_the_paper_and_stay_within_the_union(sizes):
    ours = papers = 0
    for seed in range(4):
        data = simulate_groups(40, sizes, private_edges=12, random_state=seed)
        model = fit(data)
        ours += mean_shd(model, data)
        papers += mean_shd(fit(data, penalty=3 * np.log(40), refine=False, lasso="cv"), data)
        assert set().union(*map(adjacencies, model.graphs_.values())) == adjacencies(model.graph_)
    assert ours < (0.9 if len(sizes) == 1 else 0.4) * papers


def test_a_private_edge_among_many_groups_is_found():
    weights = np.zeros((400, 3))
    weights[:, 0], weights[::2, 1], weights[7, 2] = 0.8, -0.9, 0.9
    data = sample(6, [120] * 400, [(0, 1), (2, 3), (4, 5)], weights, 1.0, random_state=0)
    assert fit(data, refine=False).graph_.n_edges == 2
    assert fit(data).graphs_ == data.graphs


def test_without_revising_the_union_is_the_searchs():
    data = simulate_groups(30, [80] * 5, private_edges=20, random_state=1)
    assert fit(data, refine=False).graph_ == ges(JointBIC(data.X, data.y), "builtin")
    assert fit(data, penalty=15.0, revise=False).graph_ == fit(data, penalty=15.0, lasso="cv").graph_


@pytest.mark.parametrize("names", ["ABC", "BCA", "CAB"])
def test_the_member_is_the_one_that_leaves_the_groups_sparse(names):
    # The union is a triangle, and only two of its six DAGs let the first group be a collider.
    data = sample(3, [5000, 5000], [(0, 2), (1, 2), (0, 1)], [[0.8, 0.8, 0], [0, 0.7, 0.9]], random_state=0)
    a, b, c = names
    model = JointGES(refine=False, engine="builtin").fit(data.X.set_axis([a, b, c], axis=1), data.y)
    assert len(model.graph_.undirected_edges) == 3
    assert model.graphs_["g0"] == Graph(names, directed=[(a, c), (b, c)])


def test_a_required_edge_is_certain_in_every_group():
    data = simulate_groups(5, [50] * 3, core_edges=0, random_state=0)
    edges = fit(data, knowledge=Knowledge(required=[("X3", "X1")])).edges_
    assert edges[["source", "target"]].to_numpy().tolist() == [["X3", "X1"]] * 3
    np.testing.assert_allclose(edges.probability, 1)


def test_probabilities_are_calibrated():
    stated, held = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        weights = random_weights((4, 60), rng) * (rng.random((4, 60)) < 0.7)
        data = sample(50, [100] * 4, random_arcs(50, 60, rng), weights, random_state=rng)
        model = fit(data)
        stated += model.edges_.probability.tolist()
        truth = {label: adjacencies(dag) for label, dag in data.dags.items()}
        held += [{edge.source, edge.target} in truth[edge.group] for edge in model.edges_.itertuples()]
    means = pd.DataFrame({"stated": stated, "held": held}).groupby(np.digitize(stated, [0.75, 0.95])).mean()
    np.testing.assert_allclose(means.held, means.stated, atol=0.1)


@pytest.mark.parametrize(("p", "sizes"), [(5, [8, 8]), (300, [8, 8]), (50, [8, 20, 500]), (100, [10] * 30)])
def test_noise_gives_almost_no_edge(p, sizes):
    tables = (simulate_groups(p, sizes, core_edges=0, random_state=seed) for seed in range(15))
    assert np.mean([fit(data).graph_.n_edges for data in tables]) < 1


def test_revising_adds_few_edges_that_rest_on_outliers():
    X, y = np.random.default_rng(0).poisson(0.1, (1200, 300)), np.arange(1200) % 8
    searched, revised = (JointGES(refine=refine, engine="builtin").fit(X, y) for refine in (False, True))
    assert revised.graph_.n_edges <= searched.graph_.n_edges + 5


def test_an_edge_that_thousands_of_groups_agree_on_is_certain():
    weights = np.random.default_rng(0).uniform(1, 5, (2500, 1))
    edges = fit(sample(3, [40] * 2500, [(0, 1)], weights, 1.0, random_state=0)).edges_
    assert len(edges) == 2500
    np.testing.assert_allclose(edges.probability, 1, atol=0.01)


def test_revising_keeps_the_directions_that_many_tiny_groups_show():
    tables = [simulate_groups(30, [12] * 100, random_state=seed) for seed in range(4)]
    assert np.mean([shd(fit(data).graph_, data.graph) for data in tables]) < 3
