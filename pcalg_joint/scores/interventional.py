"""The interventional BIC: one set of coefficients, fitted on the rows that leave a node alone."""

import warnings
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pcalg_joint.data.checks import check_groups
from pcalg_joint.data.dependence import check_independent
from pcalg_joint.data.groups import STORED_BYTES, Floats, Groups, Indices, mean_products
from pcalg_joint.data.targets import resolve_targets
from pcalg_joint.errors import InputError, PcalgJointWarning, listed
from pcalg_joint.scores.base import GaussianScore, capped, parent_cap
from pcalg_joint.scores.penalties import edge_costs
from pcalg_joint.scores.table import Part, ScoreTable, no_matrices, sketch_matrices, term_records

# Subtracting conditions from the pooled matrix loses too many digits once less than this share is left.
_LEAST_LEFT = 1e-6
# A search reads about this many rows of a targeted node's matrix, counted at the speed of a matrix product.
_ROWS_READ = 100


class InterventionalBIC(GaussianScore):
    """The score of GIES (Hauser and Bühlmann, 2012; Wang, Segarra and Uhler, 2020, equation 15).

    Node j with parents S scores ``-n_j / 2 * log(RSS_j / n_j) - penalty * len(S)``, over the n_j rows
    whose condition does not target it.

    Parameters
    ----------
    X, y
        The data and each row's condition, as for `JointBIC`.
    targets : mapping
        The names of each condition's targets: ``{"control": [], "u0126": ["Mek"]}``.
    center : {"condition", "pooled"}
        Centre each condition, so that a batch shift makes no edge; or fit one intercept, as pcalg does, so
        that a shift in a target's mean counts as evidence.
    penalty, max_parents, missing
        As for `JointBIC`.

    Attributes
    ----------
    condition_targets : tuple of tuple of int
        The positions of each condition's targets, in the order of ``labels``.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        targets: Mapping[Hashable, Any] | None = None,
        center: str = "condition",
        penalty: float | str = "auto",
        max_parents: int | None = None,
        missing: str = "error",
    ) -> None:
        if center not in ("condition", "pooled"):
            raise InputError(f"center must be 'condition' or 'pooled', not {center!r}.")
        if targets is None:
            raise InputError("targets is needed: map each condition to its targets, and a control to [].")
        groups = check_groups(X, y, missing, targets)
        self.nodes, self.labels, self.strict = groups.names, groups.labels, groups.strict
        self.condition_targets = resolve_targets(targets, groups.labels, groups.names)
        self.targets = tuple(sorted(set(self.condition_targets)))
        left_out, node_terms = _terms(self.condition_targets, len(groups.names))
        if groups.strict:
            _warn_of_blind_spots(groups, node_terms, center)

        pool = _Pool(groups, left_out, pooled=center == "pooled")
        n_centres = (
            np.ones(len(left_out), np.int64) if pool.pooled else pool.kept_sum(np.ones(len(self.labels)))
        )
        sizes = pool.kept_sum(groups.sizes)
        freedom = (sizes - n_centres).astype(np.int64)
        smallest = freedom.argmin()
        cap = parent_cap(max_parents, freedom[smallest], len(self.nodes))
        cost = edge_costs(
            penalty, sizes[[smallest]].astype(np.int64), len(self.nodes), cap, int(n_centres[smallest])
        )

        parts, matrices, sketches = pool.parts(self.condition_targets)
        self.table = ScoreTable(
            node_terms,
            *term_records(sizes / 2, freedom, parts),
            pool.variances,
            pool.columns,
            matrices,
            sketches,
            capped(cost),
        )
        self.means = pool.kept_sum(groups.means * pool.shares[:, None]) / pool.kept_shares[:, None]
        self.scales = pool.scale / np.sqrt(pool.kept_shares)[:, None]
        self.places = [""] * len(left_out)


def _terms(
    condition_targets: tuple[tuple[int, ...], ...], n_nodes: int
) -> tuple[list[tuple[int, ...]], Indices]:
    """The conditions that each term leaves out, and each node's range of terms: one, or none."""
    targeting: list[list[int]] = [[] for _ in range(n_nodes)]
    for condition, own in enumerate(condition_targets):
        for node in own:
            targeting[node].append(condition)
    numbers: dict[tuple[int, ...], int] = {}
    node_terms = np.zeros((n_nodes, 2), np.int64)
    for node, conditions in enumerate(targeting):
        if len(conditions) < len(condition_targets):
            term = numbers.setdefault(tuple(conditions), len(numbers))
            node_terms[node] = term, term + 1
    if not numbers:
        raise InputError("Every condition targets every variable, so no edge can be estimated.")
    return list(numbers), node_terms


def _warn_of_blind_spots(groups: Groups, node_terms: Indices, center: str) -> None:
    always_targeted = np.flatnonzero(node_terms[:, 0] == node_terms[:, 1])
    if len(always_targeted):
        names = listed(groups.names[node] for node in always_targeted)
        message = f"Targeted in every condition, so without estimable parents: {names}."
        warnings.warn(message, PcalgJointWarning, stacklevel=3)
    held_constant = np.flatnonzero((groups.scales == 0).any(axis=0))
    if len(held_constant) and center == "condition":
        message = (
            f"Constant where targeted: {listed(groups.names[node] for node in held_constant)}. Each condition "
            "is centred, so the shift downstream is not used; center='pooled' uses it."
        )
        warnings.warn(message, PcalgJointWarning, stacklevel=3)


