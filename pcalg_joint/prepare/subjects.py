"""What rows are worth when several come from one subject."""

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import chdtri, logsumexp

from pcalg_joint.data.groups import Floats, Groups, Indices, batches
from pcalg_joint.data.limits import MIN_GROUP_ROWS
from pcalg_joint.prepare.blocks import Blocks, are_donors
from pcalg_joint.prepare.replicates import find_replicates
from pcalg_joint.scores.penalties import false_edge_level

# Repeats of a subject that add less than this to its worth are technical.
_LEAST_GAIN = 1.25
# So are those whose scatter shows less than this share of the correlation among the subjects.
_LEAST_ECHO = 0.25
# Tables of pairs are made for about so many variables.
_MOST_COMPARED = 200


def allow_for_subjects(groups: Groups, learn: bool, shared: bool = False) -> Groups:
    """The groups with the worth that their rows have. With ``learn``, unlabelled replicates are looked for.

    Each subject gets the weight that its rows deserve, and technical replicates become their mean. Donors
    of many rows are left to `remove_covariates`.
    """
    if learn and (groups.subjects is None or np.bincount(groups.subjects).max() == 1):
        groups = _with_found_subjects(groups)
    if groups.subjects is None or are_donors(groups, shared):
        return groups
    blocks = Blocks.of(groups.group_of_rows, groups.subjects)
    n_subjects = len(np.unique(groups.subjects))
    if n_subjects == len(groups.subjects):
        return groups
    threshold = _threshold(groups)
    shares, is_technical = np.ones(len(groups.labels)), False
    if blocks.sizes.max() > 1:
        is_technical = _are_technical(groups, blocks, threshold)
        groups = _reweighted(groups, blocks, is_technical)
        shares = independent_shares(groups)
    if n_subjects < len(blocks.sizes):
        shares /= _echo_between_groups(groups, blocks, shares * groups.sizes, threshold)
    groups = groups.with_facts(worth=groups.worth * shares)
    averaged = " A subject's rows differ as technical replicates do, and were averaged." * is_technical
    return groups.noted(
        f"The {len(blocks.codes):,} rows come from {n_subjects:,} subjects, and are worth about "
        f"{shares @ groups.sizes:,.0f} independent ones.{averaged}"
    )


def independent_shares(groups: Groups) -> Floats:
    """What each group's rows are worth, as they are now, over their number."""
    if groups.subjects is None:
        return np.ones(len(groups.labels))
    return _worth(groups, Blocks.of(groups.group_of_rows, groups.subjects), _threshold(groups)) / groups.sizes


def recounted(groups: Groups, earlier_shares: Floats) -> Groups:
    """The worth once factors are out, which may have hidden how alike a subject's rows are."""
    return groups.with_facts(worth=groups.worth * np.minimum(independent_shares(groups) / earlier_shares, 1))


def _threshold(groups: Groups) -> float:
    """The square of the deviate that a false edge must reach."""
    return chdtri(1, false_edge_level(len(groups.names), int(groups.worth.sum())))


def _with_found_subjects(groups: Groups) -> Groups:
    found = find_replicates(groups)
    if found is None:
        return groups
    sizes = np.bincount(found)
    return groups.with_facts(subjects=found).noted(
        f"{sizes[sizes > 1].sum():,} rows are so like others that they look like replicates of "
        f"{(sizes > 1).sum():,} samples, and are treated so. If you know which rows belong together, give "
        "that as the subject.",
        warn=True,
    )


def _owners(groups: Groups, blocks: Blocks) -> Indices:
    return groups.group_of_rows[blocks.first]


