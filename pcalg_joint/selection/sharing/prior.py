"""The prior on which groups hold an edge and how strong it is there, and how it is learnt.

A pair of variables is an edge with some odds. An edge is of one of a few *kinds*, from private to shared by
all, which gives each group's chance of holding it. Where it is held, its *effect*, the signed root of
-log(1 - r^2) for the partial correlation r, comes from a mixture of bumps that leaves a hole at zero. The
edge also has a *form*, a sign and a rough level, which each group's effect follows with some chance. Last,
some edges are *alike*: every group holds them, with one and the same effect.
"""

import copy
import math
from typing import Any, NamedTuple

import numpy as np

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.scores.penalties import FALSE_EDGES

N_KNOTS = 96
MOST_KINDS = 16
AGREEING, ALIKE = range(2)
_LARGEST_EFFECT = 5.0
_FIRST_MEDIAN = 0.4
# The hole ends this many bumps below the median effect, at about a tenth of it.
_BUMPS_BELOW_MEDIAN = 6
_BUMP_RATIO = 1.47
_BUMP_WIDTH = 0.25
# Weak, middling and strong, as shares of the median effect.
_LEVELS = (0.15, 0.4, 1.0)
N_FORMS = 2 * len(_LEVELS)
_SHAPE_STEPS = 6
_RULED_OUT = 0.01
# Counts added to those seen. Few variables say little about sparsity, and few edges little about a group.
_EMPTY_PAIRS = 100
_PRIVATE_EDGES, _SHARED_EDGES = 3.0, 1.0
_EDGES_OF_OTHER_KINDS = 0.25
_TYPICAL_EDGES = 50.0
_EFFECTS_OF_EACH_SHAPE = 0.2


class Prior(NamedTuple):
    """The prior, as compiled code reads it.

    Attributes
    ----------
    log_odds : float
        That a pair is an edge.
    log_alike : float
        The log of the share of the edges that are alike in all groups.
    agreement : float
        The chance that a group's effect follows the edge's form.
    kinds : ndarray of shape (G,)
        Each kind's share of the edges, over its chance of being held by any group.
    chances : ndarray of shape (K, G)
        That a group holds an edge of a kind.
    forms : ndarray of shape (F,)
        Each form's share of the edges: level after level, positive and then negative.
    knot_step : float
        The spacing of the two tables' knots, in log(1 + z). Their last rows are for all groups pooled.
    log_factors : ndarray of shape (K + 1, N_KNOTS)
        The log Bayes factor of an effect against none, less z^2 / 2.
    leanings : ndarray of shape (K + 1, N_KNOTS, F)
        What knowing the edge's form multiplies that Bayes factor by, for a positive z.
    """

    log_odds: float
    log_alike: float
    agreement: float
    kinds: Floats
    chances: Floats
    forms: Floats
    knot_step: float
    log_factors: Floats
    leanings: Floats


class EdgeCounts(NamedTuple):
    """Expected counts over a DAG's edges, under a prior.

    Attributes
    ----------
    kinds : ndarray of shape (G,)
        The edges of each kind.
    held : ndarray of shape (K, G)
        Those of them that each group holds.
    knots : ndarray of shape (K, N_KNOTS)
        The edges that each group holds, by the knot nearest to their z.
    totals : ndarray of shape (2,)
        At AGREEING, how many of ``held`` follow the edge's form. At ALIKE, the edges that are alike.
    """

    kinds: Floats
    held: Floats
    knots: Floats
    totals: Floats


