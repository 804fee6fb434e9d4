"""The scores against least squares, however their covariances are kept."""

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import InputError, InterventionalBIC, JointBIC, ges
from pcalg_joint.errors import DependentColumnsError, PcalgJointWarning
from tests.search.problems import problem

SIZES = [40, 25, 60, 30]
GROUP = np.repeat(np.arange(4), SIZES)
TARGETS = {0: [], 1: [2], 2: [2, 4], 3: [0]}


@pytest.fixture(params=["stored", "sketched", "from samples"])
def storage(request, monkeypatch):
    if request.param != "stored":
        monkeypatch.setattr("pcalg_joint.data.groups.STORED_BYTES", 0)
        monkeypatch.setattr("pcalg_joint.scores.pooling.STORED_BYTES", 0)
    if request.param == "from samples":
        monkeypatch.setattr("pcalg_joint.scores.table.memory_limit", lambda: 0)


@pytest.fixture
def values():
    rng = np.random.default_rng(0)
    mixed = rng.normal(size=(len(GROUP), 7)) @ rng.normal(size=(7, 7))
    return mixed * rng.uniform(0.1, 10, (4, 7))[GROUP] + rng.normal(0, 5, (4, 7))[GROUP]


def families():
    rng = np.random.default_rng(1)
    for size in list(range(6)) * 5:
        node, *parents = rng.permutation(7)[: size + 1].tolist()
        yield node, parents


def least_squares(values, node, parents, intercepts):
    design = np.column_stack([values[:, parents], intercepts])
    coefficients = np.linalg.lstsq(design, values[:, node], rcond=None)[0]
    variance = np.mean((values[:, node] - design @ coefficients) ** 2)
    return -len(values) / 2 * np.log(variance), variance, coefficients


def test_the_joint_score_is_least_squares_in_each_group(values, storage):
    score = JointBIC(values, GROUP, penalty=3.0)
    for node, parents in families():
        fits = [least_squares(values[k == GROUP], node, parents, np.ones(n)) for k, n in enumerate(SIZES)]
        likelihoods, variances, coefficients = zip(*fits, strict=True)
        assert score.local_score(node, parents) == pytest.approx(sum(likelihoods) - 3 * len(parents))
        fit = score.local_fit(node, parents)
        np.testing.assert_allclose(fit.variances, variances)
        np.testing.assert_allclose(
            np.column_stack([fit.coefficients, fit.intercepts]), coefficients, rtol=1e-6
        )


@pytest.mark.parametrize("center", ["condition", "pooled"])
@pytest.mark.parametrize("strength", [1, 1e7])
def test_the_interventional_score_is_least_squares_on_untargeted_rows(values, storage, center, strength):
    values[GROUP == 3, 0] *= strength
    score = InterventionalBIC(values, GROUP, TARGETS, center, penalty=3.0)
    for node, parents in families():
        kept = np.array([node not in TARGETS[k] for k in GROUP])
        intercepts = np.eye(4)[GROUP[kept]] if center == "condition" else np.ones(kept.sum())
        likelihood, variance, coefficients = least_squares(values[kept], node, parents, intercepts)
        assert score.local_score(node, parents) == pytest.approx(likelihood - 3 * len(parents))
        fit = score.local_fit(node, parents)
        assert fit.variances[0] == pytest.approx(variance)
        np.testing.assert_allclose(fit.coefficients[0], coefficients[: len(parents)], rtol=1e-5)


def test_a_row_of_added_scores_is_the_scores_one_by_one(values, storage):
    for score in (JointBIC(values, GROUP, max_parents=4), InterventionalBIC(values, GROUP, TARGETS)):
        for node, parents in families():
            if len(parents) <= score.max_parents:
                expected = [score.local_score(node, {*parents, other} - {node}) for other in range(7)]
                np.testing.assert_allclose(score.added_scores(node, parents), expected)


def test_storage_does_not_change_the_graph():
    expected = [ges(problem(seed).score, "builtin") for seed in range(40)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pcalg_joint.data.groups.STORED_BYTES", 0)
        patch.setattr("pcalg_joint.scores.pooling.STORED_BYTES", 0)
        assert len(problem(0).score.table.sketches)
        assert [ges(problem(seed).score, "builtin") for seed in range(40)] == expected
        patch.setattr("pcalg_joint.scores.table.memory_limit", lambda: 0)
        assert [ges(problem(seed).score, "builtin") for seed in range(40)] == expected


def test_covariances_alone_give_the_same_score(values):
    frame = pd.DataFrame(values, columns=list("ABCDEFG"))
    matrices = {k: frame[k == GROUP].cov(ddof=0) for k in range(4)}
    matrices[2] = matrices[2].iloc[::-1, [3, 1, 2, 0, 6, 5, 4]]
    summary, full = JointBIC.from_covariances(matrices, dict(enumerate(SIZES))), JointBIC(frame, GROUP)
    assert summary.local_score("A", ["D", "F"]) == pytest.approx(full.local_score(0, [3, 5]))
    assert ges(summary, "builtin") == ges(full, "builtin")


@pytest.mark.parametrize(
    ("matrix", "size", "message"),
    [
        ([[1, 0.5], [0.2, 1]], 50, "not symmetric"),
        ([[1, 2], [2, 1]], 50, "not positive"),
        ([[1, 1], [1, 1]], 50, "linearly dependent"),
        ([[1, 0], [0, 0]], 50, "no variance for '1'"),
        ([[1, 0, 0], [0, 1, 0]], 50, "square"),
        ([[1, 0], [0, 1]], [50, 50], "whole number of rows for each"),
    ],
)
def test_bad_covariances_are_refused(matrix, size, message):
    with pytest.raises(InputError, match=message):
        JointBIC.from_covariances(matrix, size)


def test_parents_past_the_cap_are_ruled_out(values):
    score = JointBIC(values, GROUP, max_parents=2.0)
    assert np.isfinite(score.local_score(0, [1, 2]))
    assert score.local_score(0, [1, 2, 3]) == -np.inf
    with pytest.raises(InputError, match="whole number"):
        JointBIC(values, GROUP, max_parents=2.5)


def test_the_search_names_an_exact_fit_in_wide_data():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 60))).add_prefix("x")
    frame["total"] = frame["x3"] + frame["x7"]
    with pytest.raises(DependentColumnsError, match=r": 'x3', 'x7', 'total'\."):
        ges(JointBIC(frame, penalty=8.0), "builtin")


def test_a_variable_that_is_always_targeted_gets_no_parents(values):
    with pytest.warns(PcalgJointWarning, match="every condition.*'5'"):
        score = InterventionalBIC(values, GROUP, {k: [5] for k in range(4)})
    assert ges(score, "builtin").in_edges()[5] == []


def test_a_constant_target_is_allowed_and_its_cost_is_told(values):
    values[GROUP == 3, 0] = 0
    with pytest.warns(PcalgJointWarning, match="Constant where targeted: '0'"):
        InterventionalBIC(values, GROUP, TARGETS)
