from itertools import combinations, permutations

import numpy as np
import pytest

from pcalg_joint import Graph, InterventionalBIC, JointBIC, Knowledge, TimeLimitError, ges, gies
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.metrics import shd
from pcalg_joint.search.parent_sets import within_two_steps
from pcalg_joint.search.reorder import reorder
from pcalg_joint.simulate import simulate_groups, simulate_interventions


def dense_problem(seed, p=16):
    return simulate_groups(p, [400, 300], core_edges=3 * p, private_edges=3, random_state=seed)


def best_score_of_any_dag(score):
    nodes = range(len(score.nodes))
    local = {
        (node, frozenset(parents)): score.local_score(node, parents)
        for node in nodes
        for size in nodes
        for parents in combinations(set(nodes) - {node}, size)
    }
    within = {
        (node, allowed): max(value for (j, own), value in local.items() if j == node and own <= allowed)
        for node, allowed in local
    }
    return max(
        sum(within[node, frozenset(order[:place])] for place, node in enumerate(order))
        for order in permutations(nodes)
    )


def test_restarts_reach_the_optimum_where_ges_stalls():
    stalled = 0
    for seed in range(20):
        data = simulate_groups(6, [300, 300], core_edges=11, random_state=seed)
        score = JointBIC(data.X, data.y, penalty=8.0)
        start, best = ges(score, "builtin"), best_score_of_any_dag(score)
        stalled += score.graph_score(start) < best - 0.01
        assert score.graph_score(reorder(score, start, restarts=30)) == pytest.approx(best, abs=0.01)
    assert stalled >= 3


def test_dense_graphs_are_mended():
    before = after = 0
    for data in map(dense_problem, range(6)):
        score = JointBIC(data.X, data.y)
        start = ges(score, "builtin")
        before, after = before + shd(start, data.graph), after + shd(reorder(score, start), data.graph)
    assert after < before / 3


@pytest.mark.parametrize("seed", range(12))
def test_the_score_never_falls_and_the_cap_holds(seed):
    cap, penalty = [None, 2, 4][seed % 3], ["auto", 0.0, 3.0, 20.0][seed % 4]
    data = simulate_interventions(12, [60, 25, 25], [[], [1], [2, 5]], n_edges=30, random_state=seed)
    for score in (
        JointBIC(data.X, data.y, penalty, cap),
        InterventionalBIC(data.X, data.y, data.targets, penalty=penalty, max_parents=cap),
    ):
        start = gies(score, "builtin")
        once, often = reorder(score, start), reorder(score, start, restarts=3, random_state=seed)
        assert score.graph_score(start) <= score.graph_score(once) <= score.graph_score(often)
        assert max(map(len, member_dag(often).parent_sets())) <= score.max_parents


@pytest.mark.parametrize("seed", range(6))
def test_knowledge_holds(seed):
    data = dense_problem(seed)
    # Knowledge that is wrong tempts the search the most.
    true_edges, early, late = data.dag.directed_edges, data.order[-1], data.order[0]
    forbidden, required = true_edges[:5], [(early, data.order[3])]
    knowledge = Knowledge(required=required, forbidden=forbidden, tiers=[[early], [late]])
    score = JointBIC(data.X, data.y)
    start = ges(score, "builtin", knowledge=knowledge)
    graph = reorder(score, start, constraints=knowledge.resolve(score.nodes), restarts=3)
    allowed = graph.to_pandas()
    assert graph != start
    assert set(required) <= set(graph.directed_edges)
    assert not any(allowed.loc[edge] for edge in [*forbidden, (late, early)])


@pytest.mark.parametrize("seed", range(4))
def test_column_order_changes_nothing(seed):
    data = dense_problem(seed)
    scores = (JointBIC(X, data.y) for X in (data.X, data.X.sample(frac=1, axis=1, random_state=seed)))
    first, second = (reorder(score, ges(score, "builtin"), restarts=2, random_state=5) for score in scores)
    assert first == second


def test_a_time_limit_is_reported():
    data = dense_problem(0)
    score = JointBIC(data.X, data.y)
    start = ges(score, "builtin")
    with pytest.raises(TimeLimitError) as raised:
        reorder(score, start, restarts=10**9, time_limit=0.05)
    assert raised.value.graph == start


def test_nearby_pairs_are_those_within_two_steps():
    dag = simulate_groups(30, [5], random_state=0).dag
    near = Graph.from_indices(dag.nodes, lines=within_two_steps(dag.arcs, 30)).to_pandas().to_numpy()
    adjacent = (dag.to_pandas() | dag.to_pandas().T).to_numpy()
    np.testing.assert_array_equal(near, (adjacent | adjacent @ adjacent) & ~np.eye(30, dtype=bool))
