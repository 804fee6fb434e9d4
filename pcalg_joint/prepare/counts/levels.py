"""The first stage of the count model: depth comes out, and each count becomes a noisy log level."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcalg_joint.data.count_forms import Form
from pcalg_joint.data.groups import Floats, Groups, Indices, batches
from pcalg_joint.data.library_sizes import library_sizes
from pcalg_joint.data.tables import ONLY_GROUP
from pcalg_joint.errors import InputError, listed
from pcalg_joint.prepare.counts.common_level import with_common_level
from pcalg_joint.prepare.counts.forms import form_of, genes_among, restore_counts
from pcalg_joint.prepare.counts.readings import depth_trends, read_counts
from pcalg_joint.prepare.counts.swings import find_swings
from pcalg_joint.prepare.counts.tails import FEWEST_DETECTED, lighten_tails
from pcalg_joint.prepare.usable import without_samples

# Among fewer genes, depth cannot be told from the links between them.
_GENES_FOR_DEPTH = 5
# The genes' share of sizes that are their own totals. Size factors, which are near 1, give far more.
_OWN_SHARE = (0.8, 1.05)


@dataclass(frozen=True, eq=False)
class CountModel:
    """How well the counts measure each gene. Conditions that share a network are pooled into one group.

    Attributes
    ----------
    nodes, labels : tuple
    mean_counts : ndarray of shape (K, p)
    signal : ndarray of shape (K, p)
        The share of a gene's variance that is not counting noise; NaN where it is too sparse for edges.
    """

    nodes: tuple[Hashable, ...]
    labels: tuple[Hashable, ...]
    mean_counts: Floats
    signal: Floats

    def table(self) -> pd.DataFrame:
        """A row for each gene in each group: node, group, mean_count and signal."""
        levels = [pd.Index(own, tupleize_cols=False) for own in (self.nodes, self.labels)]
        table = pd.MultiIndex.from_product(levels, names=["node", "group"]).to_frame(index=False)
        return table.assign(mean_count=self.mean_counts.T.ravel(), signal=self.signal.T.ravel())


def latent_levels(
    groups: Groups, wanted: bool | str, shared: bool, overwrite: bool = False
) -> tuple[Groups, CountModel | None]:
    """Log levels plus noise of variance ``groups.noise``, if counts are ``wanted`` or "auto" finds them.

    A gene that is too sparse in a group becomes a constant there. ``overwrite`` spends the given columns.
    """
    if groups.noise is not None:
        return groups, None  # adjust_covariates has been here
    form = form_of(groups, insist=wanted != "auto") if wanted else None
    if form is None:
        if groups.library_sizes is not None and wanted:
            groups = groups.noted(
                "The library sizes were not used, since the values are not counts.", warn=True
            )
        return groups, None
    if (is_gene := genes_among(groups, form)).all():
        return _levels(groups, form, shared, overwrite)
    levels, model = _levels(groups.take_variables(np.flatnonzero(is_gene)), form, shared, overwrite=True)
    return _rejoined(levels, groups, is_gene), model


def _rejoined(levels: Groups, given: Groups, is_gene: NDArray[np.bool_]) -> Groups:
    """The levels of the genes, with the other columns as they were given."""
    others = given.take_variables(np.flatnonzero(~is_gene))
    others = without_samples(others.with_facts(strict=False), ~np.isin(given.rows, levels.rows), "")
    assert levels.noise is not None
    order = np.argsort(np.argsort(~is_gene, kind="stable"))
    joined = replace(
        levels,
        names=levels.names + others.names,
        columns=np.vstack([levels.columns, others.columns]),
        means=np.hstack([levels.means, others.means]),
        scales=np.hstack([levels.scales, others.scales]),
        noise=np.hstack([levels.noise, np.zeros_like(others.scales)]),
    )
    return joined.take_variables(order).noted(
        f"Not counts, and so taken as they are: {listed(others.names)}."
    )


def _levels(groups: Groups, form: Form, shared: bool, overwrite: bool) -> tuple[Groups, CountModel]:
    values = groups.columns if overwrite else np.empty_like(groups.columns)
    sizes = restore_counts(groups, form, values)
    are_own = sizes is None or _are_totals_of(values, sizes)
    sizes = _own_sizes(values) if sizes is None or are_own else sizes
    groups = groups.noted(_how_read(form, are_own))
    if not sizes.all():
        held, groups = groups.rows, without_samples(groups, sizes == 0, "that have no counts")
        is_kept = np.isin(held, groups.rows)
        values, sizes = values.compress(is_kept, axis=1), sizes[is_kept]
    sizes = sizes / np.median(sizes)

    n_groups = len(groups.labels)
    pools = list(pairwise([0, n_groups] if shared else range(n_groups + 1)))
    noise, log_rates = np.zeros((2, *groups.means.shape))
    mean_counts = np.zeros((len(pools), len(values)))
    for pool, (first, last) in enumerate(pools):
        offsets = groups.offsets[first : last + 1]
        rows = slice(offsets[0], offsets[-1])
        read = _read_pool(values[:, rows], sizes[rows], offsets - offsets[0], groups.column_ranks)
        mean_counts[pool], noise[first:last], log_rates[first:last] = read
    groups = groups.with_values(values).with_facts(means=log_rates, noise=noise, library_sizes=sizes)
    if are_own:
        groups = with_common_level(groups, shared)

    variances = groups.pooled_scales[None] ** 2 if shared else groups.scales**2
    shares = np.divide(
        noise[: len(pools)], variances, out=np.full_like(variances, np.nan), where=variances > 0
    )
    labels = (ONLY_GROUP,) if shared else groups.labels
    return groups, CountModel(groups.names, labels, mean_counts, (1 - shares).clip(0))


def _read_pool(
    values: Floats, sizes: Floats, offsets: Indices, ranks: Indices
) -> tuple[Floats, Floats, Floats]:
    """Turn counts into readings in place. Returns the mean counts, the noise and each group's log rates."""
    means, noise = np.zeros((2, len(values)))
    log_rates = np.zeros((len(offsets) - 1, len(values)))
    trends, order = depth_trends(sizes, offsets), _row_order(values, sizes)
    swings = find_swings(values, sizes, offsets, trends, order, ranks)
    for genes in batches(*values.shape):
        counts = values[genes]
        observed = np.maximum((~np.isnan(counts)).sum(axis=1), 1)
        means[genes] = np.nansum(counts, axis=1) / observed
        readings = read_counts(counts, sizes, offsets, trends, swings.of(genes) if swings else None)
        is_usable = (counts > 0).sum(axis=1) >= np.minimum(FEWEST_DETECTED, observed / 2)
        noise[genes] = is_usable * (readings.noise + lighten_tails(readings.deviations, counts, order))
        values[genes] = np.where(is_usable[:, None], readings.deviations, 0)
        log_rates[:, genes] = readings.log_rates.T
    return means, noise, log_rates


