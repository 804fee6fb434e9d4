"""What a user says of each row beside its group: its subject, its library size and its covariates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.data.groups import Groups
from pcalg_joint.data.tables import in_row_order, split_off_column
from pcalg_joint.errors import InputError
from pcalg_joint.lookup import NameIndex

Facts = dict[str, pd.DataFrame]


def split_off_facts(X: Any, subject: Any, library_size: Any, covariates: Any) -> tuple[Any, Facts]:
    """The data without the columns that are named here, and each fact in the order of the data's rows."""
    facts = {}
    for what, given in {"subject": subject, "library_size": library_size, "covariates": covariates}.items():
        if given is None:
            continue
        if isinstance(X, Groups):
            raise InputError(f"X is already adjusted, so it takes no {what}. Give the original table.")
        are_names = what == "covariates" and (not hasattr(given, "shape") or isinstance(given, pd.Index))
        if are_names or isinstance(given, str):
            X, facts[what] = _split_by_name(X, given, what)
        else:
            facts[what] = _aligned(given, X, what)
        if what != "covariates" and facts[what].shape[1] != 1:
            raise InputError(f"{what} must hold one value for each row, not {facts[what].shape[1]}.")
    return X, facts


def with_facts(groups: Groups, X: Any, facts: Facts) -> Groups:
    """The groups with the facts of the rows that they hold."""
    held = {what: table.iloc[groups.rows].reset_index(drop=True) for what, table in facts.items()}
    groups = groups.with_facts(sample_names=_sample_names(X)[groups.rows])
    if "covariates" in held and held["covariates"].shape[1]:
        groups = groups.with_facts(covariates=held["covariates"])
    if "library_size" in held:
        groups = _with_library_sizes(groups, held["library_size"].iloc[:, 0])
    return _with_subjects(groups, held["subject"].iloc[:, 0]) if "subject" in held else groups


def _split_by_name(X: Any, names: Any, what: str) -> tuple[Any, pd.DataFrame]:
    if isinstance(X, Mapping):
        parts = {label: _split_by_name(part, names, what) for label, part in X.items()}
        table = pd.concat([own for _, own in parts.values()])
        return {label: rest for label, (rest, _) in parts.items()}, table
    if what != "covariates":
        X, column = split_off_column(X, names, f"{what} column")
        return X, column.to_frame()
    holder = X.obs if hasattr(X, "var_names") else X
    if not isinstance(holder, pd.DataFrame):
        raise InputError("X has no named columns, so give covariates as a table or an array.")
    table = holder.iloc[:, NameIndex(list(holder.columns), "covariate").several(names)]
    return (X.drop(columns=table.columns) if holder is X else X), table


def _aligned(given: Any, X: Any, what: str) -> pd.DataFrame:
    if isinstance(given, Mapping) and isinstance(X, Mapping) and given.keys() >= X.keys():
        return pd.concat([_aligned(given[label], part, what) for label, part in X.items()])
    table = pd.DataFrame(np.atleast_1d(given) if np.ndim(given) == 0 else given).infer_objects()
    n_rows = sum(np.shape(part)[0] for part in (X.values() if isinstance(X, Mapping) else [X]))
    if len(table) != n_rows:
        raise InputError(f"{what} must have a row for each of the {n_rows} rows; it has {len(table)}.")
    return table.iloc[in_row_order(pd.Series(np.arange(n_rows), table.index), getattr(X, "obs", X))]


def _sample_names(X: Any) -> np.ndarray:
    if isinstance(X, Mapping):
        return np.concatenate([_sample_names(part).astype(object) for part in X.values()])
    holder = X.obs if hasattr(X, "var_names") else X
    return holder.index.to_numpy() if isinstance(holder, pd.DataFrame) else np.arange(np.shape(X)[0])


def _with_library_sizes(groups: Groups, column: pd.Series) -> Groups:
    sizes = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if len(faulty := np.flatnonzero(~(np.isfinite(sizes) & (sizes >= 0)))):
        raise InputError(
            f"library_size must be a number from 0 up, but is {column.tolist()[faulty[0]]!r} in row "
            f"{groups.rows[faulty[0]] + 1}."
        )
    return groups.with_facts(library_sizes=sizes)


def _with_subjects(groups: Groups, column: pd.Series) -> Groups:
    codes, names = pd.factorize(column.mask(column.astype(str).str.strip() == ""))
    unknown = np.flatnonzero(codes < 0)
    codes[unknown] = len(names) + np.arange(len(unknown))
    groups = groups.with_facts(subjects=codes.astype(np.int64))
    if len(unknown):
        return groups.noted(f"{len(unknown):,} row(s) name no subject. Each counts as its own.", warn=True)
    return groups
