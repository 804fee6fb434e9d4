"""From the tables that Python users hold to one numeric matrix with a group for each row."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcalg_joint.data.limits import check_group_count, check_shape
from pcalg_joint.errors import InputError, listed, unknown_name

ONLY_GROUP = "all"


class LabelledRows(NamedTuple):
    """Unchecked values. ``codes`` holds each row's position in ``labels``, or -1 for a missing label."""

    values: NDArray[Any]
    names: tuple[Hashable, ...]
    codes: NDArray[np.int64]
    labels: tuple[Hashable, ...]


def labelled_rows(X: Any, y: Any) -> LabelledRows:
    """Join a table to its labels, or stack a mapping from label to table."""
    if isinstance(X, Mapping):
        if y is not None:
            raise InputError("X maps each group to its table, so y must be left out.")
        return _stack(X)
    if isinstance(y, str):
        X, y = split_off_column(X, y, "group column")
    values, names = numeric_matrix(X)
    if y is None:
        return LabelledRows(values, names, np.zeros(len(values), np.int64), (ONLY_GROUP,))
    return LabelledRows(values, names, *encode_labels(y, X, len(values)))


def numeric_matrix(table: Any) -> tuple[NDArray[Any], tuple[Hashable, ...]]:
    """The values and column names of a DataFrame, array, sparse matrix or AnnData."""
    if hasattr(table, "var_names"):
        return _dense(table.X), unique_names(table.var_names.tolist())
    if isinstance(table, pd.DataFrame):
        check_shape(*table.shape)
        return _frame_values(table), unique_names(table.columns.tolist())
    values = _dense(table)
    return values, tuple(getattr(table, "columns", range(values.shape[1])))


def unique_names(names: Sequence[Hashable]) -> tuple[Hashable, ...]:
    """Refuse names that are the same as text, as they would be in R or in a file."""
    if len(set(map(str, names))) < len(names):
        repeated = [name for name, count in Counter(map(str, names)).items() if count > 1]
        raise InputError(f"Duplicate variable names: {listed(repeated)}. Each must be used once.")
    return tuple(names)


def name_index(names: Sequence[Hashable]) -> pd.Index:
    """An index in which a name that is a tuple stays one name."""
    return pd.Index(names, tupleize_cols=False)


def positions_by_name(names: Sequence[Hashable], wanted: Sequence[Hashable], whose: str) -> NDArray[np.int64]:
    """Where each of ``wanted`` stands among ``names``, which must be the same variables."""
    position = {name: index for index, name in enumerate(names)}
    absent = [name for name in wanted if name not in position]
    if absent or len(names) != len(wanted):
        extra = sorted(set(names) - set(wanted), key=position.__getitem__)
        faults = [f"{what} {listed(found)}" for what, found in (("lacks", absent), ("has", extra)) if found]
        raise InputError(f"The variables differ: {whose} {', and '.join(faults)}.")
    return np.array([position[name] for name in wanted], np.int64)


def _dense(table: Any) -> NDArray[Any]:
    if hasattr(table, "toarray"):
        check_shape(*table.shape)
        return table.toarray()
    if np.ma.isMaskedArray(table):
        table = np.ma.filled(table.astype(float), np.nan)
    try:
        values = np.asarray(table)
    except ValueError as error:
        raise InputError("The rows of X are not all of one length.") from error
    if values.ndim != 2:
        raise InputError(
            "X must be a table with samples in rows and variables in columns, or map each group to one; "
            f"got {type(table).__name__} of shape {values.shape}."
        )
    check_shape(*values.shape)
    return values if values.dtype.kind in "biuf" else _frame_values(pd.DataFrame(values))


def _frame_values(frame: pd.DataFrame) -> NDArray[Any]:
    dtypes = frame.dtypes.tolist()
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(dtypes)):
        return frame.to_numpy()
    values = np.empty(frame.shape, order="F")
    for index, (name, column) in enumerate(frame.items()):
        values[:, index] = _column_values(name, column)
    return values


def _column_values(name: Hashable, column: pd.Series) -> NDArray[np.float64]:
    advice = (
        "A variable is a number, a yes/no column or an ordered category. Give other categories as the "
        "groups or as covariates, and leave out IDs, or let read_data sort the columns."
    )
    if (levels := _levels(column)) is not None:
        codes = levels.get_indexer(pd.Index(column))
        return np.where(codes < 0, np.nan, codes)
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(f"Column {name!r} holds text or categories, not numbers. {advice}")
    if column.dtype.kind in "cmM":
        raise InputError(f"Column {name!r} is of type {column.dtype}, not a real number. {advice}")
    numbers = pd.to_numeric(column, errors="coerce")
    text = column[numbers.isna() & column.notna()]
    if len(text):
        raise InputError(
            f"Column {name!r} is not numeric: row {text.index.tolist()[0]!r} holds {text.tolist()[0]!r}. "
            f"{advice}"
        )
    return numbers.to_numpy(dtype=np.float64, na_value=np.nan)


