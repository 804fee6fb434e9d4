"""Probabilities and arrows that carry the doubt about the graph."""

from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import betaln, softmax
from sklearn.datasets import load_breast_cancer

from pcalg_joint import GIES, JESC, Graph, InputError, JointBIC, JointGES, Knowledge
from pcalg_joint.data.checks import check_groups, collect_groups
from pcalg_joint.progress import Progress
from pcalg_joint.search.pacing import Pacer
from pcalg_joint.selection.families import Families
from pcalg_joint.selection.sharing.model import Setting, new_family_memo, walk, weigh
from pcalg_joint.selection.sharing.prior import PriorLearner
from pcalg_joint.simulate import sample, simulate_groups, simulate_interventions
from pcalg_joint.support.halves import search_halves
from pcalg_joint.support.misfit import judge_residuals
from pcalg_joint.support.ridge import Ridge
from tests.analysis.designs import pairs
from tests.estimators.cases import TRUTH, collider_table


def fit(X, y=None, **settings):
    return JointGES(engine="builtin", **settings).fit(X, y)


def dense_cohort(seed, n=120, p=40):
    """Many small effects, as in real tables: no sparse DAG is right."""
    rng = np.random.default_rng(seed)
    weights = np.triu(np.random.default_rng(0).standard_t(3, (p, p)) * 0.08, 1)
    return pd.DataFrame(rng.normal(size=(n, p)) @ np.linalg.inv(np.eye(p) - weights))


