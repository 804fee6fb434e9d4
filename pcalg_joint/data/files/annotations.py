"""The columns that describe the samples: subjects, yes/no variables, and groups that were not named."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from pcalg_joint.data.files.labels import PLAUSIBLE, locate, read_column
from pcalg_joint.data.files.measurements import Measurements, Request
from pcalg_joint.data.names import folded, id_kind, is_derived_name, is_index_name, is_label_name
from pcalg_joint.errors import InputError, listed

_GROUP_NAME = re.compile(
    r"(group|condition|treatment|arm|(sub|cell|geno)type|class|label|cohort|tissue)(code|num|name)?"
)
# Blocks of rows under an ID of unknown kind are replicates only if small: larger ones are studies or types.
_MOST_REPLICATES = 20
_KINDS = ("subject", "sample", "unknown")


def named_column(parts: Sequence[Measurements], name: str, decimal: str | None) -> pd.Series:
    """The column that a user names, for the rows that all parts keep."""
    pieces = [read_column(*locate(part, name), decimal).iloc[part.rows] for part in parts]
    return pd.concat(pieces, ignore_index=True)


def annotations_of(parts: Sequence[Measurements], request: Request, group: str | None) -> pd.DataFrame:
    """All that describes the samples, but their group. A sample sheet overrides the data's own columns."""
    frames = []
    for part in parts:
        columns = {}
        for table in part.annotations:
            skipped = None if group is None else table.find(group)
            for j, name in enumerate(table.names):
                if j != skipped and not is_index_name(name) and name not in request.exclude:
                    columns[name] = read_column(table, j, request.decimal, strict=False).iloc[part.rows]
        frames.append(pd.DataFrame(columns, index=part.rows, copy=False))
    return frames[0].reset_index(drop=True) if len(frames) == 1 else pd.concat(frames, ignore_index=True)


def find_subject(annotations: pd.DataFrame, codes: np.ndarray) -> pd.Series | None:
    """The column of IDs that repeat: a person's or an animal's before a sample's, and then the coarsest."""
    found = []
    for name, ids in annotations.items():
        if kind := id_kind(str(name)):
            numbers = pd.factorize(ids)[0]
            n_ids, n_rows = numbers.max() + 1, (numbers >= 0).sum()
            # An ID with one value for each group is only the group under another name.
            pairs = pd.unique((codes + 1)[numbers >= 0] * n_ids + numbers[numbers >= 0])
            is_telling = n_ids < n_rows and len(pairs) > len(pd.unique(codes[numbers >= 0]))
            if is_telling and (kind != "unknown" or n_rows <= _MOST_REPLICATES * n_ids):
                found.append((_KINDS.index(kind), n_ids, name))
    return annotations[min(found)[-1]] if found else None


def added_variables(
    data: Measurements,
    annotations: pd.DataFrame,
    codes: np.ndarray,
    declared: Collection[str],
    roles: set[str],
) -> dict[str, np.ndarray]:
    """The ``declared`` annotations, and the table's own columns of two words or ordered ones, as numbers.

    Columns whose folded name is among the ``roles`` are neither.
    """
    added, codings, text = {}, [], []
    own = set(data.header)
    for name in map(str, annotations):
        column = annotations[name]
        is_free = name in own and not (folded(name) in roles or is_label_name(name) or is_derived_name(name))
        if name not in declared and not is_free:
            continue
        if column.dtype.kind == "f" or (name in declared and _are_numbers(column)):
            if name in declared:
                added[name] = pd.to_numeric(column).to_numpy(float, na_value=np.nan)
            continue
        numbers, levels = _coded(column)
        if levels and (name in declared or _varies_within_groups(numbers, codes)):
            added[name] = np.where(numbers < 0, np.nan, numbers)
            codings.append(f"{name!r} ({listed(levels)})")
        elif name in declared:
            raise InputError(
                f"{data.origin}: the column {name!r} holds the text {listed(column.dropna().unique(), 3)}. "
                "A variable holds numbers, or one of two words."
            )
        else:
            text.append(name)
    if codings:
        data.note(f"Read as variables, with the values numbered from 0: {', '.join(codings)}.")
    data.note_left_out("text", text)
    return added


def _are_numbers(column: pd.Series) -> bool:
    return bool(pd.to_numeric(column.dropna(), errors="coerce").notna().all())


def _coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's level and the levels, for ordered categories or two words in alphabetical order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(), column.cat.categories.tolist()
    words = column.astype("string").str.casefold()
    if words.nunique() > 2:
        words = words.mask(column.isin(PLAUSIBLE))
    numbers, levels = pd.factorize(words, sort=True)
    return numbers, [column[numbers == level].min() for level in (0, 1) if len(levels) == 2]


def _varies_within_groups(numbers: np.ndarray, codes: np.ndarray) -> bool:
    counted = (numbers >= 0) & (codes >= 0)
    return bool((pd.Series(numbers[counted]).groupby(codes[counted]).nunique() > 1).any())


def refuse_forgotten_groups(
    annotations: pd.DataFrame, variables: pd.DataFrame, header: Collection[str], accounted_for: set[str]
) -> None:
    """Pooling groups by mistake invents edges, so a column that looks like groups must be accounted for."""
    likely = []
    numeric = [name for name in variables if name in header and _GROUP_NAME.fullmatch(folded(str(name)))]
    for name, column in {**dict(annotations.items()), **dict(variables[numeric].items())}.items():
        name = str(name)
        is_variable = name in variables and name not in numeric
        is_named_otherwise = is_label_name(name) or (name in header and is_derived_name(name))
        is_open = not (is_variable or is_named_otherwise or folded(name) in accounted_for)
        if is_open and 2 <= column.nunique() <= len(column) / 3:
            likely.append(name)
    if likely:
        raise InputError(
            f"No group column is named, but {listed(likely, 30)} could be one. Name one with `group`, or to "
            "fit all samples as one group, leave these out with `exclude`."
        )