def _levels(column: pd.Series) -> pd.Index | None:
    """The values that count as 0, 1, 2, ... in an ordered category, or in a column of two words."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.dtype.ordered or len(column.dtype.categories) == 2:
            return column.dtype.categories
        used = column.cat.remove_unused_categories().cat.categories
        return used if len(used) == 2 else None
    if column.dtype.kind != "O":
        return None
    words = column.dropna().unique()
    if len(words) != 2 or not all(isinstance(word, str) and word.strip() for word in words):
        return None
    is_text = pd.to_numeric(pd.Series(words), errors="coerce").isna().all()
    return pd.Index(sorted(words, key=str.casefold)) if is_text else None


def coding_notes(X: Any, names: Sequence[Hashable]) -> tuple[str, ...]:
    """How each variable that holds words was turned into numbers."""
    table = next(iter(X.values())) if isinstance(X, Mapping) else X
    if not isinstance(table, pd.DataFrame):
        return ()
    worded = [at for at, dtype in enumerate(table.dtypes.tolist()) if dtype.kind == "O"]
    return tuple(
        f"{str(name)!r} counts {', '.join(f'{str(level)!r} as {code}' for code, level in enumerate(levels))}."
        for name, column in (table.iloc[:, worded].items() if worded else ())
        if name in names and (levels := _levels(column)) is not None
    )


def split_off_column(X: Any, column: str, what: str) -> tuple[Any, pd.Series]:
    """A table without a named column, and that column. AnnData keeps such columns in ``obs``."""
    holder = getattr(X, "obs", X) if hasattr(X, "var_names") else X
    if not isinstance(holder, pd.DataFrame):
        raise InputError(
            f"The {what} is named {column!r}, but X has no named columns. Give one value per row, "
            "or open a file with read_data."
        )
    if column not in holder.columns:
        raise unknown_name(column, holder.columns, what)
    return (X.drop(columns=column) if holder is X else X), holder[column]


def in_row_order(y: Any, X: Any) -> Any:
    """Labels indexed by the rows' sample names follow those names, not their position."""
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    rows = getattr(X, "obs_names", None) if hasattr(X, "var_names") else getattr(X, "index", None)
    if not (isinstance(y, pd.Series) and isinstance(rows, pd.Index)):
        return y
    # Row numbers are left over from earlier tables too often to be trusted as names.
    if y.index.dtype.kind in "iu" or rows.dtype.kind in "iu" or y.index.equals(rows):
        return y
    is_labelled = rows.isin(y.index)
    if not is_labelled.any():
        return y
    if not y.index.is_unique:
        raise InputError(f"The labels name some samples twice: {listed(y.index[y.index.duplicated()])}.")
    if not is_labelled.all():
        raise InputError(
            f"The labels are indexed by sample name, but lack {listed(rows[~is_labelled])}. "
            "Mend the names, or pass a plain array to go by position."
        )
    return y.loc[rows]


def encode_labels(y: Any, X: Any, n_rows: int) -> tuple[NDArray[np.int64], tuple[Hashable, ...]]:
    """Each row's position among the sorted labels, or -1 for a missing or blank one; and those labels."""
    y = in_row_order(y, X)
    if not isinstance(y, pd.Series | pd.Categorical | pd.Index):
        y = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        y = y[:, 0] if y.shape[1:] == (1,) else y
    if y.shape != (n_rows,):
        turned = " Samples belong in rows: transpose the table." if y.shape == np.shape(X)[1:] else ""
        raise InputError(
            f"Give one group label for each of the {n_rows} rows; the labels have shape {y.shape}.{turned}"
        )
    is_coded = isinstance(y.dtype, pd.CategoricalDtype)
    codes, found = (
        (getattr(y, "array", y).codes, y.dtype.categories) if is_coded else pd.factorize(y, sort=True)
    )
    used = np.flatnonzero(np.bincount(codes.astype(np.int64) + 1)[1:])
    check_group_count(len(used))
    labels = found.tolist()
    real = [code for code in used if not isinstance(labels[code], str) or labels[code].strip()]
    renumbered = np.full(len(labels) + 1, -1, np.int64)
    renumbered[real] = np.arange(len(real))
    return renumbered[codes], tuple(labels[code] for code in real)


def rows_by_group(codes: np.ndarray) -> list[np.ndarray]:
    """The rows of each group code, ascending."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def _stack(tables: Mapping[Hashable, Any]) -> LabelledRows:
    if not tables:
        raise InputError("X holds no group.")
    check_group_count(len(tables))
    matrices = [numeric_matrix(table) for table in _with_shared_levels(list(tables.values()))]
    names = matrices[0][1]
    sizes = [len(values) for values, _ in matrices]
    check_shape(sum(sizes), len(names))
    first = next(iter(tables))
    aligned = [
        values
        if own == names
        else values[:, positions_by_name(own, names, f"beside {first!r}, group {label!r}")]
        for label, (values, own) in zip(tables, matrices, strict=True)
    ]
    return LabelledRows(
        np.concatenate(aligned), names, np.repeat(np.arange(len(sizes)), sizes), tuple(tables)
    )


def _with_shared_levels(tables: list[Any]) -> list[Any]:
    """Code a column of words alike in every group's table, though one of them may lack a level."""
    if not all(isinstance(table, pd.DataFrame) and table.columns.is_unique for table in tables):
        return tables
    for name, dtype in tables[0].dtypes.items():
        if dtype.kind == "O" and all(name in table for table in tables):
            values = _column_values(name, pd.concat([table[name] for table in tables]))
            parts = np.split(values, np.cumsum([len(table) for table in tables]))
            tables = [table.copy() for table in tables]
            for table, part in zip(tables, parts, strict=False):
                table[name] = part
    return tables
