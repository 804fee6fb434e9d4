"""The probability that a condition leaves an equation alone, shifts it, changes its noise or cuts it."""

import math
from typing import NamedTuple, Self

import numpy as np

from pcalg_joint.data.groups import Floats, Indices, in_batches
from pcalg_joint.screens.background import SHIFT_SCALE, Background, Expected, log_student
from pcalg_joint.screens.design import Design
from pcalg_joint.screens.equations import Departures

KINDS = ("failed", "shift", "noise", "cut")
FAILED, SHIFT, NOISE, CUT = range(4)

# The sizes of real changes follow Student's t: shifts of SHIFT_SCALE, and variances within twofold or so.
_NOISE_SCALE, _TAILS = 0.5, 3.0
# They are rarely below this share of those sizes. The hole takes about as large a share of the probability.
_HOLE = 0.25
# No relation is quite linear, and a gene that is knocked far down is poorly counted. So a child may miss
# what its parents pass on by this share. Without it a screen of 90% knock-downs has ten false targets.
_BEND = 0.2
# Targets expected in a condition without named ones, and beside named ones; and the most for one variable.
_UNKNOWN_TARGETS, _OFF_TARGETS, _LIKELIEST = 1.0, 0.1, 0.1
# As if so many named targets had been seen to fail, shift, change their noise and be cut. They settle
# what the data cannot tell, and a few clear targets overrule them.
_PRIOR_CUTS, _PRIOR_GUIDES = np.array([[0.3, 0.6, 0.3, 1.8], [0.3, 2.1, 0.3, 0.3]])
# Nobody's word says that an unnamed target is cut.
_PRIOR_UNNAMED = np.array([0.6, 0.3, 0.15])
# A first guess at how often the mean stays where it was, when the noise changes or the parents are cut,
# and how many such targets it is worth.
_STILL, _PRIOR_DISTURBED = 0.1, 2.1
# A variable responds to anything if it departs in this share of the conditions, in so many companies.
_RECURRENT_SHARE, _RECURRENT_COMPANY = 0.25, 3
# The steps end once no condition's spread changes by more than this share.
_MOST_STEPS, _SETTLED = 20, 0.03
_STEPS_FOR_SHARES, _SETTLED_SHARES = 20, 1e-4


class Changes(NamedTuple):
    """What the conditions do to some equations.

    Attributes
    ----------
    probabilities, evidence : ndarray of shape (4, K, m)
        Of each of `KINDS`; and its log likelihood.
    still : ndarray of shape (K, m)
        The probability that the mean has stayed, if the noise has changed or the equation is cut.
    fit : ndarray of shape (m,)
        The log density of each equation's departures: lower where it needs more targets.
    """

    probabilities: Floats
    evidence: Floats
    still: Floats
    fit: Floats
    shifts: Expected
    noise: Expected

    @property
    def usual(self) -> Floats:
        return self.probabilities[FAILED]


