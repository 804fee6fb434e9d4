"""Leaving out what cannot be used: mostly missing variables and samples, and broken samples."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from pcalg_joint.data.groups import Floats, Groups, Indices, batches, in_batches
from pcalg_joint.data.limits import MIN_GROUP_ROWS
from pcalg_joint.errors import InputError, listed
from pcalg_joint.prepare.counts.forms import form_of

Mask = NDArray[np.bool_]

# A sample may lack more than a variable's half: its gaps are drawn from a network that other rows settle.
_SPARSE_SAMPLE = 0.6
# With fewer variables or rows, a broken sample cannot be told from an unusual one.
_FEWEST_VARIABLES, _FEWEST_ROWS = 5, 6
# A broken sample lies this many standard deviations out in a quarter of the variables; a usual one, 1.15.
_BROKEN_DISTANCE = 10.0
# And this many times as far as every sample that stays. Heavy tails thin out with no such gap.
_BROKEN_GAP = 4.0
# One value throughout is broken wherever it lies, unless most samples are near it, as with sparse counts.
_FLAT_DISTANCE = 2.5
# More samples than this are a population.
_MOST_BROKEN = 0.1
# The spread is that of this share of the rows, which leaves the broken ones out.
_BULK = 0.8
# A broken sample shows in any few dozen variables, so a larger table is not read in full.
_MOST_VALUES, _ENOUGH_VARIABLES = 2**22, 64


def usable_part(groups: Groups, missing: str, outliers: bool, shared: bool) -> Groups:
    """The groups without what is mostly missing and, if ``outliers``, without broken samples."""
    if groups.covariates is not None and missing != "estimate":
        groups = _with_complete_covariates(groups, groups.covariates, missing)
    groups = _mostly_observed(groups, shared)
    return _without_broken_samples(groups) if outliers else groups


def _with_complete_covariates(groups: Groups, table: pd.DataFrame, missing: str) -> Groups:
    is_gap = table.isna() | table.isin([np.inf, -np.inf])
    counts = is_gap.sum()
    if missing == "error" and counts.any():
        shown = ", ".join(f"{name!r} ({count})" for name, count in counts[counts > 0].items())
        raise InputError(
            f"Missing or infinite values, by covariate: {shown}. "
            "Fill them in, or leave those rows out with missing='drop'."
        )
    return without_samples(groups, is_gap.any(axis=1).to_numpy(), "that lack a covariate")


def _mostly_observed(groups: Groups, shared: bool) -> Groups:
    """What is mostly missing in some groups only becomes a constant there, unless they are pooled."""
    if not np.isnan(groups.columns.sum()):
        return groups
    is_gap = np.isnan(groups.columns)
    is_counted = ~is_gap.all(axis=0)
    seen = np.add.reduceat(~is_gap, groups.offsets[:-1], axis=1, dtype=np.int64).T
    rows = np.add.reduceat(is_counted, groups.offsets[:-1], dtype=np.int64)[:, None]
    is_scarce = np.broadcast_to(2 * seen.sum(axis=0) < rows.sum(), seen.shape) if shared else 2 * seen < rows
    is_lost = (is_scarce | (rows == 0)).all(axis=0)
    if is_lost.all():
        raise InputError("Every variable is missing in more than half of the samples.")
    is_used = ~is_scarce.T[:, groups.group_of_rows]
    is_sparse = (is_gap & is_used).sum(axis=0) >= _SPARSE_SAMPLE * np.maximum(is_used.sum(axis=0), 1)
    groups = _without_variables(groups, is_scarce, is_lost)
    return without_samples(groups, is_sparse, "with most of their values missing")


def _without_broken_samples(groups: Groups) -> Groups:
    """Without the few samples that are far from all others in many variables."""
    if len(groups.names) < _FEWEST_VARIABLES:
        return groups
    sizes, counts = np.zeros((2, groups.offsets[-1]))
    read = groups.some_variables(max(_MOST_VALUES // len(sizes), _ENOUGH_VARIABLES))
    for some in batches(len(read), len(sizes)):
        part = np.abs(groups.columns[read[some]])
        sizes += np.fmax(part, 0).sum(axis=0)
        counts += (part > 0).sum(axis=0)
    sizes /= np.maximum(counts, 1)
    usual = np.add.reduceat(sizes, groups.offsets[:-1]) / groups.sizes
    # Medians are slow, and only a group with some row far beyond the usual needs them.
    is_suspect = np.maximum.reduceat(sizes, groups.offsets[:-1]) > 2 * usual
    # A deep library is far from the rest, and the count model allows for that.
    if not is_suspect.any() or form_of(groups, insist=False) is not None:
        return groups
    is_broken = np.zeros(len(sizes), bool)
    for group in np.flatnonzero(is_suspect & (groups.sizes >= _FEWEST_ROWS)).tolist():
        is_broken[slice(*groups.offsets[group : group + 2])] = _broken_rows(groups, group, read)
    cause = "far from all others in many variables, as if zeroed or on another scale"
    return without_samples(groups, is_broken, cause)


def _broken_rows(groups: Groups, group: int, read: Indices) -> Mask:
    distances = _distances(groups.block(group)[read])
    falling = np.sort(distances)[::-1][: max(1, int(_MOST_BROKEN * len(distances))) + 1]
    is_gap = (falling[:-1] > _BROKEN_DISTANCE) & (falling[:-1] > _BROKEN_GAP * falling[1:])
    is_broken = distances >= falling[:-1][is_gap].min(initial=np.inf)
    far = np.flatnonzero(distances > max(_FLAT_DISTANCE, falling[-1]))
    values = groups.block(group)[:, far].T * groups.scales[group] + groups.means[group]
    is_broken[far] |= np.nanstd(values, axis=1) < 1e-6 * np.median(groups.scales[group])
    return is_broken


def _distances(block: Floats) -> Floats:
    """The upper quartile of each sample's distances from the medians, in robust standard deviations."""

    def departures(some: slice) -> Floats:
        # Sorting is quicker than NumPy's medians and quantiles that skip gaps. It puts the gaps last.
        rising, rows = np.sort(block[some]), np.arange(len(block[some]))
        last = np.count_nonzero(~np.isnan(rising), axis=1) - 1
        medians = (rising[rows, last // 2] + rising[rows, (last + 1) // 2]) / 2
        away = np.abs(block[some] - medians[:, None])
        spreads = np.sort(away)[rows, (_BULK * last).astype(int)] / ndtri((1 + _BULK) / 2)
        return away[spreads > 0] / spreads[spreads > 0, None]

    def quartiles(some: slice) -> Floats:
        rising = np.sort(np.vstack([part[:, some] for part in parts]).T.copy())
        return rising[np.arange(len(rising)), 3 * (np.isfinite(rising).sum(axis=1) - 1) // 4]

    parts = in_batches(departures, *block.shape)
    if sum(map(len, parts)) < _FEWEST_VARIABLES:
        return np.zeros(block.shape[1])
    return np.nan_to_num(np.concatenate(in_batches(quartiles, *block.T.shape)))


def _without_variables(groups: Groups, is_scarce: Mask, is_lost: Mask) -> Groups:
    if is_lost.any():
        names = listed(groups.names[variable] for variable in np.flatnonzero(is_lost))
        groups = groups.noted(f"Left out, with more than half of their values missing: {names}.", warn=True)
        groups, is_scarce = groups.take_variables(np.flatnonzero(~is_lost)), is_scarce[:, ~is_lost]
    if not is_scarce.any():
        return groups
    names = listed(groups.names[variable] for variable in np.flatnonzero(is_scarce.any(axis=0)))
    groups = groups.noted(
        f"More than half missing in some groups, and so held constant there: {names}.", True
    )
    return groups.with_columns(np.where(is_scarce.T[:, groups.group_of_rows], 0, groups.columns))


def without_samples(groups: Groups, is_out: Mask, cause: str) -> Groups:
    """Leave samples out with a note, and any group of which too few remain."""
    if not is_out.any():
        return groups
    names = groups.rows if groups.sample_names is None else groups.sample_names
    shown = names[is_out][np.argsort(groups.rows[is_out])].tolist()
    if np.array_equal(names, groups.rows):
        numbers = listed(row + 1 for row in shown).replace("'", "")
        named = f"row {numbers} (counting from 1)"
    else:
        named = listed(shown)
    groups = groups.noted(f"Left out {len(shown):,} sample(s) {cause}: {named}.", warn=True)
    kept = [np.flatnonzero(~part) for part in np.split(is_out, groups.offsets[1:-1])]
    enough = [group for group, rows in enumerate(kept) if len(rows) >= MIN_GROUP_ROWS]
    if not enough:
        raise InputError(f"Too few samples remain without those {cause}.")
    if len(enough) < len(kept):
        small = listed(label for group, label in enumerate(groups.labels) if group not in enough)
        groups = groups.noted(f"Left out, with too few samples remaining: group {small}.", warn=True)
    return groups.take_groups(enough).take([kept[group] for group in enough]).with_facts(strict=groups.strict)
