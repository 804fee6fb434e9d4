"""GIES on small screens whose truth is known."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score

from benchmarks.workloads import SKEWED
from benchmarks.workloads.counts import sequenced
from benchmarks.workloads.screens import KNOCK_DOWN, in_batches, knocked_down, screen
from pcalg_joint import GIES, Graph, InputError, load, save
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.pipeline.run import pose
from pcalg_joint.simulate import sample, simulate_interventions

small = partial(screen, p=20, n_guides=20, controls=500)
single = partial(GIES, control="NT", resamples=0, factors=0)


def pairs(seed=0, genes=range(10), **design):
    arcs, rng = np.arange(10).reshape(5, 2), np.random.default_rng(seed)
    return knocked_down(10, arcs, np.full(5, 0.7), np.array(genes), rng, controls=500, **design)


def true_shifts(data, shifts):
    effects = np.linalg.inv(np.eye(data.X.shape[1]) - data.weights("NT"))
    return pd.Series(shifts).reindex(data.X.columns, fill_value=0) @ effects


@pytest.mark.parametrize("targets", ["labels", "unknown"])
@pytest.mark.parametrize("design", [{}, {"escapers": 0.2, "stress": 0.2}, {"stress": [1.0] * 6 + [0.0] * 14}])
def test_knock_downs_direct_every_edge_and_are_found(targets, design):
    data = small(1, **design)
    model = single(targets).fit(data.X, data.y)
    assert set(model.graph_.directed_edges) >= set(data.dag.directed_edges)
    assert len(model.edges_) == model.graph_.n_edges <= data.dag.n_edges + 4 * ("escapers" in design)
    assert {label: own[:1] for label, own in model.targets_.items()} == data.targets
    assert sum(map(len, model.targets_.values())) <= 22
    assert model.screen_.responses.shape[1] == ("stress" in design)
    found = model.screen_.targets.query("condition == target and kind == 'shift'")
    in_all_cells = KNOCK_DOWN * (1 - design.get("escapers", 0))
    assert (found["effect"] * (1 - found["escaped"])).mean() == pytest.approx(in_all_cells, abs=0.05)
    assert found["escaped"].mean() == pytest.approx(design.get("escapers", 0), abs=0.04)


def test_halves_whose_searches_stall_alike_do_not_outvote_the_right_graph():
    data = screen(9301, escapers=0.2, stress=0.15)
    model = GIES("labels", control="NT").fit(data.X, data.y)
    assert set(model.graph_.directed_edges) == set(data.dag.directed_edges)


def test_a_failed_guide_is_listed_and_directs_nothing():
    data = pairs(effect=0.0)
    model = single("labels").fit(data.X, data.y)
    assert model.graph_ == Graph(data.X.columns, undirected=data.dag.directed_edges)
    assert sorted(model.screen_.failed) == sorted(data.labels[1:])

    data = pairs(genes=[0, 2, 4, 6])
    y = np.where(np.arange(len(data.y)) < 100, "X9", data.y)
    model = single("labels").fit(data.X, y)
    assert model.screen_.failed == ["X9"]
    assert model.graph_.undirected_edges == [("X8", "X9")]
    assert any("'X9'" in note for note in model.notes_)


def test_an_off_target_is_found_beside_a_named_one():
    data = pairs(genes=[0, 2, 4])
    data.X.loc[data.y == "X0", ["X6", "X7"]] += [1.0, 0.7]
    model = single("labels").fit(data.X, data.y)
    assert model.targets_["X0"] == ["X0", "X6"]
    assert ("X6", "X7") in model.graph_.directed_edges


@pytest.mark.parametrize("targets", ["labels", "unknown"])
@pytest.mark.parametrize("p", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_a_few_variables_do_not_pass_for_a_batch(targets, p, seed):
    genes, rng = np.arange(1 + seed // 2), np.random.default_rng(seed)
    data = knocked_down(p, np.array([[0, 1]]), np.ones(1), genes, rng, controls=200)
    model = single(targets).fit(data.X, data.y)
    assert model.graph_ == data.dag
    assert model.targets_ == data.targets


@pytest.mark.parametrize("seed", range(6))
def test_a_cut_without_a_shift_directs_an_edge(seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 600))
    y = np.repeat(["NT", "Y"], 300)
    model = single("labels").fit(pd.DataFrame({"X": x, "Y": x * (y == "NT") + noise}), y)
    assert model.graph_.directed_edges == [("X", "Y")]
    assert model.screen_.targets["kind"].tolist() == ["cut"]


def test_a_change_of_noise_alone_directs_an_edge():
    variances = np.ones((2, 6))
    variances[1, 1] = 4
    data = sample(6, [500, 500], [(0, 1), (1, 2)], 0.8, variances, random_state=0)
    model = GIES("unknown", control="g0", resamples=0).fit(data.X, data.y)
    assert model.graph_ == data.dag
    assert model.screen_.targets[["target", "kind"]].to_numpy().tolist() == [["X1", "noise"]]
    assert model.variances_.loc["X1"].tolist() == pytest.approx([1, 4], rel=0.15)


@pytest.mark.parametrize("spread", [0.0, 2.0])
def test_hard_interventions_cut_their_targets_whatever_the_batches(spread):
    data = simulate_interventions(12, [400] * 6, [[], *([j] for j in range(5))], random_state=1)
    shifted = in_batches(data, spread)
    model = GIES(data.targets, resamples=0, factors=0).fit(shifted.X, shifted.y)
    assert model.graph_ == data.graph
    for label in data.labels:
        assert model.graphs_[label].n_edges == data.dags[label].n_edges
        for edge in model.graph_.directed_edges:
            assert model.weights_[label].loc[edge] == pytest.approx(data.weights(label).loc[edge], abs=0.1)


@pytest.mark.parametrize("kind", ["lognormal", "t(3)", "90% zeros"])
def test_wild_values_are_not_taken_for_targets(kind):
    X = SKEWED[kind](np.random.default_rng(0), (2100, 30))
    model = single("unknown", control=0).fit(X, np.arange(2100) % 21)
    assert sum(map(len, model.targets_.values())) <= 2


def test_awkward_guides_do_not_stop_a_screen():
    data = small(1)
    X, y = data.X.copy(), data.y.astype(object)
    y[:2], y[2], y[3:60] = "X0_2", "X1_2", "ABSENT"
    X.loc[y == "X3", "X3"] = 0.0
    with pytest.warns(PcalgJointWarning, match="not among the variables: 'ABSENT'"):
        model = GIES("labels", control="NT", factors=0).fit(X, y)
    kinds = model.screen_.targets.set_index("condition")["kind"]
    assert kinds["ABSENT"] == "not measured"
    assert model.targets_["ABSENT"] == []
    assert model.dag_.n_edges == data.dag.n_edges
    assert np.isfinite(model.score(X, y))


def test_lanes_are_fitted_across_conditions():
    data = pairs()
    lane = np.random.default_rng(0).random(len(data.y)) < np.where(data.y == "X0", 0.9, 0.3)
    X = data.X + np.outer(lane, np.linspace(1, 2, 10))
    model = single("labels").fit(X, data.y, covariates=pd.DataFrame({"lane": np.where(lane, "a", "b")}))
    assert model.graph_ == data.dag
    assert model.targets_ == data.targets


def test_counts_direct_edges_too():
    counts = sequenced(pairs(), log_mean=(2.0, 0.3))
    model = single("labels", counts=True).fit(counts.X, counts.y, library_size=counts.library_size)
    assert model.graph_ == counts.dag


def test_guides_that_batch_shifts_hide_are_not_taken_to_cut():
    data = in_batches(pairs(genes=[1, 3, 5], effect=-0.5), 1.0)
    model = single("labels").fit(data.X, data.y)
    assert set(model.screen_.targets["kind"]) == {"unclear"}
    assert not model.graph_.directed_edges
    assert "assumed" in set(single(data.targets).fit(data.X, data.y).screen_.targets["kind"])


def test_cut_conditions_are_not_held_against_the_model():
    data = simulate_interventions(8, [300, 100, 100], [[], [0, 1, 2, 3], [4, 5, 6, 7]], random_state=0)
    problem = pose(GIES(data.targets).prepared(data.X, data.y))
    rows = problem.usual_rows(problem.groups.pooled()).rows
    assert sorted(rows) == np.flatnonzero(np.asarray(data.y) == "g0").tolist()


def test_deep_knock_downs_do_not_make_targets_of_their_children():
    counts = sequenced(screen(3, p=30, n_guides=30, effect=-2.3, escapers=0.2), 3)
    model = single("labels", counts=True).fit(counts.X, counts.y, library_size=counts.library_size)
    assert (~model.screen_.targets["named"]).sum() <= 1


@pytest.mark.parametrize("seed", range(4))
def test_a_strong_response_that_some_cells_escape_makes_few_edges(seed):
    data = screen(seed, p=40, n_guides=20, controls=500, escapers=0.2, stress=0.3)
    found, true = single("unknown").fit(data.X, data.y).dag_, data.dag
    assert len({*map(frozenset, found.directed_edges)} ^ {*map(frozenset, true.directed_edges)}) <= 4


def test_intervals_on_counts_widen_for_a_gene_that_is_poorly_counted():
    fold = np.where(np.arange(10) == 0, 0.07, 1)
    widths, misses = np.zeros(2), 0
    for seed in range(5):
        counts = sequenced(pairs(seed), seed, log_mean=(2.5, 0), fold=fold)
        model = GIES("labels", control="NT", factors=0).fit(
            counts.X, counts.y, library_size=counts.library_size
        )
        table = model.predict_shift({"X0": 1, "X2": 1}, interval=0.95).loc[["X1", "X3"]]
        widths += table["high"].to_numpy() - table["low"].to_numpy()
        misses += ((table["low"] > 0.7) | (table["high"] < 0.7)).sum()
        margins = dict(zip(model.result_.fitted.arcs[:, 0], model.result_.intervals.margins[0], strict=True))
        assert margins[0] > 1.3 * margins[2]
    assert widths[0] > 1.3 * widths[1]
    assert misses <= 1


def test_predictions_add_up_along_paths():
    data = small(1)
    model, shifts = single("labels").fit(data.X, data.y), dict.fromkeys(data.order[:6], -1.0)
    table, truth = model.predict_shift(shifts, interval=0.999), true_shifts(data, shifts)
    np.testing.assert_allclose(model.predict_shift(shifts), truth, atol=0.1)
    assert (truth >= table["low"] - 1e-9).all()
    assert (truth <= table["high"] + 1e-9).all()
    assert (table["high"] - table["low"]).max() < 0.4
    with pytest.raises(InputError, match="nearest name is 'X1'"):
        model.predict_shift({"x1": 1})
    with pytest.raises(InputError, match="finite number"):
        model.predict_shift({"X1": np.nan})


def test_a_prediction_across_an_undirected_edge_spans_both_directions():
    data = pairs(genes=[0])
    table = single("labels").fit(data.X, data.y).predict_shift({"X4": 1.0}, interval=0.95)
    assert table.loc["X5"].tolist() == pytest.approx([0.35, 0, 0.75], abs=0.07)


def test_an_interval_allows_for_a_doubted_arrow():
    data = pairs()
    predictor = single("labels").fit(data.X, data.y).screen_.predictor
    draws = predictor.draws(np.eye(10)[1], np.ones(5), np.array([0.5, 1, 1, 1, 1]))[:, 0]
    assert np.quantile(draws, [0.1, 0.9]) == pytest.approx([0, 0.7 / 1.49], abs=0.05)


@pytest.mark.parametrize("targets", ["labels", "unknown"])
def test_held_out_conditions_prefer_the_network(targets):
    data = pairs()
    scores = [
        cross_val_score(single(targets, max_parents=most), data.X, data.y, groups=data.y, cv=GroupKFold(3))
        for most in (None, 0)
    ]
    assert (scores[0] > scores[1] + 0.5).all()
    # The entropy of the true equations, less a little for learning each condition's shift.
    assert scores[0].mean() == pytest.approx(-5 * np.log(2 * np.pi * np.e * 0.25), abs=0.3)


def test_the_check_tells_a_network_from_a_response_common_to_all():
    data = small(1)
    errors = (
        GIES("labels", control="NT", factors=0)
        .fit(data.X, data.y)
        .screen_.check.set_index("prediction")["error"]
    )
    assert errors["network"] < 0.6 * errors.drop("network").min()

    data = pairs(genes=[1, 3, 5, 7, 9])
    X = data.X + (data.y != "NT")[:, None] * np.linspace(-0.5, 0.5, 10)
    errors = GIES("labels", control="NT").fit(X, data.y).screen_.check.set_index("prediction")["error"]
    assert errors["mean response"] < 0.5 * errors["no change"]
    assert errors["network"] > 0.9 * errors["mean response"]


@pytest.mark.parametrize("way", ["save", "pickle"])
def test_a_check_that_was_never_read_is_stored_without_the_cells(way, tmp_path):
    data, path = pairs(), tmp_path / f"screen.{'zip' if way == 'save' else 'pkl'}"
    model, other = (GIES("labels", control="NT").fit(data.X, data.y) for _ in range(2))
    save(model, path) if way == "save" else path.write_bytes(pickle.dumps(model))
    pd.testing.assert_frame_equal(load(path).screen_.check, other.screen_.check)
    assert path.stat().st_size < data.X.to_numpy().nbytes / 2


def test_a_stored_screen_still_predicts(tmp_path):
    data = pairs()
    model = GIES("labels", control="NT").fit(data.X, data.y)
    assert model.graphs_["X0"].n_edges == np.count_nonzero(model.weights_["X0"]) == 5
    save(model, tmp_path / "screen.zip")
    for other in (load(tmp_path / "screen.zip"), pickle.loads(pickle.dumps(model))):
        assert other.targets_ == model.targets_
        pd.testing.assert_series_equal(other.predict_shift({"X0": 1}), model.predict_shift({"X0": 1}))
