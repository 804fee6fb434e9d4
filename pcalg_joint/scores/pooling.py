"""The covariance of all conditions but a few, without a matrix for each choice of them."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pcalg_joint.data.dependence import check_independent
from pcalg_joint.data.groups import STORED_BYTES, Floats, Groups, mean_products, root_sum_of_squares
from pcalg_joint.scores.table import Part, no_matrices, sketch_matrices

# Subtracting conditions from the pooled matrix loses too many digits once less than this share is left.
_LEAST_LEFT = 1e-6
# A search reads about this many rows of a targeted node's matrix, counted at the speed of a matrix product.
_ROWS_READ = 100


class Pool:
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
        spreads = np.hypot(groups.scales, shifts)
        self.scale = root_sum_of_squares(spreads, self.shares)
        self._varies = self.scale > 0
        self.scale[~self._varies] = 1
        squares = self.shares[:, None] * (spreads / self.scale) ** 2
        self._is_precise = self.kept_sum(squares)[:, self._varies].min(axis=1, initial=np.inf) > _LEAST_LEFT

        shifts /= self.scale
        self._mean = self.shares @ shifts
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
        freedom = samples.shape[1] - (1 if self.pooled else len(self.shares))
        if self.pooled and products is not None:
            # A dependence may have an intercept, which is gone only about the true mean.
            products = products - np.outer(self._mean, self._mean)
        check_independent(samples, self.scale, freedom, self.groups.names, "", products, self.groups.means[0])
