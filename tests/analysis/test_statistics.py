"""The parts of the tests of differences, each against an independent calculation."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.workloads.counts import sequenced
from pcalg_joint import Graph, JointBIC, Knowledge
from pcalg_joint.analysis import selective
from pcalg_joint.analysis.directions import cheap_reversals, firm_class
from pcalg_joint.analysis.readings import Readings, open_families, parent_sets, read_edges
from pcalg_joint.analysis.regressions import Estimates, regress
from pcalg_joint.analysis.rows import rows_of
from pcalg_joint.data.checks import check_groups, collect_groups
from pcalg_joint.graphs.members import chain_components, member_dag, orientations
from pcalg_joint.graphs.pattern import Pattern
from pcalg_joint.prepare.counts.levels import latent_levels
from pcalg_joint.simulate import sample, simulate_groups

X = sample(3, [40], [(0, 1), (0, 2), (1, 2)], 0.7, degrees_of_freedom=3, random_state=0).X.to_numpy()


def first_on_last(groups, checked=None, is_logistic=False):
    """The first variable's weight in the regression of the last on all the others."""
    size = len(groups.names)
    ends = np.array([[0], [0], [size - 1]])
    readings = Readings(
        *ends, [list(range(1, size - 1))], np.array([is_logistic]), ends[0], np.array([False])
    )
    return regress(rows_of([groups], checked or groups), readings)[0]


def least_squares(table):
    return np.linalg.lstsq(np.column_stack([table[:, :-1], np.ones(len(table))]), table[:, -1], rcond=None)[
        :2
    ]


def test_regressions_agree_with_least_squares_and_the_jackknife():
    weights, (rss,) = least_squares(X)
    without = np.array([least_squares(X[rest])[0][0] for rest in ~np.eye(40, dtype=bool)])
    estimates = first_on_last(check_groups(X))
    assert estimates.weight.item() == pytest.approx(weights[0])
    assert estimates.variance.item() == pytest.approx(np.square(without - weights[0]).sum())
    classical = rss / 37 * np.linalg.inv(40 * np.cov(X[:, :2].T, bias=True))[0, 0]
    assert estimates.classical_variance.item() == pytest.approx(classical)
    assert estimates.deviance.item() == pytest.approx(40 * np.log(least_squares(X[:, 1:])[1].item() / rss))


def test_subjects_are_left_out_whole():
    subject, table = np.arange(40) % 8, X.copy()
    table[:, 2] += (subject - 4) * table[:, 0]
    without = np.array([least_squares(table[subject != one])[0][0] for one in range(8)])
    estimates = first_on_last(check_groups(table).with_facts(subjects=subject))
    jackknife = 7 / 8 * np.square(without - least_squares(table)[0][0]).sum()
    assert (estimates.variance.item(), estimates.freedom.item()) == (pytest.approx(jackknife, rel=1e-3), 7)


def test_rows_count_for_what_they_are_worth():
    groups = check_groups(X)
    whole, half = first_on_last(groups), first_on_last(groups.with_facts(worth=np.array([20])))
    assert (half.variance.item(), half.freedom.item()) == (pytest.approx(2 * whole.variance.item()), 17)


def test_values_that_were_filled_in_are_no_evidence():
    gapped = X.copy()
    gapped[:3, 0] = gapped[3:6, 1] = gapped[6:9, 2] = np.nan
    filled, rest = first_on_last(check_groups(X), collect_groups(gapped)), first_on_last(check_groups(X[9:]))
    assert np.array(filled[:5]) == pytest.approx(np.array(rest[:5]))


def counted(arcs, n_rows, seed=0, **sequencing):
    """The readings of a network whose weights are all -0.7, and the table that they came from."""
    levels = sample(np.max(arcs) + 1, [n_rows], arcs, -0.7, 0.25, random_state=seed)
    data = sequenced(levels, seed, **{"log_mean": (0.5, 0), **sequencing})
    checked = collect_groups(data.X, library_size=data.library_size)
    return latent_levels(checked, True, False)[0], checked


def middle_edge(groups, checked, n_edges):
    """The estimates for 1 -> 2, beside the first ``n_edges`` of 1 -> 2, 0 -> 1 and 2 -> 3."""
    ends, zeros = np.array([[1, 0, 2], [2, 1, 3]])[:, :n_edges], np.zeros(n_edges, int)
    readings = Readings(np.arange(n_edges), *ends, [[]] * n_edges, zeros > 0, zeros, zeros > 0)
    estimates = regress(rows_of([groups], checked), readings)[0]
    return estimates.weight[0, 0], estimates.variance[0, 0]


def test_neither_counting_noise_nor_the_curve_of_readings_weakens_a_weight():
    groups, checked = counted([(0, 1)], 100_000)
    assert first_on_last(groups.with_facts(noise=None), checked).weight.item() > -0.3
    assert first_on_last(groups, checked).weight.item() == pytest.approx(-0.7, abs=0.025)


def test_neighbours_sharpen_a_weight_and_its_variance_says_by_how_much():
    tables = [counted([(0, 1), (1, 2), (2, 3)], 1000, seed) for seed in range(150)]
    alone, helped = (np.array([middle_edge(*own, n_edges) for own in tables]) for n_edges in (1, 3))
    assert helped[:, 0].mean() == pytest.approx(-0.7, abs=0.025)
    assert helped[:, 0].var() < 0.9 * alone[:, 0].var()
    assert helped[:, 0].var() == pytest.approx(helped[:, 1].mean(), rel=0.4)


