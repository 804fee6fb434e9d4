"""The sampler against exact posteriors."""

import numpy as np
import pytest
from scipy.special import comb

from pcalg_joint.data.checks import check_groups
from pcalg_joint.data.groups import Groups
from pcalg_joint.jesc import moves
from pcalg_joint.jesc.diagnostics import diagnose
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.sampling import RunLength, sample_node
from pcalg_joint.jesc.state import STRENGTHS, WINDOW, Prior
from pcalg_joint.scores.jesc import Hyperparameters
from tests.jesc.enumeration import exact_posterior, inclusion, residual_variance

# The probabilities that x1, x2 and x3 are parents of x4 in `waves`, in each group.
KNOWN = {
    ("poisson", "separate", 0): [[0.977412, 0.724824, 0.376712], [0.951444, 0.304468, 0.313116]],
    ("poisson", "separate", 0.25): [[0.986942, 0.768392, 0.428790], [0.970372, 0.402723, 0.375452]],
    ("complexity", "separate", 0): [[0.602976, 0.149567, 0.046700], [0.567294, 0.032716, 0.041552]],
    ("complexity", "separate", 0.25): [[0.676308, 0.167102, 0.050679], [0.646794, 0.038879, 0.043944]],
    ("poisson", "identical", 0.25): [[0.999213, 0.658052, 0.360869]] * 2,
    ("poisson", "common", 0.25): [[0.999555, 0.710944, 0.353554]] * 2,
    ("complexity", "identical", 0.25): [[0.716671, 0.014412, 0.003118]] * 2,
    ("complexity", "common", 0.25): [[0.991127, 0.207832, 0.053834]] * 2,
}


def waves():
    """Two groups of deterministic data, which the known values take without centring."""
    blocks = []
    for k, size, weight in ((1, 20, 0.5), (2, 30, 0.0)):
        i = np.arange(1, size + 1)
        x1, x2 = np.sin(i + k), np.cos(2 * i + k)
        x3, x4 = np.sin(3 * i * k + 1) + 0.5 * x1, 0.8 * x1 + weight * x2 + np.cos(5 * i + 2 * k)
        blocks.append(np.column_stack([x1, x2, x3, x4]))
    scales = np.sqrt([np.mean(block**2, axis=0) for block in blocks])
    columns = np.vstack([block / scale for block, scale in zip(blocks, scales, strict=True)]).T.copy()
    return Groups((0, 1, 2, 3), (1, 2), columns, np.array([0, 20, 50]), 0 * scales, scales, np.arange(50))


def model_of(groups, prior, support="separate", coupling=0, max_parents=None):
    constants = Hyperparameters(prior, support, coupling, 0.999, "auto", 0.1, 2, max_parents)
    return Model(groups, np.arange(len(groups.names)), constants)


def published(model):
    return Prior.of(model.coupling_rewards())


def random_prior(model, rng):
    slab = rng.normal(scale=0.3, size=(len(model.sizes), len(STRENGTHS))).cumsum(axis=1)
    return Prior.of(rng.normal(size=model.n_sets + 1), slab - slab.mean(axis=1, keepdims=True))


def exact(groups, model, prior):
    """Enumerate the last node's posterior, taking only the priors from the model."""
    node, n_groups, is_shared = len(groups.names) - 1, len(groups.labels), model.n_sets == 1
    steps = model.target(node).steps[model.set_of_group] * model.n_sets / n_groups
    costs = np.column_stack([np.zeros(n_groups), steps.cumsum(axis=1)])
    rewards = np.linspace(*prior.rewards, n_groups + 1) if is_shared else prior.rewards
    blocks = [groups.block(group).T for group in range(n_groups)]
    return exact_posterior(blocks, node, model.table.terms["weight"], costs, rewards, is_shared, prior.slab)


def sampled(model, prior, n_sweeps=4096, seed=0):
    """The last node's estimated probabilities, and its draws as tables of (group, candidate)."""
    node, length = len(model.order) - 1, RunLength(4, n_sweeps, 16384)
    sample = sample_node(model, model.target(node), prior, length, np.random.default_rng(seed), lambda: None)
    draws = (sample.draws[..., None] == np.arange(node)).any(axis=2)
    return sample.probabilities.T[model.set_of_group], draws[:, model.set_of_group]


def random_groups(rng, n_variables, sizes, correlation=0.5):
    tables = {}
    for label, size in enumerate(sizes):
        table = rng.normal(size=(size, n_variables)) * (1 - correlation) ** 0.5
        table += rng.normal(size=(size, 1)) * correlation**0.5
        table[:, -1] = table[:, :3] @ rng.uniform(-0.8, 0.8, 3) + rng.normal(size=size)
        tables[label] = table
    return check_groups(tables)


@pytest.mark.parametrize(
    ("parents", "variances", "marginals"),
    [
        ([], [0.907576, 0.659722], [0.973663, 6.253600]),
        ([0], [0.585946, 0.490733], [5.020334, 10.356406]),
        ([0, 1], [0.489368, 0.490690], [6.482344, 10.011411]),
        ([0, 1, 2], [0.488196, 0.490563], [6.160085, 9.668967]),
    ],
)
def test_known_marginal_likelihoods(parents, variances, marginals):
    groups = waves()
    model = model_of(groups, "poisson")
    costs = len(parents) * model.constants.coefficient_costs(groups.sizes)
    found = model.local_fit(3, parents).variances
    assert [residual_variance(groups.values(k), 3, parents) for k in (0, 1)] == pytest.approx(found)
    assert found == pytest.approx(variances, abs=1e-6)
    assert -model.table.terms["weight"] * np.log(found) - costs == pytest.approx(marginals, abs=1e-6)
    assert model.local_score(3, parents) - costs.sum() == pytest.approx(sum(marginals), abs=2e-6)


