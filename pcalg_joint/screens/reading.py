"""Reading the conditions against one DAG: their targets, and what those do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.progress import Progress
from pcalg_joint.screens.background import SHIFT_SCALE
from pcalg_joint.screens.cells import Cells
from pcalg_joint.screens.changes import CUT, FAILED, NOISE, SHIFT, Changes, Model
from pcalg_joint.screens.design import Design, Mask
from pcalg_joint.screens.equations import Departures, Equation, side_by_side
from pcalg_joint.screens.escapers import find_escapers
from pcalg_joint.screens.prediction import downstream
from pcalg_joint.screens.score import Interventions

_MOST_SWEEPS = 30
_FEW_VARIABLES = 30
# An edge turns if that fits better by this much, in log units.
_LEAST_GAIN = 1.0
# However well the other guides work, a shift directs edges only with this log Bayes factor of its own.
_OWN_EVIDENCE = 1.0
# An error above this, in noise SDs, hides a typical shift; a log Bayes factor above this is clear.
_BLIND, _CLEAR = SHIFT_SCALE / 3, 3.0
_PLAUSIBLE_SHARE = 0.25
# The cells of a quiet condition count no more than this many times the others.
_HEAVIEST = 25.0
_LEAST_NOISE = 0.01


class Reader:
    """Fits equations, and remembers them from one DAG to the next."""

    def __init__(self, cells: Cells, design: Design, constraints: Constraints | None, bar: Progress) -> None:
        self.cells, self.design, self.constraints, self.bar = cells, design, constraints, bar
        self._known: dict[tuple[int, tuple[int, ...], bytes], Equation] = {}
        self._uneven = np.empty((0, len(cells.within)))

    def read(self, dag: Graph, is_suspect: Mask) -> "Reading":
        """Read the DAG, or one with the same fit within conditions that needs fewer targets."""
        families = enumerate(dag.parent_sets())
        first = [self._equation(node, parents, is_suspect) for node, parents in families]
        equations, model, changes = self._settle(list(first), is_suspect, is_calm=False)
        is_batched = (np.maximum(model.shifts.batch, model.noise.batch / 2) > self.cells.mean_errors).any()
        # Among few variables a target and a reversed edge can be most departures, and so pass for a batch.
        if len(first) <= _FEW_VARIABLES and is_batched:
            calm = self._settle(first, is_suspect, is_calm=True)
            # Batch shifts have a size to fit, and so must be clearly better.
            if calm[2].fit.sum() > changes.fit.sum() - _CLEAR:
                equations, model, changes = calm
        reading = Reading.of(self.cells, equations, model, changes)
        if len(reading.uneven):
            self._uneven, self._known = reading.uneven, {}
        return reading

    def _settle(
        self, equations: list[Equation], is_suspect: Mask, is_calm: bool
    ) -> tuple[list[Equation], Model, Changes]:
        # A calm start turns its edges before the wrong ones can be learnt as a batch.
        start = Model.first_guess if is_calm else Model.learnt
        model, changes = start(side_by_side(equations), self.design, is_calm)
        if self._turn_edges(equations, model, changes, is_suspect) or is_calm:
            model, changes = Model.learnt(side_by_side(equations), self.design, is_calm)
        return equations, model, changes

    def _equation(self, node: int, parents: list[int], is_suspect: Mask) -> Equation:
        key = node, tuple(sorted(parents)), is_suspect[:, node].tobytes()
        if key not in self._known:
            self._known[key] = Equation.fitted(
                self.cells, node, sorted(parents), is_suspect[:, node], self._uneven
            )
            self.bar.advance()
        return self._known[key]

    def _turn_edges(
        self, equations: list[Equation], model: Model, changes: Changes, is_suspect: Mask
    ) -> bool:
        """Turn edges while that needs fewer targets. Returns whether any turned.

        An edge that points the wrong way makes both of its ends look targeted. A search cannot mend that,
        since it takes the targets as given. The ends share their other parents, so the cells fit as well as
        before, and the next search drops what is not needed.
        """
        usual, fit, has_turned = changes.usual.copy(), changes.fit.copy(), False
        is_fresh = np.ones(len(equations), bool)
        for _ in range(_MOST_SWEEPS):
            pairs = [pair for pair in self._worth_turning(equations, usual < 0.5) if is_fresh[pair].any()]
            if not pairs:
                break
            turned = []
            for source, target in pairs:
                others = list({*equations[source].parents, *equations[target].parents} - {source})
                turned += [self._equation(source, [*others, target], is_suspect)]
                turned += [self._equation(target, others, is_suspect)]
            ends = np.array(pairs)
            seen, first_guess = side_by_side(turned), np.repeat(usual[:, ends].min(axis=2), 2, axis=1)
            trial = model.changes(seen, ends.ravel(), model.changes(seen, ends.ravel(), first_guess).usual)
            now = side_by_side([equations[node] for node in ends.ravel()])
            gains = trial.fit - fit[ends.ravel()] + _rest_of_gain(model, now, seen, 1 - first_guess)
            gains = gains.reshape(-1, 2).sum(axis=1)
            is_fresh[:] = False
            for best in np.argsort(-gains)[: np.count_nonzero(gains > _LEAST_GAIN)]:
                if not is_fresh[ends[best]].any() and _is_only_path(equations, *ends[best]):
                    for place, node in enumerate(ends[best], 2 * best):
                        equations[node], fit[node] = turned[place], trial.fit[place]
                        usual[:, node], is_fresh[node] = trial.usual[:, place], True
                    has_turned = True
        return has_turned

    def _worth_turning(self, equations: list[Equation], is_hit: Mask) -> Iterator[list[int]]:
        """Edges at a surprise that turn for free, and any whose ends one condition seems to hit both."""
        is_surprise = is_hit != self.design.named
        is_odd = is_surprise.any(axis=0)
        for own in equations:
            for pair in ([source, own.node] for source in own.parents if is_odd[source] or is_odd[own.node]):
                is_free = set(own.parents) == {pair[0], *equations[pair[0]].parents}
                is_shared = (is_hit[:, pair].all(axis=1) & is_surprise[:, pair].any(axis=1)).any()
                if (is_free or is_shared) and (
                    self.constraints is None or self.constraints.allows(*pair[::-1])
                ):
                    yield pair


def _is_only_path(equations: list[Equation], source: int, target: int) -> bool:
    """Whether an edge is the only way from its source to its target, so that turning it closes no cycle."""
    above = news = set(equations[target].parents) - {source}
    while news := {parent for node in news for parent in equations[node].parents} - above:
        above = above | news
    return source not in above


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
    responses, uneven : ndarray of shape (q, p)
        What each shared response does to the variables, and `Interventions.uneven`, on the cells' scale.
    """

    equations: list[Equation]
    seen: Departures
    model: Model
    changes: Changes
    kinds: Indices
    is_blind: Mask
    escaped: Floats
    responses: Floats
    uneven: Floats

    @classmethod
    def of(cls, cells: Cells, equations: list[Equation], model: Model, changes: Changes) -> Self:
        seen, evidence = side_by_side(equations), changes.evidence
        kinds = np.where(changes.usual < 0.5, 1 + changes.probabilities[1:].argmax(axis=0), FAILED)
        own_evidence = np.take_along_axis(evidence, kinds[None], axis=0)[0] - evidence[FAILED]
        # Cutting a variable without parents changes nothing that one could see.
        kinds[(kinds != CUT) & (own_evidence < _OWN_EVIDENCE)] = FAILED
        # Where even a typical shift would not show, the user's word stands, unless cuts are unlikely.
        is_blind = model.design.named & (changes.shifts.variance > _BLIND**2) & (own_evidence < _CLEAR)
        is_blind &= evidence[CUT] > evidence.max(axis=0) - _CLEAR
        is_blind &= model.shares[CUT] > _PLAUSIBLE_SHARE * model.shares[SHIFT:].sum()
        kinds[is_blind] = CUT

        conditions, nodes = np.nonzero((kinds == SHIFT) | (kinds == NOISE))
        shifts = changes.shifts.excess[conditions, nodes]
        pairs = zip(conditions, nodes, shifts, strict=True)
        escapers = find_escapers([equations[j].residuals(cells, k) + shift for k, j, shift in pairs])
        escaped = np.zeros(kinds.shape)
        escaped[conditions, nodes] = escapers.shares
        kinds[escaped > 0] = SHIFT
        responses, uneven = _responses(cells, equations, changes.shifts.profiles[1:], seen.sd)
        return cls(equations, seen, model, changes, kinds, is_blind, escaped, responses, uneven)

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
        return Interventions(
            conditions, nodes, weights, self.model.shifts.batch, shared, self.uneven * cells.scale
        )


