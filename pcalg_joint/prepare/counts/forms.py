"""The forms in which counts come: raw, logged, or divided by each row's depth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Groups, batches
from pcalg_joint.data.library_sizes import LARGEST_LOG, logged_counts_base, looks_like_counts
from pcalg_joint.errors import InputError
from pcalg_joint.prepare.counts.other_columns import are_not_genes

_VALUES_SEEN = 2**18
# What single precision, or four decimals, does to a multiple of one count.
_ROUNDING = 0.01
# In the odd row no gene has just one count.
_SHARE_OF_ROWS = 0.98
# Estimated counts have fractions, but values that all stay below this are logarithms.
_LEAST_FRACTIONAL = 30


class Form(NamedTuple):
    """How values turn back into counts."""

    base: float | None = None  # of the logarithm
    normalised: bool = False  # each row was divided by its depth first

    def __str__(self) -> str:
        counts = "normalised counts" if self.normalised else "counts"
        return counts if self.base is None else f"log(1 + {counts})"


def form_of(groups: Groups, insist: bool) -> Form | None:
    """The form of the counts that the groups hold, if they hold any. To ``insist`` asks for less proof."""
    seen = _sample(groups)
    if looks_like_counts(seen):
        return Form()
    if base := logged_counts_base(seen):
        return Form(base)
    if (seen < 0).any():
        if insist:
            raise InputError("counts=True needs counts, but some values are negative. Give the raw counts.")
        return None
    is_whole = not (np.abs(seen - np.rint(seen)) > 0).any()
    if is_whole and (insist or groups.library_sizes is not None):
        return Form()
    largest = np.nanmax(seen, initial=0)
    for base in (None, np.e, 2.0) if largest < LARGEST_LOG else (None,):
        if not is_whole and _are_normalised(seen if base is None else np.expm1(seen * np.log(base))):
            return Form(base, normalised=True)
    if insist and largest < _LEAST_FRACTIONAL:
        raise InputError(
            "counts=True needs counts, but these values look like logarithms from which the counts cannot be "
            "recovered. Give the raw counts (in an AnnData they are often in a layer), or leave counts out."
        )
    return Form() if insist else None


def genes_among(groups: Groups, form: Form) -> NDArray[np.bool_]:
    """Which columns hold the counts."""
    if form.normalised:
        return np.ones(len(groups.names), bool)
    seen = _sample(groups)
    is_odd = ((seen < 0) | (seen >= (np.inf if form.base is None else LARGEST_LOG))).any(axis=0)
    is_other = is_odd | are_not_genes(groups, form.base)
    # Where most columns seem not to be genes, it is the library sizes that are off.
    return ~np.asarray(is_other if is_other.mean() < 0.5 else is_odd)


def restore_counts(groups: Groups, form: Form, out: Floats) -> Floats | None:
    """Write the counts to ``out`` (genes x rows), and return the depths if the rows were normalised."""
    for genes in batches(*out.shape):
        values = groups.columns[genes] * np.repeat(groups.scales[:, genes].T, groups.sizes, axis=1)
        values += np.repeat(groups.means[:, genes].T, groups.sizes, axis=1)
        out[genes] = _without_rounding(values if form.base is None else np.expm1(values * np.log(form.base)))
    units = _smallest_positive(out) if form.normalised else None
    if units is not None:
        out /= units
    if form != Form():
        np.rint(out, out=out)
    # A negative value in a row that was not looked at.
    np.maximum(out, 0, out=out)
    return None if units is None else 1 / units


def _sample(groups: Groups) -> Floats:
    """Rows from all over the table, in the user's units."""
    rows = np.arange(0, groups.offsets[-1], 1 + groups.columns.size // _VALUES_SEEN)
    group = groups.group_of_rows[rows]
    return _without_rounding(groups.columns[:, rows].T * groups.scales[group] + groups.means[group])


def _are_normalised(values: Floats) -> bool:
    """Whether each row holds whole multiples of its smallest value, which are distributed as counts."""
    multiples = values / _smallest_positive(values.T)[:, None]
    counts = np.rint(multiples)
    is_off = np.abs(multiples - counts) > np.minimum(_ROUNDING * counts, 0.25)
    return bool(is_off.any(axis=1).mean() <= 1 - _SHARE_OF_ROWS) and looks_like_counts(counts)


def _smallest_positive(columns: Floats) -> Floats:
    return np.min(columns, axis=0, initial=np.inf, where=columns > 0)


def _without_rounding(values: Floats) -> Floats:
    """Standardising and its inverse leave whole numbers slightly off."""
    nearest = np.rint(values)
    np.copyto(values, nearest, where=np.abs(values - nearest) < 1e-6)
    return values
