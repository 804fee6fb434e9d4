"""Taking covariates such as batch or age out of every variable."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.linalg import orth, polar

from pcalg_joint.data.checks import check_sizes, collect_groups, in_group
from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Groups, Indices, standardise
from pcalg_joint.data.limits import MIN_GROUP_ROWS, check_memory
from pcalg_joint.errors import InputError, PcalgJointWarning, listed


def adjust_covariates(
    X: Any,
    y: Any = None,
    *,
    covariates: Any,
    missing: str = "error",
    targets: Mapping[Hashable, Any] | None = None,
) -> Groups:
    """Regress the covariates out of every variable, within each group.

    Each group comes back with one row fewer for each degree of freedom that its covariates used, and with
    the sums of squares and products of the least-squares residuals. So every score, penalty and test
    counts the loss.

    Parameters
    ----------
    X, y, missing
        As for `JointGES`.
    covariates : name, list of names, or table
        Columns of ``X`` (of ``X.obs`` for AnnData), or a DataFrame, Series or array with a row for each
        row of ``X``. Numbers enter linearly; anything else is categorical.
    targets : mapping, optional
        As for `GIES`, where a target may be constant in its condition.

    Returns
    -------
    Groups
        Pass it as ``X``, with no ``y``, to any estimator or analysis.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> adjust_covariates(X, y, covariates=["alcohol", "ash"]).sizes
    array([57, 69, 46])
    """
    return remove_covariates(
        collect_groups(X, y, missing, targets is not None, covariates=covariates),
        targets is not None,
        missing,
    )


def remove_covariates(groups: Groups, shared: bool, missing: str = "error") -> Groups:
    """The groups without their covariates, and with one row fewer for each degree of freedom used."""
    if groups.covariates is None:
        return groups
    groups = _complete(groups, missing)
    table = cast(pd.DataFrame, groups.covariates)
    _check_separable(groups, table)
    blocks, rows = [], []
    for group, label in enumerate(groups.labels):
        order = groups.row_order(group)
        basis = _basis(table.iloc[groups.offsets[group] + order], label)
        residuals = groups.block(group).T[order]
        residuals -= basis @ (basis.T @ residuals)
        _check_something_left(residuals, groups, group)
        kept, shortened = _shorten(residuals, basis)
        blocks.append(shortened.T)
        rows.append(order[kept])
    shorter = replace(groups.take(rows), means=groups.means, scales=groups.scales, strict=groups.strict)
    adjusted = shorter.with_columns(np.ascontiguousarray(np.hstack(blocks)))
    return adjusted.with_facts(covariates=None).noted(f"Adjusted for {listed(table.columns)}.")


def _complete(groups: Groups, missing: str) -> Groups:
    table = cast(pd.DataFrame, groups.covariates)
    absent = table.isna() | table.isin([np.inf, -np.inf])
    counts = absent.sum()
    if not counts.any():
        return groups
    if missing == "error":
        shown = ", ".join(f"{name!r} ({count})" for name, count in counts[counts > 0].items())
        raise InputError(
            f"Missing or infinite values, by covariate: {shown}. "
            "Fill them in, or leave those rows out with missing='drop'."
        )
    rows = [np.flatnonzero(~part) for part in np.split(absent.to_numpy().any(axis=1), groups.offsets[1:-1])]
    sizes = np.array([len(own) for own in rows])
    check_sizes(sizes, groups.labels)
    warnings.warn(
        f"Using {sizes.sum():,} of {len(table):,} rows: the rest have missing values or covariates.",
        PcalgJointWarning,
        stacklevel=3,
    )
    return replace(groups.take(rows), strict=groups.strict)


def _check_separable(groups: Groups, table: pd.DataFrame) -> None:
    group = np.repeat(np.arange(len(groups.labels)), groups.sizes)
    most_levels = table.groupby(group).nunique().max()
    confounded = most_levels.index[most_levels == 1]
    if len(confounded):
        raise InputError(
            f"Covariate(s) {listed(confounded)} are constant within every group, so their effect cannot be "
            "told from the groups'. Leave them out: centring each group already removes any shift they cause."
        )


def _basis(table: pd.DataFrame, label: Hashable) -> Floats:
    """Orthonormal columns that span the intercept and one group's covariates."""
    design = [np.empty((0, len(table)))]
    for name, column in table.items():
        if pd.api.types.is_any_real_numeric_dtype(column):
            design.append(column.to_numpy(np.float64)[None])
            continue
        codes, levels = pd.factorize(column)
        _check_rows_left(len(table), len(levels) - 1, [name], label)
        check_memory(32.0 * len(table) * len(levels), f"Covariate {name!r}, with {len(levels):,} levels,")
        design.append(codes == np.arange(1, len(levels))[:, None])
    columns = np.concatenate(design)
    standardise(columns, np.array([0, len(table)]))
    basis = orth(np.column_stack([np.ones(len(table)), columns.T]), rcond=np.sqrt(EXACT_FIT))
    _check_rows_left(len(table), basis.shape[1] - 1, table.columns, label)
    return basis


def _check_rows_left(n_rows: int, lost: int, names: Any, label: Hashable) -> None:
    if n_rows - lost < MIN_GROUP_ROWS:
        raise InputError(
            f"Adjusting for {listed(names)} takes {lost} of the {n_rows} rows{in_group(label)}, and "
            f"{MIN_GROUP_ROWS} must be left. Is a covariate a sample ID, or a number held as text?"
        )


def _check_something_left(residuals: Floats, groups: Groups, group: int) -> None:
    explained = np.flatnonzero((residuals.var(axis=0) < EXACT_FIT) & (groups.scales[group] > 0))
    if len(explained):
        raise InputError(
            f"The covariates determine {listed(groups.names[j] for j in explained)}"
            f"{in_group(groups.labels[group])}. A covariate cannot also be a variable."
        )


def _shorten(residuals: Floats, basis: Floats) -> tuple[Indices, Floats]:
    """Centred rows with the residuals' sums of products, and one row fewer for each covariate.

    A reflection takes the span of ``basis`` to that of the dropped rows and the others' mean. As with
    Theil's BLUS residuals, each kept row stays close to its own residual, so outliers stay outliers.
    """
    dropped = _most_leveraged(basis - basis.mean(axis=0), basis.shape[1] - 1)
    kept = np.delete(np.arange(len(basis)), dropped)
    goal = np.zeros_like(basis)
    goal[kept, 0] = len(kept) ** -0.5
    goal[dropped, np.arange(1, basis.shape[1])] = 1
    rotation, overlap = polar(basis.T @ goal)
    weights = np.linalg.solve(np.eye(len(overlap)) + overlap, goal.T @ residuals)
    return kept, residuals[kept] - (basis @ rotation + goal)[kept] @ weights


def _most_leveraged(design: Floats, count: int) -> list[int]:
    # A pivoted QR would leave the ties among the rows of one batch to rounding.
    rows = []
    for _ in range(count):
        leverage = np.einsum("ij,ij->i", design, design)
        rows.append(int(np.argmax(leverage >= leverage.max() * (1 - 1e-6))))
        design = design - np.outer(design @ design[rows[-1]], design[rows[-1]] / leverage[rows[-1]])
    return rows
