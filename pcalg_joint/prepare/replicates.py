"""Finding replicates that carry no label.

Among independent rows, two are as likely to point in opposite directions as in the same one, whatever the
network or the hidden factors. So the pairs that are opposite show how many alike ones are chance.
"""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from pcalg_joint.data.groups import Floats, Groups, Indices, batches
from pcalg_joint.data.tables import rows_by_group
from pcalg_joint.prepare.blocks import MOST_REPLICATES

_PROBES = 64
# Among independent rows, a tenth of the probes have a neighbour this near.
_CHANCE_QUANTILE, _TELLING_SHARE = 0.9, 0.25
# Skewed values, as of counts, bring neighbours nearer than opposite rows by up to this share of the way.
_FROM_SKEW = 0.08
# Rows that are less alike cost little: two with a correlation of 0.3 are worth 1.8.
_LEAST_LIKENESS = 0.3
# At most this share of the pairs that are taken may be chance.
_CHANCE_PAIRS = 0.1
# A likeness that rests on fewer variables is an extreme value that two rows share.
_LEAST_SUPPORT = 4
# A set's mean likeness may fall a little under that of its weakest sure pair.
_SLACK = 0.9
# But not under this share of the likeness of a typical row to its nearest.
_TIGHTNESS = 0.6
# Skewed data and clusters make some rows alike. Replicates take in this share of the rows and most of the
# sure pairs, or else each set is this many times as far from every other row as its own rows are apart.
_MOST_ROWS_IN_SETS, _ISOLATION = 0.75, 3
_FEWEST_SETS = 3
# Among fewer variables any row has near neighbours, and only exact copies tell.
_FEWEST_VARIABLES = 10
# More variables than this add nothing but time. The work grows with the square of the rows.
_MOST_VARIABLES, _MOST_ROWS, _MOST_LINKED = 500, 20_000, 4000
# Among more rows only exact copies are sought, which a few variables show.
_VARIABLES_FOR_COPIES = 32
# In standard deviations. Beyond it, one value would speak for a whole row.
_REACH = 3.0


def find_replicates(groups: Groups) -> Indices | None:
    """A code for each row, which replicates share; or None if the rows look independent."""
    is_searched = groups.sizes.sum() <= _MOST_ROWS
    variables = groups.some_variables(_MOST_VARIABLES if is_searched else _VARIABLES_FOR_COPIES)
    if len(variables) < 2:
        return None
    rows = np.clip(groups.columns[variables], -_REACH, _REACH)
    if not _have_near_neighbours(rows, groups):
        return None
    # Independent rows share a pattern of rare values all the time. So no variable may be mostly one value.
    blocks = np.split(rows, groups.offsets[1:-1], axis=1)
    usual = sum((block == np.median(block, axis=1, keepdims=True)).sum(axis=1) for block in blocks)
    rows = rows[usual <= rows.shape[1] / 2 + len(blocks)]
    if len(rows) < 2:
        return None
    codes = _copies(rows, groups)
    is_searched &= len(rows) >= _FEWEST_VARIABLES
    if is_searched and (alike := _alike(_whitened(rows), groups)) is not None:
        codes = alike if codes is None or alike.max() < codes.max() else codes
    return codes


def _unit(rows: Floats) -> Floats:
    return rows / np.sqrt(np.einsum("ij,ij->j", rows, rows) + 1e-300)


def _cosines(unit: Floats, groups: Groups, some: Indices) -> Floats:
    """Between some rows, in rising order, and all, less the tilt of centring a group. A row's own is 0."""
    cosines = unit[:, some].T @ unit
    ends = np.searchsorted(some, groups.offsets)
    for own in np.flatnonzero(np.diff(ends)).tolist():
        within = cosines[ends[own] : ends[own + 1], groups.offsets[own] : groups.offsets[own + 1]]
        within += (1 - within**2) / max(within.shape[1] - 1, 1)
    cosines[np.arange(len(some)), some] = 0
    return cosines


def _have_near_neighbours(rows: Floats, groups: Groups) -> bool:
    """A quick look at a few rows, which is all that most tables need."""
    unit = _unit(rows)
    order = np.argsort(np.sqrt(np.arange(2.0, len(rows) + 2)) @ np.square(unit))
    probes = order[np.linspace(0, len(order) - 1, min(_PROBES, len(order))).astype(int)]
    cosines = _cosines(unit, groups, np.sort(probes))
    nearest, farthest = cosines.max(axis=1), np.sort(-cosines.min(axis=1))
    opposite = farthest[int(_CHANCE_QUANTILE * len(farthest))]
    chance = max(opposite + _FROM_SKEW * (1 - opposite), _LEAST_LIKENESS)
    return bool(np.mean(nearest > chance) >= _TELLING_SHARE)


