"""The groups and variables that a user chooses or leaves out."""

import os
from collections.abc import Collection, Hashable, Sequence
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcalg_joint.data import limits
from pcalg_joint.data.files.labels import read_groups
from pcalg_joint.data.files.lists import read_names
from pcalg_joint.data.files.measurements import Measurements, Request, refuse_repeats
from pcalg_joint.data.identifiers import row_counters, saved_indices
from pcalg_joint.data.matrices import part_of
from pcalg_joint.data.targets import targets_in
from pcalg_joint.data.variance import most_variable
from pcalg_joint.errors import InputError, listed, unknown_name
from pcalg_joint.lookup import as_list

_LIST_FILES = (".txt", ".csv", ".tsv", ".xlsx", ".gz", ".list")


class Exclusions(NamedTuple):
    """The names to leave out. Those that were typed must exist; a file may list more than the data hold."""

    names: frozenset[str]
    typed: list[str]
    files: dict[str, list[str]]

    @classmethod
    def of(cls, given: Any) -> "Exclusions":
        files = {str(one): read_names(one) for one in as_list(given) if _is_list_file(one)}
        typed = [str(one).strip() for one in as_list(given) if str(one) not in files]
        return cls(frozenset(typed).union(*files.values()), typed, files)

    def check(self, known: set[str], data: Measurements) -> None:
        """Refuse a misspelt name, and a list that names nothing in the data."""
        for name in self.typed:
            if name not in known:
                raise unknown_name(name, known, "name to exclude")
        for file, names in self.files.items():
            absent = [name for name in names if name not in known]
            if len(absent) == len(names):
                raise InputError(f"The data have none of the names to exclude in {file}: {listed(absent)}.")
            if absent:
                data.note(f"{len(absent):,} name(s) to exclude are not in the data: {listed(absent)}.")


def _is_list_file(given: Any) -> bool:
    return isinstance(given, PathLike) or (str(given).lower().endswith(_LIST_FILES) and os.path.isfile(given))


def choose_groups(
    parts: Sequence[Measurements],
    column: str | None,
    groups: Any,
    exclusions: Exclusions,
    na_label: str | None,
    declared: set[str],
) -> pd.Series | None:
    """Each row's group, once the parts have forgotten the groups that are not wanted, and row counters."""
    known: set[str] = set()
    if exclusions.names:
        known = known.union(
            *(part.seen for part in parts), *(t.names for part in parts for t in part.annotations)
        )
    # A name is a group's only if nothing else has it: a screen's groups are named after its genes.
    unwanted = exclusions.names - known
    y = None
    if column is not None:
        y = read_groups(parts, str(column), na_label or (None if groups is None else "group"), unwanted)
    elif parts[0].label is not None:
        labels = pd.Categorical([part.label for part in parts])
        y = pd.Series(labels.repeat([len(part.rows) for part in parts]), name="group")
    _drop_counters(parts, y, declared)
    present = [] if y is None else y.cat.categories.tolist()
    exclusions.check(known.union(present), parts[0])
    if groups is not None:
        if y is None:
            raise InputError("`groups` chooses among the labels in a column, so name that with `group`.")
        wanted = [
            name
            for one in as_list(groups)
            for name in (read_names(one, present) if _is_list_file(one) else [str(one).strip()])
        ]
        for label in wanted:
            if label not in present:
                raise unknown_name(label, present, "group")
        unwanted |= {*present} - {*wanted}
    if y is not None and (groups is not None or not unwanted.isdisjoint(present)):
        is_kept = ~(y.isin(unwanted) | (y.isna() & (groups is not None))).to_numpy()
        ends = np.cumsum([len(part.rows) for part in parts])
        for part, own in zip(parts, np.split(is_kept, ends[:-1]), strict=True):
            part.rows = part.rows[own]
        if left_out := [label for label in present if label in unwanted]:
            parts[0].note(f"Groups left out, with {y.isin(unwanted).sum():,} rows: {listed(left_out)}.")
        y = y[is_kept].cat.remove_unused_categories().reset_index(drop=True)
    if not any(len(part.rows) for part in parts):
        raise InputError(f"{parts[0].origin} has no samples left to read.")
    limits.check_group_count(1 if y is None else len(y.cat.categories))
    return y


def _drop_counters(parts: Sequence[Measurements], y: pd.Series | None, declared: set[str]) -> None:
    """Leave out the columns that number a table's rows, which shows only while all its rows are there."""
    found, start = [], 0
    for part in parts:
        codes = np.full(part.matrix.shape[0], -1)
        codes[part.rows] = 0 if y is None else y.array.codes[start : start + len(part.rows)]
        start += len(part.rows)
        if part.header:
            counters = {*row_counters(part.matrix, codes), *saved_indices(part.matrix, part.names)}
            found += [part.names[j] for j in sorted(counters) if part.names[j] not in declared]
    parts[0].note_left_out("they number the rows", [*dict.fromkeys(found)], warn=True)
    for part in parts:
        part.drop(set(found))


def refuse_absent(parts: Sequence[Measurements], request: Request, known: Collection[str]) -> None:
    """Refuse listed variables that the data lack. Of those to keep, such as targets, some may be absent."""
    if absent := [
        name for name in request.variables or () if name not in known and name not in request.exclude
    ]:
        others = f" Also absent: {listed(absent[1:])}." if absent[1:] else ""
        raise InputError(f"{parts[0].origin}: {unknown_name(absent[0], known, 'variable')}{others}")
    absent = [
        name for name in request.keep if not any(name in seen for seen in (known, *(p.seen for p in parts)))
    ]
    if absent and len(absent) == len(request.keep):
        raise InputError(f"{parts[0].origin}: {unknown_name(absent[0], known, 'variable')}")
    if absent:
        parts[0].note(f"Not in the data, so not kept: {listed(dict.fromkeys(absent))}.", warn=True)


def choose_variables(
    data: Measurements,
    matrix: Any,
    names: list[str],
    y: pd.Series | None,
    request: Request,
    transform: str | None,
    library_sizes: np.ndarray | None,
) -> list[int]:
    """The columns of the matrix to return."""
    chosen = request.wanted(names)
    if request.top is not None and chosen:
        n_rows, offered = matrix.shape[0], chosen
        codes = np.zeros(n_rows, int) if y is None else y.array.codes.astype(int)
        candidates = part_of(matrix, np.arange(n_rows), offered)
        varying = most_variable(
            candidates, [names[j] for j in offered], codes, request.top, transform, library_sizes
        )
        kept = {*request.keep, *(() if y is None else _screened_genes(y.cat.categories, set(names)))}
        chosen = sorted({*(offered[i] for i in varying), *(j for j in offered if names[j] in kept)})
        beyond = "" if library_sizes is None else ", beyond depth and counting noise"
        data.note(f"Kept {len(chosen):,} of {len(offered):,} variables, by variance within groups{beyond}.")
    refuse_repeats(data.origin, names, "variable", among=[names[j] for j in chosen])
    return chosen


def _screened_genes(labels: Collection[str], names: set[str]) -> set[Hashable]:
    """The genes that a screen's labels name. A screen has a control, and many labels that are only genes."""
    aims = [own for label in labels if names.issuperset(own := targets_in(label, names, set()))]
    return set().union(*aims) if len(labels) / 3 < len(aims) < len(labels) else set()
