"""Inputs that break other tools, through both estimators and both engines."""

import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import GIES, Graph, InputError, JointGES, Knowledge
from pcalg_joint.data.checks import check_groups
from pcalg_joint.errors import DependentColumnsError, LimitError, PcalgJointWarning
from tests.estimators.cases import CONTROLS, ENGINES, TRUTH, assert_same_networks, collider_table


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture(params=["JointGES", "Algorithm 1", "GIES"])
def make(request, engine):
    return {
        "JointGES": partial(JointGES, engine=engine),
        "Algorithm 1": partial(JointGES, refine=False, lasso="cv", engine=engine),
        "GIES": partial(GIES, CONTROLS, engine=engine),
    }[request.param]


def test_the_clean_table(make, engine):
    model = make().fit(*collider_table())
    assert model.graph_ == TRUTH
    assert model.graphs_ == {"one": TRUTH, "two": TRUTH}
    assert model.engine_ == engine
    assert make(engine="auto").fit(*collider_table()).plan_.engine in ("pcalg", "builtin")
    assert model.edges_.directed.all()
    assert model.weights_["one"].loc["A", "C"] == pytest.approx(1, abs=0.35)
    assert model.weights_["one"].loc["C", "A"] == 0
    assert model.graph_.to_pandas().loc["A", "C"]
    assert not model.graph_.to_networkx().has_edge("C", "A")


@pytest.mark.parametrize("settings", [{}, {"refine": False, "lasso": "cv"}])
def test_a_column_constant_in_one_group_has_no_edges_there(settings, engine):
    X, y = collider_table()
    X.loc[y == "two", "B"] = 3.0
    with pytest.warns(PcalgJointWarning, match="'B' in group 'two'"):
        model = JointGES(engine=engine, **settings).fit(X, y)
    assert model.graphs_["one"] == TRUTH
    assert model.graphs_["two"].degree().to_dict() == {"A": 1, "B": 0, "C": 2, "D": 1}


def test_columns_that_leave_their_floor_in_the_same_one_sample_are_not_refused_as_copies():
    X, y = collider_table()
    rng, lone = np.random.default_rng(0), np.arange(len(y)) == np.flatnonzero(y == "two")[7]
    for name, height in ("E", 2.0), ("F", -0.3):
        X[name] = np.where(y == "two", 4 + height * lone, rng.standard_normal(len(y)))
    with pytest.warns(PcalgJointWarning, match="'E', 'F' in group 'two'"):
        model = JointGES(engine="builtin").fit(X, y)
    assert set(model.graphs_["two"].directed_edges) == set(TRUTH.directed_edges)
    assert np.isfinite(model.score(X, y))


def test_a_column_constant_everywhere_is_left_out(make):
    X, y = collider_table()
    knowledge = Knowledge(forbidden_pairs=[("A", "E")])
    with pytest.warns(PcalgJointWarning, match="Left out, as constant.*'E'"):
        model = make(knowledge=knowledge).fit(X.assign(E=1.5), y)
    assert model.graph_ == TRUTH
    assert model.score(X.assign(E=1.5), y) == model.score(X, y)


def test_a_target_may_be_constant(engine):
    X, y = collider_table()
    X.loc[y == "two", "D"] = 3.0
    with pytest.warns(PcalgJointWarning, match="Constant where targeted: 'D'"):
        centred = GIES({"one": [], "two": ["D"]}, center="condition", engine=engine).fit(X, y)
    for model in (centred, GIES({"one": [], "two": ["D"]}, engine=engine).fit(X, y)):
        assert model.graph_ == TRUTH
        assert model.variances_.loc["D", "two"] == 0
        assert np.isfinite(model.score(X, y))


def test_a_column_constant_in_one_subsample(make):
    X, y = collider_table()
    X["E"] = np.arange(400) % 200 == 0
    model = make().fit(check_groups(X, y).take([np.arange(1, 200)] * 2))
    assert model.graph_ == Graph("ABCDE", TRUTH.directed_edges)
    assert np.isfinite(model.edges_.weight).all()


@pytest.mark.parametrize("value", [np.nan, np.inf, pd.NA])
def test_a_missing_value(make, value):
    clean, y = collider_table()
    X = clean.astype("Float64" if value is pd.NA else float)
    X.loc[7, "C"] = value
    with pytest.raises(InputError, match=r"'C' \(1\)"):
        make(missing="estimate" if value is np.inf else "error").fit(X, y)
    with pytest.warns(PcalgJointWarning, match="399 of 400 rows"):
        model = make(missing="drop").fit(X, y)
    assert (model.n_samples_, model.group_sizes_) == (399, {"one": 199, "two": 200})
    assert_same_networks(model, make().fit(clean.drop(7), np.delete(y, 7)))
    assert model.score(X, y) == pytest.approx(model.score(clean.drop(7), np.delete(y, 7)))


