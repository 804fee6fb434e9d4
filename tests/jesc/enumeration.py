"""The exact posterior of one node's parent sets, by least squares and enumeration."""

from itertools import combinations, product

import numpy as np


def residual_variance(block, node, parents):
    predictors, response = block[:, list(parents)], block[:, node]
    residuals = response - predictors @ np.linalg.lstsq(predictors, response, rcond=None)[0]
    return residuals @ residuals / len(block)


def slab_terms(block, node, parents, slab):
    """The slab at each parent's partial correlation, which comes from a second regression without it."""
    whole = residual_variance(block, node, parents)
    without = np.array([residual_variance(block, node, set(parents) - {parent}) for parent in parents])
    return np.interp(np.sqrt(1 - whole / without), np.linspace(0, 1, len(slab)), slab).sum()


def exact_posterior(blocks, node, weights, size_costs, count_rewards, shared=False, slabs=()):
    """Every state, as a (group, candidate) table of who is a parent, and its probability.

    The candidates are the columns before ``node``.
    """
    options = [
        {
            parents: -weight * np.log(residual_variance(block, node, parents))
            - costs[size]
            + (slab_terms(block, node, parents, slabs[group]) if len(slabs) else 0)
            for size in np.flatnonzero(np.isfinite(costs))
            for parents in combinations(range(node), size)
        }
        for group, (block, weight, costs) in enumerate(zip(blocks, weights, size_costs, strict=True))
    ]
    choices = [sets for sets in product(*options) if not shared or len(set(sets)) == 1]
    states = np.array([[np.isin(range(node), parents) for parents in sets] for sets in choices])
    fits = [sum(scores[parents] for scores, parents in zip(options, sets, strict=True)) for sets in choices]
    log_posterior = fits + np.asarray(count_rewards)[states.sum(axis=1)].sum(axis=1)
    probabilities = np.exp(log_posterior - log_posterior.max())
    return states, probabilities / probabilities.sum()


def inclusion(states, probabilities):
    return np.tensordot(probabilities, states, axes=1)
