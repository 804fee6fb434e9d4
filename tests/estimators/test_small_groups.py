"""A rare group must not cost the large ones their networks."""

import warnings

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import JESC, JointBIC, JointGES, compare_groups, penalty_path, stability_selection
from pcalg_joint.metrics import shd
from pcalg_joint.scores.small_groups import sit_out
from pcalg_joint.simulate import simulate_groups
from tests.analysis.designs import collider, scrambled
from tests.estimators.cases import ENGINES, TRUTH

pytestmark = pytest.mark.filterwarnings("error")

DATA = simulate_groups(50, [500] * 3, core_edges=100, random_state=1)
LARGE, _, RARE = DATA.labels


def with_rare(rows):
    return DATA.X[: 1000 + rows], DATA.y[: 1000 + rows]


@pytest.mark.parametrize(
    ("sizes", "max_parents", "n_variables", "expected"),
    [
        ([500, 500, 20], None, 50, [2]),
        ([500, 500, 21], None, 50, []),
        ([5, 5, 5], None, 50, []),
        ([20, 8], None, 50, []),
        ([500, 4, 4, 4], None, 50, [1, 2, 3]),
        ([500, 7], None, 4, []),
        ([500, 30], 40, 50, [1]),
        ([500, 12], 3, 50, []),
    ],
)
def test_who_sits_out(sizes, max_parents, n_variables, expected):
    assert np.flatnonzero(sit_out(max_parents, np.array(sizes), n_variables)).tolist() == expected


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("max_parents", [None, 10])
def test_the_search_is_that_of_the_large_groups(engine, max_parents):
    model, alone = (JointGES(engine=engine, max_parents=max_parents) for _ in range(2))
    assert model.fit_union(*with_rare(5)) == alone.fit_union(*with_rare(0))
    assert model.penalty_ == alone.penalty_


@pytest.mark.parametrize("lasso", ["informed", "cv", 0.0])
@pytest.mark.parametrize("rows", [3, 5, 8, 12])
def test_every_group_gets_a_network_that_it_can_fit(rows, lasso):
    model = JointGES(lasso=lasso, engine="builtin").fit(*with_rare(rows))
    assert shd(model.graphs_[LARGE], DATA.graphs[LARGE]) <= (10 if lasso == "cv" else 4)
    assert (model.weights_[RARE] != 0).sum().max() <= rows - 2
    assert (model.variances_[RARE] > 1e-8).all()
    assert rows < 5 or model.graphs_[RARE].n_edges > 25


def test_the_public_score_keeps_every_group():
    assert JointBIC(*with_rare(5)).max_parents == 2


def test_resampling():
    model = JointGES(engine="builtin")
    assert shd(stability_selection(model, *with_rare(4), n_subsamples=5).graph, DATA.graph) <= 6
    paths = [penalty_path(model, *with_rare(rows), penalties=[10, 160]) for rows in (0, 5)]
    np.testing.assert_allclose(paths[0].log_likelihood, paths[1].log_likelihood, rtol=0.01)


@pytest.mark.parametrize("support", ["separate", "common"])
def test_jesc(support):
    X, y = collider([(1, 1, 1)] * 3)
    model = JESC(support=support).fit(X[:403], y[:403])
    assert model.graphs_[y[0]] == model.graphs_[y[200]] == TRUTH
    assert model.differences(minimum=0.5).empty
    assert (model.variances_ > 0).all(axis=None)
    assert np.isfinite(model.draw_weights(5).weight).all()


@pytest.mark.parametrize("rows", [3, 4, 8])
def test_a_rare_group_stays_out_of_the_comparison(rows):
    X, y = collider([(1, 1, 1), (1, 1, 1.5), (1, 1, 1)])
    alone, comparison = (compare_groups(JointGES(), X[:n], y[:n], n_subsamples=5) for n in (400, 400 + rows))
    edges = comparison.edges
    np.testing.assert_allclose(edges.p_value, alone.edges.p_value, rtol=1e-6)
    assert edges.verdict.tolist() == ["differs", "undetermined", "undetermined"]
    assert edges[f"weight_{y[400]}"].isna().all()
    assert (edges[f"status_{y[400]}"] == "undetermined").all()
    assert (comparison.contrasts(reference=y[400]).p_value == 1).all()


def test_a_lone_large_group_is_still_compared():
    X, y = collider([(1, 1, 1), (1, 1, -3)])
    edges = compare_groups(JointGES(), X[:210], y[:210], n_subsamples=5).edges
    assert edges.loc[0, ["source", "target", "verdict"]].tolist() == ["C", "D", "differs"]


def test_the_order_of_the_input_does_not_matter():
    tables = with_rare(5), (scrambled(*with_rare(5)),)
    first, second = (JointGES(engine="builtin").fit(*table) for table in tables)
    assert first.graphs_ == second.graphs_


@pytest.mark.parametrize(
    "fit",
    [
        lambda X, y, **settings: JointGES(5.0, engine="builtin", **settings).fit(X, y),
        lambda X, y, **settings: JESC(**settings).fit(X, y),
        lambda X, y, **settings: JESC(list(X), **settings).fit(X, y),
        lambda X, y, **settings: stability_selection(JointGES(5.0, **settings), X, y, n_subsamples=3),
    ],
)
@pytest.mark.parametrize(
    ("settings", "words"), [({}, "at most 1 parent"), ({"max_parents": 5}, "max_parents=5 is lowered")]
)
def test_a_cap_that_binds_is_told_once(fit, settings, words):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(54, 4)), columns=list("ABCD"))
    X["B"] += 30 * X.A
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit(X, np.repeat(range(11), [5] * 10 + [4]), **settings)
    told = [str(warning.message) for warning in caught if "allow a node" in str(warning.message)]
    assert len(told) == 1
    assert "4 rows in group 10" in told[0]
    assert words in told[0]
