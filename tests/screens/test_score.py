"""The screen's score against weighted least squares on explicit rows."""

from itertools import permutations

import numpy as np
import pytest

from pcalg_joint import Graph
from pcalg_joint.data.checks import collect_groups
from pcalg_joint.graphs.essential import essential_graph
from pcalg_joint.screens import cells as cells_module
from pcalg_joint.screens.cells import Cells, Uneven
from pcalg_joint.screens.score import Interventions, ScreenScore

SIZES = [60, 30, 20, 25, 2, 1]
# Condition, target and the weight of the cells: two shifts at once, a change of noise, and a cut.
CHANGES = [(1, 0, 1.0), (1, 1, 1.0), (2, 2, 0.4), (3, 3, 0.0), (4, 3, 1.0)]


def problem():
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(SIZES)), SIZES)
    X = (rng.normal(size=(len(y), 5)).cumsum(axis=1) + rng.normal(0, 0.5, (len(SIZES), 5))[y]) * [
        1,
        10,
        1,
        3,
        0.1,
    ]
    conditions, targets, weights = map(np.array, zip(*CHANGES, strict=True))
    shared = rng.normal(0, 0.05, (len(SIZES), 5))
    done = Interventions(conditions, targets, weights, rng.uniform(0, 0.1, len(SIZES)), shared)
    groups = collect_groups(X, y, shared=True)
    return X, y, done, ScreenScore(Cells.of(groups, groups), groups.names, done, penalty=2.0)


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_score_is_weighted_least_squares(is_stored, monkeypatch):
    if not is_stored:
        monkeypatch.setattr(cells_module, "STORED_BYTES", 0)
    X, y, done, score = problem()
    sizes, means = np.array(SIZES), np.array([X[y == k].mean(axis=0) for k in range(len(SIZES))])
    for node, parents in [(0, [1]), (1, []), (2, [0, 4]), (3, [0, 1, 2]), (4, [2, 3])]:
        of_cells, of_means = np.ones(len(sizes)), 1 / (1 / sizes + done.batch)
        for condition, _, weight in (change for change in CHANGES if change[1] == node):
            of_cells[condition], of_means[condition] = weight, 0
        between = means - done.shared - np.average(means - done.shared, axis=0, weights=of_means)
        rows = np.vstack([(X - means[y]) * np.sqrt(of_cells[y, None]), between * np.sqrt(of_means[:, None])])
        scatter = rows.T @ rows
        n = (sizes - 1)[of_cells > 0].sum() + np.count_nonzero(of_means) - 1
        family = [node, *parents]
        left = 1 / np.linalg.inv(scatter[np.ix_(family, family)])[0, 0]
        assert score.local_score(node, parents) == pytest.approx(-n / 2 * np.log(left / n) - 2 * len(parents))


def test_an_uneven_response_leaves_each_cell_in_the_users_units():
    X, y, *_ = problem()
    groups, (filters, loadings) = (
        collect_groups(X, y, shared=True),
        np.random.default_rng(1).normal(size=(2, 2, 5)),
    )
    cells = Cells.of(groups, groups).evened(Uneven(filters, loadings, 1.0))
    rows = X - np.array([X[y == k].mean(axis=0) for k in range(len(SIZES))])[y]
    rows = (rows - rows @ filters.T @ loadings) / cells.scale
    np.testing.assert_allclose(cells.within, rows.T, atol=1e-9)
    np.testing.assert_allclose(cells.scatter, rows.T @ rows)


def test_equivalent_dags_have_equal_scores():
    *_, score = problem()
    by_class = {}
    for order in permutations(range(5)):
        dag = Graph.from_indices(score.nodes, [(a, b) for i, a in enumerate(order) for b in order[i + 1 :]])
        by_class.setdefault(essential_graph(dag, score.targets), []).append(score.graph_score(dag))
    assert max(map(len, by_class.values())) > 1
    assert max(map(np.ptp, by_class.values())) < 1e-8
