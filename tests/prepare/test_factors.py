"""Hidden factors are found, taken out and shown; networks that only look like them are left alone."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space
from scipy.stats import f_oneway, multivariate_normal, pearsonr
from sklearn.datasets import load_breast_cancer

from benchmarks import workloads
from benchmarks.accuracy import mean_shd
from benchmarks.workloads.factors import adjusted, confounded, few_variables, purity, regulators
from pcalg_joint import GIES, JointBIC, JointGES
from pcalg_joint.data.checks import collect_groups
from pcalg_joint.data.dependence import lost_directions
from pcalg_joint.errors import DependentColumnsError, InputError
from pcalg_joint.prepare.factors import remove_factors
from pcalg_joint.prepare.factors.equations import Equations
from pcalg_joint.prepare.factors.model import Model
from pcalg_joint.prepare.factors.refill import first_guesses

CLEAN = workloads.paper(60, 2, 500, 10, seed=1)
HIDDEN = confounded(CLEAN, 2, seed=1)


def fit(X, y=None, **settings):
    return JointGES(engine="builtin", resamples=0, **settings).fit(X, y)


def removed(data, n="auto"):
    return remove_factors(collect_groups(data.X, data.y), n)


def one_factor(p, n, seed=0):
    """Independent variables but for a factor, and the factor."""
    rng = np.random.default_rng(seed)
    factor = rng.normal(size=n)
    return pd.DataFrame(rng.normal(size=(n, p)) + np.outer(factor, rng.uniform(0.5, 1, p))), factor


def test_the_network_comes_back_from_under_the_factors():
    model, floor = fit(HIDDEN.X, HIDDEN.y), mean_shd(fit(CLEAN.X, CLEAN.y).graphs_, CLEAN)
    assert model.n_factors_ == 2
    assert mean_shd(model.graphs_, CLEAN) <= 1.5 * floor + 3
    assert mean_shd(fit(HIDDEN.X, HIDDEN.y, factors=0).graphs_, CLEAN) > 10 * floor


@pytest.mark.parametrize("p", [40, 700])
def test_scores_loadings_and_shares_describe_the_true_factor(p):
    X, truth = one_factor(p, 150)
    groups, factors = remove_factors(collect_groups(X))
    scores = factors.scores["factor 1"]
    assert factors.n == 1
    assert groups.worth.tolist() == [149]
    assert np.corrcoef(scores, truth)[0, 1] > 0.96
    np.testing.assert_allclose(factors.loadings["factor 1"], X.corrwith(scores))
    assert factors.shares.iloc[0] == pytest.approx((X.corrwith(scores) ** 2).mean())
    assert factors.leading(3)["factor 1"] == X.corrwith(scores).nlargest(3).index.tolist()
    taken = np.cov(X.T, bias=True) - np.cov(groups.values(0).T, bias=True)
    np.testing.assert_allclose(factors.effects[0] @ factors.effects[0].T, taken, atol=1e-9)
    np.testing.assert_allclose(groups.means[0], X.mean())


@pytest.mark.parametrize(
    "design", [regulators, workloads.hubs, workloads.dense, few_variables, workloads.many_small]
)
def test_hubs_and_dense_graphs_are_no_factors(design):
    data = design(0)
    groups = collect_groups(data.X, data.y)
    cleaned, factors = remove_factors(groups)
    assert factors.n == 0
    assert cleaned is groups
    assert factors.scores.shape == (len(data.X), 0)


def test_measured_regulators_keep_their_edges_beside_factors():
    data = confounded(regulators(1), 2, seed=1)
    model = fit(data.X, data.y)
    assert model.n_factors_ == 2
    assert mean_shd(model.graphs_, data) < 4


@pytest.mark.parametrize("n_rows", [120, 2000])
def test_a_tight_module_is_a_factor_and_not_a_clique(n_rows):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, 40)) + rng.standard_normal((n_rows, 1)) * 3.5 * (np.arange(40) < 15)
    model = JointGES(engine="builtin").fit(X, np.arange(n_rows) % 2)
    assert (model.n_factors_, model.graph_.n_edges) == (1, 0)


def test_a_factor_may_act_in_one_group_only():
    data = purity(0)
    model = fit(data.X, data.y)
    assert model.result_.factors.by_group == {"g0": 1, "g1": 0}
    assert model.graph_.n_edges <= 1
    assert not model.factors_[data.y == "g1"].any(axis=None)


def test_order_and_units_do_not_matter():
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(len(HIDDEN.X)), rng.permutation(HIDDEN.X.columns)
    X = (HIDDEN.X * rng.uniform(0.1, 10, 60)).iloc[rows][columns].reset_index(drop=True)
    first, second = removed(HIDDEN)[1], remove_factors(collect_groups(X, HIDDEN.y[rows]))[1]
    np.testing.assert_allclose(second.scores, first.scores.iloc[rows], atol=1e-6)
    np.testing.assert_allclose(second.loadings, first.loadings.loc[columns], atol=1e-6)


def test_a_number_fixes_how_many():
    assert [removed(HIDDEN, n)[1].n for n in (0, 1, 4)] == [0, 1, 4]
    with pytest.raises(InputError, match="factors=31 is too many"):
        removed(HIDDEN, 31)


def test_a_number_holds_where_edges_could_take_the_factors_place():
    shapes = np.log(load_breast_cancer().data[:60] + 0.01)
    assert remove_factors(collect_groups(shapes), 12)[1].n == 12


def test_conditions_share_the_factors_and_keep_their_means():
    data = confounded(workloads.interventional(40, 20, rows=10, control_rows=200), 2)
    groups = collect_groups(data.X, data.y)
    cleaned, factors = remove_factors(groups, shared=True)
    assert factors.n == 2
    np.testing.assert_array_equal(cleaned.means, groups.means)
    errors = [
        len(
            set(map(frozenset, model.fit(data.X, data.y).dag_.arcs.tolist()))
            ^ set(map(frozenset, data.arcs.tolist()))
        )
        for model in (GIES(data.targets, engine="builtin", resamples=0, factors=n) for n in ("auto", 0))
    ]
    assert errors[0] < errors[1] / 4


def test_new_rows_are_scored_with_the_factors_integrated_out():
    train = np.arange(len(HIDDEN.X)) % 5 > 0
    model, new = fit(HIDDEN.X[train], HIDDEN.y[train]), ~train & (HIDDEN.y == "g1")
    total = np.linalg.inv(np.eye(60) - model.weights_["g1"].to_numpy())
    effects = model.result_.factors.effects[1]
    covariance = total.T @ np.diag(model.variances_["g1"]) @ total + effects @ effects.T
    law = multivariate_normal(HIDDEN.X[train & (HIDDEN.y == "g1")].mean(), covariance)
    score = model.score(HIDDEN.X[new], HIDDEN.y[new])
    assert score == pytest.approx(law.logpdf(HIDDEN.X[new]).mean())
    assert score > fit(HIDDEN.X[train], HIDDEN.y[train], factors=0).score(HIDDEN.X[new], HIDDEN.y[new])


def test_association_is_the_usual_test_and_follows_sample_names():
    X, truth = one_factor(30, 90)
    X.index = [f"s{row}" for row in X.index]
    sheet = pd.DataFrame(
        {"age": truth + np.sin(np.arange(90)), "site": list("abc") * 30, "id": X.index}, X.index
    )
    factors = fit(X).result_.factors
    found, scores = factors.association(sheet.iloc[::-1]).set_index("column"), factors.scores["factor 1"]
    assert found.index.tolist() == ["age", "site"]
    assert found.loc["age", "explained"] == pytest.approx(pearsonr(scores, sheet["age"]).statistic ** 2)
    assert found.loc["site", "p_value"] == pytest.approx(f_oneway(*scores.to_numpy().reshape(30, 3).T).pvalue)
    with pytest.raises(InputError, match="a row for each sample"):
        factors.association(sheet.iloc[:50])


@pytest.mark.parametrize("how", ["components", "gene score", "centred"])
@pytest.mark.parametrize("factors", ["auto", 0])
def test_lost_rank_makes_no_edges(how, factors):
    data = adjusted(confounded(workloads.noise(25, [6000]), 3 * (how == "components")), how)
    model = fit(data.X, factors=factors)
    assert model.graph_.n_edges <= 1
    assert any("has been adjusted" in note for note in model.result_.notes)
    with pytest.raises(DependentColumnsError):
        JointBIC(data.X)


def test_a_wide_adjusted_table_is_worth_fewer_rows():
    assert removed(adjusted(workloads.noise(300, [40]), "components", 10))[0].worth.tolist() == [30]


def test_rows_that_an_adjustment_ties_across_groups_are_not_counted():
    data = adjusted(workloads.noise(300, [40, 40]), "components", 10)
    assert removed(data)[0].worth.tolist() == [35, 35]


@pytest.mark.parametrize("rows", [900, 180], ids=["seen in each group", "seen in all together"])
def test_components_beyond_the_factors_make_few_false_edges(rows):
    data = workloads.paper(60, 3, rows, 10, seed=2)
    model = fit(adjusted(confounded(data, 2), "components", 6).X.round(3), data.y)
    found, true = (set(map(frozenset, arcs.tolist())) for arcs in (model.dag_.arcs, data.arcs))
    assert "6 weighted sum(s)" in model.result_.notes[0]
    assert len(found - true) <= 0.2 * len(found)
    assert len(found & true) >= 0.6 * len(true)


def test_a_projected_table_has_the_likelihood_of_the_projected_law():
    data = adjusted(workloads.paper(20, 1, 200, 0), "components", 3)
    groups = collect_groups(data.X)
    model = Model(groups, lost_directions(groups), is_priced=True)
    refill = first_guesses(model.correlations, model.lost, model.scales, model.ranks)[1]
    values, kept = [], null_space(model.lost[0].T)
    for arcs in data.arcs, data.arcs[:5]:
        found = model.fit(arcs, np.empty((1, 20, 0)), refill)
        moved = refill.directions[0] @ np.linalg.solve(
            model.lost[0].T @ refill.directions[0], model.lost[0].T
        )
        root = kept.T @ (np.eye(20) - moved) @ np.linalg.inv(found.whitener.toarray())
        density = multivariate_normal(cov=root @ root.T).logpdf(groups.columns.T @ kept).sum()
        cost = model.score.table.cost[np.bincount(arcs[:, 1], minlength=20)].sum()
        values.append(found.value + cost - density)
    assert values[0] == pytest.approx(values[1])


def test_the_whitener_gives_standardised_residuals_even_beside_a_copied_parent():
    rng = np.random.default_rng(0)
    rows, arcs = rng.normal(size=(2, 50, 5)), np.array([[0, 2], [1, 2], [4, 2], [2, 3]])
    rows[1, :, 1] = rows[1, :, 0]
    added = rng.normal(size=(2, 5, 2))
    moments = rows.swapaxes(1, 2) @ rows + added @ added.swapaxes(1, 2)
    whitener, variances = Equations(moments, arcs).whitener(added, added)
    found = np.split(whitener @ np.vstack(rows.swapaxes(1, 2)), 2)
    for own, whitened, squares in zip(rows, found, variances, strict=True):
        for node in range(5):
            parents = own[:, arcs[arcs[:, 1] == node, 0]]
            left = own[:, node] - parents @ np.linalg.lstsq(parents, own[:, node], rcond=None)[0]
            assert squares[node] == pytest.approx(left @ left)
            assert whitened[node] == pytest.approx(left / np.linalg.norm(left))


def test_a_screen_starts_from_the_dag_that_beat_the_factors_but_no_part_of_it_does():
    data = workloads.interventional(100, 10, seed=0)
    groups = GIES(data.targets).prepared(data.X, data.y).groups
    assert groups.pooled_arcs is not None
    assert groups.take([np.arange(size // 2) for size in groups.sizes]).pooled_arcs is None
    assert groups.take_variables(np.arange(50)).pooled_arcs is None
    default, plain = (GIES(data.targets, factors=n).fit(data.X, data.y) for n in ("auto", 0))
    assert default.graph_ == plain.graph_


def test_nested_misfits_are_those_of_least_squares():
    rng = np.random.default_rng(0)
    rows, arcs = rng.normal(size=(50, 5)), np.array([[0, 1], [0, 2], [1, 2]])
    scores = np.linalg.qr(rows @ rng.normal(size=(5, 2)) + rng.normal(size=(50, 2)))[0]
    nothing = np.empty((1, 5, 0))
    found = Equations((rows.T @ rows)[None], arcs).nested_misfits(nothing, nothing, (rows.T @ scores)[None])
    for count in range(3):
        designs = (np.hstack([rows[:, arcs[arcs[:, 1] == j, 0]], scores[:, :count]]) for j in range(5))
        left = [
            y - own @ np.linalg.lstsq(own, y, rcond=None)[0] for own, y in zip(designs, rows.T, strict=True)
        ]
        assert found[0, count] == pytest.approx(np.log(np.square(left).sum(axis=1)).sum())


def test_many_rows_keep_factors_on_a_third_of_the_variables():
    data = confounded(workloads.paper(100, 3, 10_000, 30, seed=3), 5, 0.3, seed=3)
    model = fit(data.X, data.y)
    assert set(model.result_.factors.by_group.values()) == {5}
    assert mean_shd(model.graphs_, data) < 3


@pytest.mark.parametrize("make", [JointGES, lambda: GIES({"g0": [], "g1": []})])
@pytest.mark.parametrize("mistake", [lambda X: 2 * X["X3"], lambda X: X.iloc[:, :12].sum(axis=1)])
def test_copies_and_totals_stay_errors(make, mistake):
    with pytest.raises(DependentColumnsError, match="'extra'"):
        make().fit(CLEAN.X.assign(extra=mistake(CLEAN.X)), CLEAN.y)


def test_a_copy_in_an_adjusted_table_stays_an_error():
    X = adjusted(CLEAN, "components").X
    with pytest.raises(DependentColumnsError, match="'X3', 'extra'"):
        fit(X.assign(extra=X["X3"]), CLEAN.y)
