"""Cell Ranger's folders: a sparse matrix of genes by cells, with a list of each beside it."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from pcalg_joint.data import limits
from pcalg_joint.data.files.formats import FilePath, read_rows, reading, table_of_frame
from pcalg_joint.data.files.measurements import Measurements, Request, distinct_names
from pcalg_joint.data.files.sample_sheet import match_cells
from pcalg_joint.errors import InputError, listed

_MATRIX = (".mtx", ".mtx.gz")
_GENES = "Gene Expression"
# As coordinates, and then as compressed rows.
_BYTES_PER_STORED_VALUE = 28


def is_tenx(source: Any) -> bool:
    """Whether this is a folder or a Matrix Market file."""
    if not isinstance(source, str | PathLike):
        return False
    return str(source).lower().endswith(_MATRIX) or Path(source).expanduser().is_dir()


def read_tenx(source: FilePath, request: Request) -> Measurements:
    """The counts in a folder, or in a matrix file whose lists share its prefix, as GEO names them."""
    path = _matrix_file(Path(source).expanduser())
    origin = f"{path.absolute().parent.name}/{path.name}"
    matrix = _read_matrix(path)
    n_cells, n_genes = matrix.shape
    features, barcodes = (
        _listing(path, ("features", "genes"), n_genes),
        _listing(path, ("barcodes",), n_cells),
    )
    if features is None:
        names = [str(number + 1) for number in range(n_genes)]
    else:
        names = distinct_names(features.get(1, features[0]), features[0]).tolist()
    data = Measurements(origin, matrix, list(range(n_genes)), names, set(names))
    if features is None:
        data.note(
            f"{origin} has no features.tsv beside it: its rows are the genes, and are numbered.", warn=True
        )
    elif 2 in features and (features[2] == _GENES).any():
        others = features[(features[2] != _GENES) & ~pd.Series(names).isin(request.named)]
        if len(others):
            data.drop({names[row] for row in others.index})
            data.note(f"Left out {len(others):,} feature(s) that are no genes: {listed(others[2].unique())}.")
    cells = np.arange(1, n_cells + 1) if barcodes is None else barcodes[0].to_numpy()
    match_cells(data, table_of_frame(pd.DataFrame(index=cells), origin), request)
    return data


def _matrix_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    found = sorted(file for file in path.iterdir() if file.name.lower().endswith(_MATRIX))
    # A folder that was unpacked in place holds the file twice.
    if len({file.name.removesuffix(".gz") for file in found}) != 1:
        held = (
            f"several: {listed(file.name for file in found)}. Give those files"
            if found
            else "none. Give a file"
        )
        raise InputError(f"{path} is a folder, so it should hold one 10x matrix.mtx, but it holds {held}.")
    return found[0]


def _read_matrix(file: Path) -> Any:
    from scipy.io import mminfo, mmread

    with reading(file) as path:
        try:
            n_genes, n_cells, n_stored, *_ = mminfo(path)
            limits.check_shape(n_cells, 1)
            limits.check_memory(
                _BYTES_PER_STORED_VALUE * n_stored + 100.0 * n_genes,
                f"A matrix of {n_stored:,} stored values",
            )
            # SciPy warns of a change in the type of sparse result, and either will do.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                return scipy.sparse.csr_array(mmread(path).T)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"{path.name} cannot be read as a Matrix Market file: {error}") from error


def _listing(matrix: Path, kinds: tuple[str, ...], length: int) -> pd.DataFrame | None:
    """The list of genes or cells that lies beside the matrix, if there is one."""
    prefix = matrix.name[: matrix.name.lower().rindex(".mtx")].removesuffix("matrix")
    names = (f"{start}{kind}.tsv{end}" for start in (prefix, "") for kind in kinds for end in (".gz", ""))
    file = next(filter(Path.is_file, map(matrix.with_name, names)), None)
    if file is None:
        return None
    rows = [row for row in read_rows(file, separators="\t")[1] if any(row)]
    if len(rows) != length:
        raise InputError(f"{file.name} lists {len(rows):,} {kinds[0]}, but {matrix.name} has {length:,}.")
    return pd.DataFrame(rows, dtype="string").fillna("")
