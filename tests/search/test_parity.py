"""The built-in engine against pcalg, live and from its frozen answers, and against a naive search."""

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import Graph, InterventionalBIC, JointBIC, compare_engines, ges
from pcalg_joint.search.crosscheck import EngineComparison
from tests.search.freeze import ANSWERS, N_PROBLEMS, answer
from tests.search.naive import naive_search
from tests.search.problems import problem


def test_it_gives_pcalgs_frozen_answers():
    assert [answer(seed, "builtin") for seed in range(N_PROBLEMS)] == ANSWERS.read_text().splitlines()


@pytest.mark.needs_pcalg
def test_it_gives_pcalgs_answers_live():
    for seed in range(N_PROBLEMS, N_PROBLEMS + 100):
        _, score, options = problem(seed)
        assert compare_engines(score, **options).agree, seed


@pytest.mark.needs_pcalg
def test_it_gives_pcalgs_answers_on_real_data(shared_data):
    ovarian = pd.read_csv(shared_data / "ovarian/data.csv")
    sachs = pd.read_csv(shared_data / "sachs/data.csv")
    conditions, logs = sachs.pop("condition"), np.log(sachs)
    table = pd.read_csv(shared_data / "sachs/targets.csv", index_col="condition")["target"]
    targets = {condition: [] if pd.isna(target) else [target] for condition, target in table.items()}
    scores = [JointBIC(ovarian, "group", penalty=c * np.log(76)) for c in (1.5, 2, 3)]
    scores += [JointBIC(logs, conditions, penalty=penalty) for penalty in (10, 30)]
    scores += [InterventionalBIC(logs, conditions, targets, center) for center in ("condition", "pooled")]
    for score in scores:
        assert compare_engines(score).agree


def test_it_gives_the_naive_answer():
    for seed in range(100):
        _, score, _ = problem(seed, most_variables=6)
        assert ges(score, "builtin") == naive_search(score), seed


def test_a_comparison_lists_what_differs():
    comparison = EngineComparison(Graph("abc", ["ab", "bc"]), Graph("abc", ["ab", "cb"]), 0.0)
    assert not comparison
    assert comparison.differences.to_numpy().tolist() == [
        ["b", "c", True, "pcalg"],
        ["c", "b", True, "builtin"],
    ]
