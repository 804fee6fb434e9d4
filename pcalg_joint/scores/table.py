"""The arrays that describe a score to the compiled kernel.

Every score has the form

    score(j, S) = - sum over the terms r of j: weight[r] * log residual_variance(j | S; r) - cost[|S|]

A term's covariance matrix is never built unless it is small. It is a signed sum of *parts*, each a stored
matrix or the products of a range of samples. So a group is one part, and "all rows that do not target j"
is the pooled matrix less a few ranges.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices, mean_products
from pcalg_joint.data.limits import memory_limit
from pcalg_joint.records import Records, records

SKETCH_UNIT = 2.0**-14
# Half a unit from rounding, and at most one from single precision.
SKETCH_ERROR = 2 * SKETCH_UNIT
_SHARE_OF_MEMORY_FOR_SKETCHES = 0.4


class Part(NamedTuple):
    """``factor`` times the mean products of the samples from ``start`` to ``stop``.

    ``matrix`` says where those are stored in full, and ``sketch`` where they are stored to four digits.
    """

    start: int
    stop: int
    factor: float = 1.0
    matrix: int = -1
    sketch: int = -1


class ScoreTable(NamedTuple):
    """What the kernel reads. Variables are scaled so that no variance is above 1.

    Attributes
    ----------
    node_terms : (p, 2)
        The range of each node's terms.
    terms : records of weight, freedom, first_part, last_part
        ``freedom`` is the degrees of freedom left after centring.
    parts : records with the fields of `Part`
    variances : (terms, p)
        The diagonal of each term's covariance matrix.
    columns : (p, n)
        The samples.
    matrices, sketches : (m, p, p)
        Sketches, in 16 bits, take the place of matrices too large to store. They only screen candidates.
    cost : (max_parents + 2,)
        The cost of each number of parents. The last is infinite.
    """

    node_terms: Indices
    terms: Records
    parts: Records
    variances: Floats
    columns: Floats
    matrices: Floats
    sketches: NDArray[np.int16]
    cost: Floats


class Workspace(NamedTuple):
    """The kernel's scratch arrays. Each thread needs its own.

    ``exact_fit`` holds the first exact fit that the kernel met: a count, the term, and that many variables.
    """

    members: Indices
    factor: Floats
    rows: Floats
    exact_fit: Indices


def workspace(table: ScoreTable) -> Workspace:
    size = len(table.cost) + 1
    return Workspace(
        members=np.empty(size, np.int64),
        factor=np.empty((size + 2, size)),
        rows=np.empty((size + 1, len(table.node_terms))),
        exact_fit=np.zeros(size + 2, np.int64),
    )


def row_cost(table: ScoreTable) -> float:
    """The most time that one covariance takes over all of a node's terms, if a stored entry takes 1."""
    parts = table.parts
    is_stored = (parts["matrix"] >= 0) | (parts["sketch"] >= 0)
    running = np.cumsum(np.append(0, np.where(is_stored, 1, 1 + (parts["stop"] - parts["start"]) / 4)))
    by_term = np.append(0, running[table.terms["last_part"]])
    return float(np.diff(by_term[table.node_terms]).max())


def term_records(
    weights: Floats, freedom: Indices, parts: Sequence[Sequence[Part]]
) -> tuple[Records, Records]:
    """The ``terms`` and ``parts`` of a table, from each term's weight, freedom and parts."""
    terms = records(len(parts), "freedom first_part last_part", "weight")
    counts = [len(own) for own in parts]
    terms["weight"], terms["freedom"], terms["last_part"] = weights, freedom, np.cumsum(counts)
    terms["first_part"] = terms["last_part"] - counts
    flat = records(sum(counts), "start stop matrix sketch", "factor")
    flat[list(Part._fields)] = [tuple(part) for own in parts for part in own]
    return terms, flat


def no_matrices(dtype: type = np.float64) -> NDArray:
    return np.empty((0, 0, 0), dtype)


def sketch_matrices(blocks: Sequence[Floats]) -> NDArray[np.int16]:
    """The mean products of each block's rows in 16 bits, for as many blocks as memory allows."""
    size = len(blocks[0])
    count = min(len(blocks), int(_SHARE_OF_MEMORY_FOR_SKETCHES * memory_limit() / (2 * size**2)))
    sketches = np.empty((count, size, size), np.int16)
    for sketch, block in zip(sketches, blocks, strict=False):
        # A sum of n products in single precision is good to n * 2**-24.
        precision = np.float32 if block.shape[1] * 2.0**-24 < SKETCH_UNIT else np.float64
        mean_products(block.astype(precision, copy=False), sketch, SKETCH_UNIT)
    return sketches
