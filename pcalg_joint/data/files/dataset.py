"""`read_data`: from a user's files to the table and labels that the estimators take."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from pcalg_joint.data import limits, transforms
from pcalg_joint.data.dataset import Dataset
from pcalg_joint.data.files import h5ad, labels
from pcalg_joint.data.files.annotations import drop_annotations
from pcalg_joint.data.files.formats import FilePath, check_cells, read_table
from pcalg_joint.data.files.gene_rows import refuse_shared_columns
from pcalg_joint.data.files.layouts import measurements_of
from pcalg_joint.data.files.lists import read_names
from pcalg_joint.data.files.measurements import Measurements, Request, refuse_repeats
from pcalg_joint.data.variance import most_variable, read_columns
from pcalg_joint.errors import InputError, LimitError, listed, unknown_name
from pcalg_joint.settings import check_choice, check_whole


def read_data(
    source: Any,
    group: str | None = None,
    *,
    samples: FilePath | pd.DataFrame | None = None,
    variables: FilePath | Iterable[str] | None = None,
    top: int | None = None,
    exclude: str | Iterable[str] = (),
    keep: str | Iterable[str] = (),
    covariates: str | Iterable[str] = (),
    transform: str | None = None,
    genes_in_rows: bool = False,
    sheet: str | Iterable[str] | None = None,
    layer: str | None = None,
    decimal: str | None = None,
    na_label: str | None = None,
) -> Dataset:
    """Read measurements and their groups, leaving out row indices, sample IDs, annotations and text.

    Parameters
    ----------
    source : path, DataFrame, AnnData, or a list or dict of these
        CSV or TSV (also gzipped), xlsx, Parquet or h5ad. Several sources are stacked, with their variables
        aligned by name. Without ``group``, each is one group, labelled by its key or its file's name.
    group : str, optional
        The column of group labels, in the data or the sample sheet. Letter case does not matter.
    samples : path or DataFrame, optional
        A sample sheet. It is matched by sample ID, whether the data have samples in rows or in columns.
    variables : list of str or path, optional
        The variables to read, or a file that lists them.
    top : int, optional
        Keep this many variables: those that vary most within groups, after a log transform if there is one.
    exclude : list of str
        Columns, variables or samples to leave out.
    keep : list of str
        Variables to keep even if they look like IDs or annotations, are not listed or vary little.
        With genes in rows, also samples that look like annotations.
    covariates : list of str
        Columns to return apart from the variables, for `adjust_covariates`.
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
    >>> data = read_data("counts.tsv.gz", "subtype", samples="samples.xlsx", top=500, transform="log1p")
    ... # doctest: +SKIP
    >>> JointGES().fit(data.X, data.y)  # doctest: +SKIP
    """
    _check_settings(top, transform, decimal, na_label)
    covariates = _names(covariates)
    label_names = (*([] if group is None else [str(group)]), *covariates)
    if isinstance(variables, str | PathLike):
        variables = read_names(variables)
    request = Request(
        labels=label_names,
        samples=None if samples is None else read_table(samples, label_names),
        variables=None if variables is None else list(dict.fromkeys(_names(variables))),
        exclude=_names(exclude),
        keep=_names(keep),
        genes_in_rows=genes_in_rows,
        decimal=decimal,
    )
    sources = _labelled(source, need_labels=group is None)
    named_sheets = [sheet] if isinstance(sheet, str) else sheet or ()
    sheets: list[str | None] = [*dict.fromkeys(named_sheets)] or [None]
    if len(sheets) > 1 and len(sources) > 1:
        raise InputError("Give several sheets of one workbook, or several files, but not both.")
    own_labels = sheets if len(sheets) > 1 else [label for label, _ in sources]
    with ExitStack() as files:
        parts = [_read(one, request, top, name, layer, files) for _, one in sources for name in sheets]
        _check_exclusions(parts, request)
        y = _groups(parts, own_labels, group, request, na_label)
        adjusting = _covariates(parts, covariates, decimal)
        data = parts[0] if len(parts) == 1 else _stacked(parts)
        codes = np.zeros(data.matrix.shape[0], dtype=int) if y is None else y.array.codes.astype(int)
        limits.check_group_count(int(codes.max(initial=0)) + 1)
        if data.from_table:
            drop_annotations(data, codes, request.named)
        chosen = _choose(data, codes, request, top, transform)
        limits.check_shape(len(codes), len(chosen))
        values = read_columns(data.matrix, [data.columns[i] for i in chosen])

    X = pd.DataFrame(values, columns=[data.names[i] for i in chosen], copy=False)
    if transform is not None:
        X = transforms.transform(X, transform, y)
    elif method := transforms.suggested_log(values):
        data.notes.append(f"The values are as skewed as raw intensities or counts: try transform='{method}'.")
    return Dataset(X, y, adjusting, tuple(dict.fromkeys(data.notes)))


def _check_settings(
    top: int | None, transform: str | None, decimal: str | None, na_label: str | None
) -> None:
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


def _labelled(source: Any, need_labels: bool) -> list[tuple[str | None, Any]]:
    """Each source with the group that it stands for, if it stands for one."""
    if isinstance(source, Mapping):
        sources: list[tuple[str | None, Any]] = [(str(label), one) for label, one in source.items()]
    else:
        listed_sources = source if isinstance(source, list | tuple) else [source]
        sources = [(None, one) for one in listed_sources]
        if need_labels and len(sources) > 1:
            sources = list(zip(_file_labels(listed_sources), listed_sources, strict=True))
    if not sources:
        raise InputError("No data were given.")
    if len(sources) > 1:
        paths = [str(Path(one).resolve()) for _, one in sources if isinstance(one, str | PathLike)]
        refuse_repeats("The list of data", paths, "file")
    return sources


def _file_labels(files: Sequence[Any]) -> list[str]:
    """The files' names, or their folders' names where those are what differs."""
    if not all(isinstance(file, str | PathLike) for file in files):
        raise InputError("Tables that are one group each need labels: give them as a dict.")
    paths = [Path(file).absolute() for file in files]
    stems = [Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem for path in paths]
    names = stems if len(set(stems)) > 1 else [path.parent.name for path in paths]
    refuse_repeats("The list of data files", names, "group")
    return names


def _read(
    source: Any, request: Request, top: int | None, sheet: str | None, layer: str | None, files: ExitStack
) -> Measurements:
    is_file = isinstance(source, str | PathLike)
    if is_file and Path(source).suffix.lower() == ".h5ad":
        return files.enter_context(h5ad.open_h5ad(source, layer, request))
    if not is_file and not isinstance(source, pd.DataFrame):
        if not hasattr(source, "var_names"):
            raise InputError(f"The data must be a path, DataFrame or AnnData, not {type(source).__name__}.")
        return h5ad.from_anndata(source, layer, request)
    if layer is not None:
        raise InputError("`layer` applies to AnnData objects and h5ad files only.")

    def check_shape(n_rows: int, n_columns: int) -> None:
        check_cells(n_rows, n_columns)
        limits.check_shape(n_rows, 1)
        n_variables = n_columns - len(request.labels) - len(request.exclude)
        all_are_wanted = not (
            top or request.variables or request.genes_in_rows or request.samples is not None
        )
        if all_are_wanted and n_variables > limits.MAX_VARIABLES:
            raise LimitError(
                f"The table has {n_columns:,} columns; the limit is {limits.MAX_VARIABLES:,} variables. "
                "Choose some with `variables` or `top`. If they are samples, give a sheet with `samples`."
            )

    return measurements_of(read_table(source, request.labels, sheet, check_shape), request)


def _check_exclusions(parts: list[Measurements], request: Request) -> None:
    if not request.exclude:
        return
    seen = set().union(*(part.seen for part in parts), *(t.names for part in parts for t in part.annotations))
    for name in request.exclude:
        if name not in seen:
            raise unknown_name(name, seen, "name to exclude")


def _groups(
    parts: list[Measurements],
    file_labels: list[str | None],
    group: str | None,
    request: Request,
    na_label: str | None,
) -> pd.Series | None:
    if group is not None:
        return labels.read_groups(parts, str(group), na_label)
    if file_labels[0] is None:
        labels.refuse_forgotten_groups(parts[0], (*request.labels, *request.exclude, *request.named))
        return None
    sizes = [part.matrix.shape[0] for part in parts]
    return pd.Series(pd.Categorical(file_labels).repeat(sizes), name="group")


def _covariates(parts: list[Measurements], names: Sequence[str], decimal: str | None) -> pd.DataFrame | None:
    if not names:
        return None
    table = pd.DataFrame(
        {
            name: pd.concat([labels.read_covariate(part, name, decimal) for part in parts], ignore_index=True)
            for name in names
        }
    )
    kinds = [f"{name!r} ({'numbers' if table[name].dtype.kind == 'f' else 'categories'})" for name in table]
    parts[0].notes.append(f"Covariates: {', '.join(kinds)}.")
    return table


def _stacked(parts: list[Measurements]) -> Measurements:
    """The samples of all parts, with the variables in the first part's order."""
    first = parts[0]
    sparse = all(scipy.sparse.issparse(part.matrix) for part in parts)
    if not sparse:
        check_cells(sum(part.matrix.shape[0] for part in parts), len(first.names))
    blocks = []
    for part in parts:
        refuse_repeats(part.origin, part.names, "variable")
        if set(part.names) != set(first.names):
            raise _different_variables(first, part)
        column_of = dict(zip(part.names, part.columns, strict=True))
        columns = [column_of[name] for name in first.names]
        blocks.append(part.matrix[:, columns] if sparse else read_columns(part.matrix, columns))
    refuse_shared_columns(parts, blocks)
    return Measurements(
        origin="The data",
        matrix=scipy.sparse.vstack(blocks) if sparse else np.vstack(blocks),
        columns=list(range(len(first.names))),
        names=first.names,
        annotations=[],
        seen=set(),
        notes=[note for part in parts for note in part.notes],
        from_table=all(part.from_table for part in parts),
        n_ahead=first.n_ahead,
        starts_with_labels=first.starts_with_labels,
    )