class PriorLearner:
    """Holds the current `prior`, and improves it by steps of expectation-maximisation."""

    prior: Prior
    _shapes: Floats
    _either: Floats
    _learnt: tuple[Any, ...]

    def __init__(self, freedom: Indices, n_variables: int, n_edges: int, surcharge: float = 0.0) -> None:
        self._surcharge = surcharge
        self._n_pairs = n_variables * (n_variables - 1) / 2 + _EMPTY_PAIRS
        self._place_knots(freedom)
        self._typical = _typical_chances(len(freedom))
        self._typical_trials = _TYPICAL_EDGES / _seen(self._typical)
        self._place_shapes(_FIRST_MEDIAN)
        self._added = np.full(self._typical.shape[1] + 1, _EDGES_OF_OTHER_KINDS)
        self._added[[0, -2]] = _PRIVATE_EDGES, _SHARED_EDGES
        self._allowed = np.ones(len(self._added))
        self._set(n_edges, 0.5, self._added, self._typical)

    def for_groups_of(self, freedom: Indices) -> "PriorLearner":
        """With the present prior tabulated for groups of other sizes."""
        other = copy.copy(self)
        other._place_knots(freedom)
        other._place_shapes(self._median)
        other._shapes = self._shapes
        other._set(*self._learnt)
        return other

    def empty_counts(self) -> EdgeCounts:
        shapes = self.prior.kinds.shape, self.prior.chances.shape, self.prior.log_factors.shape, (2,)
        return EdgeCounts(*map(np.zeros, shapes))

    def rescale(self, counted: EdgeCounts) -> None:
        """Start the effects' density afresh, around the median of those counted."""
        effects = (self._z / self._z_per_effect[:, None]).ravel()
        order = np.argsort(effects)
        counts = counted.knots.ravel()[order].cumsum()
        if counts[-1] > 0.5:
            median = effects[order[np.searchsorted(counts, counts[-1] / 2)]]
            self._place_shapes(float(np.clip(median, 1 / self._z_per_effect[:-1].max(), _LARGEST_EFFECT / 2)))

    def simplified(self) -> "PriorLearner":
        """A learner that goes on from here, and all but rules out the kinds between private and shared."""
        other = copy.copy(self)
        other._allowed = self._allowed.copy()
        other._allowed[1:-2] = _RULED_OUT
        return other

    def averaged_with(self, other: "PriorLearner", weight: float) -> "PriorLearner":
        """The mean of two priors that were learnt from one start, with that weight on the other."""
        mean = copy.copy(self)
        ours, theirs = ((*own._learnt, own._shapes) for own in (self, other))
        *learnt, mean._shapes = (own + weight * (its - own) for own, its in zip(ours, theirs, strict=True))
        mean._set(*learnt)
        return mean

    def update(self, counted: EdgeCounts) -> None:
        """One step, from counts made under the current prior."""
        # The shapes overlap, so their weights need more steps than the rest.
        for _ in range(_SHAPE_STEPS):
            shares = counted.knots.ravel() / (self._either @ self._shapes) @ self._either
            self._shapes = self._shapes * shares + _EFFECTS_OF_EACH_SHAPE
        # Edges that no group holds go unseen, so each kind had more trials than it has edges.
        trials = counted.kinds / _seen(self.prior.chances) + self._typical_trials
        chances = np.minimum((counted.held + self._typical_trials * self._typical) / trials, 1)
        agreement = (counted.totals[AGREEING] + 1) / (counted.held.sum() + 2)
        counts = np.append(counted.kinds, counted.totals[ALIKE])
        self._set(counts.sum(), agreement, (counts + self._added) * self._allowed, chances)

    def _place_knots(self, freedom: Indices) -> None:
        left = np.maximum(freedom - 1.5, 0.5)
        self._z_per_effect = np.sqrt(np.append(left, left.sum()))
        self._knot_step = math.log1p(self._z_per_effect.max() * _LARGEST_EFFECT) / (N_KNOTS - 1)
        self._z = np.expm1(self._knot_step * np.arange(N_KNOTS))

    def _place_shapes(self, median: float) -> None:
        """Tabulate the density of z, times the root of 2 pi, under each shape of the mixture.

        Above the median each bump is a shape. Below it the shapes are plateaus that reach up to the median,
        so the density cannot rise towards zero, where it would pass absent edges off as weak ones.
        """
        self._median = median
        effects = median * _BUMP_RATIO ** np.arange(
            -_BUMPS_BELOW_MEDIAN, math.log(_LARGEST_EFFECT / median, _BUMP_RATIO)
        )
        low = slice(_BUMPS_BELOW_MEDIAN + 1)
        self._bumps_of_shape = np.eye(len(effects))
        self._bumps_of_shape[low, low] = np.tri(low.stop) * effects[low, None]
        self._bumps_of_shape /= self._bumps_of_shape.sum(axis=0)
        self._shapes = np.ones(len(effects))
        levels = np.log(_LEVELS)
        self._levels_of_bump = np.column_stack(
            [np.interp(np.log(effects / median), levels, own) for own in np.eye(len(levels))]
        )
        means = self._z_per_effect[:, None, None] * effects
        variances = 1 + (_BUMP_WIDTH * means) ** 2
        exponents = -((self._z[:, None] - np.array([means, -means])) ** 2) / (2 * variances)
        self._signed = (np.exp(np.maximum(exponents, -200)) / np.sqrt(variances)).reshape(2, -1, len(effects))
        self._either = self._signed.mean(axis=0) @ self._bumps_of_shape

    def _set(self, n_edges: float, agreement: float, counts: Floats, chances: Floats) -> None:
        """``counts`` has the edges of each kind, and last those that are alike."""
        self._learnt = n_edges, agreement, counts, chances
        shapes, shares = self._shapes / self._shapes.sum(), counts / counts.sum()
        density = self._either @ shapes
        bumps_by_level = (self._bumps_of_shape @ shapes)[:, None] * self._levels_of_bump
        levels = bumps_by_level.sum(axis=0)
        ratios = (self._signed @ (bumps_by_level / levels)).transpose(1, 2, 0) / density[:, None, None]
        self.prior = Prior(
            log_odds=math.log((n_edges + FALSE_EDGES) / (self._n_pairs - n_edges)) - self._surcharge,
            log_alike=math.log(shares[-1]),
            agreement=float(agreement),
            kinds=shares[:-1] / _seen(chances),
            chances=chances,
            forms=np.repeat(levels / 2, 2),
            knot_step=self._knot_step,
            log_factors=np.log(density).reshape(-1, N_KNOTS),
            leanings=1 - agreement + agreement * ratios.reshape(-1, N_KNOTS, N_FORMS),
        )


def _typical_chances(n_groups: int) -> Floats:
    """Kinds from all but private to shared by all, in steps that are equally hard to tell apart."""
    if n_groups == 1:
        return np.ones((1, 1))
    n_kinds = min(n_groups + 1, 3 + int(1.2 * math.sqrt(n_groups)), MOST_KINDS)
    chances = np.maximum(np.sin(np.linspace(0, np.pi / 2, n_kinds)) ** 2, 0.02 / n_groups)
    return np.tile(chances, (n_groups, 1))


def _seen(chances: Floats) -> Floats:
    """The chance that any group holds an edge of each kind."""
    return 1 - (1 - chances).prod(axis=0)
