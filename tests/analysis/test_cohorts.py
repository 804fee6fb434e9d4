"""Differences in studies as they come: subjects, yes/no variables, and too few samples for single edges."""

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import JointGES, Knowledge, compare_groups, differential_edges, penalty_path
from pcalg_joint.data.checks import check_groups
from pcalg_joint.data.subsamples import Subsamples
from pcalg_joint.simulate import sample, simulate_groups
from tests.analysis.designs import collider, pairs, scrambled


def test_donors_that_differ_are_not_groups_that_differ():
    weights = 1 + 0.3 * np.array([[-1, 0, 1, 0, 1, 1, -1, 1]] * 3).T
    X, donor = collider(weights, rows=500)
    y = np.repeat(["ill", "well"], 2000)
    model = JointGES(replicates=False, knowledge=Knowledge(tiers=[["A", "B"], ["C"], ["D"]]))
    assert (differential_edges(model, X, y)["verdict"] == "differs").all()
    result = compare_groups(model, X, y, subject=donor)
    assert result.edges["p_value"].min() > 0.2
    assert result.network_p_value > 0.2
    assert "8 subjects" in result.notes[0]


def test_pairing_shows_a_change_that_donors_hide():
    weights = np.ones((12, 3))
    weights[:, 2] = np.tile(np.linspace(0.4, 1.6, 6), 2) + np.repeat([0, 0.3], 6)
    X, _ = collider(weights, rows=400)
    donor, y = np.arange(4800) // 400, np.repeat(["before", "after"], 2400)
    nested, paired = (differential_edges(JointGES(), X, y, subject=each) for each in (donor, donor % 6))
    assert "differs" not in set(nested["verdict"])
    assert paired.query("verdict == 'differs'")["target"].tolist() == ["D"]


@pytest.mark.parametrize("cuts", [[0], [-1, 0.5, 2]])
@pytest.mark.parametrize(("slope", "is_called"), [(1.5, False), (0.3, True)])
def test_a_yes_no_or_ordered_child_differs_only_if_its_law_does(cuts, slope, is_called):
    rng, y = np.random.default_rng(1), np.repeat([0, 1], 1000)
    x = rng.standard_normal(2000) - 2.5 * y
    X = pd.DataFrame({"x": x, "m": np.digitize(np.where(y, slope, 1.5) * x + rng.logistic(size=2000), cuts)})
    table = differential_edges(JointGES(knowledge=Knowledge(tiers=[["x"], ["m"]])), X, y)
    assert (table["verdict"] == "differs").tolist() == [is_called]


def test_small_differences_add_up_for_a_variable_and_the_network():
    arcs = [(parent, 12) for parent in range(12)]
    weights = 1 + np.array([[0], [0.12]]) * (-1) ** np.arange(12)
    data = sample(13, [400, 400], arcs, weights, 1.0, random_state=0)
    result = compare_groups(JointGES(), data.X, data.y, fdr=0.005)
    assert "differs" not in set(result.edges["verdict"])
    assert result.variables.iloc[0][["node", "n_edges", "verdict"]].tolist() == ["X12", 12, "differs"]
    assert result.network_p_value < 0.005
    again = compare_groups(JointGES(), scrambled(data.X, data.y), fdr=0.005)
    pd.testing.assert_frame_equal(again.variables, result.variables)


def test_the_seed_moves_no_p_value():
    data = simulate_groups(30, [40, 25], private_edges=15, random_state=0)
    results = [compare_groups(JointGES(), data.X, data.y, random_state=seed) for seed in range(2)]
    first, second = (result.edges.query("p_value < 0.5") for result in results)
    assert results[0].model.plan_.seed != results[1].model.plan_.seed
    assert first["p_value"].tolist() == pytest.approx(second["p_value"].tolist())
    assert len(first) > 3
    pd.testing.assert_frame_equal(results[0].variables, results[1].variables)
    assert all(pairs(result.model.graph_.edges()) <= pairs(result.edges) for result in results)


def test_the_samples_said_to_be_needed_settle_the_edges():
    table = differential_edges(JointGES(), *collider([(1, 1, 1), (1, 1, 1)], rows=100))
    assert (table["samples_needed"].isna() == (table["verdict"] != "undetermined")).all()
    needed = table["samples_needed"].median()
    assert 200 < needed < 5000
    larger = differential_edges(JointGES(), *collider([(1, 1, 1), (1, 1, 1)], rows=int(needed / 2), seed=1))
    assert (larger["verdict"] == "same").sum() >= 2


@pytest.mark.parametrize("n_subjects", [10, 20], ids=["paired", "nested"])
def test_subsamples_and_folds_keep_a_subject_whole(n_subjects):
    subject = np.arange(400) // 20 % n_subjects
    subsamples = Subsamples(check_groups(*collider()).with_facts(subjects=subject), 0.7, 0)
    drawn = subsamples.draw(0)
    assert drawn.sizes.tolist() == [140, 140]
    assert set(np.bincount(subject[drawn.rows])) == {0, 400 // n_subjects}
    assert set(pd.Series(subsamples.folds(5)).groupby(subject).nunique()) == {1}


def test_copies_of_a_held_out_row_do_not_lower_the_chosen_penalty():
    X = np.random.default_rng(0).standard_normal((60, 20)).repeat(3, axis=0)
    path = penalty_path(JointGES(), X, subject=np.arange(180) // 3, penalties=[1, 20])
    assert path["chosen"].tolist() == [False, True]


def test_many_tiny_groups_with_one_network_do_not_differ():
    data = sample(6, [8] * 40, [(0, 2), (1, 2), (2, 3), (3, 5), (4, 5)], 0.8, 1.0, random_state=0)
    result = compare_groups(JointGES(), data.X, data.y)
    assert len(result.edges) == 5
    assert min(result.network_p_value, result.variables["p_value"].min()) > 0.05


def test_a_group_of_one_subject_is_named():
    X, y = collider([(1, 1, 1), (0, 1, 1)])
    with pytest.warns(UserWarning, match="one subject: group 'g0', 'g1'"):
        assert set(differential_edges(JointGES(), X, y, subject=y)["verdict"]) == {"undetermined"}
