"""A screen's equations against least squares."""

import numpy as np
import pytest

from pcalg_joint.data.checks import collect_groups
from pcalg_joint.progress import Progress
from pcalg_joint.screens.cells import Cells
from pcalg_joint.screens.equations import fit_equations, side_by_side
from pcalg_joint.simulate import simulate_interventions

FAMILIES = [(3, 0), (5,), (1, 2, 3, 4, 5, 6, 7, 8), (0, 4, 2), (0,), (1, 2, 3, 4, 5, 9)]


def test_families_of_every_size_are_fitted_together_as_they_are_alone():
    data = simulate_interventions(10, [80, 30, 30], [[], [2], [5]], random_state=0)
    groups = collect_groups(data.X, data.y)
    cells, is_suspect = Cells.of(groups, groups), np.zeros((3, 10), bool)
    with Progress("") as bar:
        together = fit_equations(cells, FAMILIES, is_suspect, bar)
        alone = [fit_equations(cells, [family], is_suspect, bar)[0] for family in FAMILIES]
    seen = side_by_side(together)
    for field, expected in zip(seen, side_by_side(alone), strict=True):
        assert field == pytest.approx(expected)
    for place, (*parents, node) in enumerate(FAMILIES):
        weights = np.linalg.lstsq(cells.within[parents].T, cells.within[node], rcond=None)[0]
        residuals = cells.within[node] - weights @ cells.within[parents]
        sd = np.sqrt(residuals @ residuals / (140 - 3 - len(parents)))
        assert together[place].weights == pytest.approx(weights)
        assert seen.sd[place] == pytest.approx(sd)
        shifts = cells.means[:, node] - cells.means[:, parents] @ weights
        assert seen.shifts[:, place] == pytest.approx(shifts / sd)
