"""`read_data`: from a user's files to the table and labels that the estimators take."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.data import limits, transforms
from pcalg_joint.data.count_forms import raw_counts
from pcalg_joint.data.dataset import Dataset
from pcalg_joint.data.files import annotations as described
from pcalg_joint.data.files.choices import Exclusions, choose_groups, choose_variables, refuse_absent
from pcalg_joint.data.files.formats import FilePath
from pcalg_joint.data.files.lists import read_names
from pcalg_joint.data.files.measurements import Measurements, Request
from pcalg_joint.data.files.sources import read_parts, stacked
from pcalg_joint.data.files.tool_formats import read_sample_sheet
from pcalg_joint.data.library_sizes import library_sizes
from pcalg_joint.data.matrices import read_columns
from pcalg_joint.data.names import folded
from pcalg_joint.errors import InputError, warn_user
from pcalg_joint.settings import check_choice, check_whole


def read_data(
    source: Any,
    group: str | None = None,
    *,
    samples: FilePath | pd.DataFrame | None = None,
    variables: FilePath | Iterable[str] | None = None,
    top: int | None = None,
    groups: FilePath | Iterable[str] | None = None,
    exclude: FilePath | Iterable[FilePath] = (),
    keep: str | Iterable[str] = (),
    covariates: str | Iterable[str] = (),
    subject: str | None = None,
    library_size: str | None = None,
    counts: bool | str = "auto",
    transform: str | None = None,
    genes_in_rows: bool = False,
    sheet: str | Iterable[str] | None = None,
    layer: str | None = None,
    decimal: str | None = None,
    na_label: str | None = None,
) -> Dataset:
    """Read measurements and their groups. Every column of numbers is a variable, unless it is an ID.

    Parameters
    ----------
    source : path, DataFrame, AnnData, or a list or dict of these
        CSV or TSV (also gzipped), xlsx, Parquet, h5ad, a 10x folder or a tool's own table. Several are
        stacked by variable name. Without ``group``, each is one group, labelled by its key or its name.
    group : str, optional
        The column of group labels, in the data or the sample sheet. Letter case does not matter.
    samples : path or DataFrame, optional
        A sample sheet. It is matched by sample ID, in rows or in columns. Other samples are left out.
    variables : list of str or path, optional
        The variables to read, or a file that lists them.
    top : int, optional
        Keep this many variables: those that vary most within groups, after a log transform if there is one.
        In counts, even logged or normalised, depth and counting noise are no variance. A screen's targets are
        kept too.
    groups : list of str or path, optional
        The groups to read, or a file that lists them.
    exclude : list of str or path
        Columns, variables, samples or groups to leave out, or a file that lists them.
    keep : list of str
        Variables to keep even if they are named like IDs, are not listed, vary little or stand in the
        sample sheet. With genes in rows, also samples that are named like a gene's details.
    covariates : list of str
        Columns to adjust for, which are returned apart from the variables.
    subject : str, optional
        The column that says which rows share a person or animal. By default, a column of IDs that repeat.
    library_size : str, optional
        The column of each row's total counts. By default they are measured on all genes.
    counts : "auto" or bool
        Whether the values are sequencing counts, where their look would mislead.
    transform : {"log", "log1p", "rank-normal", "pooled-rank-normal"}, optional
        See `transform`.
    genes_in_rows : bool
        The variables are the rows. Needed only where there is no sample sheet to show it.
    sheet : str or list of str, optional
        The sheet of a workbook that has several tables. Several sheets are stacked as several files are.
    layer : str, optional
        The layer of an AnnData to read in place of X, or ``"raw"``.
    decimal : {".", ","}, optional
        The decimal mark, where the values do not show it.
    na_label : {"group", "missing"}, optional
        What a group label such as NA means. By default it is missing if rare, and otherwise an error.

    Returns
    -------
    Dataset

    Raises
    ------
    InputError
        If a file is ambiguous, with the row, the column and the value; or past a limit.

    Examples
    --------
    >>> data = read_data("counts.tsv.gz", "subtype", samples="samples.xlsx", top=500)
    ... # doctest: +SKIP
    >>> JointGES().fit(data)  # doctest: +SKIP
    """
    _check_settings(top, transform, decimal, na_label, counts)
    covariates = _names(covariates)
    roles = (*(str(name) for name in (group, subject, library_size) if name is not None), *covariates)
    exclusions = Exclusions.of(exclude)
    if isinstance(variables, str | PathLike):
        variables = read_names(variables)
    request = Request(
        labels=roles,
        samples=None if samples is None else read_sample_sheet(samples, roles),
        variables=None if variables is None else list(dict.fromkeys(_names(variables))),
        top=None if top is None else int(top),
        exclude=exclusions.names,
        keep=_names(keep),
        genes_in_rows=genes_in_rows,
        decimal=decimal,
    )
    if group is None and request.samples is not None and request.samples.names == ["class"]:  # a CLS file
        group = "class"
    with ExitStack() as files:
        parts = read_parts(
            source, [*dict.fromkeys(_names(sheet or ()))], layer, request, group is None, files
        )
        data = parts[0]
        y = choose_groups(parts, group, groups, exclusions, na_label, request.named)
        matrix, names = stacked(parts, request)
        codes = np.zeros(matrix.shape[0], int) if y is None else y.array.codes.astype(int)
        annotations = described.annotations_of(parts, request, group)
        refuse_absent(parts, request, {*names, *map(str, annotations)})
        added = _added_variables(data, annotations, names, codes, request)
        if data.scale == "logarithms" and transform in transforms.LOGARITHMS:
            transform = None
            data.note(transforms.ALREADY_LOGGED)
        ranked, depths = _counts_and_depths(parts, matrix, library_size, counts, transform, decimal)
        chosen = choose_variables(data, ranked, names, y, request, transform, depths)
        if not chosen and not added:
            raise InputError(f"{data.origin} has no columns of numbers. {' '.join(data.notes)}".strip())
        limits.check_shape(len(codes), len(chosen))
        X = _transformed(data, read_columns(matrix, chosen), [names[i] for i in chosen], transform, y, depths)

    X = pd.concat([X, pd.DataFrame(added)], axis=1) if added else X
    X = _in_order(X, request.variables or data.header)
    if y is None:
        accounted_for = set(map(folded, (*roles, *request.named)))
        described.refuse_forgotten_groups(annotations, X, set(data.header), accounted_for)
    subjects = _subjects(parts, subject, annotations, codes)
    set_aside = dict.fromkeys(name for part in parts for name in part.set_aside)
    subject_name = str(getattr(subjects, "name", ""))
    set_aside.pop(subject_name, None)
    data.note_left_out("IDs and derived values; `keep` makes one a variable", [*set_aside], warn=True)
    notes = {sentence: warn for part in parts for sentence, warn in part.notes.items()}
    for sentence in filter(notes.get, notes):
        warn_user(sentence)
    # Whatever varies goes with the subject, so that is no news about a hidden factor.
    annotations = annotations.drop(columns=[*added, subject_name], errors="ignore")
    adjusting = {name: described.named_column(parts, name, decimal) for name in covariates}
    named = [part.samples.iloc[part.rows] for part in parts if part.samples is not None]
    return Dataset(
        X=X,
        y=y,
        covariates=pd.DataFrame(adjusting) if adjusting else None,
        notes=tuple(notes),
        subject=subjects,
        library_size=None if depths is None else pd.Series(depths, name="library_size"),
        annotations=annotations if len(annotations.columns) else None,
        sample_names=pd.concat(named, ignore_index=True).rename("sample")
        if len(named) == len(parts)
        else None,
    )


def _check_settings(
    top: int | None, transform: str | None, decimal: str | None, na_label: str | None, counts: bool | str
) -> None:
    if counts not in ("auto", True, False):
        raise InputError(f"counts must be 'auto', True or False, not {counts!r}.")
    if na_label is not None:
        check_choice("na_label", na_label, ("group", "missing"))
    if top is not None:
        check_whole("top", top, 1)
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if transform is not None:
        check_choice("transform", transform, transforms.METHODS)


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(str(name).strip() for name in ([names] if isinstance(names, str) else names))


def _added_variables(
    data: Measurements, annotations: pd.DataFrame, names: list[str], codes: np.ndarray, request: Request
) -> dict[str, np.ndarray]:
    declared = request.named.difference(names)
    if request.variables is not None:
        annotations = annotations[[name for name in annotations if name in declared]]
    return described.added_variables(data, annotations, codes, declared, set(map(folded, request.labels)))


def _counts_and_depths(
    parts: list[Measurements],
    matrix: Any,
    column: str | None,
    counts: bool | str,
    transform: str | None,
    decimal: str | None,
) -> tuple[Any, np.ndarray | None]:
    """The matrix, as raw counts if it holds logged or normalised ones, and its rows' library sizes."""
    may_be_counts = counts is True or (counts == "auto" and parts[0].scale != "intensities")
    raw = raw_counts(matrix, transform) if may_be_counts else None
    matrix = matrix if raw is None else raw
    if column is not None:
        sizes = described.named_column(parts, str(column), decimal)
        if sizes.dtype.kind != "f":
            raise InputError(f"The column {column!r} holds text, so it cannot be the `library_size`.")
        return matrix, sizes.to_numpy()
    return matrix, library_sizes(matrix) if counts is True or raw is not None else None


