"""Broken samples and stray values: what lies far out, with a wide gap to all the rest."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from pcalg_joint.data.groups import Floats, Groups, Indices, batches, in_batches
from pcalg_joint.errors import counted, listed
from pcalg_joint.prepare.counts.forms import form_of

Mask = NDArray[np.bool_]

# With fewer variables or rows, a broken sample cannot be told from an unusual one.
_FEWEST_VARIABLES, _FEWEST_ROWS = 5, 6
# A broken sample lies this many standard deviations out in a quarter of the variables; a usual one, 1.15.
_BROKEN_DISTANCE = 10.0
# And this many times as far as every sample that stays. Heavy tails thin out with no such gap.
_BROKEN_GAP = 4.0
# One value throughout is broken wherever it lies, unless most samples are near it, as with sparse counts.
_FLAT_DISTANCE = 2.5
# More samples than this are a population.
_MOST_BROKEN = 0.1
# The spread is that of this share of the rows, which leaves the broken ones out.
_BULK = 0.8
# A broken sample shows in any few dozen variables, so a larger table is not read in full.
_MOST_VALUES, _ENOUGH_VARIABLES = 2**22, 64
# A smaller group cannot show that a far value is alone.
_FEWEST_ROWS_FOR_A_STRAY = 20
# More than this share of the values are a subtype, but not if they are as few as this.
_MOST_STRAY, _ALWAYS_FEW = 0.02, 2
# A stray value swells its variable's standard deviation, but not so that it lies within this many of them.
_SUSPECT = 6.0


def broken_samples(groups: Groups) -> Mask:
    """The few samples that are far from all others in many variables."""
    is_broken = np.zeros(groups.offsets[-1], bool)
    if len(groups.names) < _FEWEST_VARIABLES:
        return is_broken
    sizes, counts = np.zeros((2, groups.offsets[-1]))
    read = groups.some_variables(max(_MOST_VALUES // len(sizes), _ENOUGH_VARIABLES))
    for some in batches(len(read), len(sizes)):
        part = np.abs(groups.columns[read[some]])
        sizes += np.fmax(part, 0).sum(axis=0)
        counts += (part > 0).sum(axis=0)
    sizes /= np.maximum(counts, 1)
    usual = np.add.reduceat(sizes, groups.offsets[:-1]) / groups.sizes
    # Medians are slow, and only a group with some row far beyond the usual needs them.
    is_suspect = np.maximum.reduceat(sizes, groups.offsets[:-1]) > 2 * usual
    # A deep library is far from the rest, and the count model allows for that.
    if not is_suspect.any() or form_of(groups, insist=False) is not None:
        return is_broken
    for group in np.flatnonzero(is_suspect & (groups.sizes >= _FEWEST_ROWS)).tolist():
        is_broken[slice(*groups.offsets[group : group + 2])] = _broken_rows(groups, group, read)
    return is_broken


def without_stray_values(groups: Groups) -> Groups:
    """With its group's median in place of each lone value that would swamp its variable, such as a typo."""
    is_suspect = np.vstack(in_batches(partial(_are_suspect, groups), *groups.columns.shape)).T
    suspects = {group: np.flatnonzero(own) for group, own in enumerate(is_suspect) if own.any()}
    if not suspects or form_of(groups, insist=False) is not None:
        return groups
    found = []
    for group, variables in suspects.items():
        medians, distances = _departures(groups.block(group)[variables])
        most = max(_ALWAYS_FEW, int(_MOST_STRAY * distances.shape[1]))
        at, rows = np.nonzero(_beyond_a_gap(np.nan_to_num(distances), most))
        found.append((variables[at], groups.offsets[group] + rows, medians[at]))
    variables, rows, medians = map(np.concatenate, zip(*found, strict=True))
    if not len(rows):
        return groups
    columns = groups.columns.copy()
    columns[variables, rows] = medians
    return groups.with_columns(columns).noted(_note_on(groups, variables, rows), warn=True)


def _note_on(groups: Groups, variables: Indices, rows: Indices) -> str:
    samples = [f"row {row + 1}" for row in groups.rows[rows]]
    if groups.sample_names is not None and not np.array_equal(groups.sample_names, groups.rows):
        samples = groups.sample_names[rows].tolist()
    order = np.lexsort((variables, groups.rows[rows]))
    places = listed(f"{groups.names[variables[at]]} in {samples[at]}" for at in order)
    return f"Replaced {counted(len(rows), 'value')} far beyond all others by the group's median: {places}."


def _are_suspect(groups: Groups, variables: slice) -> Mask:
    """Variables by groups: whether the furthest value could be a stray one."""
    furthest = np.fmax.reduceat(np.abs(groups.columns[variables]), groups.offsets[:-1], axis=1)
    least = np.minimum(_SUSPECT, np.sqrt(groups.sizes) / 2)
    return (furthest > least) & (groups.sizes >= _FEWEST_ROWS_FOR_A_STRAY)


def _beyond_a_gap(distances: Floats, most: int) -> Mask:
    """Along the last axis, up to ``most`` of the distances that are large, and far larger than the rest."""
    falling = np.sort(distances)[..., ::-1][..., : most + 1]
    outer, inner = falling[..., :-1], falling[..., 1:]
    is_gap = (outer > _BROKEN_DISTANCE) & (outer > _BROKEN_GAP * inner)
    return np.asarray(distances >= outer.min(axis=-1, initial=np.inf, where=is_gap, keepdims=True))


def _broken_rows(groups: Groups, group: int, read: Indices) -> Mask:
    distances = _distances(groups.block(group)[read])
    most = max(1, int(_MOST_BROKEN * len(distances)))
    is_broken, usual = _beyond_a_gap(distances, most), np.sort(distances)[-1 - most]
    far = np.flatnonzero(distances > max(_FLAT_DISTANCE, usual))
    values = groups.block(group)[:, far].T * groups.scales[group] + groups.means[group]
    is_broken[far] |= np.nanstd(values, axis=1) < 1e-6 * np.median(groups.scales[group])
    return is_broken


def _distances(block: Floats) -> Floats:
    """The upper quartile of each sample's distances from the medians, in robust standard deviations."""

    def departures(some: slice) -> Floats:
        distances = _departures(block[some])[1]
        return distances[~np.isnan(distances).all(axis=1)]

    def quartiles(some: slice) -> Floats:
        rising = np.sort(np.vstack([part[:, some] for part in parts]).T.copy())
        return rising[np.arange(len(rising)), 3 * (np.isfinite(rising).sum(axis=1) - 1) // 4]

    parts = in_batches(departures, *block.shape)
    if sum(map(len, parts)) < _FEWEST_VARIABLES:
        return np.zeros(block.shape[1])
    return np.nan_to_num(np.concatenate(in_batches(quartiles, *block.T.shape)))


def _departures(block: Floats) -> tuple[Floats, Floats]:
    """Each variable's median, and the distances from it in robust standard deviations, if it has any."""
    # Sorting is quicker than NumPy's medians and quantiles that skip gaps. It puts the gaps last.
    rising, rows = np.sort(block), np.arange(len(block))
    last = np.count_nonzero(~np.isnan(rising), axis=1) - 1
    medians = (rising[rows, last // 2] + rising[rows, (last + 1) // 2]) / 2
    away = np.abs(block - medians[:, None])
    spreads = np.sort(away)[rows, (_BULK * last).astype(int)] / ndtri((1 + _BULK) / 2)
    return medians, away / np.where(spreads > 0, spreads, np.nan)[:, None]
