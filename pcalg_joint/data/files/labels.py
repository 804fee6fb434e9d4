"""The group label and the covariates of each sample."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from pcalg_joint.data.files.identifiers import find_codes, is_label_name
from pcalg_joint.data.files.measurements import Measurements
from pcalg_joint.data.files.numbers import MISSING, find_notation, not_a_number, read_numbers
from pcalg_joint.data.files.table import Table, loosely, trimmed
from pcalg_joint.errors import InputError, listed, unknown_name

# A spelling this many times rarer than one that differs only in case is taken for a slip.
_SLIP_RATIO = 5


def read_groups(part: Measurements, name: str) -> pd.Series:
    """The labels in the column ``name``, as categories of text. An empty cell is a missing label."""
    table, position = _locate(part, name)
    cells = trimmed(table.columns[position]).combine_chunks().dictionary_encode()
    labels = [unicodedata.normalize("NFC", label) or None for label in cells.dictionary.to_pylist()]
    groups = pd.Series(pd.Categorical(labels).take(cells.indices.to_numpy()), name=table.names[position])

    if "NA" in labels:
        part.notes.append("'NA' is read as the name of a group. A missing label is an empty cell.")
    alike = defaultdict(list)
    for label, count in groups.value_counts().items():
        alike[loosely(str(label))].append((label, count))
    for (usual, often), *others in alike.values():
        for label, count in others:
            if count == 1 or _SLIP_RATIO * count < often:
                place = table.place(int((groups == label).argmax()), position)
                raise InputError(f"{place}: the group {label!r} is spelt {usual!r} in {often} other rows.")
            part.notes.append(f"The groups {usual!r} and {label!r} are kept apart.")
    return groups


def read_covariate(part: Measurements, name: str, decimal: str | None) -> pd.Series:
    """The column ``name`` as numbers, or as categories if it holds text or is named like a batch or an ID."""
    table, position = _locate(part, name)
    cells = table.text(position)
    notation = find_notation(table, [position], decimal)
    (values,), (unread,) = read_numbers(table, [position], notation)
    if is_label_name(str(cells.name)) or 2 * unread >= (~cells.isin(MISSING)).sum():
        return cells.mask(cells.isin(("", "NA"))).astype(object)
    if unread:
        raise not_a_number(table, position, notation, "A covariate holds numbers or categories, not both.")
    return pd.Series(values, name=cells.name)


def refuse_forgotten_groups(part: Measurements, accounted_for: Sequence[str]) -> None:
    """Pooling groups by mistake invents edges, so a column that looks like groups must be accounted for."""
    likely = []
    if part.from_table:
        likely = [part.names[j] for j in find_codes(part.matrix) if part.names[j] not in accounted_for]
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
