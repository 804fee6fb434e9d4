"""JESCScore: its value, its equality within classes, and both engines on it."""

from collections import defaultdict
from itertools import combinations, product
from math import comb, factorial, log

import networkx as nx
import numpy as np
import pytest

from pcalg_joint import Graph, InputError, JESCScore, JointBIC, ges
from pcalg_joint.graphs.essential import essential_graph
from pcalg_joint.simulate import simulate_groups
from tests.jesc.enumeration import residual_variance

VARIANTS = list(product(["complexity", "poisson"], ["common", "identical"]))


def dags_on_four_nodes():
    for choice in product(*([[], [(a, b)], [(b, a)]] for a, b in combinations(range(4), 2))):
        arcs = [arc for chosen in choice for arc in chosen]
        if nx.is_directed_acyclic_graph(nx.DiGraph(arcs)):
            yield Graph.from_indices(range(4), arcs)


@pytest.mark.parametrize(("prior", "support"), VARIANTS)
def test_local_score_is_the_log_posterior(prior, support):
    data = simulate_groups(6, [20, 45, 30], random_state=0)
    score = JESCScore(data.X, data.y, prior, support, coupling=0.3, alpha=0.9, gamma=0.2, nu0=1.5, c1=2.5)
    blocks = [(table - table.mean()).to_numpy() for _, table in data.X.groupby(data.y)]
    for parents in ([], [4], [0, 3, 5]):
        s = len(parents)
        marginal = sum(
            -s / 2 * log(1 + 0.9 / 0.2)
            - (0.9 * len(block) + 1.5) / 2 * log(residual_variance(block, 1, parents))
            for block in blocks
        )
        log_prior = -log(comb(5, s)) - (2.5 * s * log(6) if prior == "complexity" else log(factorial(s)))
        expected = marginal + (log_prior + 0.3 * 2 * s) * (3 if support == "identical" else 1)
        assert score.local_score(1, parents) == pytest.approx(expected)


@pytest.mark.parametrize(("prior", "support"), VARIANTS)
def test_equivalent_dags_score_the_same(prior, support):
    data = simulate_groups(4, [25, 60], random_state=1)
    score, classes = JESCScore(data.X.to_numpy(), data.y, prior, support, coupling=0.25), defaultdict(list)
    for dag in dags_on_four_nodes():
        classes[essential_graph(dag)].append(sum(map(score.local_score, range(4), dag.parent_sets())))
    assert (len(classes), sum(map(len, classes.values()))) == (185, 543)
    assert max(max(scores) - min(scores) for scores in classes.values()) < 1e-10


@pytest.mark.needs_pcalg
@pytest.mark.parametrize(("prior", "support"), VARIANTS)
def test_both_engines_agree(prior, support):
    for seed in range(15):
        data = simulate_groups(4 + 2 * seed, [60, 150, 90][: 1 + seed % 3], random_state=seed)
        score = JESCScore(data.X, data.y, prior, support, max_parents=(None, 2)[seed % 2])
        assert ges(score, engine="builtin") == ges(score, engine="pcalg")


def test_one_groups_score_differs_from_bic_only_in_its_costs():
    data = simulate_groups(5, [80], random_state=2)
    score, fit = JESCScore(data.X, alpha=0.5, nu0=0), JointBIC(data.X, penalty=0)
    assert score.local_score(0, [1, 2]) + score.table.cost[2] == pytest.approx(fit.local_score(0, [1, 2]) / 2)


@pytest.mark.parametrize("setting", [{"prior": "learned"}, {"support": "separate"}, {"alpha": 1}], ids=str)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))} must be"):
        JESCScore(simulate_groups(4, [20], random_state=0).X, **setting)


@pytest.mark.parametrize("sizes", [[100] * 3, [100] * 40, [10] * 100])
def test_the_default_score_finds_no_edges_in_noise(sizes):
    X = np.random.default_rng(0).normal(size=(sum(sizes), 30))
    assert ges(JESCScore(X, np.repeat(np.arange(len(sizes)), sizes)), "builtin").n_edges <= 1
