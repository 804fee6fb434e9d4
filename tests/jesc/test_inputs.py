"""JESC on awkward input, and when it is stopped."""

import _thread
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import JESC, Graph, InputError, TimeLimitError
from pcalg_joint.data.checks import check_groups
from pcalg_joint.errors import DependentColumnsError, PcalgJointWarning
from pcalg_joint.simulate import simulate_groups

pytestmark = pytest.mark.filterwarnings("error")

GROUP = np.repeat(["a", "b"], 200)
COLLIDER = Graph("ABCD", directed=["AC", "BC", "CD"])


@pytest.fixture
def table():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 400))
    return pd.DataFrame({"A": a, "B": b, "C": a + b + c, "D": a + b + c + d})


@pytest.mark.parametrize("order", [None, list("BACD")])
def test_the_collider_is_found(table, order):
    model = JESC(order).fit(table, GROUP)
    assert model.graphs_ == {"a": COLLIDER, "b": COLLIDER}
    assert model.order_is_estimated_ == (order is None)
    assert model.order_[2:] == ["C", "D"]


@pytest.mark.parametrize("order", [None, list("ACD")])
def test_only_the_users_order_directs_a_chain(table, order):
    model = JESC(order).fit(table[list("ACD")], GROUP)
    assert model.graph_.n_edges == 2
    for edges in (model.edges_, model.graph_.edges(), model.edge_probabilities(), model.weight_intervals()):
        assert set(edges.directed) == {order is not None}


@pytest.mark.parametrize("with_order", [False, True])
@pytest.mark.parametrize("support", ["separate", "common"])
def test_arrangement_units_and_threads_change_nothing(with_order, support):
    data, rng = simulate_groups(15, [50, 50, 70], private_edges=5, random_state=0), np.random.default_rng(0)
    settings = {"order": data.order if with_order else None, "support": support}
    model = JESC(**settings).fit(data.X, data.y)
    units, relabelled = (
        pd.Series(10.0 ** rng.integers(-6, 7, 15), data.X.columns),
        {"g0": 9, "g1": 5, "g2": 1},
    )
    moved = (data.X + 100 * (data.y == "g1")[:, None]) * units
    moved = moved.assign(group=pd.Series(data.y).map(relabelled)).sample(frac=1, random_state=0).iloc[:, ::-1]
    other = JESC(**settings, n_jobs=2).fit(moved, "group")
    for label, new in relabelled.items():
        assert other.graphs_[new] == model.graphs_[label]
        weights = model.weights_[label].div(units, axis=0) * units
        pd.testing.assert_frame_equal(other.weights_[new], weights, check_like=True, atol=0)
        pd.testing.assert_frame_equal(other.probabilities_[new], model.probabilities_[label], check_like=True)
    drawn, expected = other.draw_variances(2), model.draw_variances(2)
    np.testing.assert_allclose(drawn.variance / units[drawn.node].to_numpy() ** 2, expected.variance)


def test_a_huge_mean_changes_nothing(table):
    assert JESC().fit(table + 1e8, GROUP).graph_ == COLLIDER


def test_names_are_kept_and_groups_are_aligned_by_them(table):
    table.columns = names = ["p44/42", "NA", "1", "=NF-κB"]
    model = JESC(["p44/42", "NA", 1, "=NF-κB"]).fit({"<b>": table[:200], "NA": table[200:].iloc[:, ::-1]})
    assert model.order_ == list(model.probabilities_["NA"]) == names
    assert model.graphs_["NA"] == model.graphs_["<b>"] == Graph.from_indices(names, COLLIDER.arcs)


@pytest.mark.parametrize(("n_variables", "sizes"), [(50, [20, 8]), (50, [3, 3]), (100, [5, 5]), (5, [1000])])
def test_pure_noise_gives_almost_no_edge(n_variables, sizes):
    tables = [simulate_groups(n_variables, sizes, core_edges=0, random_state=seed) for seed in range(5)]
    assert np.mean([JESC().fit(data.X, data.y).graph_.n_edges for data in tables]) < 1


@pytest.mark.parametrize(
    "skew",
    [
        np.exp,
        lambda X: np.log1p(np.random.default_rng(1).poisson(0.12, X.shape)),
        lambda X: X * np.c_[[8] + [1] * 449],
    ],
    ids=["lognormal", "sparse counts", "an outlying row"],
)
def test_skewed_columns_give_their_own_edges_only(skew):
    X = skew(np.random.default_rng(0).normal(size=(450, 60)))
    X[:, 7] += X[:, 3]
    arcs = JESC(range(60), counts=False, outliers=False).fit(X, np.repeat(range(3), 150)).dag_.arcs.tolist()
    assert [3, 7] in arcs
    assert len(arcs) <= 2


