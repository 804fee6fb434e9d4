"""AnnData objects and h5ad files. The matrix stays sparse, or on disk, until the variables are chosen."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from pcalg_joint.data import limits
from pcalg_joint.data.files.formats import FilePath, reading, table_of_frame
from pcalg_joint.data.files.measurements import Measurements, Request
from pcalg_joint.data.files.sample_sheet import match_cells
from pcalg_joint.data.transforms import holds_logarithms
from pcalg_joint.errors import InputError, unknown_name

_BYTES_PER_STORED_VALUE = 16
# A sparse matrix is read four times. Up to these sizes it is held in memory: unpacking is slow.
_MOST_BYTES_HELD = {"plain": 1 << 30, "packed": 1 << 32}
# The matrix from before genes were chosen and scaled. It has variables of its own.
_RAW = "raw"


def from_anndata(data: Any, layer: str | None, request: Request) -> Measurements:
    """The measurements of an AnnData object."""
    origin = "The AnnData object"
    is_raw = layer == _RAW and layer not in data.layers and data.raw is not None
    holder = data.raw if is_raw else data
    matrix = _matrix(origin, holder.X, data.layers, None if is_raw else layer)
    if hasattr(matrix, "to_memory") and matrix.format == "csc":  # in backed mode
        matrix = matrix.to_memory()
    return _measurements(origin, matrix, data.obs, holder.var, "log1p" in data.uns, request)


@contextmanager
def open_h5ad(file: FilePath, layer: str | None, request: Request) -> Iterator[Measurements]:
    """The measurements of an h5ad file, of which only the one matrix and the annotations are read."""
    if find_spec("anndata") is None:
        raise InputError("Reading h5ad files needs the anndata package: pip install anndata")
    import anndata.io
    import h5py

    with reading(file) as path, h5py.File(path, "r") as store:
        if not all(isinstance(store.get(part), h5py.Group) for part in ("obs", "var")):
            raise InputError(f"{path.name} is not an h5ad file of anndata 0.7 or later.")
        layers = store.get("layers", {})
        is_raw = layer == _RAW and layer not in layers and f"{_RAW}/X" in store
        holder = store[_RAW] if is_raw else store
        matrix = _matrix(path.name, holder.get("X"), layers, None if is_raw else layer)
        if isinstance(matrix, h5py.Group):
            matrix = _sparse(matrix)
        obs, var = anndata.io.read_elem(store["obs"]), anndata.io.read_elem(holder["var"])
        yield _measurements(path.name, matrix, obs, var, "uns/log1p" in store, request)


def _sparse(stored: Any) -> Any:
    """The matrix in memory, unless it is large and can be read a block of rows at a time."""
    import anndata.io

    matrix, values = anndata.io.sparse_dataset(stored), stored["data"]
    most = min(_MOST_BYTES_HELD["packed" if values.compression else "plain"], limits.memory_limit() / 3)
    if matrix.format == "csr" and values.nbytes + stored["indices"].nbytes > most:
        return matrix
    limits.check_memory(_BYTES_PER_STORED_VALUE * values.size, f"A matrix of {values.size:,} stored values")
    return matrix.to_memory().tocsr()


def _matrix(origin: str, main: Any, layers: Any, layer: str | None) -> Any:
    if layer is None:
        if main is None:
            raise InputError(f"{origin} has no matrix X. Choose a layer with `layer`.")
        return main
    if layer not in layers:
        raise InputError(f"{origin}: {unknown_name(layer, filter(None, layers), 'layer')}")
    return layers[layer]


def _measurements(
    origin: str, matrix: Any, obs: Any, var: Any, is_marked: bool, request: Request
) -> Measurements:
    if not hasattr(matrix, "dtype") or not np.issubdtype(matrix.dtype, np.number) or not all(matrix.shape):
        raise InputError(f"{origin} does not hold a matrix of numbers.")
    names = [str(name).strip() for name in var.index]
    data = Measurements(origin, matrix, list(range(len(names))), names, set(names))
    data.scale = "logarithms" if holds_logarithms(matrix, is_marked) else None
    match_cells(data, table_of_frame(obs, origin), request)
    return data
