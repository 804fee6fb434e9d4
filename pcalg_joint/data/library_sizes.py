"""Recognising sequencing counts, and measuring how deeply each row was sequenced."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

# Not from groups.py, which would make reading a file wait for numba.
Floats = NDArray[np.float64]

_VALUES_AT_ONCE = 2**22
_VALUES_SEEN = 2**21
# No gene is trusted beyond this squared coefficient of variation, so all abundant genes have an equal say.
_STEADIEST = 0.1
# Genotypes, yes/no answers and short rating scales stay below this.
_LEAST_MAXIMUM = 5
# A rating scale has a ceiling that many values reach; counts thin out before their largest.
_SHARE_AT_MAXIMUM = 0.005
# No gene's typical count comes near this. A mass spectrometer's whole-number intensities pass it.
_LARGEST_MEDIAN = 1e5
# Counts vary at least as Poisson's law does. The margin is for chance, and the share for the odd column.
_LEAST_DISPERSION, _SHARE_DISPERSED = 0.5, 0.85
# Skewness over the coefficient of variation: 1 for Poisson counts, 2 to 3 for overdispersed ones, 0 for ages.
_LEAST_SKEW = 0.5
# A gene that is on in one group and off in another may clearly lack that skew, but few genes are.
_SHARE_UNSKEWED = 0.25
# Quantifiers share ambiguous reads among genes, which leaves some fractions.
_SHARE_WHOLE = 0.9
# A table of logarithms may have been saved with three decimals.
_LOG_ROUNDING = 6e-4
LARGEST_LOG = 30
# A few columns, such as a score that can be negative, may stand beside the genes.
_SHARE_OF_GENES = 0.8


def looks_like_counts(values: Any) -> bool:
    """Whether a table (rows are samples; dense, sparse or on disk) holds raw sequencing counts.

    They are whole numbers from 0 up that have a long upper tail and no ceiling. Ages, scores, genotypes and
    yes/no columns are whole numbers too, but lack that shape.
    """
    seen = _without_odd_columns(some_rows(values), np.inf)
    present = seen[seen > 0]
    if not present.size:
        return False
    if (present == np.rint(present)).mean() < _SHARE_WHOLE or present.max() < _LEAST_MAXIMUM:
        return False
    has_ceiling = (present == present.max()).sum() > 3 + _SHARE_AT_MAXIMUM * seen.size
    if has_ceiling or np.median(present) > _LARGEST_MEDIAN:
        return False
    seen = seen[:, (seen > 0).any(axis=0)]
    mean = np.nanmean(seen, axis=0)
    deviations = seen - mean
    variance = np.nanmean(deviations * deviations, axis=0)
    third = np.nanmean(deviations * deviations * deviations, axis=0)
    dispersed = variance >= _LEAST_DISPERSION * mean
    variance = np.maximum(variance, np.finfo(float).eps)
    spare_skew = third / variance**1.5 - _LEAST_SKEW * np.sqrt(variance) / mean
    # Each column votes with up to two standard errors, so that a few very skewed ones cannot decide.
    reach = 2 * np.sqrt(6 / len(seen))
    if (spare_skew < -reach).mean() > _SHARE_UNSKEWED:
        return False
    return bool(dispersed.mean() >= _SHARE_DISPERSED and spare_skew.clip(-reach, reach).mean() > 0)


def logged_counts_base(values: Any) -> float | None:
    """The base (e, 2 or 10) in which a table is log(1 + counts), if it is that."""
    seen = _without_odd_columns(some_rows(values), LARGEST_LOG)
    present = seen[seen > 0]
    if (present == np.rint(present)).all():
        return None
    for base in (np.e, 2.0, 10.0):
        logs = present * np.log(base)
        nearest = np.maximum(np.rint(np.expm1(logs)), 1)
        # Logarithms of large counts lie so close together that a rounded table cannot be told from any other.
        allowed = np.minimum(_LOG_ROUNDING * np.log(base), 0.2 / nearest)
        if (np.abs(logs - np.log1p(nearest)) <= allowed).mean() >= _SHARE_WHOLE:
            return base if looks_like_counts(np.rint(np.expm1(seen * np.log(base)))) else None
    return None


def library_sizes(values: Any) -> Floats:
    """Each row's depth of sequencing, scaled so that the mean is the mean total count.

    It is a total in which each gene is weighted by its mean over its variance, so neither an abundant gene
    nor a very variable one can sway it. A row without counts gets 0. ``values`` (rows are samples) may be
    dense, sparse or on disk: it is read twice, a block of rows at a time.
    """
    n_rows, n_genes = values.shape
    observed, sums, squares = np.full(n_genes, float(n_rows)), np.zeros(n_genes), np.zeros(n_genes)
    for block in _blocks(values):
        if scipy.sparse.issparse(block):
            data = block.data.astype(float)
            sums += np.bincount(block.indices, data, n_genes)
            squares += np.bincount(block.indices, data * data, n_genes)
        else:
            observed -= np.isnan(block).sum(axis=0)
            block = np.nan_to_num(block)
            sums += block.sum(axis=0)
            squares += np.einsum("ij,ij->j", block, block)
    measure = depth_measure(sums / np.maximum(observed, 1), squares / np.maximum(observed, 1))
    return np.concatenate([measure(block) for block in _blocks(values)])


def depth_measure(means: Floats, mean_squares: Floats) -> Callable[[Any], Floats]:
    """The function that gives the `library_sizes` of a block of rows, from the genes' moments in all rows."""
    variances = np.maximum(mean_squares - means**2, means + _STEADIEST * means**2)
    weights = np.divide(means, variances, out=np.zeros_like(means), where=means > 0)
    expected, total = weights * means, means.sum()

    def measure(block: Any) -> Floats:
        if scipy.sparse.issparse(block):
            found, due = block @ weights, expected.sum()
        else:
            found, due = np.nan_to_num(block) @ weights, ~np.isnan(block) @ expected
        return total * np.divide(found, due, out=np.zeros(len(found)), where=due > 0)

    return measure


def are_signed(seen: Floats) -> bool:
    """Whether too many columns have a negative value for the table to hold counts in any form."""
    return not _without_odd_columns(seen, np.inf).size


def _without_odd_columns(seen: Floats, bound: float) -> Floats:
    """The columns that lie from 0 up to the bound; or none, unless most do."""
    is_odd = np.asarray(((seen < 0) | (seen >= bound)).any(axis=0))
    return seen[:, ~is_odd & (is_odd.sum() <= (1 - _SHARE_OF_GENES) * len(is_odd))]


def _blocks(values: Any) -> Iterator[Any]:
    """Blocks of rows, as CSR or dense floats."""
    if scipy.sparse.issparse(values) and values.format != "csr":
        values = scipy.sparse.csr_array(values)
    n_rows, n_genes = values.shape
    width = values.nnz // max(n_rows, 1) if scipy.sparse.issparse(values) else n_genes
    step = max(1, _VALUES_AT_ONCE // max(width, 1))
    for start in range(0, n_rows, step):
        block = values[start : start + step]
        yield scipy.sparse.csr_array(block) if scipy.sparse.issparse(block) else np.asarray(block, float)


def some_rows(values: Any) -> Floats:
    """Rows from all over the table, as dense floats."""
    n_rows, n_genes = values.shape
    if scipy.sparse.issparse(values) and values.format not in ("csr", "csc"):
        values = scipy.sparse.csr_array(values)
    rows = values[:: 1 + n_rows * n_genes // _VALUES_SEEN]
    return np.asarray(rows.toarray() if scipy.sparse.issparse(rows) else rows, dtype=float)
