"""How each condition departs from a variable's equation: in its mean, and in its noise."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pcalg_joint.data.groups import Floats, batches
from pcalg_joint.least_squares import fit_moments
from pcalg_joint.progress import Progress
from pcalg_joint.screens.cells import Cells
from pcalg_joint.screens.design import Mask
from pcalg_joint.threads import counted_in_threads

# A condition that may have changed an equation keeps this weight in it, in case all of them have.
_SUSPECT_WEIGHT = 0.02
_TINY = 1e-12
# Up to this size, families are fitted together: padding them costs less than a pass for each size.
_SMALL_FAMILY = 6


class Departures(NamedTuple):
    """Some equations' residuals, a row for each condition and a column for each equation.

    Attributes
    ----------
    shifts, shift_errors
        The mean residual and its sampling variance, in units of the noise.
    passed_on
        How far the parents move the mean, in the same units.
    noise, own
        The variance of the residuals, and of the variable itself, over the usual noise variance.
    noise_errors
        The sampling variance of the logarithm of ``noise``.
    sd, wildness : ndarray of shape (m,)
        The usual noise; and the share of ``noise_errors`` that comes from its heavy tails.
    """

    shifts: Floats
    shift_errors: Floats
    passed_on: Floats
    noise: Floats
    own: Floats
    noise_errors: Floats
    sd: Floats
    wildness: Floats


class Equation(NamedTuple):
    """A variable's regression on its parents within conditions, which leaves their means as a test of it.

    ``departures`` holds the fields of `Departures`, end to end.
    """

    node: int
    parents: tuple[int, ...]
    weights: Floats
    departures: Floats

    def residuals(self, cells: Cells, condition: int) -> Floats:
        """One condition's residuals about their mean, on the cells' scale."""
        rows = cells.block(condition)[[*self.parents, self.node]]
        return np.append(-self.weights, 1) @ rows * np.sqrt(cells.sizes[condition] / cells.worth[condition])


def fit_equations(
    cells: Cells, families: Sequence[tuple[int, ...]], is_suspect: Mask, bar: Progress
) -> list[Equation]:
    """An equation for each family: some parents, and then their child."""

    def fitted(alike: list[tuple[int, ...]]) -> list[Equation]:
        weights, departures = _fit_alike(cells, alike, is_suspect)
        return [
            Equation(family[-1], family[:-1], own[len(own) + 1 - len(family) :], fields)
            for family, own, fields in zip(alike, weights, np.column_stack(departures), strict=True)
        ]

    by_size = [list(alike) for _, alike in groupby(sorted(families, key=len), _size_class)]
    parts = [alike[some] for alike in by_size for some in batches(len(alike), cells.within.shape[1])]
    most = len(batches(len(families), cells.within.shape[1]))
    found = {(*own.parents, own.node): own for own in chain(*counted_in_threads(fitted, parts, bar, most))}
    return [found[family] for family in families]


def _size_class(family: tuple[int, ...]) -> int:
    return 0 if len(family) <= _SMALL_FAMILY else len(family)


def _fit_alike(cells: Cells, alike: list[tuple[int, ...]], is_suspect: Mask) -> tuple[Floats, Departures]:
    """The weights and departures of families in rising size, a row for each. Short rows start with 0s."""
    count, width, sizes = len(alike), len(alike[-1]), np.fromiter(map(len, alike), np.int64)
    is_member, families = np.arange(width, 0, -1) <= sizes[:, None], np.zeros((count, width), np.int64)
    families[is_member] = np.fromiter(chain(*alike), np.int64)
    nodes, parents = families[:, -1], families[:, :-1]
    trust, freedom = np.where(is_suspect[:, nodes].T, _SUSPECT_WEIGHT, 1.0), np.maximum(cells.freedom, _TINY)
    moments, total = cells.products(families), trust @ freedom
    for place, condition in zip(*np.nonzero(trust < 1), strict=True):
        rows = cells.block(condition)[families[place]]
        moments[place] -= (1 - _SUSPECT_WEIGHT) * (rows @ rows.T)
    weights, unexplained, gram = fit_moments(moments, is_member[:, :-1])
    # A parent that is fitted uses a degree of freedom, as does each condition's mean.
    variance = np.maximum(unexplained / np.maximum(total - (sizes - 1), total / 2), _TINY)[:, None]

    terms = np.column_stack([-weights, np.ones(count)])
    entries = terms[is_member], families[is_member], np.append(0, sizes.cumsum())
    squares = csr_array(entries, (count, len(cells.within))) @ cells.within
    sums = cells.by_condition(np.square(squares, out=squares))
    # A variance is less sure where tails are heavy. Each condition is taken at its own scale.
    fourth = cells.by_condition(np.square(squares, out=squares))
    fourth *= (cells.sizes > 3) * (cells.sizes + 1) ** 2 / np.maximum(sums**2, _TINY)
    spread = np.maximum((trust * fourth).sum(axis=1) / (trust @ cells.sizes) - 1, 2)
    away = cells.from_median.T[parents] * is_member[:, :-1, None]
    leverage = (np.linalg.inv(gram) @ away * away).sum(axis=1)
    counting = (cells.noise[families] * terms**2).sum(axis=1, keepdims=True)
    return weights, Departures(
        shifts=np.einsum("fa,fak->fk", terms, cells.means.T[families]) / np.sqrt(variance),
        shift_errors=(1 + counting / variance) / cells.mean_rows + leverage,
        passed_on=np.einsum("fa,fak->fk", weights, away) / np.sqrt(variance),
        noise=sums / freedom / variance,
        own=cells.squares[nodes] / freedom / variance,
        noise_errors=spread[:, None] / freedom,
        sd=np.sqrt(variance[:, 0]),
        wildness=1 - 2 / spread,
    )


def side_by_side(equations: Sequence[Equation]) -> Departures:
    fields = np.array([equation.departures for equation in equations]).T.copy()
    return Departures._make(
        [*fields[:-2].reshape(len(Departures._fields) - 2, -1, len(equations)), *fields[-2:]]
    )