@pytest.mark.parametrize(
    ("formula", "names"),
    [("D", "'D', 'E'"), ("A + B", "'A', 'B', 'E'"), ("1 - A - B - C - D", "'C', 'D', 'E'")],
)
def test_dependent_columns(make, formula, names):
    X, y = collider_table()
    with pytest.raises(DependentColumnsError, match=names):
        make().fit(X.assign(E=X.eval(formula)), y)


@pytest.mark.parametrize("kind", ["duplicate", "row sums", "exact fit"])
def test_dependent_columns_in_a_wide_table(make, kind):
    X = np.random.default_rng(0).normal(size=(40, 60))
    X[:, 0] = {"duplicate": X[:, 1], "row sums": 1 - X[:, 1:].sum(axis=1), "exact fit": X[:, 1] + X[:, 2]}[
        kind
    ]
    with pytest.raises(DependentColumnsError):
        make().fit(X, np.repeat(["one", "two"], 20))


def test_pure_noise_in_small_groups(make):
    tables = (np.random.default_rng(seed).normal(size=(28, 50)) for seed in range(5))
    assert sum(make().fit(X, np.repeat(["one", "two"], [20, 8])).graph_.n_edges for X in tables) < 5


@pytest.mark.parametrize("rows", [1, 2])
def test_a_tiny_group_is_left_out_unless_it_is_the_only_one(rows):
    X, y = collider_table()
    with pytest.warns(PcalgJointWarning, match="fewer than 3 rows: group 'two'"):
        assert JointGES().fit(X[: 200 + rows], y[: 200 + rows]).graphs_ == {"one": TRUTH}
    with pytest.raises(InputError, match=f"'two' has {rows}"):
        JointGES().fit(X[-rows:], y[-rows:])


def test_yes_no_and_ordered_variables():
    X, y = collider_table()
    stage = pd.cut(X.D, [-np.inf, -1, 1, np.inf], labels=["I", "II", "III"])
    numbers = X.assign(A=(X.A > 0) * 1.0, B=(X.B > 0) * 1.0, D=stage.cat.codes)
    words = X.assign(A=np.where(X.A > 0, "yes", "no"), B=X.B > 0, D=stage)
    model = JointGES(engine="builtin").fit(words, y)
    assert_same_networks(model, JointGES(engine="builtin").fit(numbers, y))
    assert "'A' counts 'no' as 0, 'yes' as 1." in model.notes_
    apart = {"one": words[words.A == "no"][:90], "two": words[200:][words.A[200:] == "yes"]}
    apart["one"] = pd.concat([apart["one"], words[:200][words.A[:200] == "yes"][:2]])
    with pytest.warns(PcalgJointWarning, match="'A' in group 'two'"):
        assert JointGES(engine="builtin").prepared(apart).groups.means[1, 0] == 1


def test_the_same_rows_in_two_groups(make):
    X, y = collider_table()
    X.iloc[300] = X.iloc[5]
    with pytest.raises(InputError, match="row 6 in 'one' is the same as row 301 in 'two'"):
        make().fit(X, y)
    assert make().fit((X > 0).astype(float), y).graph_.n_edges >= 3


def test_each_group_may_have_a_reference_row_of_zeros(make):
    X, y = collider_table()
    log_ratios = X - X.iloc[[5, 300]].to_numpy()[(np.asarray(y) == "two").astype(int)]
    assert (log_ratios.iloc[[5, 300]] == 0).all(axis=None)
    assert make().fit(log_ratios, y).graph_ == make().fit(X, y).graph_


def test_a_correlation_matrix_is_not_data():
    with pytest.raises(InputError, match="from_covariances"):
        JointGES().fit(collider_table()[0].corr())


@pytest.mark.parametrize("unit", [1e-160, 1e-250])
def test_tiny_values(make, unit):
    X, y = collider_table()
    assert_same_networks(make().fit(X, y), tiny := make().fit(X * unit, y))
    with pytest.raises(InputError, match="too small"):
        tiny.score(X * unit, y)


def test_shifts_and_units(make):
    X, y = collider_table()
    model = make().fit(X, y)
    shifted = make().fit(X.add(100 * (y == "two"), axis=0), y)
    assert shifted.graphs_ == model.graphs_
    # GIES counts a shifted batch as one more row.
    np.testing.assert_allclose(shifted.edges_.weight, model.edges_.weight, rtol=0.01)
    assert_same_networks(model, make().fit(X + 1e8, y))
    scales = pd.Series({"A": 1e6, "B": 1, "C": 1, "D": 1e-6})
    assert_same_networks(model, make().fit(X * scales, y), scales)


