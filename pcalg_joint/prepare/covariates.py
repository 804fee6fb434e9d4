"""Taking covariates such as batch or age, and the levels of donors, out of every variable."""

import numpy as np
import pandas as pd

from pcalg_joint.data.checks import in_group
from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.limits import MIN_GROUP_ROWS
from pcalg_joint.data.names import is_label_name
from pcalg_joint.errors import InputError, counted, listed
from pcalg_joint.prepare.blocks import Blocks, are_donors
from pcalg_joint.prepare.design import Explained, explained_by


def remove_covariates(groups: Groups, shared: bool = False) -> Groups:
    """The residuals of every variable, worth a row less for each degree of freedom that was used.

    Donors of many rows are one more covariate. Where subjects have few rows, a covariate that differs
    between them costs a whole subject.
    """
    has_donors = are_donors(groups, shared)
    table = covariate_table(groups, has_donors)
    if table is None:
        return groups
    explained = explained_by(table, groups, shared)
    left = groups.sizes - explained.rows
    values = groups.columns * groups.scales[groups.group_of_rows].T - explained.values
    adjusted = groups.with_values(values, groups.worth * _share_left(groups, explained, has_donors))
    is_gone = (adjusted.scales <= np.sqrt(EXACT_FIT) * groups.scales) & (groups.scales > 0)
    adjusted.columns[is_gone.T[:, groups.group_of_rows]] = 0
    # Residuals are smaller than the noise that they stand for.
    scales = np.where(is_gone, 0, adjusted.scales * np.sqrt(groups.sizes / left)[:, None])
    adjusted = adjusted.with_facts(means=groups.means + adjusted.means, scales=scales, covariates=None)
    if groups.covariates is not None:
        if groups.strict and not has_donors:
            _check_rows_left(groups, explained, shared)
            _check_not_determined(groups, is_gone)
        adjusted = adjusted.noted(_description(table.iloc[:, : groups.covariates.shape[1]]))
    return _with_donors_noted(adjusted, is_gone) if has_donors else adjusted


def covariate_table(groups: Groups, has_donors: bool) -> pd.DataFrame | None:
    """What is to be taken out, as columns of floats and of categories."""
    columns = (
        [] if groups.covariates is None else [_read(own, groups) for _, own in groups.covariates.items()]
    )
    if has_donors and groups.subjects is not None:
        # A subject's only row would be lost to its own level, so such rows share one.
        has_more = np.bincount(groups.subjects)[groups.subjects] > 1
        columns.append(pd.Series(np.where(has_more, groups.subjects, -1), dtype="category"))
    return pd.concat(columns, axis=1) if columns else None


def _read(column: pd.Series, groups: Groups) -> pd.Series:
    """Numbers are a slope, unless they are whole and named like a batch or an ID."""
    column = column.reset_index(drop=True)
    if pd.api.types.is_any_real_numeric_dtype(column):
        column = column.astype(np.float64)
        if n_infinite := np.isinf(column).sum():
            raise InputError(f"Infinite values, by covariate: {column.name!r} ({n_infinite}).")
        is_batch = is_label_name(str(column.name)) and not (column % 1).any()
        column = column.astype("category") if is_batch else column
    else:
        column = column.mask(column.astype(str).str.strip() == "").astype("category")
    if groups.subjects is not None and column.hasnans:
        by_subject = column.groupby(groups.subjects)
        if by_subject.nunique().max() == 1:
            column = by_subject.transform("first")
    if groups.strict and column.groupby(groups.group_of_rows).nunique().max() <= 1:
        raise InputError(
            f"Covariate {column.name!r} is constant within every group, so its effect cannot be told from "
            "the groups'. Leave it out: centring each group already removes any shift that it causes."
        )
    return column


def _share_left(groups: Groups, explained: Explained, has_donors: bool) -> Floats:
    share = 1 - explained.rows / groups.sizes
    if groups.subjects is None or has_donors:
        return share
    return np.minimum(share, 1 - explained.subjects / _subjects_by_group(groups))


def _subjects_by_group(groups: Groups) -> Indices:
    group = groups.group_of_rows
    return np.bincount(group[Blocks.of(group, groups.subjects).first])


def _check_rows_left(groups: Groups, explained: Explained, shared: bool) -> None:
    assert groups.covariates is not None
    costs = [("rows", groups.sizes, explained.rows, "Is a covariate a sample ID, or a number held as text?")]
    if groups.subjects is not None:
        advice = "A column can be the subject or a covariate, not both."
        costs.append(("subjects", _subjects_by_group(groups), explained.subjects, advice))
    for unit, held, lost, advice in costs:
        if shared:
            held, lost = np.array([(held - 1).sum() + 1]), lost.sum(keepdims=True)
        for group in np.flatnonzero((lost > 0.5) & (held - lost < MIN_GROUP_ROWS - 0.5))[:1]:
            raise InputError(
                f"Adjusting for {listed(groups.covariates.columns)} takes {lost[group]:.0f} of the "
                f"{held[group]} {unit}{'' if shared else in_group(groups.labels[group])}, and "
                f"{MIN_GROUP_ROWS} must be left. {advice} Patients and donors belong in `subject`."
            )


def _check_not_determined(groups: Groups, is_gone: np.ndarray) -> None:
    if len(gone := np.flatnonzero(is_gone.any(axis=0) & (is_gone | (groups.scales == 0)).all(axis=0))):
        raise InputError(
            f"The covariates determine {listed(groups.names[j] for j in gone)}"
            f"{in_group(groups.labels[is_gone[:, gone[0]].argmax()])}. A covariate cannot also be a variable."
        )


def _description(table: pd.DataFrame) -> str:
    parts = []
    for name, column in table.items():
        kind = "a slope" if column.dtype.kind == "f" else f"{column.nunique():,} categories"
        gaps = f"; estimated in {counted(column.isna().sum(), 'row')} without it" if column.hasnans else ""
        parts.append(f"{f'covariate {name + 1}' if isinstance(name, int) else repr(name)} ({kind}{gaps})")
    return f"Adjusted for {', '.join(parts)}."


def _with_donors_noted(groups: Groups, is_gone: np.ndarray) -> Groups:
    assert groups.subjects is not None
    groups = groups.noted(
        f"The rows come from {counted(len(np.unique(groups.subjects)), 'subject')} with many rows each. "
        "Each one's own level was taken out, so the edges are those within subjects."
    )
    if len(gone := np.flatnonzero(is_gone.all(axis=0))):
        names = listed(groups.names[variable] for variable in gone)
        return groups.noted(f"Nothing of {names} varies within a subject, so they get no edges.", warn=True)
    return groups