@pytest.mark.parametrize("prior", ["learned", "poisson"])
def test_one_variable_has_no_edges(table, prior):
    model = JESC(["A"], prior=prior).fit(table[["A"]], GROUP)
    assert all(edges.empty for edges in (model.edges_, model.differences(), model.weight_intervals()))
    assert model.precision("a").iloc[0, 0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("order", [None, list("ABCD")])
def test_a_column_constant_in_a_subsample_only_loses_its_edges(table, order):
    table.loc[:99, "C"] = 1.0
    model = JESC(order).fit(check_groups(table, GROUP).take([np.arange(100)] * 2))
    assert model.graphs_["a"].degree()["C"] == 0
    assert np.isfinite(model.draw_weights(5).weight).all()


def test_missing_values_are_refused_or_dropped(table):
    table.loc[3, "B"] = np.nan
    with pytest.raises(InputError, match=r"'B' \(1\)"):
        JESC(missing="error").fit(table, GROUP)
    with pytest.warns(PcalgJointWarning, match="399 of 400"):
        assert JESC(missing="drop").fit(table, GROUP).graph_ == COLLIDER


def test_an_exact_fit_in_a_wide_table_is_refused():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 60))).add_prefix("x")
    table["sum"] = table.x3 + table.x40
    with pytest.raises(DependentColumnsError, match="'x3', 'x40', 'sum'"):
        JESC(table.columns).fit(table)


def test_covariances_computed_on_demand_give_the_same_answer(table, monkeypatch):
    stored = JESC(list("ABCD")).fit(table, GROUP)
    monkeypatch.setattr("pcalg_joint.data.groups.STORED_BYTES", 0)
    computed = JESC(list("ABCD")).fit(table, GROUP)
    pd.testing.assert_frame_equal(computed.weight_intervals(), stored.weight_intervals())


@pytest.mark.parametrize(
    ("order", "message"),
    [
        (list("ABC"), "lacks 'D'"),
        (list("ABCC"), "repeats 'C' and lacks 'D'"),
        (["A", "B", "C", "d"], "nearest name is 'D'"),
        (set("ABCD"), "not a set"),
        (4, "must be a list"),
    ],
)
def test_an_order_must_be_a_permutation(table, order, message):
    with pytest.raises(InputError, match=message):
        JESC(order).fit(table, GROUP)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("prior", "flat"),
        ("support", None),
        ("coupling", -1),
        ("coupling", "learned"),
        ("alpha", 1),
        ("alpha", np.nan),
        ("gamma", 0),
        ("nu0", -0.1),
        ("c1", np.inf),
        ("max_parents", 2.5),
        ("n_chains", 0),
        ("n_sweeps", True),
        ("max_sweeps", 10),
        ("n_jobs", 0),
        ("time_limit", -1),
        ("random_state", "seed"),
    ],
)
def test_a_bad_setting_is_named(table, name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        JESC(list("ABCD"), **{name: value}).fit(table, GROUP)


def test_whole_numbers_may_be_floats(table):
    model = JESC(max_parents=3.0, n_chains=2.0, n_sweeps=1000.0, n_jobs=1.0).fit(table, GROUP)
    assert (model.diagnostics_.sweeps == 1024).all()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_time_limit_leaves_no_result(table, n_jobs):
    model = JESC(list("ABCD"), n_jobs=n_jobs).fit(table, GROUP)
    with pytest.raises(TimeLimitError, match=r"0\.2 s"):
        model.set_params(n_sweeps=10**9, time_limit=0.2).fit(table, GROUP)
    assert not hasattr(model, "edges_")


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_every_thread(table, n_jobs):
    model, before = JESC(list("ABCD"), n_jobs=n_jobs).fit(table, GROUP), set(threading.enumerate())
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(n_sweeps=10**9, time_limit=30).fit(table, GROUP)
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()
    assert not hasattr(model, "edges_")


def test_two_fits_at_once_are_both_right(table):
    groups = check_groups(table, GROUP)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: JESC(n_sweeps=2048).fit(groups).edges_, range(2))
    assert first.equals(second)
    assert first.equals(JESC(n_sweeps=2048).fit(groups).edges_)
