"""The group label and the covariates of each sample."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcalg_joint.data.files.annotations import possible_groups
from pcalg_joint.data.files.measurements import Measurements
from pcalg_joint.data.files.numbers import MISSING, NO_VALUE, find_notation, not_a_number, read_numbers
from pcalg_joint.data.files.table import Table
from pcalg_joint.data.names import is_label_name, loosely
from pcalg_joint.errors import InputError, listed, unknown_name

# A label this many times rarer than the one that it is compared with is taken for a slip.
_SLIP_RATIO = 5
# These name real groups: no treatment, a null genotype, a negative status.
_PLAUSIBLE = ("None", "null", "-")
_DOUBTFUL = {*MISSING, *_PLAUSIBLE, "?"} - {*NO_VALUE}
_WHOLE = re.compile(r"(-?\d+)[.,]00?")


def read_groups(parts: Sequence[Measurements], name: str, na_label: str | None) -> pd.Series:
    """The labels in the column ``name`` of all parts, as categories of text."""
    located = [_locate(part, name) for part in parts]
    found = [_labels(*where, na_label, part.notes) for part, where in zip(parts, located, strict=True)]
    groups = {label: label for own, _ in found for label in own if label is not None}
    for label in groups:
        if (whole := _WHOLE.fullmatch(label)) and whole[1] in groups:
            parts[0].notes.append(f"The labels {whole[1]!r} and {label!r} are read as one group.")
            groups[label] = whole[1]
    code_of = {group: code for code, group in enumerate(sorted(set(groups.values())))}
    codes = [
        np.array([code_of[groups[label]] if label else -1 for label in own])[rows] for own, rows in found
    ]
    table, position = located[0]
    categories = pd.Categorical.from_codes(np.concatenate(codes), pd.Index(list(code_of)), validate=False)
    return pd.Series(categories, name=table.names[position], copy=False)


def _labels(
    table: Table, position: int, na_label: str | None, notes: list[str]
) -> tuple[list[str | None], np.ndarray]:
    """A column's labels, with None for those that mean a missing one, and each row's position among them."""
    cells = table.columns[position].cast("string").combine_chunks().dictionary_encode("encode")
    labels = [unicodedata.normalize("NFC", (cell or "").strip()) for cell in cells.dictionary.to_pylist()]
    rows = cells.indices.to_numpy()
    counts: Counter[str] = Counter()
    for label, count in zip(labels, np.bincount(rows).tolist(), strict=True):
        counts[label] += count

    def place(label: str) -> str:
        return table.place(int((rows == labels.index(label)).argmax()), position)

    missing = [label for label in counts if label in NO_VALUE]
    smallest = min((counts[label] for label in counts.keys() - missing - _DOUBTFUL), default=0)
    for label in sorted(_DOUBTFUL.intersection(labels)) if na_label != "group" else ():
        plausible = label in _PLAUSIBLE
        if _SLIP_RATIO * counts[label] < smallest or (na_label == "missing" and not plausible):
            missing.append(label)
        elif not (plausible or (table.quotes_text and label == "NA")):
            raise InputError(
                f"{place(label)}: {label!r}, in {counts[label]} row(s), may be a group or a missing label. "
                "Say which with na_label='group' or na_label='missing'."
            )
    if any(missing):
        notes.append(f"Read as a missing group label: {listed(filter(None, missing))}.")

    alike = defaultdict(list)
    for label, count in counts.most_common():
        if label not in missing:
            alike[_meaning(label)].append((label, count))
    for (usual, often), *others in alike.values():
        for label, count in others:
            if count == 1 or _SLIP_RATIO * count < often:
                raise InputError(
                    f"{place(label)}: the group {label!r} is spelt {usual!r} in {often} other rows."
                )
            notes.append(f"The groups {usual!r} and {label!r} are kept apart.")
    return [None if label in missing else label for label in labels], rows


def _meaning(label: str) -> str | float:
    """What labels such as 01 and 1, or Ctrl and ctrl, have in common. 1.0 is left for `read_groups`."""
    is_number = re.fullmatch(r"-?\d{1,15}(\.\d+)?", label) and not _WHOLE.fullmatch(label)
    return float(label) if is_number else loosely(label)


def read_covariate(part: Measurements, name: str, decimal: str | None) -> pd.Series:
    """The column ``name`` as numbers, or as categories if it holds text or is named like a batch or an ID."""
    table, position = _locate(part, name)
    cells = table.text(position)
    notation = find_notation(table, [position], decimal)
    (values,), (unread,) = read_numbers(table, [position], notation)
    if is_label_name(str(cells.name)) or 2 * unread >= (~cells.isin(MISSING)).sum():
        return cells.mask(cells.isin(MISSING) & ~cells.isin(_PLAUSIBLE)).astype(object)
    if unread:
        raise not_a_number(table, position, notation, "A covariate holds numbers or categories, not both.")
    return pd.Series(values, name=cells.name)


def refuse_forgotten_groups(part: Measurements, accounted_for: Sequence[str]) -> None:
    """Pooling groups by mistake invents edges, so a column that looks like groups must be accounted for."""
    coded = possible_groups(part.matrix, part.names) if part.from_table else []
    likely = [name for name in coded if name not in accounted_for]
    for table in part.annotations:
        known = {table.find(name) for name in accounted_for}
        likely += [
            name
            for j, name in enumerate(table.names)
            if name and j not in known and 2 <= table.text(j).nunique() <= len(table) / 3
        ]
    if likely:
        raise InputError(
            f"No group column is named, but {listed(likely)} could be one. Name one with `group`, or to fit "
            "all samples as one group, leave these out with `exclude`."
        )


def _locate(part: Measurements, name: str) -> tuple[Table, int]:
    """The annotation of that name, looking in a sample sheet first."""
    for table in reversed(part.annotations):
        position = table.find(name)
        if position is not None:
            return table, position
    origin = part.annotations[-1].origin if part.annotations else part.origin
    known = [own for table in part.annotations for own in table.names if own]
    known += part.names if part.from_table else []
    raise InputError(
        f"{origin}: {unknown_name(name, known, 'column')} If the groups or covariates are in a file of "
        "their own, give it with `samples`."
    )
