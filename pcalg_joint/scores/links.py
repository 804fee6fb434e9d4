"""Tests of a correlation that may hold in every group, or in one alone."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import chdtrc, chdtri

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats


class Evidence(NamedTuple):
    """Chi-square statistics for a link in all terms, and for a link in one. The clearer of the two counts."""

    summed: Floats
    largest: Floats
    n_terms: int

    @classmethod
    def of(cls, by_term: Iterable[Floats]) -> Self:
        first = next(by_term := iter(by_term))
        summed, largest, n_terms = first, first.copy(), 1
        for statistics in by_term:
            summed += statistics
            np.maximum(largest, statistics, out=largest)
            n_terms += 1
        return cls(summed, largest, n_terms)

    def at(self, where: Any) -> Self:
        return self._replace(summed=self.summed[where], largest=self.largest[where])

    def strength(self, level: float) -> Floats:
        """The statistic over its critical value."""
        return np.maximum(
            self.summed / chdtri(self.n_terms, level), self.largest / chdtri(1, level / self.n_terms)
        )

    def p_values(self) -> Floats:
        return np.minimum(chdtrc(self.n_terms, self.summed), self.n_terms * chdtrc(1, self.largest))


def chi_squares(squares: Floats, n_rows: int) -> Floats:
    """Turn squared correlations into likelihood ratio statistics in place, with Bartlett's correction."""
    np.log1p(-np.clip(squares, 0, 1 - EXACT_FIT, out=squares), out=squares)
    squares *= min(2.5 - n_rows, 0)
    return squares