def _compared(groups: Groups) -> Indices:
    return np.argsort(groups.column_ranks)[:: -(-len(groups.names) // _MOST_COMPARED)]


def _worth(groups: Groups, blocks: Blocks, threshold: float) -> Floats:
    """The independent rows that would give as many chance correlations beyond the threshold.

    A chance correlation has one part among the subjects and one within them. Its variance is greatest for
    the variables that differ most between subjects, and those pairs make the false edges.
    """
    owners, worth = _owners(groups, blocks), groups.sizes.astype(float)
    squares = np.square(blocks.means(groups.columns[_compared(groups)])) * blocks.sizes
    for group, (size, count) in enumerate(zip(groups.sizes, np.bincount(owners), strict=True)):
        between = squares[groups.scales[group, _compared(groups)] > 0][:, owners == group].sum(axis=1) / size
        if 1 < count < size and len(between) > 1:
            a, b = between[np.array(np.triu_indices(len(between), 1))]
            freedom = 1 / (a * b / (count - 1) + (1 - a) * (1 - b) / (size - count) + 1e-12)
            worth[group] = np.clip(1 + _tail_mean(freedom, threshold), count, size)
    return worth


def _tail_mean(freedom: Floats, threshold: float) -> float:
    """The degrees of freedom at which pairs that have these pass the threshold as often as they should."""

    def excess(common: float) -> float:
        return logsumexp(threshold / 2 * (1 - freedom / common)) - np.log(len(freedom))

    return brentq(excess, 0.99 * freedom.min(), 1.01 * freedom.max())


def _are_technical(groups: Groups, blocks: Blocks, threshold: float) -> bool:
    """Whether a subject's rows differ by measuring error, which would only blur the subjects' network."""
    columns, owners = groups.columns[_compared(groups)], _owners(groups, blocks)
    means, within, counts = blocks.means(columns), blocks.within(columns), np.bincount(owners)
    is_repeated = (counts >= MIN_GROUP_ROWS) & (counts < groups.sizes)
    if not is_repeated.any():
        return False
    repeated = np.flatnonzero(is_repeated)
    parts = np.split(within, groups.offsets[1:-1], axis=1)
    among = sum(_squared_correlation(means[:, owners == k], counts[k] - 1) for k in repeated)
    inside = sum(_squared_correlation(parts[k], groups.sizes[k] - counts[k]) for k in repeated)
    # Without clear correlation among the subjects, there is none to look for within them.
    is_clear = among > 10 * np.sqrt(np.sum((counts[repeated] - 1.0) ** -2)) / len(columns)
    balanced = _reweighted(groups, blocks, False)
    gain = _worth(balanced, blocks, threshold)[repeated].sum() / counts[repeated].sum()
    is_alike = gain - 1 < (_LEAST_GAIN - 1) * min(
        1, groups.sizes[repeated].sum() / counts[repeated].sum() - 1
    )
    return bool(is_alike or (is_clear and inside < _LEAST_ECHO * among))


def _squared_correlation(values: Floats, freedom: int) -> float:
    """The mean squared correlation of two variables, beyond chance."""
    lengths = np.linalg.norm(values, axis=1)
    unit = values[lengths > 1e-6] / lengths[lengths > 1e-6, None]
    if len(unit) < 2:
        return 0.0
    return (np.square(unit @ unit.T).sum() - len(unit)) / (len(unit) * (len(unit) - 1)) - 1 / freedom


def _reweighted(groups: Groups, blocks: Blocks, is_technical: bool) -> Groups:
    """Rows in which every subject's mean counts alike, so that one with many rows does not rule the rest."""
    owners, means = _owners(groups, blocks), blocks.means(groups.columns)
    columns = groups.columns - means[:, blocks.codes]
    noise_left = np.ones((len(groups.labels), 1))
    for group, within in enumerate(np.split(columns, groups.offsets[1:-1], axis=1)):
        own = slice(*np.searchsorted(owners, [group, group + 1]))
        sizes, n_varying = blocks.sizes[own], max(np.count_nonzero(groups.scales[group]), 1)
        scatter = min(1.0, np.square(within).sum() / n_varying / max(within.shape[1] - len(sizes), 1))
        if is_averaged := is_technical and len(sizes) >= MIN_GROUP_ROWS:
            within[:], scatter = 0, 0.0
        variances = 1 - scatter + scatter / sizes
        weights = np.sqrt(np.mean(sizes * variances) / (sizes * variances))
        centre = np.average(means[:, own], axis=1, weights=sizes * weights)
        means[:, own] = centre[:, None] + weights * (means[:, own] - centre[:, None])
        noise_left[group] = (weights @ weights + (not is_averaged) * (sizes - 1).sum()) / sizes.sum()
    noise = None if groups.noise is None else groups.noise * noise_left
    return groups.with_columns(columns + means[:, blocks.codes]).with_facts(noise=noise)


def _echo_between_groups(groups: Groups, blocks: Blocks, worth: Floats, threshold: float) -> float:
    """How much shared subjects inflate the groups' summed evidence, by repeating a chance correlation."""
    assert groups.subjects is not None
    owners, subjects = _owners(groups, blocks), groups.subjects[blocks.first]
    n_groups, width, compared = len(groups.labels), subjects.max() + 1, _compared(groups)
    present = sparse.csr_array((np.ones(len(owners)), (owners, subjects)))
    common, overlap = (present @ present.T).toarray(), np.zeros((n_groups, n_groups))
    for some in batches(len(compared), len(blocks.codes)):
        means = blocks.means(groups.columns[compared[some]]) * np.sqrt(blocks.sizes / groups.sizes[owners])
        places = np.add.outer(width * np.arange(len(means)), subjects)
        spread = sparse.csr_array((means.ravel(), (np.tile(owners, len(means)), places.ravel())))
        overlap += (spread @ spread.T).toarray() / len(compared)
    echo = overlap**2 / np.maximum(common, 1) * np.sqrt(np.outer(worth, worth))
    np.fill_diagonal(echo, 1)
    # Far in its tail, a weighted sum of squares follows its largest weight.
    return 1 + (np.linalg.eigvalsh(echo)[-1] - 1) * threshold / (threshold + n_groups - 1)
