"""The prepared rows as the tests read them: in one set of units, with what is known of each value."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.stats import rankdata

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.subsamples import numbered_by_content
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.prepare.counts.curvature import curvatures
from pcalg_joint.prepare.counts.networks import least_signals
from pcalg_joint.prepare.factors import Factors, remove_factors

# Sign flips give the mean and the spread of a sum of tests. This many pin the spread to a twentieth.
N_FLIPS = 200
# The units of a larger study are flipped in this many blocks, so that the flips cost no more.
_MOST_BLOCKS = 512
# Stages, grades and questionnaire scales have no more levels than this.
_MOST_LEVELS = 7
_ROWS_FOR_EACH_LEVEL = 3


class Units(NamedTuple):
    """One group's subjects, or else its rows."""

    numbers: Indices
    # Where each one's rows start within the group.
    starts: Indices
    # Units by blocks, and blocks by flips. A unit's block follows from its values, not from its place.
    blocks: csr_array
    signs: Floats


class Rows(NamedTuple):
    """Samples sorted by group and then by unit."""

    groups: Groups
    # Versions x p x n, in pooled standard deviations: one version for each way to take out the factors.
    values: Floats
    # p x n: whether each value was measured; None where all were.
    seen: NDArray[np.bool_] | None
    # K x p: the variance of the counting noise in ``values``, and how far they curve with their levels.
    noise: Floats
    curvatures: Floats
    # For each yes/no or ordered variable, every sample's level from 0 up.
    levels: dict[int, Floats]
    units: list[Units]
    n_units: int
    # K x K: the share of their subjects that two groups have in common, with zeros on the diagonal.
    overlap: Floats

    @property
    def is_discrete(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self.groups.names)), list(self.levels))


def versions_of(prepared: Prepared) -> tuple[list[Groups], Factors]:
    """The prepared rows with any counting noise still in; the same less factors that all groups share; those.

    Each group loses factors of its own, and two random halves of a cohort lose different ones. That alone
    makes weights differ. So a difference must also be there when all groups are treated alike.
    """
    if not prepared.factors.n or prepared.confounded is None:
        return [prepared.readings], prepared.factors
    alike, shared = remove_factors(prepared.confounded, prepared.factors.n, shared=True)
    return [prepared.readings, alike], shared


def rows_of(versions: list[Groups], checked: Groups) -> Rows:
    """``checked`` is the table as it came, which shows the gaps and the discrete variables."""
    groups = versions[0]
    group, scales = groups.group_of_rows, np.where(groups.pooled_scales > 0, groups.pooled_scales, 1.0)
    subjects = np.arange(len(group)) if groups.subjects is None else groups.subjects
    units = numbered_by_content(groups, subjects)
    order = np.lexsort((units, group))
    values = np.empty((len(versions), *groups.columns.shape))
    for version, own in zip(versions, values, strict=True):
        np.multiply(version.columns[:, order], (version.scales / scales).T[:, group], out=own)

    by_row = np.argsort(checked.rows)
    place = {name: variable for variable, name in enumerate(checked.names)}
    samples = by_row[np.searchsorted(checked.rows, groups.rows[order], sorter=by_row)]
    given = checked.columns[np.ix_(np.array([place[name] for name in groups.names]), samples)]
    seen = ~np.isnan(given)
    noise = np.zeros_like(groups.scales) if groups.noise is None else groups.noise
    bends = curvatures(noise, scales)
    noise = np.minimum(noise / scales / scales, (1 - least_signals(groups)) * (groups.scales / scales) ** 2)
    levels = _levels(given, np.flatnonzero(~noise.any(axis=0)), groups.offsets)

    rng, n_units, of_groups = np.random.default_rng(0), int(units.max()) + 1, []
    block, signs = (
        rng.permutation(n_units) % _MOST_BLOCKS,
        rng.choice([-1, 1], (_MOST_BLOCKS, N_FLIPS)).astype(float),
    )
    for part in np.split(units[order], groups.offsets[1:-1]):
        numbers, starts = np.unique(part, return_index=True)
        used, own_block = np.unique(block[numbers], return_inverse=True)
        blocks = csr_array((np.ones(len(numbers)), (np.arange(len(numbers)), own_block)))
        of_groups.append(Units(numbers, starts, blocks, signs[used]))
    overlap = np.zeros((len(groups.labels),) * 2)
    if groups.subjects is not None:
        holds = np.zeros((len(groups.labels), n_units))
        holds[group, units] = 1
        holds /= np.sqrt(holds.sum(axis=1, keepdims=True))
        overlap = holds @ holds.T * (1 - np.eye(len(holds)))
    return Rows(
        groups, values, None if seen.all() else seen, noise, bends, levels, of_groups, n_units, overlap
    )


def _levels(given: Floats, candidates: Indices, offsets: Indices) -> dict[int, Floats]:
    # A few rows rule out nearly every continuous variable.
    first = np.sort(given[candidates, : min(offsets[1], 4 * _MOST_LEVELS)], axis=1)
    levels = {}
    for variable in candidates[(np.diff(first, axis=1) > 0).sum(axis=1) < _MOST_LEVELS].tolist():
        parts = np.split(given[variable], offsets[1:-1])
        parts = [np.nan_to_num(rankdata(part, "dense", nan_policy="omit") - 1) for part in parts]
        counts = [part.max() + 1 for part in parts]
        if max(counts) <= _MOST_LEVELS and _ROWS_FOR_EACH_LEVEL * sum(counts) <= offsets[-1]:
            levels[variable] = np.concatenate(parts)
    return levels