def test_pooled_centring_sees_a_shift(engine):
    X, y = collider_table()
    assert GIES(CONTROLS, center="pooled", engine=engine).fit(X, y).graph_ == TRUTH
    shifted = X.add(100 * (y == "two"), axis=0)
    assert GIES(CONTROLS, center="pooled", engine=engine).fit(shifted, y).graph_ != TRUTH


def test_a_transposed_table_is_refused_before_it_is_read(make):
    started = time.process_time()
    with pytest.raises(LimitError, match="200,000"):
        make().fit(np.broadcast_to(0.0, (50, 200_000)), np.repeat(["one", "two"], 25))
    assert time.process_time() - started < 5


def test_tables_are_aligned_by_name(make):
    X, y = collider_table()
    assert_same_networks(make().fit(X, y), make().fit({"two": X[200:][list("DBCA")], "one": X[:200]}))
    with pytest.raises(InputError, match=r"lacks 'D', and has 'E'"):
        make().fit({"one": X[:200], "two": X[200:].rename(columns={"D": "E"})})


@pytest.mark.parametrize(
    "names", [["p44/42", "HLA-A", "NF-κB", "1"], ["NA", "=A1", "<b>", 'a"b'], [3, 1, 0, 2]]
)
def test_names_are_kept(make, names):
    X, y = collider_table()
    a, b, c, d = names
    model = make().fit(X.set_axis(names, axis=1), y)
    assert model.graph_ == Graph(names, [(a, c), (b, c), (c, d)])
    assert list(model.weights_["two"].columns) == list(model.variances_.index) == names
    assert set(model.edges_.source) == {a, b, c}
    with pytest.raises(InputError, match="Duplicate"):
        make().fit(X.set_axis([a, b, c, a], axis=1), y)


def test_a_chain_is_undirected_unless_something_directs_it(make, engine):
    X, y = collider_table()
    X = X[list("ACD")]
    chain = [("A", "C"), ("C", "D")]
    model = make().fit(X, y)
    assert model.graph_ == model.graphs_["one"] == model.graphs_["two"] == Graph("ACD", undirected=chain)
    assert not model.edges_.directed.any()
    knocked_down = X.sub(2 * (y == "two"), axis=0)
    assert GIES({"one": [], "two": "A"}, engine=engine).fit(knocked_down, y).graph_ == Graph("ACD", chain)
    known = make(knowledge=Knowledge(forbidden=[("C", "A")]))
    if engine == "pcalg":
        with pytest.raises(InputError, match="pcalg can honour only"):
            known.fit(X, y)
    else:
        assert known.fit(X, y).graphs_["two"] == Graph("ACD", chain)
        assert known.edges_.directed.all()


def test_conditions_may_share_their_targets(engine):
    X, _ = collider_table()
    targets = {0: [], 1: [], 2: ["A"], 3: ["A"]}
    assert GIES(targets, engine=engine).fit(X, np.arange(400) % 4).graph_ == TRUTH


def test_misspelt_names_get_the_nearest(make, engine):
    X, y = collider_table()
    X = X.rename(columns={"A": "Mek"})
    with pytest.raises(InputError, match=r"'MEK1'.*'Mek'"):
        make(knowledge=Knowledge(forbidden_pairs=[("MEK1", "B")])).fit(X, y)
    with pytest.raises(InputError, match=r"'MEK1'.*'Mek'"):
        GIES({"one": [], "two": ["MEK1"]}, engine=engine).fit(X, y)
    with pytest.raises(InputError, match=r"'two' is missing.*'tow'"):
        GIES({"one": [], "tow": []}, engine=engine).fit(X, y)


def test_a_variable_targeted_everywhere(engine):
    with pytest.warns(PcalgJointWarning, match="without estimable parents: 'C'"):
        model = GIES({"one": ["C"], "two": ["C"]}, center="condition", engine=engine).fit(*collider_table())
    assert ("C", "D") in model.graph_.directed_edges
    assert "C" not in set(model.edges_.target)
    with pytest.warns(PcalgJointWarning, match="Targeted in every condition.*'C'"):
        assert GIES({"one": ["C"], "two": ["C"]}, engine=engine).fit(*collider_table()).graph_ == TRUTH


def test_required_edges_must_be_acyclic():
    with pytest.raises(InputError, match="cycle"):
        Knowledge(required=[("A", "B"), ("B", "A")])


def test_one_variable_and_one_group(make):
    X, y = collider_table()
    assert make().fit(X[["A"]], y).edges_.empty
    assert make().fit(X[:200], y[:200]).graph_ == TRUTH
    assert make(max_parents=0).fit(X, y).edges_.empty
