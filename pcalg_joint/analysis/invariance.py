"""Directions that the groups' noise settles.

When the weight of x -> y changes, the reading y -> x can often keep one weight in all groups, but only if the
own noise of both ends changed, by just the amounts that leave both unchanged the other way round. Where few
variables' noise differs at all, that is too much of a coincidence to hold a call back.
"""

from collections.abc import Sequence

import numpy as np

from pcalg_joint.analysis.directions import Mask
from pcalg_joint.analysis.readings import Readings, first_of_edges
from pcalg_joint.analysis.regressions import Estimates
from pcalg_joint.analysis.rows import Rows
from pcalg_joint.analysis.selective import equality_p_values
from pcalg_joint.data.groups import Indices
from pcalg_joint.least_squares import fit_rows

_LEVEL = 0.05
# Where only one end's noise has changed, the other's seems to this often. At 0.05 that adds false calls.
_LEVEL_AT_ENDS = 0.02
# Where the noise of more variables differs, the coincidence is to be expected at some edge.
_MOST_CHANGED = 0.2
# As if two more variables had changed, so that a few variables cannot vouch for each other.
_PRIOR_CHANGED = 2
_MOST_VARIABLES_SEEN = 100


def plausible_readings(rows: Rows, readings: Readings, estimates: Estimates) -> Mask:
    """All readings but those of a direction that changes the noise at both ends, unlike the other."""
    is_kept, is_rising = np.ones(len(readings.edge), bool), readings.source < readings.child
    differs, first = equality_p_values(estimates) < _LEVEL, first_of_edges(readings.edge)
    contests = []
    for own in np.split(np.arange(len(is_kept)), first[1:]):
        sides = own[is_rising[own]], own[~is_rising[own]]
        if all(map(len, sides)) and not readings.is_logistic[own].any():
            contests += [(one, other) for one, other in (sides, sides[::-1]) if differs[one].all()]
    if not contests or not _noise_is_mostly_shared(rows, readings, first):
        return is_kept

    def of_ends(number: int) -> list[float]:
        source, others, version = readings.source[number], readings.others[number], readings.version[number]
        families = (source, others), (readings.child[number], [source, *others])
        return [_noise_p_value(rows, version, *family) for family in families]

    for one, other in contests:
        is_steady = any(min(of_ends(number)) > _LEVEL_AT_ENDS for number in one)
        is_kept[other] = not (is_steady and all(max(of_ends(number)) < _LEVEL_AT_ENDS for number in other))
    return is_kept


def _noise_is_mostly_shared(rows: Rows, readings: Readings, first: Indices) -> bool:
    children, places = np.unique(readings.child[first], return_index=True)
    chosen = first[places[np.argsort(rows.groups.column_ranks[children])]]
    chosen = chosen[:: 1 + len(chosen) // _MOST_VARIABLES_SEEN].tolist()
    families = ((readings.child[own], [readings.source[own], *readings.others[own]]) for own in chosen)
    changed = sum(_noise_p_value(rows, 0, *family) < _LEVEL for family in families)
    return changed + _PRIOR_CHANGED <= _MOST_CHANGED * (len(chosen) + _PRIOR_CHANGED)


def _noise_p_value(rows: Rows, version: int, child: int, parents: Sequence[int]) -> float:
    """Welch's test that what the parents leave of the child has one variance in all groups."""
    groups, members = rows.groups, [*parents, child]
    found = np.full((3, len(groups.labels), 1), np.nan)
    for group, units in enumerate(rows.units):
        at = slice(*groups.offsets[group : group + 2])
        values, noise = rows.values[version, members, at], rows.noise[group, members]
        seen = np.ones(values.shape[1])
        if rows.seen is not None:
            seen *= rows.seen[members, at].all(axis=0)
        freedom = min(seen.sum(), groups.worth[group]) - len(members)
        if freedom < 2 or len(units.starts) < 2 or not groups.scales[group, child]:
            continue
        fit = fit_rows(
            np.vstack([values[:-1], seen]) * seen, values[-1] * seen, np.append(noise[:-1], 0) * seen.sum()
        )
        squares = fit.residuals**2 / (seen.sum() - len(members))
        by_unit = np.add.reduceat(squares - seen * squares.sum() / seen.sum(), units.starts)
        variance = by_unit @ by_unit * max(len(by_unit) / groups.worth[group], 1) / (1 - 1 / len(by_unit))
        own = squares.sum() - noise[-1] - noise[:-1] @ fit.weights[:-1] ** 2
        found[:, group, 0] = own, variance, min(freedom, len(by_unit) - 1)
    own, variance, freedom = found
    return equality_p_values(Estimates(own, variance, variance, freedom, freedom)).item()