def _transformed(
    data: Measurements,
    values: np.ndarray,
    names: list[str],
    method: str | None,
    y: pd.Series | None,
    depths: np.ndarray | None,
) -> pd.DataFrame:
    if method in transforms.LOGARITHMS:
        # Only a large table that was just made dense is in single precision.
        out = values if values.dtype == np.float32 else None
        values = transforms.logarithm(values, str(method), pd.Index(names), out)
    elif method is not None:
        values = transforms.transform(values, method, y).to_numpy(copy=True)
    elif depths is None and names and (suggested := transforms.suggested_log(values)):
        data.note(f"The values are as skewed as raw intensities: try transform='{suggested}'.")
    return pd.DataFrame(values, columns=names, copy=False)


def _in_order(X: pd.DataFrame, order: Sequence[str]) -> pd.DataFrame:
    place = {name: i for i, name in enumerate(order)}
    names = X.columns.tolist()
    ordered = sorted(names, key=lambda name: place.get(name, len(place)))
    return X if ordered == names else X[ordered]


def _subjects(
    parts: list[Measurements], column: str | None, annotations: pd.DataFrame, codes: np.ndarray
) -> pd.Series | None:
    if column is not None:
        return described.named_column(parts, str(column), None)
    subjects = described.find_subject(annotations, codes)
    if subjects is not None:
        parts[0].note(
            f"The IDs in {subjects.name!r} repeat, so they are the subjects: {subjects.nunique():,} in "
            f"{len(subjects):,} rows. Name another column with `subject`, or ignore this one with `exclude`.",
            warn=True,
        )
    return subjects
