import numpy as np
import pytest

from benchmarks import workloads
from pcalg_joint import Graph, InputError
from pcalg_joint.metrics import false_positive_rate, mcc, shd, true_positive_rate
from pcalg_joint.simulate import random_arcs, sample, simulate_groups, simulate_interventions


def implied_covariance(simulation, k):
    weights = simulation.weights(simulation.labels[k]).to_numpy()
    mixing = np.linalg.inv(np.eye(len(weights)) - weights)
    return mixing.T @ np.diag(simulation.variances[k]) @ mixing


@pytest.mark.parametrize(
    "simulation",
    [
        simulate_groups(6, [40_000, 30_000], private_edges=3, random_state=1),
        simulate_interventions(6, [40_000, 30_000], [[], [1, 4]], n_edges=9, random_state=1),
        sample(3, [40_000, 30_000], [(2, 1), (1, 0)], 0.5, degrees_of_freedom=8, random_state=1),
    ],
)
def test_rows_have_the_covariance_of_the_stated_model(simulation):
    for k, label in enumerate(simulation.labels):
        observed = simulation.X[simulation.y == label].cov()
        np.testing.assert_allclose(observed, implied_covariance(simulation, k), rtol=0.04, atol=0.06)


def test_the_design_is_the_papers():
    simulation = simulate_groups(200, [3] * 4, private_edges=30, random_state=0)
    holders = np.count_nonzero(simulation.coefficients, axis=0)
    assert set(holders) == {1, 4}
    assert (holders == 1).sum() == 30
    assert 160 < (holders == 4).sum() < 240
    sizes = np.abs(simulation.coefficients[simulation.coefficients != 0])
    assert 0.1 <= sizes.min() < sizes.max() <= 1
    assert 1 <= simulation.variances.min() < simulation.variances.max() <= 2.25
    assert 0.35 < (simulation.arcs[:, 0] < simulation.arcs[:, 1]).mean() < 0.65
    place = {name: i for i, name in enumerate(simulation.order)}
    assert all(place[f"X{a}"] < place[f"X{b}"] for a, b in simulation.arcs)


def test_every_pair_can_be_drawn_once():
    arcs = random_arcs(7, 21, np.random.default_rng(0))
    assert len({frozenset(arc) for arc in arcs.tolist() if arc[0] != arc[1]}) == 21


def test_a_target_loses_its_parents_and_directs_its_edges():
    simulation = sample(3, [500, 500], [(0, 1), (1, 2)], 1.0, targets=[[], [1]], shift=5, random_state=0)
    assert simulation.dags["g1"] == Graph(simulation.dag.nodes, directed=[("X1", "X2")])
    assert simulation.graph == simulation.dag
    assert len(simulation.graphs["g0"].lines) == 2
    assert simulation.X[simulation.y == "g1"]["X1"].mean() == pytest.approx(5, abs=0.2)


@pytest.mark.parametrize("name", ["dense", "tree", "equal", "uneven", "hubs", "heavy", "unrelated"])
def test_workloads_follow_their_seed(name):
    first, again, other = (getattr(workloads, name)(seed) for seed in (1, 1, 2))
    assert first.X.equals(again.X)
    assert not first.X.equals(other.X)
    assert first.dag.n_edges == len(first.arcs)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate_groups(0, [5]), "n_variables"),
        (lambda: simulate_groups(3, 5), "sizes"),
        (lambda: simulate_groups(3, [5], core_edges=4), "from 0 to 3 edges"),
        (lambda: simulate_groups(9, [5], private_edges=-1), "private_edges"),
        (lambda: simulate_interventions(3, [5], [[3]]), "positions"),
        (lambda: simulate_interventions(3, [5], [[], [1]]), "lists of targets"),
        (lambda: sample(3, [5], [(0, 1), (1, 2), (2, 0)], 1.0), "cycl"),
    ],
)
def test_bad_designs_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_metrics_on_a_worked_case():
    truth = Graph("abcde", directed=[("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")])
    # Right, undirected, reversed, missing, and one extra; the nodes in another order.
    estimate = Graph("edcba", directed=[("a", "b"), ("d", "c"), ("a", "e")], undirected=[("b", "c")])
    assert shd(estimate, truth) == shd(truth, estimate) == 4
    assert true_positive_rate(estimate, truth) == 2 / 4
    assert false_positive_rate(estimate, truth) == 2 / 6
    assert mcc(estimate, truth) == pytest.approx((2 * 4 - 2 * 2) / np.sqrt(4 * 4 * 6 * 6))
    assert mcc(truth, truth) == 1


def test_metrics_refuse_graphs_on_other_nodes():
    with pytest.raises(InputError, match="lacks 'd', and has 'c'"):
        shd(Graph("abc"), Graph("abd"))