def test_a_neighbour_with_a_link_of_its_own_is_no_witness():
    table = counted([(0, 1), (1, 2), (0, 2)], 5000)
    assert middle_edge(*table, 2) == pytest.approx(middle_edge(*table, 1))


def test_log_odds_agree_with_logistic_regression():
    rng = np.random.default_rng(0)
    parents = rng.standard_normal((500, 2))
    child = rng.random(500) < expit(parents @ [1.5, -1] - 1)
    groups = check_groups(np.column_stack([parents, child]))
    slope = first_on_last(groups, is_logistic=True).weight.item() / groups.pooled_scales[2]
    assert slope == pytest.approx(LogisticRegression(C=1e9).fit(parents, child).coef_[0, 0], rel=0.01)


def test_a_paired_difference_is_judged_like_a_paired_t_test():
    rng = np.random.default_rng(0)
    subject, y = np.arange(2400) // 100 % 12, np.arange(2400) // 1200
    slopes = rng.normal(1, 0.5, 12) + rng.normal(0, 0.1, (2, 12)) + [[0], [0.08]]
    x = np.tile(stats.zscore(rng.standard_normal(100)), 24)
    groups = check_groups(np.column_stack([x, x * slopes[y, subject]]) + rng.normal(0, 1e-3, (2400, 2)), y)
    estimates = first_on_last(groups.with_facts(subjects=subject))
    contrast = selective.differences(estimates, np.array([np.inf]), np.array([1]), 0)
    assert selective.equality_p_values(estimates).item() == pytest.approx(contrast.p_values().item())
    assert contrast.p_values().item() == pytest.approx(stats.ttest_rel(*slopes).pvalue, rel=0.3)


@pytest.mark.parametrize(("weight", "is_cheap"), [(0.15, True), (1.0, False)])
def test_only_a_clear_collider_is_firm(weight, is_cheap):
    data = sample(4, [300], [(0, 2), (1, 2), (2, 3)], [[weight, weight, 1]], 1.0, random_state=0)
    groups, free = check_groups(data.X), Knowledge().resolve(data.dag.nodes)
    turned = cheap_reversals(groups, data.dag, 8.0, free)
    assert bool(turned) == is_cheap
    assert len(firm_class(data.dag, {turn[:2] for turn in turned}, free).lines) == 3 * is_cheap
    score = JointBIC(groups, penalty=8.0)
    for source, target, *parents in turned:
        before = sum(
            score.local_score(f"X{j}", data.X.columns[data.dag.parent_sets()[j]]) for j in (source, target)
        )
        after = sum(
            score.local_score(f"X{j}", data.X.columns[list(own)])
            for j, own in zip((source, target), parents, strict=True)
        )
        assert before - after < 3


def chosen_normals(means, penalty):
    z = np.random.default_rng(0).standard_normal((len(means), 200_000)) + np.array(means)[:, None]
    z = z[:, np.square(z).sum(axis=0) > 2 * penalty][:, :4000]
    estimates = Estimates(z, np.ones_like(z), np.ones_like(z), np.full_like(z, 1e6), z**2)
    return estimates, selective.spare_evidence(estimates, np.array(penalty))


@pytest.mark.parametrize("mean", [0.0, 1.5])
def test_p_values_are_uniform_given_the_selection(mean):
    estimates, spare = chosen_normals([mean] * 3, 5.0)
    assert stats.kstest(selective.equality_p_values(estimates, spare), "uniform").pvalue > 0.01
    contrast = selective.differences(estimates, spare, np.array([1]), 0)
    assert stats.kstest(contrast.p_values()[0], "uniform").pvalue > 0.01


@pytest.mark.parametrize("mean", [0.0, 1.0, -3.0])
def test_intervals_cover_given_the_selection(mean):
    low, high = selective.weights(*chosen_normals([mean, 0], 5.0)).intervals(0.9)
    assert 0.885 < np.mean((low[0] <= mean) & (mean <= high[0])) < 0.985


@pytest.mark.parametrize("seed", range(10))
def test_parent_sets_are_those_of_the_members(seed):
    graph = simulate_groups(6, [3], core_edges=5 + seed, random_state=seed).graph
    pattern = Pattern(graph.arcs.tolist(), graph.lines.tolist())
    for component in chain_components(graph):
        dags = [
            Graph.from_indices(graph.nodes, graph.arcs.tolist() + arcs)
            for arcs in orientations(graph, component)
        ]
        for node in component.tolist():
            listed = list(parent_sets(pattern, node))
            assert set(listed) == {frozenset(dag.parent_sets()[node]) for dag in dags}
            assert len(set(listed)) == len(listed)


def test_a_large_clique_is_set_aside_not_enumerated():
    groups = check_groups(np.random.default_rng(0).standard_normal((100, 42)))
    graph = Graph(range(42), undirected=[*combinations(range(40), 2), (40, 41)])
    dag = member_dag(graph)
    allowed = open_families(groups, dag, 0.0, Knowledge().resolve(groups.names))
    readings = read_edges(dag, allowed, rows_of([groups], groups))
    assert (readings.untestable == (dag.arcs.max(axis=1) < 40)).all()