def _row_order(counts: Floats, sizes: Floats) -> Indices:
    """An order that depends on the rows alone."""
    key = np.zeros(len(sizes))
    for genes in batches(*counts.shape):
        part = np.fmax(counts[genes], 0)
        key += np.log(2 + part.sum(axis=1) + np.sqrt(np.einsum("ij,ij->i", part, part))) @ part
    return np.lexsort((sizes.astype(np.float32), key.astype(np.float32)))


def _are_totals_of(counts: Floats, sizes: Floats) -> bool:
    """Whether given sizes are mostly the totals of these same genes, and so add nothing to them."""
    totals = sum(np.nansum(counts[genes]) for genes in batches(*counts.shape))
    return len(counts) >= _GENES_FOR_DEPTH and _OWN_SHARE[0] <= totals / max(sizes.sum(), 1) <= _OWN_SHARE[1]


def _own_sizes(counts: Floats) -> Floats:
    if len(counts) < _GENES_FOR_DEPTH:
        raise InputError(
            f"These values are counts, but {len(counts)} columns are too few to show how deeply each row was "
            "sequenced. Give each row's total count as library_size, or set counts=False if they are not "
            "sequencing counts."
        )
    return library_sizes(counts.T)


def _how_read(form: Form, are_own: bool) -> str:
    source = " (measured on these genes)" if are_own else ""
    return (
        f"The values were read as {form}. The networks are among log expression levels, with sequencing "
        f"depth{source} and counting noise allowed for."
    )
