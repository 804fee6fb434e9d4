"""Finding the targets and the graph in turn, until they agree."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.progress import Progress
from pcalg_joint.screens.cells import Cells, Uneven
from pcalg_joint.screens.changes import CUT, FAILED, NOISE
from pcalg_joint.screens.design import Design, Mask
from pcalg_joint.screens.reading import Reading
from pcalg_joint.screens.score import Interventions
from pcalg_joint.screens.turning import Reader

_MOST_ROUNDS = 4
# The rounds end once fewer than this share of the targets change.
_SETTLED = 0.02
_GROWTH = 1.1


class Learnt(NamedTuple):
    """What the conditions do, the cells without what is ``uneven``, and any DAG that agrees."""

    done: Interventions
    reading: Reading
    cells: Cells
    uneven: Uneven
    dag: Graph | None


def learn_interventions(
    cells: Cells,
    design: Design,
    is_calm: Mask,
    first: Graph,
    best_dag: Callable[[Cells, Interventions], Graph],
    constraints: Constraints | None,
    bar: Progress,
) -> Learnt:
    """Start from ``first``, the DAG of the variation within conditions. The given cells are spent."""
    reader, everything = Reader(cells, design, constraints, bar), np.ones(design.named.shape, bool)
    reading = reader.read(first, design.named)
    # A missing or reversed edge looks like one more target, which would then hide the evidence against it.
    is_used = _foremost(reading, design)
    # A wrongly directed edge hides a target's cut. So try one where nothing showed, or where cuts prevail.
    may_be_cut = design.named & ((reading.kinds == FAILED) | (reading.model.shares[CUT] > 0.5))
    reading = replace(reading, kinds=np.where(may_be_cut, CUT, reading.kinds))
    uneven = reading.uneven(cells, is_calm)
    for _ in range(_MOST_ROUNDS):
        assumed, removed = reading.kinds * is_used, uneven
        if (evened := cells.evened(removed)) is not reader.cells:
            reader = Reader(evened, design, constraints, bar)
        dag = best_dag(evened, reading.interventions(cells, is_used))
        reading = reader.read(dag, design.named | (assumed == NOISE) | (assumed == CUT), reading)
        cells = evened.evened(removed.undone())
        is_used, uneven = everything, reading.uneven(cells, is_calm)
        # False edges take up part of an uneven response, which so comes to light by degrees.
        has_grown = uneven.variance > _GROWTH * removed.variance
        n_changed = np.count_nonzero(reading.kinds != assumed)
        if is_settled := n_changed <= _SETTLED * np.count_nonzero(assumed) and not has_grown:
            break
    done = reading.interventions(cells, everything)
    return Learnt(done, reading, cells.evened(uneven), uneven, dag if is_settled else None)


def _foremost(reading: Reading, design: Design) -> Mask:
    """The named targets, and the likeliest one of each condition that has none."""
    evidence = reading.changes.evidence
    likeliest = (evidence[1:].max(axis=0) - evidence[FAILED]).argmax(axis=1)
    is_likeliest = np.arange(design.named.shape[1]) == likeliest[:, None]
    return design.named | is_likeliest & ~design.named.any(axis=1, keepdims=True)
