"""Parts of a large array, sparse matrix or matrix on disk, taken a block of rows at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

_VALUES_AT_ONCE = 1 << 22
# Past this many cells, single precision is worth its saving: a gigabyte or more.
_LARGE = 1 << 28
_LARGEST_EXACT = 1 << 24


@dataclass(frozen=True)
class _OnDisk:
    """Some rows and columns of a matrix in a file, which are read only when they are indexed by row."""

    stored: Any
    rows: np.ndarray
    columns: Sequence[int] | None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.stored.shape[1] if self.columns is None else len(self.columns)

    @property
    def dtype(self) -> Any:
        return self.stored.dtype

    def __getitem__(self, index: slice | np.ndarray) -> Any:
        rows = self.rows[index]
        first, span = int(rows[0]), int(rows[-1] - rows[0]) + 1
        # One read of a stretch is much quicker than one for each row.
        block = self.stored[first : first + span] if span <= 4 * len(rows) else self.stored[rows]
        block = block if block.shape[0] == len(rows) else block[rows - first]
        return block if self.columns is None else block[:, self.columns]


def part_of(matrix: Any, rows: np.ndarray, columns: Sequence[int]) -> Any:
    """The given rows (ascending) and columns. A matrix that is sparse, or on disk, stays so."""
    all_columns = np.array_equal(columns, np.arange(matrix.shape[1]))
    if scipy.sparse.issparse(matrix):
        matrix = scipy.sparse.csr_array(matrix)
    elif not isinstance(matrix, np.ndarray):
        return _OnDisk(matrix, rows, None if all_columns else columns)
    matrix = matrix if len(rows) == matrix.shape[0] else matrix[rows]
    return matrix if all_columns else matrix[:, columns]


def is_sparse(matrix: Any) -> bool:
    """Whether the matrix's rows are sparse, wherever it is kept."""
    return bool(scipy.sparse.issparse(matrix[:1]))


def row_blocks(matrix: Any) -> Iterator[slice]:
    """Stretches of rows that hold a few million values each."""
    n_rows, n_columns = matrix.shape
    width = matrix.nnz // n_rows if scipy.sparse.issparse(matrix) else n_columns
    step = max(1, _VALUES_AT_ONCE // max(1, width))
    return (slice(start, start + step) for start in range(0, n_rows, step))


def read_columns(matrix: Any, columns: Sequence[int]) -> np.ndarray:
    """The given columns as a dense array of floats: single ones if it is large and they lose nothing."""
    n_rows = matrix.shape[0]
    if isinstance(matrix, np.ndarray):
        return np.asarray(part_of(matrix, np.arange(n_rows), columns), dtype=float)
    is_narrow = n_rows * len(columns) > _LARGE and matrix.dtype != np.float64
    values = np.empty((n_rows, len(columns)), np.float32 if is_narrow else float)
    for rows in row_blocks(matrix):
        block = matrix[rows][:, columns]
        if is_narrow and block.dtype.kind != "f" and abs(block).max() > _LARGEST_EXACT:
            values = values.astype(float, copy=False)
        values[rows] = block.toarray() if scipy.sparse.issparse(block) else block
    return values