def _different_variables(first: Measurements, second: Measurements) -> InputError:
    only = [
        f"Only in {one.origin}: {listed(extra)}."
        for one, other in ((first, second), (second, first))
        if (extra := pd.Index(one.names).difference(pd.Index(other.names), sort=False).tolist())
    ]
    hint = " If these are samples, set `genes_in_rows`." if set(first.names).isdisjoint(second.names) else ""
    return InputError(f"The files have different variables. {' '.join(only)}{hint}")


def _choose(
    data: Measurements, codes: np.ndarray, request: Request, top: int | None, transform: str | None
) -> list[int]:
    """The positions in ``data.names`` of the variables to return."""
    if not data.names:
        raise InputError(f"{data.origin} has no columns of numbers. {' '.join(data.notes)}".strip())
    chosen = list(range(len(data.names)))
    if top is not None:
        varying = most_variable(data.matrix, data.columns, data.names, codes, int(top), transform)
        chosen = sorted({*varying, *(i for i in chosen if data.names[i] in request.keep)})
        data.notes.append(
            f"Kept {len(chosen):,} of {len(data.names):,} variables, by variance within groups."
        )
    refuse_repeats(data.origin, data.names, "variable", among=[data.names[i] for i in chosen])
    if request.variables is not None:
        place = {name: i for i, name in enumerate(request.variables)}
        chosen.sort(key=lambda i: place.get(data.names[i], len(place)))
    return chosen
