"""Drawing each missing value from a linear network, given the rest of its row."""

import math
from typing import NamedTuple

import numpy as np

from pcalg_joint.compiled import entry
from pcalg_joint.data.groups import Floats, Indices


class Equations(NamedTuple):
    """Each group's network on standardised variables. The arcs are sorted by their source."""

    arcs: Indices  # E x 2
    weights: Floats  # K x E
    variances: Floats  # K x p


class Gaps(NamedTuple):
    """An entry for each missing value, in the order of drawing."""

    variable: Indices
    row: Indices
    group: Indices


class Dropout(NamedTuple):
    """For each gap: a value goes missing where, with normal noise of this spread, it is under the limit."""

    limit: Floats
    spread: Floats


class Drawn(NamedTuple):
    """For each gap, the mean and the variance of its value, given only the rest of its row."""

    predicted: Floats
    variance: Floats


def draw(
    columns: Floats, gaps: Gaps, equations: Equations, dropout: Dropout, noise: Floats, group_of_rows: Indices
) -> Drawn:
    """Gibbs sampling in place, a sweep for each row of ``noise``."""
    residuals = columns.copy()
    _subtract_parents(columns, equations.arcs, equations.weights, group_of_rows, residuals)
    starts = np.searchsorted(equations.arcs[:, 0], np.arange(len(columns) + 1))
    drawn = Drawn(*np.empty((2, len(gaps.row))))
    for own in noise:
        _sweep(columns, residuals, starts, *gaps, *equations, *dropout, own, *drawn)
    return drawn


@entry
def _subtract_parents(
    columns: Floats, arcs: Indices, weights: Floats, group: Indices, residuals: Floats
) -> None:
    for arc in range(len(arcs)):
        for row in range(len(group)):
            residuals[arcs[arc, 1], row] -= weights[group[row], arc] * columns[arcs[arc, 0], row]


@entry
def _sweep(
    columns: Floats,
    residuals: Floats,
    starts: Indices,
    variables: Indices,
    rows: Indices,
    groups: Indices,
    arcs: Indices,
    weights: Floats,
    variances: Floats,
    limits: Floats,
    spreads: Floats,
    noise: Floats,
    predicted: Floats,
    doubts: Floats,
) -> None:
    for gap in range(len(rows)):
        variable, row, group = variables[gap], rows[gap], groups[gap]
        precision = 1 / variances[group, variable]
        pull = -residuals[variable, row] * precision
        for arc in range(starts[variable], starts[variable + 1]):
            ratio = weights[group, arc] / variances[group, arcs[arc, 1]]
            precision += ratio * weights[group, arc]
            pull += ratio * residuals[arcs[arc, 1], row]
        predicted[gap], doubts[gap] = columns[variable, row] + pull / precision, 1 / precision
        width = math.sqrt(doubts[gap] + spreads[gap] ** 2)
        edge, tie = max((limits[gap] - predicted[gap]) / width, -20.0), math.sqrt(doubts[gap]) / width
        ratio = math.sqrt(2 / math.pi) * math.exp(-edge * edge / 2) / math.erfc(-edge / math.sqrt(2.0))
        # Second moments are all that a fit reads, so a normal draw with those of the cut law will do.
        left = math.sqrt(max(1 - tie * tie * ratio * (ratio + edge), 0.0))
        step = pull / precision + (left * noise[gap] - tie * ratio) * math.sqrt(doubts[gap])
        columns[variable, row] += step
        residuals[variable, row] += step
        for arc in range(starts[variable], starts[variable + 1]):
            residuals[arcs[arc, 1], row] -= weights[group, arc] * step
