"""Seeded subsamples within groups."""

from dataclasses import replace

import numpy as np

from pcalg_joint.data.groups import Groups
from pcalg_joint.data.limits import MIN_GROUP_ROWS
from pcalg_joint.settings import seed_from


class Subsamples:
    """Draws without replacement. The n-th is the same on any worker, however the table was ordered."""

    def __init__(self, groups: Groups, fraction: float, random_state: int | None) -> None:
        # A copy leaves the cached correlation matrices behind, so that they are not sent to workers.
        self._groups = replace(groups)
        self._entropy = seed_from(random_state)
        self.n_variables = len(groups.names)
        self._orders = [groups.row_order(group) for group in range(len(groups.labels))]
        self._sizes = np.maximum(np.rint(fraction * groups.sizes).astype(int), MIN_GROUP_ROWS)
        # Each group's farthest sample tells it from the others, whatever the groups are called.
        extremes = [np.square(groups.block(k)[:, order[-1]]).sum() for k, order in enumerate(self._orders)]
        self._turns = np.lexsort((np.array([str(label) for label in groups.labels]), np.round(extremes, 6)))

    def draw(self, number: int) -> Groups:
        rng = np.random.default_rng(np.random.SeedSequence(self._entropy, spawn_key=(number,)))
        rows = {k: rng.choice(self._orders[k], self._sizes[k], replace=False) for k in self._turns}
        return self._groups.take([np.sort(rows[k]) for k in range(len(rows))])
