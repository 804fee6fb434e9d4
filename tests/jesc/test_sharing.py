"""Whether edges are partly shared: the evidence for it, and what follows for the probabilities."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import qmc

from pcalg_joint import JESC
from pcalg_joint.jesc.sharing import DrawnEdges, log_evidence
from pcalg_joint.jesc.state import empty_chain
from pcalg_joint.simulate import random_arcs, random_weights, sample, simulate_groups
from tests.jesc.enumeration import residual_variance


@pytest.mark.parametrize("n_groups", [3, 5])
def test_the_evidence_is_the_sum_over_all_patterns(n_groups):
    log_factors = np.random.default_rng(n_groups).normal(1, 3, (n_groups, 6))
    patterns = np.array(list(product([0, 1], repeat=n_groups)))
    count, likelihoods = patterns.sum(axis=1), np.exp(patterns @ log_factors)
    differing, partial, holding = qmc.Sobol(3, seed=0).random(2**14).T[:, :, None]
    between = holding**count * (1 - holding) ** (n_groups - count) * (count > 1) * (count < n_groups)
    between /= between.sum(axis=1, keepdims=True)

    def expected(partial):
        prior = differing * ((1 - partial) * (count == 1) / n_groups + partial * between)
        return np.log(((prior + (1 - differing) * (count == n_groups)) @ likelihoods).prod(axis=1).mean())

    np.testing.assert_allclose(log_evidence(log_factors), [expected(0), expected(partial)], atol=0.02)


def test_strengths_are_partial_correlations_given_each_groups_other_parents():
    data = simulate_groups(6, [30, 40, 50], core_edges=10, random_state=0)
    model = JESC(list(data.X), factors=0, resamples=0).fit(data.X, data.y).posterior_.model
    target = model.target(5)
    chain = empty_chain(target, np.random.default_rng(0))
    parents = [{0, 2, 3}, set(), {2, 4}]
    for group, own in enumerate(parents):
        chain.held[list(own), model.set_of_group[group]] = True
    chain.counts[:] = chain.held.sum(axis=1)

    edges = DrawnEdges.of(model, [(target, chain)])
    for group, own in enumerate(parents):
        block = data.X[data.y == model.labels[group]].to_numpy()
        block = block - block.mean(axis=0)
        for place, source in enumerate([0, 2, 3, 4]):
            ratio = residual_variance(block, 5, own | {source}) / residual_variance(block, 5, own - {source})
            assert edges.strengths[group, place] ** 2 == pytest.approx(1 - ratio, abs=1e-6)
            assert edges.freedom[group, place] == len(block) - 2 - len(own - {source})


def stated(data):
    """The probability of each true arc in each group."""
    tables = JESC(data.order, factors=0, resamples=0).fit(data.X, data.y).probabilities_
    return np.array([tables[label].to_numpy()[*data.arcs.T] for label in data.labels])


def test_weak_effects_of_shared_edges_are_not_taken_for_gaps():
    data = simulate_groups(100, [75] * 8, private_edges=30, random_state=0)
    of_shared = stated(data)[:, (data.coefficients != 0).all(axis=0)]
    assert (of_shared < 0.8).mean() < 0.02


def test_true_gaps_are_still_found():
    rng = np.random.default_rng(0)
    weights = random_weights((5, 90), rng) * (rng.random((5, 90)) < 0.8)
    data = sample(60, [150] * 5, random_arcs(60, 90, rng), weights, random_state=rng)
    assert (stated(data)[data.coefficients == 0] < 0.5).mean() > 0.8