def _rest_of_gain(model: Model, now: Departures, turned: Departures, acts: Floats) -> Floats:
    """What the densities of departures miss of a turn. The columns are the two ends of each edge."""
    batch, noise_batch = model.shifts.batch[:, None], model.noise.batch[:, None]
    # An equation that is only measured more precisely does not fit better.
    units = (turned.shift_errors + batch) / (now.shift_errors + batch)
    units *= (turned.noise_errors + noise_batch) / (now.noise_errors + noise_batch)
    # Where a condition acts, its cells follow the weight of the right direction more closely.
    closer = (now.noise + _LEAST_NOISE) / (turned.noise + _LEAST_NOISE) * (now.sd / turned.sd) ** 2
    errors = np.maximum(now.noise_errors, turned.noise_errors).reshape(len(acts), -1, 2).max(axis=2)
    return (np.log(units) / 2 + acts * np.log(closer) / (errors.repeat(2, axis=1) + noise_batch)).sum(axis=0)


def _responses(
    cells: Cells, equations: list[Equation], profiles: Floats, sd: Floats
) -> tuple[Floats, Floats]:
    """The shared responses of the variables, and rows whose product is their covariance among cells."""
    if not len(profiles):
        return profiles, profiles
    arcs = np.array([(i, own.node) for own in equations for i in own.parents], np.int64).reshape(-1, 2)
    weights, axes = np.concatenate([own.weights for own in equations]), np.linalg.qr(profiles.T)[0].T
    filters = axes / sd
    np.subtract.at(filters.T, arcs[:, 0], (filters[:, arcs[:, 1]] * weights).T)
    strengths, rows = filters @ cells.within, cells.freedom.sum()
    # The residuals' own noise has a variance of 1 along any axis.
    variances, turns = np.linalg.eigh(strengths @ strengths.T / rows)
    is_uneven = variances > (1 + np.sqrt(len(axes) / rows)) ** 2 + _CLEAR * np.sqrt(2 / rows)
    uneven = np.sqrt(variances[is_uneven, None] - 1) * turns.T[is_uneven] @ axes
    return downstream(arcs, weights, profiles * sd), downstream(arcs, weights, uneven * sd)
