"""The interventional BIC: one set of coefficients, fitted on the rows that leave a node alone."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.checks import check_groups
from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.data.targets import resolve_targets
from pcalg_joint.errors import InputError, listed, warn_user
from pcalg_joint.scores.base import GaussianScore, capped, parent_cap
from pcalg_joint.scores.penalties import edge_costs
from pcalg_joint.scores.pooling import Pool
from pcalg_joint.scores.table import ScoreTable, term_records
from pcalg_joint.settings import check_choice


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
    targeted : ndarray of bool, of shape (conditions, p)
        The same as a matrix.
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
        check_choice("center", center, ("condition", "pooled"))
        if targets is None:
            raise InputError("targets is needed: map each condition to its targets, and a control to [].")
        groups = check_groups(X, y, missing, targets)
        self.nodes, self.labels, self.strict = groups.names, groups.labels, groups.strict
        self.condition_targets = resolve_targets(targets, groups.labels, groups.names)
        self.targets = tuple(sorted(set(self.condition_targets)))
        self.targeted = np.zeros(groups.means.shape, bool)
        for row, own in zip(self.targeted, self.condition_targets, strict=True):
            row[list(own)] = True
        left_out, node_terms = _terms(self.targeted)
        if groups.strict:
            _warn_of_blind_spots(groups, node_terms, center)

        pool = Pool(groups, left_out, pooled=center == "pooled")
        n_centres = (
            np.ones(len(left_out), np.int64) if pool.pooled else pool.kept_sum(np.ones(len(self.labels)))
        )
        sizes = pool.kept_sum(groups.worth)
        freedom = (sizes - n_centres).astype(np.int64)
        smallest = freedom.argmin()
        cap = parent_cap(max_parents, freedom[smallest], len(self.nodes))
        cost = edge_costs(penalty, sizes[smallest], len(self.nodes), cap, int(n_centres[smallest]))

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


def _terms(targeted: NDArray[np.bool_]) -> tuple[list[tuple[int, ...]], Indices]:
    """The conditions that each term leaves out, and each node's range of terms: one, or none."""
    numbers: dict[tuple[int, ...], int] = {}
    node_terms = np.zeros((targeted.shape[1], 2), np.int64)
    for node, column in enumerate(targeted.T):
        conditions = column.nonzero()[0].tolist()
        if len(conditions) < len(targeted):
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
        warn_user(message)
    held_constant = np.flatnonzero((groups.scales == 0).any(axis=0))
    if len(held_constant) and center == "condition":
        message = (
            f"Constant where targeted: {listed(groups.names[node] for node in held_constant)}. Each "
            "condition is centred, so the shift downstream is not used; center='pooled' uses it."
        )
        warn_user(message)
