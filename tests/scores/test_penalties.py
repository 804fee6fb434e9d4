import numpy as np
import pytest
from scipy import stats

from pcalg_joint.errors import InputError
from pcalg_joint.scores.penalties import FALSE_EDGES, edge_costs, null_gains


@pytest.mark.parametrize("rows", [4, 8, 30, 1000, 1_000_000])
def test_one_group_pays_the_beta_quantile_at_every_in_degree(rows):
    p, cap = 2000, min(rows - 2, 200)
    steps = np.diff(edge_costs("auto", [rows], p, cap))
    unexplained = stats.beta.ppf(FALSE_EDGES / (p * (p - 1) / 2), (rows - 2 - np.arange(cap)) / 2, 0.5)
    np.testing.assert_allclose(steps, -rows / 2 * np.log(unexplained), rtol=0.015)


@pytest.mark.parametrize("sizes", [[8, 8], [3, 500], [5, 20, 20, 300], [6] * 40])
def test_false_parents_pass_at_the_stated_level(sizes):
    rng = np.random.default_rng(0)
    gains = sum(-n / 2 * np.log(rng.beta((n - 2) / 2, 0.5, 100_000)) for n in sizes)
    threshold = null_gains(0.01, np.array(sizes, dtype=float), np.array([2.0]))[0]
    assert np.mean(gains > threshold) == pytest.approx(0.01, rel=0.15)


def test_a_parent_that_would_fit_exactly_is_barred():
    assert np.isfinite(edge_costs("auto", [5, 50], 10, 5)).tolist() == [True] * 4 + [False] * 2


def test_numbers_and_bic_are_flat():
    np.testing.assert_allclose(edge_costs(2.5, [10, 20], 5, 2), [0, 2.5, 5])
    np.testing.assert_allclose(edge_costs("bic", [10, 20], 5, 1), [0, np.log(200) / 2])


@pytest.mark.parametrize("penalty", ["Auto", "3", -1, np.nan, np.inf, None, True, [1.0]])
def test_other_penalties_are_refused(penalty):
    with pytest.raises(InputError, match="penalty must be"):
        edge_costs(penalty, [10], 5, 2)
