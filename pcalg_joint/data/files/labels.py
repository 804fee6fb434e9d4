"""The group label of each sample, and the other columns that describe it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence, Set

import numpy as np
import pandas as pd
import pyarrow as pa

from pcalg_joint.data.files.measurements import Measurements
from pcalg_joint.data.files.numbers import MISSING, NO_VALUE, find_notation, first_unread, read_numbers
from pcalg_joint.data.files.table import Table
from pcalg_joint.data.names import is_label_name, loosely
from pcalg_joint.errors import InputError, listed, unknown_name

# A label this many times rarer than the one that it is compared with is taken for a slip.
_SLIP_RATIO = 5
# These name real groups: no treatment, a null genotype, a negative status, cells of no known type.
PLAUSIBLE = ("None", "null", "-", "Unknown", "unknown", "UNKNOWN")
_IN_WORDS = ("not available", "not applicable", "not reported", "missing", "n.a.", "n/a", "--", "?")
_DOUBTFUL = {
    *MISSING,
    *PLAUSIBLE,
    *(spell(words) for words in _IN_WORDS for spell in (str.lower, str.upper, str.title, str.capitalize)),
} - {*NO_VALUE}
_WHOLE = re.compile(r"(-?\d+)[.,]00?")


def read_groups(
    parts: Sequence[Measurements], name: str, na_label: str | None, decided: Set[str]
) -> pd.Series:
    """The labels in the column ``name``, as categories of text. The ``decided`` ones are beyond doubt."""
    located = [locate(part, name) for part in parts]
    found = [
        _labels(table.select([position]).take(part.rows), na_label, decided, part)
        for part, (table, position) in zip(parts, located, strict=True)
    ]
    groups = {label: label for own, _ in found for label in own if label is not None}
    for label in groups:
        if (whole := _WHOLE.fullmatch(label)) and whole[1] in groups:
            parts[0].note(f"The labels {whole[1]!r} and {label!r} are read as one group.")
            groups[label] = whole[1]
    code_of = {group: code for code, group in enumerate(sorted(set(groups.values())))}
    codes = [
        np.array([code_of[groups[label]] if label else -1 for label in own], int)[rows] for own, rows in found
    ]
    table, position = located[0]
    categories = pd.Categorical.from_codes(np.concatenate(codes), pd.Index(list(code_of)), validate=False)
    return pd.Series(categories, name=table.names[position], copy=False)


def _labels(
    table: Table, na_label: str | None, decided: Set[str], part: Measurements
) -> tuple[list[str | None], np.ndarray]:
    """A column's labels, with None for those that mean a missing one, and each row's position among them."""
    cells = table.columns[0].cast("string").combine_chunks().dictionary_encode("encode")
    labels = [unicodedata.normalize("NFC", (cell or "").strip()) for cell in cells.dictionary.to_pylist()]
    rows = cells.indices.to_numpy()
    counts: Counter[str] = Counter()
    for label, count in zip(labels, np.bincount(rows).tolist(), strict=True):
        counts[label] += count

    def place(label: str) -> str:
        return table.place(int((rows == labels.index(label)).argmax()), 0)

    missing = [label for label in counts if label in NO_VALUE]
    smallest = min((counts[label] for label in counts.keys() - missing - _DOUBTFUL), default=0)
    for label in sorted(_DOUBTFUL.intersection(labels) - decided) if na_label != "group" else ():
        plausible = label in PLAUSIBLE
        if _SLIP_RATIO * counts[label] < smallest or (na_label == "missing" and not plausible):
            missing.append(label)
        elif not (plausible or (table.quotes_text and label == "NA")):
            raise InputError(
                f"{place(label)}: {label!r}, in {counts[label]} row(s), may be a group or a missing label. "
                "Say which with na_label='group' or na_label='missing'."
            )
    if any(missing):
        part.note(f"Read as a missing group label: {listed(filter(None, missing))}.")

    alike = defaultdict(list)
    for label, count in counts.most_common():
        if label not in missing and label not in decided:
            alike[_meaning(label)].append((label, count))
    for (usual, often), *others in alike.values():
        for label, count in others:
            if count == 1 or _SLIP_RATIO * count < often:
                raise InputError(
                    f"{place(label)}: the group {label!r} is spelt {usual!r} in {often} other rows."
                )
            part.note(f"The groups {usual!r} and {label!r} are kept apart.")
    return [None if label in missing else label for label in labels], rows


def _meaning(label: str) -> str | float:
    """What labels such as 01 and 1, or Ctrl and ctrl, have in common. 1.0 is left for `read_groups`."""
    is_number = re.fullmatch(r"-?\d{1,15}(\.\d+)?", label) and not _WHOLE.fullmatch(label)
    return float(label) if is_number else loosely(label)


def read_column(table: Table, position: int, decimal: str | None, strict: bool = True) -> pd.Series:
    """A column as numbers, or as text if it holds text or is named like an ID. Ordered categories stay so.

    Unless ``strict``, so is a column that mixes the two, or whose decimal mark is in doubt.
    """
    name, kind = table.names[position], table.columns[position].type
    if pa.types.is_dictionary(kind) and kind.ordered:
        return table.columns[position].to_pandas().rename(name)
    if not is_label_name(name):
        notation = find_notation(table, [position], decimal, strict)
        (values,), (unread,) = read_numbers(table, [position], notation)
        if not unread:
            return pd.Series(values, name=name)
        if strict and unread < (~np.isnan(values)).sum():
            row, cell = first_unread(table, position, notation)
            raise InputError(
                f"{table.place(row, position)}: {cell!r} is not a number. The column must hold numbers or "
                "categories, not both."
            )
    cells = table.text(position)
    return cells.mask(cells.isin({*MISSING} - {*PLAUSIBLE}))


def locate(part: Measurements, name: str) -> tuple[Table, int]:
    """The annotation of that name, looking in a sample sheet first."""
    for table in reversed(part.annotations):
        position = table.find(name)
        if position is not None:
            return table, position
    origin = part.annotations[-1].origin if part.annotations else part.origin
    known = [own for table in part.annotations for own in table.names if own]
    known += part.names if part.header else []
    raise InputError(
        f"{origin}: {unknown_name(name, known, 'column')} If the groups or covariates are in a file of "
        "their own, give it with `samples`."
    )
