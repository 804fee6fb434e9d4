"""Leaving out what cannot be used: mostly missing variables and samples, and what is broken."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcalg_joint.data.groups import Groups
from pcalg_joint.data.limits import MIN_GROUP_ROWS
from pcalg_joint.errors import InputError, listed
from pcalg_joint.prepare.outliers import broken_samples, without_stray_values

Mask = NDArray[np.bool_]

# A sample may lack more than a variable's half: its gaps are drawn from a network that other rows settle.
_SPARSE_SAMPLE = 0.6


def usable_part(groups: Groups, missing: str, outliers: bool, shared: bool) -> Groups:
    """The groups without what is mostly missing and, if ``outliers``, without what is broken."""
    if groups.covariates is not None and missing != "estimate":
        groups = _with_complete_covariates(groups, groups.covariates, missing)
    groups = _mostly_observed(groups, shared)
    if not outliers:
        return groups
    cause = "far from all others in many variables, as if zeroed or on another scale"
    return without_stray_values(without_samples(groups, broken_samples(groups), cause))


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