@pytest.mark.parametrize("settings", KNOWN, ids=str)
def test_known_probabilities(settings):
    groups = waves()
    model = model_of(groups, *settings)
    prior = published(model)
    np.testing.assert_allclose(inclusion(*exact(groups, model, prior)), KNOWN[settings], atol=1e-6)
    np.testing.assert_allclose(sampled(model, prior, 16384)[0], KNOWN[settings], atol=0.004)


@pytest.mark.parametrize("seed", range(36))
def test_random_problems_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    n_groups, cap = rng.integers(1, 4), (1, 2, None)[seed % 3]
    groups = random_groups(rng, 5, rng.integers(8, 40, n_groups), rng.choice([0, 0.5, 0.95]))
    name = ("learned", "poisson", "complexity")[seed // 3 % 3]
    support = ("separate", "separate", "common", "identical")[seed // 9]
    model = model_of(groups, name, support, rng.uniform(0, 1), cap)
    prior = random_prior(model, rng) if name == "learned" else published(model)
    states, probabilities = exact(groups, model, prior)
    estimates, draws = sampled(model, prior, seed=seed)
    np.testing.assert_allclose(estimates, inclusion(states, probabilities), atol=0.02)
    np.testing.assert_allclose(draws.mean(axis=0), inclusion(states, probabilities), atol=0.08)
    # A wrong ratio at a boundary would misweigh the empty and the full sets.
    for size in {0, cap or 0}:
        expected = probabilities @ (states.sum(axis=2) == size)
        np.testing.assert_allclose((draws.sum(axis=2) == size).mean(axis=0), expected, atol=0.08)


@pytest.mark.parametrize("seed", range(4))
def test_a_slab_on_many_correlated_parents_agrees_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    groups = random_groups(rng, 8, [30], 0.7)
    model = model_of(groups, "learned")
    prior = random_prior(model, rng)._replace(rewards=np.array([0.0, 2]), count_odds=np.exp([2.0]))
    np.testing.assert_allclose(
        sampled(model, prior, 16384)[0], inclusion(*exact(groups, model, prior)), atol=0.015
    )


@pytest.mark.parametrize(("sizes", "cap"), [([25], 2), ([20, 30], 1)])
def test_candidates_beyond_the_shortlist_and_the_window(sizes, cap):
    groups = random_groups(np.random.default_rng(1), 2 * WINDOW + 5, sizes, 0.2)
    model = model_of(groups, "poisson", coupling=1, max_parents=cap)
    expected = inclusion(*exact(groups, model, published(model)))
    estimates, _ = sampled(model, published(model), 16384)
    np.testing.assert_allclose(estimates, expected, atol=0.015)
    np.testing.assert_allclose(estimates.sum(axis=1), expected.sum(axis=1), atol=0.03)


@pytest.mark.parametrize("n_groups", [12, moves._SETS_AT_ONCE + 20])
def test_many_groups_agree_with_a_sum_over_counts(n_groups):
    rng = np.random.default_rng(n_groups)
    groups = check_groups({k: rng.normal(size=(20, 2)) @ [[1, 0.3], [0, 1]] for k in range(n_groups)})
    model, counts = model_of(groups, "poisson"), np.arange(n_groups + 1)
    rewards = -np.log(comb(n_groups, counts))
    unexplained = np.array([residual_variance(groups.block(k).T, 1, [0]) for k in range(n_groups)])
    odds = unexplained ** -model.table.terms["weight"] / np.sqrt(1.999)
    # The coefficients of the product of (x + odds) sum the patterns of each count.
    total = np.poly(-odds) @ np.exp(rewards)
    expected = [odds[k] * np.poly(-np.delete(odds, k)) @ np.exp(rewards[1:]) / total for k in range(n_groups)]
    np.testing.assert_allclose(sampled(model, Prior.of(rewards), 1024)[0][:, 0], expected, atol=0.01)


def test_near_duplicates_share_a_parents_place():
    rng = np.random.default_rng(0)
    tables = {label: rng.normal(size=(300, 41)) for label in "abc"}
    for table in tables.values():
        table[:, 30] = table[:, 2] + 0.01 * table[:, 30]
        table[:, -1] += table[:, 2]
    model = model_of(check_groups(tables), "learned")
    gains = np.array([model.local_score(40, [twin]) for twin in (2, 30)])
    expected = np.exp(gains - np.logaddexp(*gains))
    estimates, _ = sampled(model, Prior.of(np.array([0.0, -30, -30, -10])), "auto")
    assert expected.min() > 0.1
    np.testing.assert_allclose(estimates[:, [2, 30]], [expected] * 3, atol=0.05)


def test_an_enormous_coupling_does_not_overflow():
    model = model_of(random_groups(np.random.default_rng(0), 4, [20] * 30), "poisson", coupling=1e4)
    assert sampled(model, published(model), 128)[0] == pytest.approx(1)


def test_diagnostics_recover_the_size_of_independent_draws():
    rng = np.random.default_rng(0)
    results = [diagnose(rng.binomial(128, 0.3, (4, 4, 1)) / 128, 512) for _ in range(300)]
    assert 1 / np.mean([1 / result.ess for result in results]) == pytest.approx(4 * 512, rel=0.1)
    assert np.mean([result.converged for result in results]) > 0.9


@pytest.mark.parametrize("stuck", [np.s_[0], np.s_[:, :2]], ids=["one chain", "first halves"])
def test_diagnostics_notice_chains_that_disagree(stuck):
    means = np.zeros((4, 4, 1))
    means[stuck] = 1
    result = diagnose(means, 4096)
    assert result.r_hat > 2
    assert result.ess < 20
    assert not result.converged