class Model(NamedTuple):
    """What holds for the whole screen: its backgrounds, and the shares of the kinds of targets."""

    design: Design
    shifts: Background
    noise: Background
    shares: Floats
    unnamed_kinds: Floats = _PRIOR_UNNAMED / _PRIOR_UNNAMED.sum()
    still: float = _STILL

    @classmethod
    def first_guess(cls, seen: Departures, design: Design, is_calm: bool) -> tuple[Self, Changes]:
        """Take the typical departure for a batch shift, or if ``is_calm`` every clear one for a target."""
        reference = design.is_control.astype(float)
        (shifts, of_shifts), (noise, of_noise) = (
            Background.first_guess(*own, reference, is_calm) for own in _tables(seen)
        )
        prior, nodes = _prior_counts(design), np.arange(len(seen.sd))
        model = cls(design, shifts, noise, prior / prior.sum())
        return model, model.changes(seen, nodes, model._weigh(seen, nodes, of_shifts, of_noise).usual)

    def learnt(self, seen: Departures, changes: Changes) -> tuple["Model", Changes]:
        """Alternate between the targets and the background, which gains responses while they stand out."""
        model, design = self, self.design
        nodes, tables = np.arange(len(seen.sd)), _tables(seen)
        usual = _background_share(changes.usual, design)
        while True:
            for _ in range(_MOST_STEPS):
                before = changes.shifts.variance
                shifts = model.shifts.refitted(*tables[0], usual, changes.shifts)
                noise = model.noise.refitted(*tables[1], usual, changes.noise)
                disturbed, prior = changes.probabilities[NOISE:].sum(axis=0), _PRIOR_DISTURBED
                still = (prior * _STILL + (disturbed * changes.still).sum()) / (prior + disturbed.sum())
                model = type(self)(design, shifts, noise, *model._shares(changes), still)
                changes = model.changes(seen, nodes, usual)
                usual = _background_share(changes.usual, design)
                if np.abs(np.mean(before / changes.shifts.variance, axis=1) - 1).max() < _SETTLED:
                    break
            larger = model.shifts.with_another_response(usual, changes.shifts)
            if larger is None:
                return model, changes
            model = model._replace(shifts=larger)
            changes = model.changes(seen, nodes, usual)
            usual = _background_share(changes.usual, design)

    def changes(self, seen: Departures, nodes: Indices, usual: Floats) -> Changes:
        """Weigh the departures of these variables' equations, from an earlier guess at which are usual."""
        shifts, noise = _tables(seen)
        return self._weigh(seen, nodes, self.shifts.expect(*shifts, usual), self.noise.expect(*noise, usual))

    def _weigh(self, seen: Departures, nodes: Indices, shifts: Expected, noise: Expected) -> Changes:
        bend, priors = _BEND * self.shifts.not_shared(seen.passed_on), self._priors(nodes)
        bent = shifts._replace(variance=shifts.variance + bend**2)
        probabilities, evidence = np.empty(priors.shape), np.empty(priors.shape)
        stayed, fit = np.empty(bend.shape), np.empty(bend.shape)

        def fill(some: slice) -> None:
            mean, spread, left, own = bent.of(some), noise.of(some), seen.noise[some], seen.own[some]
            still, quiet = mean.log_density(seen.wildness / 2), spread.log_density(seen.wildness)
            moved = _log_real_change(mean, SHIFT_SCALE)
            first, second = still + np.log(self.still), moved + np.log1p(-self.still)
            either = np.maximum(first, second) + np.log1p(np.exp(-np.abs(first - second)))
            # A cut variable is better described without its parents. Tempering keeps the gain finite.
            gain = np.log((left + spread.variance) / (own + spread.variance)) / spread.variance
            alone = spread.excess + _normalised(own) - _normalised(left)
            logs = evidence[:, some]
            logs[FAILED], logs[SHIFT] = still + quiet, moved + quiet
            logs[NOISE] = either + _log_real_change(spread, _NOISE_SCALE)
            logs[CUT] = either + log_student(alone, spread.variance + _NOISE_SCALE**2, _TAILS) + gain
            top = logs.max(axis=0)
            odds = np.exp(np.maximum(logs - top, -600)) * priors[:, some]
            total = odds.sum(axis=0)
            np.divide(odds, total, out=probabilities[:, some])
            stayed[some], fit[some] = np.exp(first - either), np.log(total) + top

        # The batches are small, since a dozen arrays are in use at once.
        in_batches(fill, len(bend), 12 * len(nodes))
        return Changes(probabilities, evidence, stayed, fit.sum(axis=0), shifts, noise)

    def _priors(self, nodes: Indices) -> Floats:
        named = self.design.named
        expected = np.where(named.any(axis=1), _OFF_TARGETS, _UNKNOWN_TARGETS) * ~self.design.is_control
        unnamed = np.minimum(expected / named.shape[1], _LIKELIEST * expected)
        otherwise = np.vstack([1 - unnamed, np.outer(self.unnamed_kinds, unnamed)])
        return np.where(named[:, nodes], self.shares[:, None, None], otherwise[:, :, None])

    def _shares(self, changes: Changes) -> tuple[Floats, Floats]:
        """Named targets tell how many guides fail; all that were found tell which kinds prevail."""
        named, prior = self.design.named, _prior_counts(self.design)
        found = changes.probabilities[1:, ~named & (changes.usual < 0.5)].sum(axis=1)
        evidence = changes.evidence[:, named]
        likelihoods, shares = np.exp(evidence - evidence.max(axis=0)), self.shares
        total = prior.sum() + evidence.shape[1]
        for _ in range(_STEPS_FOR_SHARES if named.any() else 1):
            before, counts = shares, prior + shares * (likelihoods @ (1 / (shares @ likelihoods)))
            shares, kinds = counts / total, counts[1:] + found
            shares[1:] = kinds * ((1 - shares[FAILED]) / kinds.sum())
            if math.dist(shares, before) < _SETTLED_SHARES:
                break
        unnamed = kinds - prior[1:] + _PRIOR_UNNAMED
        return shares, unnamed / unnamed.sum()


def _prior_counts(design: Design) -> Floats:
    return _PRIOR_CUTS if design.expects_cuts else _PRIOR_GUIDES


def _log_real_change(expected: Expected, scale: float) -> Floats:
    """The log density of a change of about this size, as it is seen through the background."""
    blurred = expected.variance + (_HOLE * scale) ** 2
    hole = _HOLE * scale / np.sqrt(blurred) * np.exp(-np.minimum(expected.excess**2 / (2 * blurred), 50))
    return log_student(expected.excess, expected.variance + scale**2, _TAILS) + np.log(
        (1 + 1e-9 - hole) / (1 - _HOLE)
    )


def _background_share(usual: Floats, design: Design) -> Floats:
    """How much each entry counts in the background: what unrelated conditions all do is no target."""
    is_hit, shares = (usual < 0.5) | design.named, usual.copy()
    is_extra = is_hit & ~design.named
    is_ever_alone = is_extra[is_hit.sum(axis=1) == 1].any(axis=0)
    for node in np.flatnonzero((is_extra.mean(axis=0) >= _RECURRENT_SHARE) & ~is_ever_alone):
        if len({row.tobytes() for row in is_hit[is_extra[:, node]]}) >= _RECURRENT_COMPANY:
            shares[~design.named[:, node], node] = 1
    return shares


def _tables(seen: Departures) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    """The shifts and the noise, each as nearly normal values with their sampling variances."""
    noise = _normalised(seen.noise) + np.minimum(seen.noise_errors, 2) / 3
    return (seen.shifts, seen.shift_errors), (noise, seen.noise_errors)


def _normalised(ratios: Floats) -> Floats:
    """Wilson and Hilferty's cube root: like the logarithm near 1, but finite at 0."""
    return 3 * (np.cbrt(ratios) - 1)
