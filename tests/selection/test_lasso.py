"""Step 2 against scikit-learn's lasso on the rows themselves, one regression at a time."""

import numpy as np
import pytest
from sklearn.linear_model import Lasso, lasso_path

from pcalg_joint import Knowledge
from pcalg_joint.data.checks import check_groups
from pcalg_joint.progress import Progress
from pcalg_joint.selection.cross_validation import N_FOLDS, STEPS, assign_folds, cross_validated_lasso
from pcalg_joint.selection.families import Families
from pcalg_joint.selection.lasso import lasso
from pcalg_joint.simulate import simulate_groups


def problem(seed, sizes=(60, 35), edges=20):
    simulation = simulate_groups(10, sizes, core_edges=edges, private_edges=4, random_state=seed)
    return Families.of_dag(check_groups(simulation.X, simulation.y), simulation.dag)


def regressions(families):
    for k in range(families.shape[0]):
        rows = families.groups.block(k).T
        for family in np.unique(families.family):
            edges = np.flatnonzero(families.family == family)
            yield k, edges, rows[:, families.arcs[edges, 0]], rows[:, families.arcs[edges[0], 1]]


def assert_optimal(families, thresholds, coefficients):
    for k, edges, parents, child in regressions(families):
        a, t = coefficients[k, edges], np.broadcast_to(thresholds, families.shape)[k, edges]
        gradient = parents.T @ (child - parents @ a) / len(child)
        np.testing.assert_allclose(gradient[a != 0], t[a != 0] * np.sign(a[a != 0]), atol=1e-6)
        assert (np.abs(gradient[a == 0]) <= t[a == 0] + 1e-6).all()


def cross_validated(families, seed=0):
    with Progress("") as progress:
        return cross_validated_lasso(families, seed, progress)


@pytest.mark.parametrize("seed", range(3))
def test_a_fixed_penalty_gives_scikit_learns_coefficients(seed):
    families = problem(seed)
    coefficients = lasso(families, 0.1)
    unexplained = families.unexplained(coefficients)
    for k, edges, parents, child in regressions(families):
        expected = Lasso(0.1, fit_intercept=False, tol=1e-12, max_iter=10**5).fit(parents, child).coef_
        np.testing.assert_allclose(coefficients[k, edges], expected, atol=1e-6)
        residual = np.mean((child - parents @ expected) ** 2)
        assert unexplained[k, families.arcs[edges[0], 1]] == pytest.approx(residual, abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_mixed_thresholds_meet_the_conditions_for_a_minimum(seed):
    families = problem(seed, edges=30)
    thresholds = np.random.default_rng(seed).choice([0, 1e-6, 0.01, 0.1, 0.4, 50, np.inf], families.shape)
    assert_optimal(families, thresholds, lasso(families, thresholds))


@pytest.mark.parametrize("penalty", [1e-5, 0.01, 0.2])
def test_nearly_collinear_parents_are_solved_exactly(penalty):
    rng = np.random.default_rng(0)
    parents = rng.normal(size=(80, 1)) + 2e-3 * rng.normal(size=(80, 4))
    X = np.column_stack([parents, parents @ [200, -199, 1, 0] + rng.normal(size=80)])
    families = Families(check_groups(X), [(4, [0, 1, 2, 3])])
    assert_optimal(families, penalty, lasso(families, penalty))


@pytest.mark.parametrize("sizes", [(60, 35), (9, 24)])
def test_cross_validation_follows_the_one_standard_error_rule(sizes):
    families = problem(1, sizes, edges=10)
    coefficients = cross_validated(families)
    all_folds = np.split(assign_folds(families.groups, N_FOLDS, 0), families.groups.offsets[1:-1])
    for k, edges, parents, child in regressions(families):
        alphas = np.abs(parents.T @ child).max() / len(child) * STEPS
        errors = []
        for out in (all_folds[k] == fold for fold in np.unique(all_folds[k])):
            path = lasso_path(parents[~out], child[~out], alphas=alphas, tol=1e-10, max_iter=10**5)[1]
            errors.append(np.mean((child[out, None] - parents[out] @ path) ** 2, axis=0))
        rows = np.bincount(all_folds[k])
        mean = np.average(errors, axis=0, weights=rows)
        error = np.sqrt(np.average((errors - mean) ** 2, axis=0, weights=rows) / (len(rows) - 1))
        alpha = alphas[mean <= (mean + error)[mean.argmin()]].max()
        expected = Lasso(alpha, fit_intercept=False, tol=1e-12, max_iter=10**5).fit(parents, child).coef_
        np.testing.assert_allclose(coefficients[k, edges], expected, atol=1e-6)


def test_a_lone_parent_is_tested_unless_it_is_required():
    groups = check_groups(np.random.default_rng(0).normal(size=(100, 2)))
    assert cross_validated(Families(groups, [(1, [0])])).item() == 0
    required = Knowledge(required=[(0, 1)]).resolve(groups.names)
    correlation = np.corrcoef(groups.columns)[0, 1]
    assert cross_validated(Families(groups, [(1, [0])], required)).item() == pytest.approx(correlation)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [3, 4, 6])
def test_folds_with_fewer_rows_than_parents_still_give_a_lasso(rows):
    groups = check_groups(np.random.default_rng(rows).normal(size=(50, 9))).take([np.arange(rows)])
    families = Families(groups, [(child, range(child)) for child in range(9)])
    coefficients = cross_validated(families)
    assert np.isfinite(coefficients).all()
    assert np.bincount(families.family, coefficients[0] != 0).max() < rows
