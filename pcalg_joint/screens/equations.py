"""How each condition departs from a variable's equation: in its mean, and in its noise."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pcalg_joint.data.groups import Floats
from pcalg_joint.least_squares import fit_moments
from pcalg_joint.screens.cells import Cells
from pcalg_joint.screens.design import Mask

# A condition that may have changed an equation keeps this weight in it, in case all of them have.
_SUSPECT_WEIGHT = 0.02
_TINY = 1e-12


class Departures(NamedTuple):
    """Some equations' residuals, a row for each condition and a column for each equation.

    Attributes
    ----------
    shifts, shift_errors
        The mean residual and its sampling variance, in units of the noise.
    noise, own
        The variance of the residuals, and of the variable itself, over the usual noise variance.
    noise_errors
        The sampling variance of the logarithm of ``noise``.
    sd, wildness : ndarray of shape (m,)
        The usual noise; and the share of ``noise_errors`` that comes from its heavy tails.
    """

    shifts: Floats
    shift_errors: Floats
    noise: Floats
    own: Floats
    noise_errors: Floats
    sd: Floats
    wildness: Floats


class Equation(NamedTuple):
    """A variable's regression on its parents within conditions, which leaves their means as a test of it."""

    node: int
    parents: tuple[int, ...]
    weights: Floats
    departures: Departures

    @classmethod
    def fitted(
        cls, cells: Cells, node: int, parents: Sequence[int], is_suspect: Mask, uneven: Floats
    ) -> Self:
        """``uneven`` is as in `Interventions`, on the cells' scale."""
        family = [*parents, node]
        rows, trust = cells.within[family], np.where(is_suspect, _SUSPECT_WEIGHT, 1.0)
        trusted = np.repeat(trust, cells.sizes)
        shared = uneven[:, family] * np.sqrt(trust @ cells.freedom)
        weights, unexplained, gram = fit_moments((rows * trusted) @ rows.T - shared.T @ shared)
        freedom = np.maximum(cells.freedom, _TINY)
        # A parent that is fitted uses a degree of freedom, as does each condition's mean.
        total = float(trust @ freedom)
        variance = max(float(unexplained) / max(total - len(parents), total / 2), _TINY)

        squares = np.square(rows[-1] - weights @ rows[:-1])
        sums = cells.by_condition(squares)
        # A variance is less sure where tails are heavy. Each condition is taken at its own scale.
        fourth = cells.by_condition(squares * squares) * (cells.sizes + 1) ** 2 / np.maximum(sums**2, _TINY)
        kurtosis = trust @ (fourth * (cells.sizes > 3)) / (trust @ cells.sizes)
        away = cells.means[:, parents] - np.median(cells.means[:, parents], axis=0)
        leverage = (away @ np.linalg.inv(gram) * away).sum(axis=1)
        counting = cells.noise[family] @ np.append(weights**2, 1)
        departures = Departures(
            shifts=cells.means[:, family] @ np.append(-weights, 1) / np.sqrt(variance),
            shift_errors=(1 + counting / variance) / cells.mean_rows + leverage,
            noise=sums / freedom / variance,
            own=cells.by_condition(np.square(rows[-1])) / freedom / variance,
            noise_errors=max(kurtosis - 1, 2) / freedom,
            sd=np.sqrt(variance),
            wildness=1 - 2 / np.maximum(kurtosis - 1, 2),
        )
        return cls(node, tuple(parents), weights, departures)

    def residuals(self, cells: Cells, condition: int) -> Floats:
        """One condition's residuals about their mean, in units of the noise."""
        rows = cells.block(condition)[[*self.parents, self.node]]
        per_row = np.sqrt(cells.sizes[condition] / cells.worth[condition])
        return np.append(-self.weights, 1) @ rows * per_row / self.departures.sd


def side_by_side(equations: Sequence[Equation]) -> Departures:
    fields = zip(*(equation.departures for equation in equations), strict=True)
    return Departures(*(np.array(field).T for field in fields))
