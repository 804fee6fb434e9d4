import numpy as np
import pytest

from pcalg_joint.least_squares import fit_moments, fit_rows


@pytest.mark.parametrize("n_parents", [0, 1, 4])
def test_both_forms_agree_with_numpy_in_any_units(n_parents):
    rng = np.random.default_rng(n_parents)
    units = 10.0 ** rng.integers(-4, 5, (n_parents + 1, 1))
    families = rng.standard_normal((3, n_parents + 1, 30)) * units
    by_rows = fit_rows(families[:, :-1], families[:, -1])
    by_moments = fit_moments(families @ families.swapaxes(1, 2) / 30)
    for number, family in enumerate(families):
        weights = np.linalg.lstsq(family[:-1].T, family[-1], rcond=None)[0]
        residuals = family[-1] - weights @ family[:-1]
        assert by_rows.weights[number] == pytest.approx(weights)
        assert by_rows.residuals[number] == pytest.approx(residuals)
        assert by_moments.weights[number] == pytest.approx(weights)
        assert by_moments.unexplained[number] == pytest.approx(np.mean(residuals**2))


def test_constant_copied_and_masked_parents():
    x, other = np.random.default_rng(0).standard_normal((2, 50))
    family = np.array([x, x, 0 * x, other, 2 * x])
    assert fit_rows(family[:3], family[-1]).weights == pytest.approx([1, 1, 0], abs=0.02)
    fit = fit_moments(family @ family.T, np.array([True, False, True, False]))
    assert fit.weights == pytest.approx([2, 0, 0, 0])
    assert fit.unexplained == pytest.approx(0, abs=1e-9)
