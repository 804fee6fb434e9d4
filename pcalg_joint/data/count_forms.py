"""The forms in which counts come: raw, logged, or divided by each row's depth."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from pcalg_joint.data.library_sizes import (
    LARGEST_LOG,
    Floats,
    logged_counts_base,
    looks_like_counts,
    some_rows,
)

# What single precision, or four decimals, does to a multiple of one count.
_ROUNDING = 0.01
# Among a few genes, a row's smallest count may be this large. In the odd row it is larger still.
_LARGEST_LEAST, _SHARE_OF_ROWS = 12, 0.98
# Unless this share of the rows have a count of 1, the values are not worth trying further.
_SHARE_WITH_ONE = 0.25
# This many rows rule out nearly every table that is not normalised counts.
_ROWS_TRIED = 32


class Form(NamedTuple):
    """How values turn back into counts."""

    base: float | None = None  # of the logarithm
    normalised: bool = False  # each row was divided by its depth first

    def __str__(self) -> str:
        counts = "normalised counts" if self.normalised else "counts"
        return counts if self.base is None else f"log(1 + {counts})"

    def unlogged(self, values: Floats) -> Floats:
        return values if self.base is None else np.expm1(values * np.log(self.base))


def form_in(seen: Floats) -> Form | None:
    """The form of the counts in some rows of a table, if they clearly hold any."""
    if looks_like_counts(seen):
        return Form()
    if base := logged_counts_base(seen):
        return Form(base)
    if ((seen < 0) | np.isinf(seen)).any() or not (np.abs(seen - np.rint(seen)) > 0).any():
        return None
    for base in (None, np.e, 2.0) if np.nanmax(seen) < LARGEST_LOG else (None,):
        if units_of(Form(base).unlogged(seen[:: 1 + len(seen) // _ROWS_TRIED]))[1].mean() < 0.5:
            continue
        values = Form(base).unlogged(seen)
        units, is_whole = units_of(values)
        if is_whole.mean() >= _SHARE_OF_ROWS and looks_like_counts(np.rint(values / units[:, None])):
            return Form(base, normalised=True)
    return None


def units_of(values: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """What one count is in each row of normalised counts, and whether the row holds whole multiples of it."""
    smallest = np.min(values, axis=1, initial=np.inf, where=values > 0)
    units, left = smallest.copy(), np.arange(len(values))
    for least in range(1, _LARGEST_LEAST + 1):
        parts = np.array_split(left, 1 + len(left) * values.shape[1] // 2**20)
        fits = np.concatenate([_are_whole(values[rows] * (least / smallest[rows, None])) for rows in parts])
        units[left[fits]] /= least
        left = left[~fits]
        if not 0 < len(left) <= (1 - _SHARE_WITH_ONE) * len(values):
            break
    return units, ~np.isin(np.arange(len(values)), left)


def _are_whole(multiples: Floats) -> NDArray[np.bool_]:
    counts = np.rint(multiples)
    return ~np.asarray((np.abs(multiples - counts) > np.minimum(_ROUNDING * counts, 0.25)).any(axis=1))


def raw_counts(matrix: Any, transform: str | None = None) -> Any:
    """The counts that a whole table (dense, sparse or on disk) holds in some form, or None.

    Logged or normalised counts give None too if a ``transform`` is about to make them unrecognisable.
    """
    form = form_in(some_rows(matrix)) if matrix.shape[1] else None
    if form is None or form == Form():
        return None if form is None else matrix
    return _Restored(matrix, form) if transform is None or (transform, form.base) == ("log1p", None) else None


@dataclass(frozen=True)
class _Restored:
    """Counts that are recovered only when they are indexed by row. Of all genes, some have a count of 1."""

    stored: Any
    form: Form

    @property
    def shape(self) -> tuple[int, int]:
        return self.stored.shape

    def __getitem__(self, rows: slice | np.ndarray) -> scipy.sparse.csr_array:
        block = scipy.sparse.csr_array(self.stored[rows], dtype=float, copy=True)
        # A column beside the genes, such as age, may lie outside the range of their logarithms.
        highest = np.inf if self.form.base is None else LARGEST_LOG
        block.data = self.form.unlogged(np.nan_to_num(block.data).clip(0, highest))
        block.eliminate_zeros()
        if self.form.normalised:
            lengths = np.diff(block.indptr)
            smallest = np.minimum.reduceat(block.data, block.indptr[:-1][lengths > 0])
            block.data /= np.repeat(smallest, lengths[lengths > 0])
        block.data = np.rint(block.data)
        return block
