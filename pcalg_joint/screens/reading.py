"""Reading the conditions against one DAG: their targets, and what those do."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.screens.background import SHIFT_SCALE
from pcalg_joint.screens.cells import Cells, Uneven
from pcalg_joint.screens.changes import CUT, FAILED, NOISE, SHIFT, Changes, Model
from pcalg_joint.screens.design import Mask
from pcalg_joint.screens.equations import Departures, Equation
from pcalg_joint.screens.escapers import escaped_shares
from pcalg_joint.screens.prediction import downstream
from pcalg_joint.screens.score import Interventions

# However well the other guides work, a shift directs edges only with this log Bayes factor of its own.
_OWN_EVIDENCE = 1.0
# An error above this, in noise SDs, hides a typical shift; a log Bayes factor above this is clear.
BLIND, CLEAR = SHIFT_SCALE / 3, 3.0
# Cuts are plausible while this share of the working guides make them.
_PLAUSIBLE_SHARE = 0.25
# The cells of a quiet condition count no more than this many times the others.
_HEAVIEST = 25.0


@dataclass(frozen=True, eq=False)
class Reading:
    """The conditions as one DAG sees them.

    Attributes
    ----------
    kinds : ndarray of shape (K, p)
        Positions in `KINDS`.
    is_blind : ndarray of bool, of shape (K, p)
        Where a named target is taken to be cut, since the data could not show otherwise.
    escaped : ndarray of shape (K, p)
        The share of the cells that escape.
    responses : ndarray of shape (q, p)
        What each shared response does to the variables, on the cells' scale.
    """

    equations: list[Equation]
    seen: Departures
    model: Model
    changes: Changes
    kinds: Indices
    is_blind: Mask
    escaped: Floats
    responses: Floats

    @classmethod
    def of(
        cls, cells: Cells, equations: list[Equation], seen: Departures, model: Model, changes: Changes
    ) -> Self:
        evidence = changes.evidence
        kinds = np.where(changes.usual < 0.5, 1 + changes.probabilities[1:].argmax(axis=0), FAILED)
        kinds[(kinds == NOISE) & (evidence[NOISE] < evidence[SHIFT] + CLEAR)] = SHIFT
        own_evidence = np.take_along_axis(evidence, kinds[None], axis=0)[0] - evidence[FAILED]
        # Cutting a variable without parents changes nothing that one could see.
        kinds[(kinds != CUT) & (own_evidence < _OWN_EVIDENCE)] = FAILED
        # Where even a typical shift would not show, the user's word stands, unless cuts are unlikely.
        is_blind = model.design.named & (changes.shifts.variance > BLIND**2) & (own_evidence < CLEAR)
        is_blind &= evidence[CUT] > evidence.max(axis=0) - CLEAR
        is_blind &= model.shares[CUT] > _PLAUSIBLE_SHARE * model.shares[SHIFT:].sum()
        kinds[is_blind] = CUT

        conditions, nodes = np.nonzero((kinds == SHIFT) | (kinds == NOISE))
        shifts = changes.shifts.excess[conditions, nodes]
        pairs = zip(conditions.tolist(), nodes.tolist(), shifts, strict=True)
        shares = escaped_shares(
            [equations[j].residuals(cells, k) / seen.sd[j] + shift for k, j, shift in pairs]
        )
        escaped = np.zeros(kinds.shape)
        escaped[conditions, nodes] = shares
        kinds[escaped > 0] = SHIFT
        responses = downstream(*_network(equations), changes.shifts.profiles[1:] * seen.sd)
        return cls(equations, seen, model, changes, kinds, is_blind, escaped, responses)

    def described(self) -> Indices:
        """The kinds, but a variable without parents is not called cut: its mean or its noise changed."""
        is_root = np.array([not own.parents for own in self.equations])
        other = SHIFT + (self.changes.evidence[NOISE] > self.changes.evidence[SHIFT])
        return np.where((self.kinds == CUT) & is_root, other, self.kinds)

    def interventions(self, cells: Cells, is_used: Mask) -> Interventions:
        """What a score needs, with only some of the targets."""
        conditions, nodes = np.nonzero(is_used & (self.kinds != FAILED))
        kinds, noise = self.kinds[conditions, nodes], self.seen.noise[conditions, nodes]
        # Two more rows of the usual noise steady the variance of a small condition.
        freedom = cells.freedom[conditions]
        weights = np.minimum((freedom + 2) / (freedom * noise + 2), _HEAVIEST)
        weights = np.select([kinds == NOISE, kinds == CUT], [weights, 0.0], 1.0)
        shared = self.model.shifts.strengths[:, 1:] @ self.responses * cells.scale
        return Interventions(conditions, nodes, weights, self.model.shifts.batch, shared)

    def uneven(self, cells: Cells, is_calm: Mask) -> Uneven:
        """The shared responses that vary among a condition's cells. ``is_calm`` conditions have none."""
        if not len(self.responses):
            return Uneven(self.responses, self.responses, 0.0)
        arcs, weights = _network(self.equations)
        filters = np.linalg.qr(self.changes.shifts.profiles[1:].T)[0].T / self.seen.sd
        np.subtract.at(filters.T, arcs[:, 0], (filters[:, arcs[:, 1]] * weights).T)
        strengths, rows = filters @ cells.within, cells.freedom.sum()
        variances, turns = np.linalg.eigh(strengths @ strengths.T / rows)
        filters, strengths = turns.T @ filters, turns.T @ strengths
        # The residuals' own noise has a variance of 1 along any axis, or less once false edges take up a
        # response. Calm conditions show how much less.
        own = np.ones(len(filters))
        if calm_rows := cells.freedom @ is_calm:
            calm = cells.by_condition(np.square(strengths)) @ is_calm / calm_rows
            own = np.minimum(own, calm * (1 + CLEAR * np.sqrt(2 / calm_rows)))
        is_uneven = variances > own * ((1 + np.sqrt(len(own) / rows)) ** 2 + CLEAR * np.sqrt(2 / rows))
        # Each variable's regression on a strength, less what leaves that strength the noise's variance.
        shares = ((1 - np.sqrt(own / variances)) / (rows * variances))[is_uneven, None]
        unit = np.where(cells.scale > 0, cells.scale, 1)
        loadings = shares * (strengths[is_uneven] @ cells.within.T) * unit
        return Uneven(filters[is_uneven] / unit, loadings, float((variances - own) @ is_uneven))


def _network(equations: list[Equation]) -> tuple[Indices, Floats]:
    """The arcs, and their weights on the cells' scale."""
    arcs = np.array([(i, own.node) for own in equations for i in own.parents], np.int64).reshape(-1, 2)
    return arcs, np.concatenate([own.weights for own in equations])
