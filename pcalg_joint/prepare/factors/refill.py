"""What an adjustment took out of a table, treated as missing data.

An adjustment moves each row along r directions until r weighted sums of its variables are zero. Given a DAG,
the distance that a row was moved has a Gaussian law, whose mean depends on the row.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import splu

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.prepare.factors.equations import apply
from pcalg_joint.prepare.factors.spectrum import leading_directions

# Components had more than the largest variance that is left. A start at this multiple of it gives edges to
# spare, which EM drops far more readily than it finds missing ones.
_FIRST_VARIANCE = 3


class Refill(NamedTuple):
    """A row y is completed to ``y + directions @ (noise - reading.T @ y)``. Arrays are K x p x r."""

    directions: Floats
    reading: Floats
    cross: Floats  # The correlations gain ``directions @ cross.T`` and its transpose
    is_projection: bool  # Or else the table holds residuals, and the directions follow from the DAG

    @classmethod
    def of_noise(cls, directions: Floats, is_projection: bool = False) -> Self:
        """Noise alone, whatever the row."""
        return cls(directions, np.zeros_like(directions), directions / 2, is_projection)

    def change(self) -> tuple[Floats, Floats]:
        """Two stacks whose outer product is what the correlations lose."""
        pair = [self.directions, self.cross]
        return np.concatenate(pair, axis=2), -np.concatenate(pair[::-1], axis=2)

    def completed(self, columns: Floats) -> Floats:
        """Rows or loadings (K x p x m), with the expected distance added back."""
        return columns - self.directions @ (self.reading.swapaxes(1, 2) @ columns)

    def on_given_rows(self, filters: Floats) -> Floats:
        """Filters for completed rows, as filters for the rows as they came."""
        return filters - self.reading @ (self.directions.swapaxes(1, 2) @ filters)

    def updated(self, whitener: csr_array, correlations: Floats, lost: Floats) -> tuple["Refill", Floats]:
        """The refill under a DAG, and what the missing distances add to minus twice a row's log density."""
        factors, flat = splu(whitener.tocsc()), (-1, lost.shape[2])
        is_lost = lost.any(axis=1, keepdims=True)
        if self.is_projection:
            whitened = apply(whitener, self.directions)
        else:
            whitened = factors.solve(lost.reshape(flat), "T").reshape(lost.shape)
        basis = np.linalg.qr(whitened)[0] * is_lost
        directions = factors.solve(basis.reshape(flat)).reshape(lost.shape)
        reading = apply(whitener.T, basis)
        covariances, identity = correlations @ reading, np.eye(lost.shape[2])
        read = reading.swapaxes(1, 2) @ covariances
        cross = directions @ (read + identity) / 2 - covariances
        volume = np.linalg.slogdet(lost.swapaxes(1, 2) @ directions + identity * ~is_lost)[1]
        misfit = -2 * volume - read.trace(axis1=1, axis2=2)
        return Refill(directions, reading, cross, self.is_projection), misfit


def first_guesses(correlations: Floats, lost: Floats, scales: Floats, ranks: Indices) -> list[Refill]:
    """The table as residuals on covariates, and as projected in its own units or after standardising."""
    residuals = Refill.of_noise(lost)
    if not lost.size:
        return [residuals]
    all_units = scales / np.median(scales), scales / scales.mean(axis=0)
    return [residuals, *(_projection(correlations, lost, units, ranks) for units in all_units)]


def _projection(correlations: Floats, lost: Floats, units: Floats, ranks: Indices) -> Refill:
    largest = leading_directions(lambda v: units * (correlations @ (units * v)), ranks, 1)[0].mean()
    directions = np.linalg.qr(lost / units)[0] * lost.any(axis=1, keepdims=True) / units
    return Refill.of_noise(directions * np.sqrt(_FIRST_VARIANCE * largest), is_projection=True)
