import numpy as np
import pandas as pd
import pytest

import pcalg_joint
from pcalg_joint import GIES, Graph, InputError, JointGES, compare_methods, stability_selection
from pcalg_joint.analysis.refits import Refits
from pcalg_joint.analysis.stability import Stability
from pcalg_joint.analysis.tally import Tally, events
from pcalg_joint.data.checks import check_groups
from pcalg_joint.data.subsamples import Subsamples
from pcalg_joint.graphs.members import check_acyclic
from pcalg_joint.simulate import sample, simulate_groups
from tests.analysis.designs import collider, pairs, scrambled


def graph(*arcs):
    return Graph("ABCD", map(tuple, arcs))


T = graph("AC", "BC", "CD")


def voted(*paths):
    """The result of subsamples that each found the given union graphs along the path."""
    tally = Tally([events([[union] for union in path]) for path in paths], 4, len(paths[0]))
    return Stability(tally, tuple("ABCD"), (), np.arange(4), tuple(range(1, len(paths[0]) + 1)), 0.6)


def test_frequencies_follow_the_papers_counting():
    nothing, line, up, down = graph(), graph("AB", "BA"), graph("AB"), graph("BA")
    selection = voted((down, down), (line, nothing), (up, down), (nothing, down), (nothing, nothing))
    assert selection.frequencies().to_numpy().tolist() == [["B", "A", 0.8, 0.8, 0.4, 0.2, True]]
    assert selection.paths()["adjacency"].tolist() == [0.6, 0.6]
    assert selection.graph == down
    assert voted(*[(up,)] * 3, *[(nothing,)] * 2).graph == nothing


def test_a_kept_cycle_is_directed_anew_for_the_weights():
    selection = voted([graph("AC", "CD")], [graph("CD", "DA")], [graph("DA", "AC")])
    assert selection.graph == graph("AC", "CD", "DA")
    model = JointGES().fit_groups(*collider(), union=selection.graph)
    check_acyclic(model.dag_)
    assert pairs(model.dag_.edges()) == pairs(selection.graph.edges())


def test_union_groups_and_hubs():
    selection = stability_selection(JointGES(), *collider([(1, 1, 1), (1, 1, 0)]), n_subsamples=10)
    assert selection.graph == selection.graphs["g0"] == selection.model.graph_ == T
    assert selection.graphs["g1"] == graph("AC", "BC")
    assert selection.hubs().iloc[0].tolist() == ["C", 3]
    assert selection.hubs("g1").iloc[-1].tolist() == ["D", 0]
    with pytest.raises(InputError, match="nearest name is 'g1'"):
        selection.frequencies("G1")


def test_the_path_multiplies_the_penalty():
    selection = stability_selection(
        JointGES(20.0), *collider(), n_subsamples=3, multipliers=[50, 1], by_group=False
    )
    assert selection.paths().groupby("multiplier")["adjacency"].mean().to_dict() == {1: 1, 50: 0}
    with pytest.raises(InputError, match="Only the union"):
        selection.hubs("g0")


def test_short_refits_find_what_whole_fits_do():
    data = simulate_groups(20, [150, 150], private_edges=5, random_state=2)
    prepared = JointGES().prepared(data.X, data.y)
    part = Subsamples(prepared.groups, 0.9, 0).draw(0)
    penalty = JointGES(resamples=0).fit(data.X, data.y).penalty_
    for multiple, graphs in zip((1, 6), Refits.of(prepared, (1, 6), True)(part), strict=True):
        whole = JointGES(multiple * penalty, resamples=0, engine="builtin").fit(part)
        for short, graph in zip(graphs, [whole.graph_, *whole.graphs_.values()], strict=True):
            assert len(pairs(short.edges()) ^ pairs(graph.edges())) <= 1 < graph.n_edges


def test_a_chain_is_undirected_until_a_target_directs_it():
    data = sample(3, [300, 300], [(0, 1), (1, 2)], 0.8, random_state=0)
    assert len(stability_selection(JointGES(), data.X, data.y, n_subsamples=5).graph.lines) == 2
    data = sample(3, [300, 300], [(0, 1), (1, 2)], 0.8, targets=[[], [1]], random_state=0)
    assert stability_selection(GIES(data.targets), data.X, data.y, n_subsamples=5).graph == data.dag


def test_jesc_is_fitted_once_a_subsample():
    model = pcalg_joint.JESC(order=list("ABCD"))
    selection = stability_selection(model, *collider(), n_subsamples=3)
    assert selection.graph == selection.graphs["g1"] == T
    assert selection.multipliers == (1.0,)
    with pytest.raises(InputError, match="no penalty"):
        stability_selection(model, *collider(), multipliers=[1, 3])


def test_a_column_that_is_constant_in_some_subsamples_only():
    X, y = collider()
    X["E"] = np.tile(np.eye(200)[0], 2)
    assert stability_selection(JointGES(), X, y, n_subsamples=8, fraction=0.5).graph.n_edges == 3


def test_order_units_and_workers_change_nothing():
    data = simulate_groups(12, [60, 60, 40], private_edges=4, random_state=1)
    expected = stability_selection(JointGES(), data.X, data.y, n_subsamples=8)
    selection = stability_selection(JointGES(), scrambled(data.X, data.y), n_subsamples=8, n_jobs=2)
    assert 0 < expected.frequencies()["adjacency"].min() < 1
    for group in (None, *data.labels):
        for table in ("frequencies", "paths", "hubs"):
            pd.testing.assert_frame_equal(getattr(selection, table)(group), getattr(expected, table)(group))


def test_subsamples_are_drawn_within_groups_without_replacement():
    X, y = collider()
    subsamples = Subsamples(check_groups(X[:250], y[:250]), 0.9, 0)
    first = subsamples.draw(0)
    assert first.sizes.tolist() == [180, 45]
    assert len(set(first.rows)) == 225
    assert first.rows[:180].max() < 200 <= first.rows[180:].min()
    assert set(first.rows) != set(subsamples.draw(1).rows)


def test_no_edges_at_all():
    selection = stability_selection(JointGES(1000.0), *collider(), n_subsamples=2)
    assert selection.frequencies().empty
    assert selection.paths("g0").empty
    assert selection.hubs()["degree"].tolist() == [0] * 4


@pytest.mark.parametrize(
    "settings",
    [
        {"fraction": 90},
        {"threshold": 1},
        {"multipliers": []},
        {"multipliers": [1, -1]},
        {"n_subsamples": 0},
        {"scheduler": 8786},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        stability_selection(JointGES(), *collider(), **settings)


def test_the_papers_hubs(shared_data):
    table = pd.read_csv(shared_data / "ovarian" / "data.csv")
    selection = stability_selection(
        JointGES(2 * np.log(76), refine=False, lasso="cv"), table, "group", by_group=False
    )
    assert set(selection.hubs()["node"][:5]) == {"CAPN1", "CTSD", "LMNB1", "CSF2RB", "BIRC3"}


@pytest.mark.needs_pcalg
def test_three_methods_side_by_side():
    table = compare_methods(*collider([(1, 1, 1), (1, 1, 0)], rows=600, seed=1), n_subsamples=4)
    assert table["method"].tolist() == ["JointGES", "GES", "PC"]
    assert table[["edges_g0", "edges_g1", "shared"]].to_numpy().tolist() == [[3, 2, 2]] * 3
    assert table["hubs"].str.startswith("C").all()
