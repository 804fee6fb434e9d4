"""Rows that belong together, such as those of one subject in one group."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from pcalg_joint.data.groups import Floats, Groups, Indices

# Nobody measures one sample more often than this. Larger sets of rows are cells, or time points.
MOST_REPLICATES = 20
# Rows that agree this well are replicates, however many they are.
_REPLICATES_SHARE = 0.9


class Blocks(NamedTuple):
    """Each row's block, numbered from 0, and each block's count of rows and first row."""

    codes: Indices
    sizes: Indices
    first: Indices

    @classmethod
    def of(cls, outer: Indices, inner: Indices | None = None) -> Self:
        """The rows that agree in both codes. Blocks are sorted by the outer one."""
        keys = outer if inner is None else outer * (inner.max() + 1) + inner
        _, first, codes, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        return cls(codes, sizes, first)

    def means(self, values: Floats) -> Floats:
        """From a column for each row to one for each block."""
        return values @ indicators(self.codes) / self.sizes

    def within(self, values: Floats) -> Floats:
        """The values less their blocks' means."""
        return values - self.means(values)[:, self.codes]


def indicators(codes: Indices) -> sparse.csr_array:
    """A column for each code, with 1 in its rows. A negative code is in none."""
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), shape=(len(codes), codes.max() + 1))


def are_donors(groups: Groups, shared: bool) -> bool:
    """Whether the subjects give so many rows, and so unlike, that the network is one within subjects."""
    if groups.subjects is None:
        return False
    blocks = Blocks.of(groups.subjects, None if shared else groups.group_of_rows)
    if np.median(blocks.sizes[blocks.codes]) <= MOST_REPLICATES:
        return False
    between = np.square(blocks.means(groups.columns)) @ blocks.sizes / len(blocks.codes)
    return bool(np.median(between) < _REPLICATES_SHARE)
