"""The doubt beyond JESC's posterior, and the tables that must agree with it."""

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import JESC, JointGES, Knowledge, load, save, summarise
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.simulate import sample, simulate_groups


@pytest.fixture(scope="module")
def tangle():
    """Many small effects, of which a sparse graph can hold only a chance few."""
    rng = np.random.default_rng(0)
    arcs = np.column_stack(np.triu_indices(25, 1))
    return sample(25, [70, 70], arcs, rng.normal(0, 0.13, len(arcs)), random_state=rng)


@pytest.fixture(scope="module", params=["no order", "given order"])
def model(request, tangle):
    return JESC(None if request.param == "no order" else tangle.order, factors=0).fit(tangle.X, tangle.y)


def stacked(model):
    return pd.concat({label: table.stack() for label, table in model.probabilities_.items()})


def test_doubt_leaves_fewer_sure_edges(model, tangle):
    plain = JESC(model.order_, factors=0, resamples=0).fit(tangle.X, tangle.y)
    assert (model.plan_.resamples > 0, plain.plan_.resamples) == (True, 0)
    assert (stacked(model) > 0.9).sum() < 0.7 * (stacked(plain) > 0.9).sum()


@pytest.mark.parametrize("is_ordered", [False, True])
def test_the_vote_bounds_every_pair(tangle, is_ordered):
    def best(estimator):
        table = estimator.fit(tangle.X, tangle.y).edge_probabilities(0)
        return table.groupby(
            list(map(frozenset, zip(table.source, table.target, strict=True)))
        ).probability.max()

    order = tangle.order[::-1] if is_ordered else None
    knowledge = order and Knowledge(tiers=[[name] for name in order])
    sampled = best(JESC(order, factors=0))
    voted = best(JointGES(factors=0, engine="builtin", knowledge=knowledge))
    ceilings = voted.reindex(sampled.index, fill_value=0)
    assert len(sampled) > 10
    assert (sampled <= ceilings + 1e-9).all()


def test_every_table_states_the_same_probabilities(model):
    stated, ranked = stacked(model), model.edge_probabilities()
    listed = ranked.set_index(["group", "source", "target"]).probability
    assert listed.to_dict() == stated[stated > 0.05].to_dict()
    assert ranked.probability.round(9).is_monotonic_decreasing
    assert len(ranked.merge(model.edges_)) == ranked.kept.sum() == len(model.edges_) > 0
    assert len(model.weight_intervals().merge(ranked)) == len(ranked)

    shares = model.draw_weights(512).groupby(["group", "source", "target"]).size() / 512
    np.testing.assert_allclose(shares.reindex(listed.index, fill_value=0), listed, atol=0.15)

    only = model.differences(minimum=0).set_index(["present_in", "source", "target"]).probability
    surplus = only["g0"].sub(only["g1"], fill_value=0)
    np.testing.assert_allclose(surplus, (stated["g0"] - stated["g1"])[surplus.index], atol=1e-9)
    assert (only <= stated[only.index] + 1e-9).all()


def test_a_saved_fit_keeps_its_doubt(model, tmp_path):
    save(model, tmp_path / "fit")
    copy = load(tmp_path / "fit")
    pd.testing.assert_frame_equal(copy.edge_probabilities(), model.edge_probabilities())
    pd.testing.assert_frame_equal(copy.draw_weights(3), model.draw_weights(3))


def test_a_sparse_graph_in_a_given_order_keeps_its_posterior():
    data = simulate_groups(80, [60, 60], private_edges=8, random_state=0)
    default, plain = (JESC(data.order, resamples=n).fit(data.X, data.y) for n in ("auto", 0))
    assert stacked(default).equals(stacked(plain))


def test_the_published_prior_has_no_doubt_added(tangle):
    model = JESC(tangle.order, prior="complexity").fit(tangle.X, tangle.y)
    assert (model.plan_.resamples, model.posterior_.trust) == (0, None)


@pytest.mark.parametrize("settings", [{}, {"resamples": 0}, {"order": ["X0", "X1", "X2", "X3"]}])
def test_sure_edges_are_ranked_by_their_evidence(settings):
    data = sample(4, [2000], [(0, 3), (1, 3), (2, 3)], [0.6, 1.2, 0.9], 1.0, random_state=0)
    ranked = JESC(**settings).fit(data.X).edge_probabilities(0.5)
    assert list(ranked.source) == ["X1", "X2", "X0"]
    assert list(ranked) == list(JointGES(engine="builtin").fit(data.X).edge_probabilities())


def test_a_collider_has_sure_directions_and_a_lone_edge_has_none():
    data = sample(5, [500], [(0, 2), (1, 2), (3, 4)], 0.8, random_state=0)
    edges = JESC().fit(data.X).edges_
    into = edges.target == "X2"
    assert (into.sum(), list(edges.directed)) == (2, list(into))
    assert edges.direction_probability[into].min() > 0.9 > edges.direction_probability[~into].max()


@pytest.mark.parametrize(("seed", "quantile"), [(2, 0.9), (7, 0.8)])
def test_seeds_agree_on_yes_no_data(seed, quantile):
    data = simulate_groups(30, [150, 150], private_edges=5, random_state=seed)
    X = (data.X.quantile(quantile) < data.X) * 1.0
    fits = [
        JESC(data.order, resamples=0, replicates=False, random_state=state).fit(X, data.y)
        for state in range(4)
    ]
    assert fits[0].plan_.rank_screen
    assert np.ptp([stacked(fit) for fit in fits], axis=0).max() < 0.15


@pytest.mark.parametrize("support", ["separate", "common"])
@pytest.mark.parametrize("is_ordered", [False, True])
def test_a_constant_borrows_no_edge_from_the_other_groups(support, is_ordered):
    data = sample(8, [100] * 3, [(j, j + 1) for j in range(7)], 0.8, random_state=0)
    data.X.loc[data.y == "g0", "X3"] = 1.0
    with pytest.warns(PcalgJointWarning, match="X3"):
        model = JESC(data.order if is_ordered else None, support=support).fit(data.X, data.y)
    links = {
        label: table["X3"].sum() + table.loc["X3"].sum() for label, table in model.probabilities_.items()
    }
    assert links["g0"] == 0
    assert links["g1"] > 1.5
    assert model.differences().query("absent_in == 'g0' and (source == 'X3' or target == 'X3')").empty
    assert not model.precision("g0")["X3"].any()
    assert ("the given order dictates" in summarise(model)) == is_ordered
    assert model.draw_weights(20).query("group == 'g0' and (source == 'X3' or target == 'X3')").empty