class _Pool:
    """All conditions' samples on one scale, and each term's covariance as a signed sum of their parts.

    Under pooled centring ``columns`` ends with one more sample for each term: its mean, to be taken out.
    """

    def __init__(self, groups: Groups, left_out: list[tuple[int, ...]], pooled: bool) -> None:
        self.groups, self.left_out, self.pooled = groups, left_out, pooled
        starts = np.cumsum([0, *map(len, left_out)])
        conditions = np.array([k for own in left_out for k in own], np.int64)
        self._omitted = csr_array(
            (np.ones(starts[-1]), conditions, starts), (len(left_out), len(groups.labels))
        )
        self.shares = groups.sizes / groups.offsets[-1]
        self.kept_shares = self.kept_sum(self.shares)

        shifts = groups.means - np.median(groups.means, axis=0) if pooled else np.zeros_like(groups.means)
        squares = self.shares[:, None] * (groups.scales**2 + shifts**2)
        self.scale = np.sqrt(squares.sum(axis=0))
        self._varies = self.scale > 0
        self.scale[~self._varies] = 1
        squares /= self.scale**2
        self._is_precise = (self.kept_sum(squares)[:, self._varies] > _LEAST_LEFT).all(axis=1)

        shifts /= self.scale
        self.variances = self._precise_sum(squares)
        n_samples = groups.offsets[-1]
        self.columns = np.empty((len(groups.names), n_samples + pooled * len(left_out)))
        for k, block in enumerate(np.split(self.columns[:, :n_samples], groups.offsets[1:-1], axis=1)):
            np.multiply(groups.block(k), (groups.scales[k] / self.scale)[:, None], out=block)
            if pooled:
                block += shifts[k][:, None]
        if pooled:
            term_means = self._precise_sum(self.shares[:, None] * shifts) / self.kept_shares[:, None]
            self.columns[:, n_samples:] = term_means.T
            self.variances -= self.kept_shares[:, None] * term_means**2

    def kept_sum(self, by_condition: Any) -> Floats:
        """For each term, the sum over the conditions that it keeps."""
        return by_condition.sum(axis=0) - self._omitted @ by_condition

    def _precise_sum(self, by_condition: Floats) -> Floats:
        sums = self.kept_sum(by_condition)
        for term in np.flatnonzero(~self._is_precise):
            sums[term] = np.delete(by_condition, self.left_out[term], axis=0).sum(axis=0)
        return sums

    def parts(self, condition_targets: tuple[tuple[int, ...], ...]) -> tuple[list[list[Part]], Floats, Any]:
        """Each term's parts, and the matrices and sketches that those refer to."""
        offsets, size = self.groups.offsets, len(self.columns)
        whole = Part(0, offsets[-1])
        samples = self.columns[:, : whole.stop]
        own = [Part(offsets[k], offsets[k + 1], share) for k, share in enumerate(self.shares)]
        room = STORED_BYTES // (8 * size**2)
        if room:
            worth_storing = [
                k for k, targets in enumerate(condition_targets) if _ROWS_READ * len(targets) >= size
            ]
            stored = sorted(worth_storing, key=lambda k: -self.shares[k])[: room // 2]
            matrices, sketches = np.empty((len(stored) + 1, size, size)), no_matrices(np.int16)
            for number, k in enumerate(stored):
                own[k] = own[k]._replace(matrix=number)
                mean_products(samples[:, offsets[k] : offsets[k + 1]], out=matrices[number])
            whole = whole._replace(matrix=len(stored))
            mean_products(samples, out=matrices[-1])
        else:
            matrices, sketches = no_matrices(), sketch_matrices([samples])
            whole = whole._replace(sketch=len(sketches) - 1)
        if self.groups.strict:
            self._check_independent(samples, matrices[-1] if room else None)

        parts = []
        for term, omitted in enumerate(self.left_out):
            if self._is_precise[term]:
                parts.append([whole, *(own[k]._replace(factor=-own[k].factor) for k in omitted)])
            else:
                parts.append([own[k] for k in sorted(set(range(len(own))) - set(omitted))])
            if self.pooled:
                parts[-1].append(Part(whole.stop + term, whole.stop + term + 1, -self.kept_shares[term]))
        return parts, matrices, sketches

    def _check_independent(self, samples: Floats, products: Floats | None) -> None:
        freedom = self.groups.sizes.sum() - (1 if self.pooled else len(self.shares))
        if self.pooled:
            # A dependence may have an intercept, which is gone only about the true mean.
            samples = samples - samples.mean(axis=1, keepdims=True)
            samples /= np.where(self._varies, samples.std(axis=1), 1)[:, None]
            products = None
        check_independent(samples, self.scale, freedom, self.groups.names, "", products)