def _copies(rows: Floats, groups: Groups) -> Indices | None:
    """Identical rows, if some variable is so finely measured that nothing else ties."""
    keys = np.column_stack([groups.group_of_rows, np.sqrt(np.arange(2.0, len(rows) + 2)) @ rows]).round(10)
    _, first, codes = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    levels = 1 + np.count_nonzero(np.diff(np.sort(rows[:, first]), axis=1), axis=1)
    return codes.ravel() if len(first) < len(keys) and (levels > 0.9 * len(first)).sum() > 1 else None


def _whitened(rows: Floats) -> Floats:
    """Without the correlations of the variables, which make independent rows alike by chance."""
    # The ridge is the size of a sample's own direction, which must survive.
    ridge = 0.05 + len(rows) / rows.shape[1]
    sizes, axes = np.linalg.eigh(rows @ rows.T / rows.shape[1])
    # Turning back to the variables' own axes keeps an extreme value in one place.
    return _unit(axes / np.sqrt(sizes + ridge) @ axes.T @ rows)


def _alike(unit: Floats, groups: Groups) -> Indices | None:
    """Sets of rows that are alike beyond chance: all if they are the rule, else the isolated ones."""
    pairs, cosines = _extreme_pairs(unit, groups)
    if not len(sure := _beyond_chance(cosines)):
        return None
    is_broad = np.concatenate([_are_broad(unit, pairs[sure[some]]) for some in batches(len(sure), len(unit))])
    links, least = pairs[sure[is_broad]], _SLACK * cosines[sure].min()
    codes = _sets(unit, links, least)
    sizes, is_inside = np.bincount(codes), codes[pairs[:, 0]] == codes[pairs[:, 1]]
    is_kept = (sizes > 1) & (sizes <= MOST_REPLICATES)
    if is_kept[codes].mean() >= _MOST_ROWS_IN_SETS and is_inside[sure].mean() > 0.5:
        nearest = np.zeros(len(codes))
        np.maximum.at(nearest, pairs, cosines[:, None])
        # Neighbouring times or doses are alike too, but far less so than replicates.
        return _sets(unit, links, max(least, _TIGHTNESS * np.median(nearest)))
    inside, outside = np.ones(len(sizes)), np.full(len(sizes), _LEAST_LIKENESS)
    np.minimum.at(inside, codes[pairs[is_inside, 0]], cosines[is_inside])
    np.maximum.at(outside, codes[pairs[~is_inside]], cosines[~is_inside, None])
    is_kept &= _ISOLATION * (1 - inside) < 1 - outside
    if is_kept.sum() < _FEWEST_SETS:
        return None
    return np.unique(np.where(is_kept[codes], codes, -1 - np.arange(len(codes))), return_inverse=True)[1]


def _beyond_chance(cosines: Floats) -> Indices:
    """The positions of the highest cosines, down to where the opposite ones become common."""
    order = np.argsort(-np.abs(cosines))
    is_alike = cosines[order] > 0
    is_sure = np.cumsum(~is_alike) + 1 <= _CHANCE_PAIRS * np.cumsum(is_alike)
    # Stop where half of the further pairs would be chance.
    count = np.argmax(np.append(0, is_sure * np.cumsum(np.where(is_alike, 1, -2))))
    return order[:count][is_alike[:count]]


def _sets(unit: Floats, links: Indices, least: float) -> Indices:
    """Linked rows, cut into sets whose rows are on average alike, so that no chain joins two."""
    graph = sparse.coo_array((np.ones(len(links)), tuple(links.T)), shape=(unit.shape[1],) * 2)
    codes = connected_components(graph, directed=False)[1].astype(np.int64)
    for rows in rows_by_group(codes):
        if 2 < len(rows) <= _MOST_LINKED:
            tree = linkage(
                np.maximum(squareform(1 - unit[:, rows].T @ unit[:, rows], checks=False), 0), "average"
            )
            codes[rows] = codes.max() + fcluster(tree, 1 - least, "distance")
    return codes


def _extreme_pairs(unit: Floats, groups: Groups) -> tuple[Indices, Floats]:
    """Each row's most alike and most opposite rows."""
    found, values, rows = [], [], np.arange(unit.shape[1])
    place = max(len(rows) - 2 * MOST_REPLICATES, 0)
    for some in batches(len(rows), len(rows) // 8):
        cosines = _cosines(unit, groups, rows[some])
        least = np.maximum(np.partition(np.abs(cosines), place)[:, place, None], _LEAST_LIKENESS)
        left, right = np.nonzero(np.abs(cosines) >= least)
        found.append(np.column_stack([some.start + left, right]))
        values.append(cosines[left, right])
    pairs, once = np.unique(np.sort(np.concatenate(found)), axis=0, return_index=True)
    return pairs, np.concatenate(values)[once]


def _are_broad(unit: Floats, pairs: Indices) -> np.ndarray:
    products = unit[:, pairs[:, 0]] * unit[:, pairs[:, 1]]
    return products.sum(axis=0) ** 2 > min(_LEAST_SUPPORT, len(unit) / 4) * np.square(products).sum(axis=0)
