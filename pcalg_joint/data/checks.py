"""Checking a user's table, and turning it into Groups."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from pcalg_joint.data.dataset import Dataset
from pcalg_joint.data.dependence import check_independent, freedom_of
from pcalg_joint.data.groups import Floats, Groups, Indices, batches, gathered, standardise
from pcalg_joint.data.identifiers import plain_identifiers
from pcalg_joint.data.limits import MIN_GROUP_ROWS
from pcalg_joint.data.mistaken import check_no_shared_rows, check_not_a_matrix
from pcalg_joint.data.row_facts import split_off_facts, with_facts
from pcalg_joint.data.tables import ONLY_GROUP, LabelledRows, coding_notes, labelled_rows
from pcalg_joint.data.targets import resolve_targets
from pcalg_joint.errors import InputError, counted, listed, warn_user
from pcalg_joint.settings import check_choice
from pcalg_joint.threads import in_threads

_ROWS_IN_CACHE = 256
# The variance of a larger one would overflow.
_LARGEST_SCALE = 1e150


def check_groups(
    X: Any, y: Any = None, missing: str = "error", targets: Mapping[Hashable, Any] | None = None
) -> Groups:
    """Check grouped data, and standardise each group.

    Parameters
    ----------
    X : DataFrame, array, AnnData, or a mapping from group label to one of those
        Samples in rows. Groups are returned as they are.
    y : array-like or str, optional
        A group label for each row, or the name of the column that holds them. Without it there is one group.
    missing : {"error", "drop"}
        What to do with rows that hold a missing or infinite value, or no label.
    targets : mapping, optional
        Each condition's intervention targets, which may be constant in it. The conditions are then
        pooled, so it falls to the score to look for dependent columns.
    """
    check_choice("missing", missing, ("error", "drop"))
    if isinstance(X, Groups):
        return X
    table = labelled_rows(X, y)
    rows = _usable_rows(table, missing)
    check_sizes(np.bincount(table.codes[rows], minlength=len(table.labels)), table.labels)
    groups = _grouped(table, rows, missing)
    _check_varying(groups, targets)
    if targets is None:
        check_each_group_independent(groups)
    return groups


def collect_groups(
    X: Any,
    y: Any = None,
    missing: str = "estimate",
    shared: bool = False,
    *,
    subject: Any = None,
    library_size: Any = None,
    covariates: Any = None,
) -> Groups:
    """The groups as they come, for a fit to prepare: gaps, constants and dependent columns may remain.

    A group that is too small to use is left out, as long as others remain. Conditions with a ``shared``
    network are pooled, and so may be of any size.
    """
    check_choice("missing", missing, ("estimate", "error", "drop"))
    notes: tuple[str, ...] = ()
    sample_names, annotations = (X.sample_names, X.annotations) if isinstance(X, Dataset) else (None, None)
    if isinstance(X, Dataset):
        given = y, subject, library_size, covariates
        own = X.y, X.subject, X.library_size, X.covariates
        y, subject, library_size, covariates = (
            b if a is None else a for a, b in zip(given, own, strict=True)
        )
        X, notes = X.X, tuple(X.notes)
    # One sparse format is a dict, and would pass for a table for each group.
    X = X.tocsr() if issparse(X) else X
    X, facts = split_off_facts(X, subject, library_size, covariates)
    if isinstance(X, Groups):
        return X
    table = labelled_rows(X, y)
    rows = _usable_rows(table, missing)
    sizes = np.bincount(table.codes[rows], minlength=len(table.labels))
    is_small = sizes < (1 if shared else MIN_GROUP_ROWS)
    if is_small.all() or sizes.sum() < MIN_GROUP_ROWS:
        check_sizes(sizes, table.labels)
    groups = _grouped(table, rows[~is_small[table.codes[rows]]], missing)
    check_not_a_matrix(table, groups)
    check_no_shared_rows(table, groups)
    groups = with_facts(groups.with_facts(notes=notes + coding_notes(X, groups.names)), X, facts)
    if sample_names is not None and len(sample_names) == len(table.codes):
        groups = groups.with_facts(sample_names=sample_names.to_numpy(object)[groups.rows])
    if annotations is not None and len(annotations) == len(table.codes):
        groups = groups.with_facts(annotations=annotations.reset_index(drop=True))
    if missing == "drop" and len(rows) < len(table.codes):
        groups = groups.noted(_dropped_rows(len(rows), table))
    elif len(rows) < len(table.codes):
        groups = groups.noted(
            f"Left out, without a group: {counted(len(table.codes) - len(rows), 'row')}.", warn=True
        )
    if is_small.any():
        small = listed(table.labels[group] for group in np.flatnonzero(is_small))
        groups = groups.noted(f"Left out, with fewer than {MIN_GROUP_ROWS} rows: group {small}.", warn=True)
    return groups


def _usable_rows(table: LabelledRows, missing: str) -> Indices:
    if len(table.names) == 0 or len(table.values) == 0:
        raise InputError(f"The table is empty: {len(table.values)} rows and {len(table.names)} variables.")
    if missing == "estimate" and table.labels:
        return np.flatnonzero(table.codes >= 0)
    return _complete_rows(table) if missing == "drop" else _all_rows(table)


def _grouped(table: LabelledRows, rows: Indices, missing: str) -> Groups:
    sizes = np.bincount(table.codes[rows])
    labels = tuple(table.labels[group] for group in np.flatnonzero(sizes))
    rows = rows[np.argsort(table.codes[rows], kind="stable")]
    offsets = np.cumsum([0, *sizes[sizes > 0]])
    columns = _transposed(table.values, rows)
    has_gaps = missing == "error" and np.isnan(columns.sum())
    means, scales = standardise(columns, offsets)
    if has_gaps or not ((scales < _LARGEST_SCALE).all() and np.isfinite(means).all()):
        raise _unusable_values_error(table, missing)
    _check_no_identifiers(table)
    return Groups(table.names, labels, columns, offsets, means, scales, rows)


def in_group(label: Hashable) -> str:
    """The words that place a fault in a group."""
    return "" if label == ONLY_GROUP else f" in group {label!r}"


def _all_rows(table: LabelledRows) -> Indices:
    unlabelled = np.flatnonzero(table.codes < 0)
    if len(unlabelled):
        raise InputError(
            f"The group label is missing in {len(unlabelled)} row(s), first in row {unlabelled[0] + 1}. "
            "Label them, or leave them out with missing='drop'."
        )
    return np.arange(len(table.codes))


def _complete_rows(table: LabelledRows) -> Indices:
    rows = np.flatnonzero(np.isfinite(table.values).all(axis=1) & (table.codes >= 0))
    if len(rows) < len(table.codes):
        warn_user(_dropped_rows(len(rows), table))
    return rows


def _dropped_rows(n_used: int, table: LabelledRows) -> str:
    return f"Using {n_used:,} of {len(table.codes):,} rows: the rest have missing or infinite values."


def check_sizes(sizes: Indices, labels: tuple[Hashable, ...]) -> None:
    small = np.flatnonzero(sizes < MIN_GROUP_ROWS)
    if len(small):
        others = f" So have {listed(labels[group] for group in small[1:])}." if len(small) > 1 else ""
        raise InputError(
            f"Group {labels[small[0]]!r} has {sizes[small[0]]} usable row(s), fewer than the "
            f"{MIN_GROUP_ROWS} that a group needs.{others}"
        )


def _transposed(values: NDArray[Any], rows: Indices) -> Floats:
    if values.flags.f_contiguous:
        return gathered(values.T, rows)
    columns = np.empty((values.shape[1], len(rows)))

    def fill(start: int) -> None:
        columns[:, start : start + _ROWS_IN_CACHE] = values[rows[start : start + _ROWS_IN_CACHE]].T

    in_threads(fill, range(0, len(rows), _ROWS_IN_CACHE), most=1 + len(batches(*values.shape)) // 2)
    return columns


def _unusable_values_error(table: LabelledRows, missing: str) -> InputError:
    counts = (np.isinf(table.values) if missing == "estimate" else ~np.isfinite(table.values)).sum(axis=0)
    if not counts.any():
        largest = table.names[np.nan_to_num(np.abs(table.values)).max(axis=0).argmax()]
        return InputError(f"Column {largest!r} has values too large to square. Rescale it or take logs.")
    faulty = np.flatnonzero(counts)
    shown = ", ".join(f"{table.names[column]!r} ({counts[column]})" for column in faulty[:8])
    more = f" and {len(faulty) - 8} more columns" if len(faulty) > 8 else ""
    if missing == "estimate":
        return InputError(
            f"Infinite values, by column: {shown}{more}. They often come from the log of 0. Make them "
            "missing values, or leave those rows out with missing='drop'."
        )
    return InputError(
        f"Missing or infinite values (NaN, NA, Inf), by column: {shown}{more}. "
        "Fill them in, or leave those rows out with missing='drop'."
    )


def _check_no_identifiers(table: LabelledRows) -> None:
    if found := plain_identifiers(table.values, list(map(str, table.names)), table.codes):
        raise InputError(
            f"Column(s) {listed(found)} hold row numbers or sample IDs, not measurements. Leave them out, "
            "or read the file with read_data, which does."
        )


def _check_varying(groups: Groups, targets: Mapping[Hashable, Any] | None) -> None:
    constant = groups.scales == 0
    if targets is not None:
        for group, own in enumerate(resolve_targets(targets, groups.labels, groups.names)):
            constant[group, list(own)] = False
    if constant.any():
        faulty = np.flatnonzero(constant.any(axis=1))
        names = listed(groups.names[column] for column in np.flatnonzero(constant[faulty[0]]))
        others = (
            f" Groups {listed(groups.labels[k] for k in faulty[1:])} have some too."
            if faulty[1:].size
            else ""
        )
        raise InputError(
            f"Constant column(s){in_group(groups.labels[faulty[0]])}: {names}.{others} "
            "A variable must vary within every group. Leave these out, and any others that are zero in "
            "nearly all rows of a group."
        )


def check_each_group_independent(groups: Groups, may_be_adjusted: bool = False) -> None:
    """Refuse columns that others determine within a group, but for what an adjustment may have left."""
    # A wide table's matrices are left until a score asks for them.
    stored = groups.correlations if groups.sizes.max() > len(groups.names) else None
    for group, label in enumerate(groups.labels):
        correlation = None if stored is None else stored[group]
        table = groups.block(group), groups.scales[group], freedom_of(groups.block(group)), groups.names
        check_independent(*table, in_group(label), correlation, groups.means[group], may_be_adjusted)
