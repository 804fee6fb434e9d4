from itertools import permutations

import numpy as np
import pytest

from pcalg_joint import Graph, InputError, JointBIC, Knowledge, ges
from tests.graphs.enumeration import random_dag
from tests.search.naive import naive_search
from tests.search.problems import problem


def random_knowledge(rng, p):
    """Knowledge of one kind or several, with the same rules written as a function."""
    kinds = rng.random(4) < 0.45
    tier = rng.integers(-(rng.random() < 0.5), 3, p) if kinds[0] else np.full(p, -1)
    regulators = np.flatnonzero(rng.random(p) < 0.7).tolist() if kinds[1] else None
    forbidden = [arc for arc in permutations(range(p), 2) if rng.random() < 0.25 * kinds[2]]

    def allowed(a, b):
        in_order = tier[b] < 0 or tier[a] <= tier[b]
        return in_order and (regulators is None or a in regulators) and (a, b) not in forbidden

    required = frozenset(arc for arc in random_dag(rng, p, 0.2 * kinds[3]) if allowed(*arc))
    tiers = [np.flatnonzero(tier == level).tolist() for level in range(3)]
    return Knowledge(sorted(required), forbidden, tiers, regulators), allowed, required


def test_the_search_is_the_naive_search_among_the_dags_that_honour_it():
    for seed in range(300):
        _, score, _ = problem(seed, most_variables=6)
        knowledge, allowed, required = random_knowledge(np.random.default_rng(seed), len(score.nodes))
        if score.max_parents > 3:
            assert ges(score, "builtin", knowledge=knowledge) == naive_search(score, allowed, required), seed


@pytest.fixture
def chain():
    values = np.random.default_rng(0).normal(size=(500, 3)).cumsum(axis=1)
    return JointBIC(values, penalty=8.0)


def test_one_known_direction_directs_what_follows(chain):
    assert ges(chain, "builtin") == Graph(range(3), undirected=[(0, 1), (1, 2)])
    assert ges(chain, knowledge=Knowledge(required=[(0, 1)])) == Graph(range(3), [(0, 1), (1, 2)])
    assert ges(chain, knowledge=Knowledge(tiers=[[2], [0, 1]])) == Graph(range(3), [(2, 1), (1, 0)])


def test_pcalg_says_what_it_cannot_honour(chain):
    with pytest.raises(InputError, match="pcalg can honour only pairs"):
        ges(chain, "pcalg", knowledge=Knowledge(forbidden=[(0, 1)]))


@pytest.mark.needs_pcalg
def test_pcalg_honours_pairs_forbidden_both_ways(chain):
    graph = ges(chain, "pcalg", knowledge=Knowledge(forbidden=[(0, 1), (1, 0)]))
    assert graph == ges(chain, "builtin", knowledge=Knowledge(forbidden_pairs=[(0, 1)]))
    assert not graph.to_pandas().loc[0, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required": [("Raf", "Mek"), ("Mek", "Raf")]}, "cycle"),
        ({"required": [("Raf", "Mek"), ("Mek", "Erk"), ("Erk", "Raf")]}, "cycle"),
        ({"required": [("Raf", "Mek")], "forbidden": [("Raf", "Mek")]}, "also ruled out"),
        ({"required": [("Raf", "Mek")], "tiers": ["Mek", "Raf"]}, "also ruled out"),
        ({"required": ("Raf", "Mek")}, "list of .source, target. pairs"),
        ({"tiers": [["Raf"], ["Raf", "Mek"]]}, "more than one tier"),
        ({"regulators": ["Mekk"]}, "nearest name is 'Mek'"),
    ],
)
def test_bad_knowledge_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Knowledge(**settings).resolve(["Raf", "Mek", "Erk"])
