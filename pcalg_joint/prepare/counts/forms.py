"""Recognising counts in checked groups, and turning them back into raw ones."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import median_abs_deviation

from pcalg_joint.data.count_forms import Form, form_in, units_of
from pcalg_joint.data.groups import Floats, Groups, batches
from pcalg_joint.data.library_sizes import LARGEST_LOG, are_signed
from pcalg_joint.errors import InputError
from pcalg_joint.prepare.counts.other_columns import are_not_genes

_VALUES_SEEN = 2**18
# A glance at these is all that most signed tables need.
_FIRST_ROWS = 16
# Estimated counts have fractions, but values that all stay below this are logarithms.
_LEAST_FRACTIONAL = 30
# Two measures of a cell's depth differ by less than this on the log scale. A miscounted unit differs by more.
_AGREEING = 0.5


def form_of(groups: Groups, insist: bool) -> Form | None:
    """The form of the counts that the groups hold, if they hold any. To ``insist`` asks for less proof."""
    if not insist and are_signed(_sample(groups, _FIRST_ROWS)):
        return None
    seen = _sample(groups)
    if (form := form_in(seen)) is not None:
        return form
    if (seen < 0).any():
        if insist:
            raise InputError("counts=True needs counts, but some values are negative. Give the raw counts.")
        return None
    is_whole = not (np.abs(seen - np.rint(seen)) > 0).any()
    if is_whole and (insist or groups.library_sizes is not None):
        return Form()
    if insist and np.nanmax(seen, initial=0) < _LEAST_FRACTIONAL:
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
    """Write the counts to ``out`` (genes x rows), and return the rows' depths if they are known."""
    for genes in batches(*out.shape):
        values = groups.columns[genes] * np.repeat(groups.scales[:, genes].T, groups.sizes, axis=1)
        values += np.repeat(groups.means[:, genes].T, groups.sizes, axis=1)
        out[genes] = _without_rounding(form.unlogged(values))
    units = units_of(out.T)[0] if form.normalised else None
    if units is not None:
        out /= units
    if form != Form():
        np.rint(out, out=out)
    # A negative value in a row that was not looked at.
    np.maximum(out, 0, out=out)
    return groups.library_sizes if units is None else _depths(1 / units, groups.library_sizes)


def _sample(groups: Groups, most_rows: int | None = None) -> Floats:
    """Rows from all over the table, in the user's units."""
    rows = np.arange(0, groups.offsets[-1], 1 + groups.columns.size // _VALUES_SEEN)[:most_rows]
    group = groups.group_of_rows[rows]
    return _without_rounding(groups.columns[:, rows].T * groups.scales[group] + groups.means[group])


def _depths(totals: Floats, given: Floats | None) -> Floats:
    """The given sizes, if they follow the totals that the rows were divided by. Sums taken later do not."""
    if given is None or not (is_known := (totals > 0) & (given > 0)).any():
        return totals
    logs, ratios = np.log(totals[is_known]), np.log(totals[is_known] / given[is_known])
    if median_abs_deviation(ratios) > median_abs_deviation(logs) / 2:
        return totals
    depths = given * np.exp(np.median(ratios))
    is_off = is_known.copy()
    is_off[is_known] = np.abs(ratios - np.median(ratios)) > _AGREEING
    return np.where(is_off, totals, depths)


def _without_rounding(values: Floats) -> Floats:
    """Standardising and its inverse leave whole numbers slightly off."""
    nearest = np.rint(values)
    np.copyto(values, nearest, where=np.abs(values - nearest) < 1e-6)
    return values