def every_dag(size):
    for ways in product((0, 1, -1), repeat=size * (size - 1) // 2):
        arcs = [pair[::way] for pair, way in zip(combinations(range(size), 2), ways, strict=True) if way]
        if nx.is_directed_acyclic_graph(nx.DiGraph(arcs)):
            yield np.array(sorted(arcs, key=lambda arc: arc[1]), np.int64).reshape(-1, 2)


def test_the_chain_draws_from_the_enumerated_posterior():
    data = sample(3, [50, 50], [(0, 1), (1, 2)], 0.35, 1.0, random_state=3)
    table, learner = JointBIC(data.X, data.y).table, PriorLearner(np.array([49, 49]), 3, 20)
    dags, log_posterior = list(every_dag(3)), []
    with Progress("Drawing") as bar:
        for arcs in dags:
            out, into = (np.bincount(ends, minlength=3) for ends in arcs.T)
            urns = ((out + into) * np.log(2) + betaln(out + 1, into + 1)).sum()
            log_posterior.append(weigh(table, learner, arcs, into, np.zeros(3, int), Pacer(bar))[0] + urns)
        setting, pairs = Setting(np.arange(3), None, bar), np.array(list(combinations(range(3), 2)))
        start, stretches = setting.sets_of(dags[0]), [np.ones(5)] * 3000
        draws = list(walk(table, learner.prior, start, pairs, stretches, setting, [0], new_family_memo(99)))

    def adjacency(arcs):
        return Graph.from_indices(range(3), arcs).to_pandas().to_numpy(float)

    expected = np.tensordot(softmax(log_posterior), [adjacency(arcs) for arcs in dags], 1)
    assert 0.1 < expected[0, 1] + expected[1, 0] < 0.99 or 0.1 < expected[1, 2] + expected[2, 1] < 0.99
    np.testing.assert_allclose(np.mean([adjacency(arcs) for arcs in draws], axis=0), expected, atol=0.06)


def test_a_collider_is_sure_and_a_chain_has_no_arrows():
    model = fit(*collider_table())
    assert model.graphs_["one"] == TRUTH
    assert (model.edges_[["probability", "direction_probability"]] > 0.9).all(axis=None)
    chain = sample(3, [500], [(0, 1), (1, 2)], 0.8, random_state=0)
    edges = fit(chain.X).edges_
    assert len(edges) == 2
    assert not edges.directed.any()
    assert edges.direction_probability.between(0.1, 0.9).all()


@pytest.mark.parametrize("estimator", ["JointGES", "GIES"])
def test_candidates_are_ranked_and_agree_with_the_edges(estimator):
    data = simulate_interventions(25, [80, 40, 40], [[], [1], [2]], random_state=1)
    model = JointGES(engine="builtin") if estimator == "JointGES" else GIES(data.targets, engine="builtin")
    ranked = model.fit(data.X, data.y).edge_probabilities(0)
    assert (np.diff(ranked.probability) < 1e-8).all()
    assert len(model.edge_probabilities()) == (ranked.probability > 0.05).sum() < len(ranked)
    kept, keys = ranked[ranked.kept].drop(columns="kept"), ["source", "target", "group"]
    assert (kept.probability > 0.5).all()
    pd.testing.assert_frame_equal(
        *(table.set_index(keys).sort_index() for table in (kept, model.edges_[kept.columns]))
    )


def test_ties_are_settled_by_the_evidence():
    data = sample(4, [400], [(0, 1), (2, 3)], [0.45, 0.42], 1.0, random_state=2)
    best = fit(data.X).edge_probabilities().iloc[0]
    strengths = data.X.corr().abs()
    assert strengths.loc[best.source, best.target] == max(strengths.X0.X1, strengths.X2.X3)


def test_a_single_fit_claims_no_probability():
    model = fit(*collider_table(), resamples=0)
    assert list(model.edges_) == ["source", "target", "group", "weight", "directed"]
    with pytest.raises(InputError, match="resamples"):
        model.edge_probabilities()
    assert fit(*collider_table(), resamples=6).plan_.resamples == 6


def test_sure_edges_come_back_in_a_second_cohort():
    confirmed = []
    for seed in range(0, 8, 2):
        first, second = (fit(dense_cohort(own), factors=0) for own in (seed, seed + 1))
        sure, other = first.edges_.query("probability > 0.9"), second.graph_.to_networkx().to_undirected()
        confirmed += map(other.has_edge, sure.source, sure.target)
        assert first.result_.support.agreement < 0.7
    assert len(confirmed) > 8
    assert np.mean(confirmed) >= 0.75


def as_counts(levels, rng):
    return pd.DataFrame(rng.poisson(np.exp(3 + levels / 2)))


def with_gaps(levels, rng):
    return levels.mask(rng.random(levels.shape) < 0.15)


@pytest.mark.parametrize("estimator", [JointGES(engine="builtin"), JESC(range(40))])
@pytest.mark.parametrize(("measured", "least"), [(as_counts, 0.9), (with_gaps, 0.7)])
def test_a_pilot_does_not_vouch_for_its_own_edges(estimator, measured, least):
    studies = []
    for seed in range(6):
        levels = dense_cohort(seed, 300) * np.random.default_rng(seed).lognormal(0, 0.3, (300, 1))
        studies.append(estimator.fit(measured(levels, np.random.default_rng(seed))).edges_)
    confirmed = [
        pair in pairs(other)
        for own, other in permutations(studies, 2)
        for pair in pairs(own.query("probability > 0.9"))
    ]
    assert len(confirmed) > 60
    assert np.mean(confirmed) >= least


def test_the_vote_heeds_knowledge_and_the_cap():
    knowledge = Knowledge(required=[(30, 31)], regulators=range(20, 40))
    model = fit(dense_cohort(0), knowledge=knowledge, max_parents=1, factors=0)
    assert model.edge_probabilities(0).source.min() >= 20
    assert model.edges_.target.is_unique
    required = model.edges_.query("source == 30 and target == 31").iloc[0]
    assert required.directed
    assert required.probability > 0.99


def test_a_number_changes_the_cost_of_the_vote_too():
    data = simulate_groups(30, [100, 100], random_state=0)
    own = fit(data.X, data.y)
    counts = [fit(data.X, data.y, penalty=times * own.penalty_).graph_.n_edges for times in (1, 4, 1000)]
    assert own.graph_.n_edges == counts[0] > counts[1] > counts[2] == 0


@pytest.mark.parametrize("subject", [np.arange(400) // 10, np.arange(400) % 40], ids=["nested", "paired"])
def test_halves_share_no_subject(subject):
    X, y = collider_table()
    groups, seen = collect_groups(X, y, subject=subject), []
    search_halves(groups, lambda half: seen.append(set(half.subjects)), 0)
    assert seen[0].isdisjoint(seen[1])
    assert len(seen[0]) == len(seen[1]) == 20


def verdict_on_the_truth(data, X):
    groups = check_groups(X)
    families = Families.of_dag(groups, data.dag)
    return judge_residuals(groups, families.arcs, families.least_squares(), 0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("p", [12, 300])
def test_residuals_show_whether_the_model_holds(p, seed):
    data, rng = simulate_groups(p, [300], random_state=seed), np.random.default_rng(seed)
    assert verdict_on_the_truth(data, data.X) == (True, p == 300)
    assert not any(verdict_on_the_truth(data, data.X * rng.lognormal(0, 0.3, (300, 1))))
    assert not any(verdict_on_the_truth(data, data.X + rng.normal(size=(300, 1)) * rng.normal(0, 0.7, p)))


def test_arrows_that_rest_on_the_factors_are_not_reversed_by_a_second_study():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    alike = reversed_ = 0
    for seed in range(3):
        half = np.random.default_rng(seed).random(len(y)) < 0.5
        first, second = (
            set(fit(np.log(X + 0.01)[own], y[own]).graph_.directed_edges) for own in (half, ~half)
        )
        alike += len(first & second)
        reversed_ += len(first & {arrow[::-1] for arrow in second})
    assert alike >= 3
    assert reversed_ <= 1


@pytest.mark.parametrize("n", [20, 120])
def test_the_ridge_is_each_variables_regression_on_the_rest(n):
    groups = check_groups(dense_cohort(0, n))
    values, stands_out = groups.columns.T, np.zeros((40, 40))
    for target in range(40):
        rest = np.delete(values, target, axis=1)
        weights = np.linalg.solve(rest.T @ rest + 6 * 40 * np.eye(39), rest.T @ values[:, target])
        stands_out[np.arange(40) != target, target] = np.abs(weights) / np.sqrt(np.mean(weights**2))
    pairs = np.array(list(combinations(range(40), 2)))
    with Progress("Regressing") as bar:
        found = Ridge(groups, None, bar).excess(pairs)
    expected = (stands_out + stands_out.T)[tuple(pairs.T)] / 2
    np.testing.assert_allclose(found - found.mean(), expected - expected.mean(), atol=1e-8)


def ridge_excess(X, y, pairs):
    with Progress("Regressing") as bar:
        return Ridge(check_groups(X, y), None, bar).excess(pairs)


def test_noise_stands_out_as_far_however_the_rows_are_grouped():
    X = np.random.default_rng(0).standard_normal((240, 60))
    pairs = np.array(list(combinations(range(60), 2)))
    tops = [np.quantile(ridge_excess(X, np.arange(240) % k, pairs), 0.99) for k in (1, 2, 8)]
    assert np.ptp(tops) < 0.25


def test_a_weight_of_opposite_signs_in_two_groups_stands_out():
    X, y = np.random.default_rng(0).standard_normal((200, 40)), np.arange(200) % 2
    X[:, 1] += np.where(y, 1, -1) * X[:, 0]
    pairs = np.array(list(combinations(range(40), 2)))
    found = ridge_excess(X, y, pairs)
    assert found[0] > 1 + found[1:].max()


@pytest.mark.needs_pcalg
def test_a_voted_graph_goes_to_pcalg_and_back():
    graph = fit(dense_cohort(1).add_prefix("g"), factors=0).graph_
    assert Graph.from_pcalg(graph.to_pcalg()) == graph


def test_rounding_does_not_rank_the_certain_edges():
    data = simulate_groups(40, [200] * 3, random_state=0)
    rows = np.random.default_rng(1).permutation(len(data.X))
    first, second = fit(data.X, data.y), fit(data.X.iloc[rows], data.y[rows])
    pd.testing.assert_frame_equal(first.edge_probabilities(), second.edge_probabilities())
