"""Opening each of a user's sources, and stacking their samples."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from pcalg_joint.data import limits
from pcalg_joint.data.files import h5ad, tenx
from pcalg_joint.data.files.formats import check_cells
from pcalg_joint.data.files.layouts import measurements_of
from pcalg_joint.data.files.measurements import Measurements, Request, refuse_repeats
from pcalg_joint.data.files.sample_sheet import UnlistedFileError
from pcalg_joint.data.files.tool_formats import read_source
from pcalg_joint.data.matrices import is_sparse, part_of, read_columns
from pcalg_joint.errors import InputError, LimitError, listed


def read_parts(
    source: Any,
    sheets: Sequence[str],
    layer: str | None,
    request: Request,
    need_labels: bool,
    files: ExitStack,
) -> list[Measurements]:
    """The measurements in each file or sheet. ``files`` keeps open those that are read later."""
    sources = _labelled(source, need_labels)
    if len(sheets) > 1 and len(sources) > 1:
        raise InputError("Give several sheets of one workbook, or several files, but not both.")
    named: Sequence[str | None] = sheets if sheets else (None,)
    parts, unlisted = [], []
    for label, one in sources:
        for sheet in named:
            try:
                parts.append(_read(one, request, sheet, layer, files))
                parts[-1].label = sheet if len(sheets) > 1 else label
            except UnlistedFileError:
                unlisted.append(Path(one).name if isinstance(one, str | PathLike) else label)
                if len(unlisted) == len(sources) * len(named):
                    raise
    if unlisted:
        parts[0].note(
            f"Left out {len(unlisted)} file(s) with no sample in the sheet: {listed(unlisted)}.", warn=True
        )
    return parts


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
    """The files' names, or those of the nearest folders that differ."""
    if not all(isinstance(file, str | PathLike) for file in files):
        raise InputError("Tables that are one group each need labels: give them as a dict.")
    paths = [Path(file).absolute() for file in files]
    stems = [path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem for path in paths]
    folders = zip(*(reversed(path.parent.parts) for path in paths), strict=False)
    names = list(next((level for level in (stems, *folders) if len(set(level)) > 1), stems))
    refuse_repeats("The list of data files", names, "group")
    return names


def _read(
    source: Any, request: Request, sheet: str | None, layer: str | None, files: ExitStack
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
    if tenx.is_tenx(source):
        return tenx.read_tenx(source, request)

    def check_shape(n_rows: int, n_columns: int) -> None:
        check_cells(n_rows, n_columns)
        limits.check_shape(n_rows, 1)
        n_variables = n_columns - len(request.labels) - len(request.exclude)
        has_choice = request.top or request.variables or request.genes_in_rows or request.samples is not None
        if not has_choice and n_variables > limits.MAX_VARIABLES:
            raise LimitError(
                f"The table has {n_columns:,} columns; the limit is {limits.MAX_VARIABLES:,} variables. "
                "Choose some with `variables` or `top`. If they are samples, give a sheet with `samples`."
            )

    return measurements_of(read_source(source, request, sheet, check_shape), request)


def stacked(parts: Sequence[Measurements], request: Request) -> tuple[Any, list[str]]:
    """One matrix of all parts' samples and variables, and the variables' names in the first part's order."""
    first = parts[0]
    empty = set.intersection(*({*part.empty} | ({*first.names} - {*part.names}) for part in parts))
    first.note_left_out(
        "empty", [name for name in first.names if name in empty - request.named - request.exclude]
    )
    for part in parts:
        part.drop(request.exclude | (part.empty & (empty | ({*part.empty} - {*first.names}))) - request.named)
    if len(parts) == 1:
        return part_of(first.matrix, first.rows, first.columns), first.names

    shared = set(first.names).intersection(*(part.names for part in parts))
    names = [name for name in first.names if name in shared]
    sparse = all(is_sparse(part.matrix) for part in parts)
    if not sparse:
        check_cells(sum(len(part.rows) for part in parts), len(names))
    blocks = []
    for part in parts:
        _refuse_differences(first, part, request)
        column_of = dict(zip(part.names, part.columns, strict=True))
        if len(part.rows):
            block = part_of(part.matrix, part.rows, [column_of[name] for name in names])
            blocks.append(block[:] if sparse else read_columns(block, range(len(names))))
    return scipy.sparse.vstack(blocks, "csr") if sparse else np.vstack(blocks), names


def _refuse_differences(first: Measurements, second: Measurements, request: Request) -> None:
    ours, theirs = ([part.names[j] for j in request.wanted(part.names)] for part in (first, second))
    refuse_repeats(second.origin, theirs, "variable")
    only = [
        f"Only in {part.origin}: {listed(extra)}."
        for part, own, other in ((first, ours, {*theirs}), (second, theirs, {*ours}))
        if (extra := [name for name in own if name not in other])
    ]
    if only:
        hint = " If these are samples, set `genes_in_rows`." if set(ours).isdisjoint(theirs) else ""
        raise InputError(f"The files have different variables. {' '.join(only)}{hint}")
    if first.scale != second.scale and "logarithms" in (first.scale, second.scale):
        raise InputError(f"Of {first.origin} and {second.origin}, only one holds logarithms.")
