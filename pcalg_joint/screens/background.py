"""How conditions differ where they have no target: by chance, by batch, and in responses that they share.

Tables have a row for each condition and a column for each equation. ``usual`` is the probability that the
condition leaves the equation alone, so that targets do not pass for background.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh

from pcalg_joint.data.groups import Floats, medians

# A typical real shift, in standard deviations of the noise.
SHIFT_SCALE = 2.0
# A condition's batch variance, and a variable's excess, are shrunk as if by this many typical entries.
_PRIOR_ENTRIES = 10
# Batch shifts have the tails of Student's t on this many degrees of freedom; sampling error is normal.
_BATCH_FREEDOM = 6
# The same for what a few extreme rows do to a mean or a variance.
_WILD_FREEDOM = 3
# A shared response must stand this far above the largest singular value of pure noise.
_ABOVE_NOISE = 1.1
_MOST_RESPONSES = 20
_ENTRIES_PER_RESPONSE = 4
_MEDIAN_SQUARE = 0.455


class Expected(NamedTuple):
    """Each entry beside what the other conditions lead one to expect of it."""

    excess: Floats
    variance: Floats
    freedom: Floats
    profiles: Floats  # The baseline and the shared responses, a row for each.
    inflation: Floats

    def of(self, conditions: slice) -> Self:
        """Some conditions' entries."""
        return self._replace(**{name: getattr(self, name)[conditions] for name in self._fields[:3]})

    def log_density(self, wildness: Floats) -> Floats:
        """The density of the excess if nothing acts. A few extreme rows give it heavy tails too."""
        return log_student(
            self.excess, self.variance, np.minimum(self.freedom, _tails(wildness, _WILD_FREEDOM))
        )


class Background(NamedTuple):
    """Each condition's batch variance, and its strengths: 1 for the baseline, then one for each response."""

    batch: Floats
    strengths: Floats

    @classmethod
    def first_guess(
        cls, values: Floats, errors: Floats, reference: Floats, is_calm: bool
    ) -> tuple[Self, Expected]:
        """From medians, which a few targets do not move. ``reference`` weighs the controls, if any."""
        if reference.any():
            weights = reference[:, None] / errors
            baseline, doubt = (weights * values).sum(axis=0) / weights.sum(axis=0), 1 / weights.sum(axis=0)
        else:
            baseline, doubt = medians(values, axis=0), np.zeros(1)
        excess, errors = values - baseline, errors + doubt
        typical = medians(errors, axis=1)
        batch = np.maximum(medians(excess**2 / errors, axis=1) / _MEDIAN_SQUARE - 1, 0) * typical
        batch *= not is_calm
        guess = cls(batch, np.ones((len(values), 1)))
        variance, freedom = errors + batch[:, None], guess._freedom(errors)
        return guess, Expected(excess, variance, freedom, baseline[None], np.ones(values.shape[1]))

    def expect(self, values: Floats, errors: Floats, usual: Floats) -> Expected:
        """Regress each column on the strengths, leaving out each condition in turn."""
        spread, (size, rank) = errors + self.batch[:, None], self.strengths.shape
        # A target still says roughly where its baseline lies.
        weights = usual / spread + (1 - usual) / (
            spread + SHIFT_SCALE**2 + (values - values.mean(axis=0)) ** 2
        )
        products = (self.strengths[:, :, None] * self.strengths[:, None, :]).reshape(size, -1)
        inverse = _inverted((weights.T @ products).reshape(-1, rank, rank))
        profiles = np.einsum("jab,bj->aj", inverse, self.strengths.T @ (weights * values))
        doubt = products @ inverse.reshape(len(inverse), -1).T
        left = np.maximum(1 - weights * doubt, 1e-12)
        excess, variance = (values - self.strengths @ profiles) / left, spread + doubt / left
        # Some variables respond to everything. An entry does not raise the bar for itself.
        squares = usual * excess**2 / variance
        inflation = (_PRIOR_ENTRIES + squares.sum(axis=0) - squares) / (
            _PRIOR_ENTRIES + usual.sum(axis=0) - usual
        )
        inflation = np.maximum(inflation, 1)
        return Expected(excess, variance * inflation, self._freedom(errors), profiles, inflation)

    def refitted(self, values: Floats, errors: Floats, usual: Floats, expected: Expected) -> Self:
        """The batch variances and strengths that suit the present profiles."""
        responses, strengths = expected.profiles[1:], self.strengths.copy()
        if len(responses):
            weights = usual / expected.variance
            gram = weights @ (responses[:, None] * responses).reshape(-1, responses.shape[1]).T
            gram = gram.reshape(len(values), len(responses), len(responses))
            cross = (weights * (values - expected.profiles[0])) @ responses.T
            ridge = 1e-9 * (np.trace(gram, axis1=1, axis2=2)[:, None, None] + 1) * np.eye(len(responses))
            strengths[:, 1:] = np.linalg.solve(gram + ridge, cross[..., None])[..., 0]
        counts, typical = np.maximum(usual.sum(axis=1) - len(responses), 0.1), errors.mean(axis=1)
        # What most variables have in excess belongs to the conditions.
        squares = usual * expected.excess**2 / expected.variance * medians(expected.inflation)
        ratios = squares.sum(axis=1) / counts
        spread = typical + self.batch
        own = ratios * spread - typical
        common = max(np.average(own, weights=counts / (typical + medians(self.batch)) ** 2), 0)
        batch = (counts * own + _PRIOR_ENTRIES * common) / (counts + _PRIOR_ENTRIES)
        return type(self)(np.maximum(batch, 0), strengths)

    def with_another_response(self, usual: Floats, expected: Expected) -> Self | None:
        """One more shared response, if what is left unexplained has more of a pattern than noise has."""
        (size, rank), width = self.strengths.shape, usual.shape[1]
        if rank > min(_MOST_RESPONSES, min(size, width) / _ENTRIES_PER_RESPONSE):
            return None
        scores = usual * expected.excess / np.sqrt(expected.variance)
        # One condition or variable that is wild by itself is no shared response.
        for axis in (1, 0):
            scores /= np.sqrt(np.maximum(np.mean(scores**2, axis=axis, keepdims=True), 1))
        tall = scores if size > width else scores.T
        value, vector = eigh(tall.T @ tall, subset_by_index=[tall.shape[1] - 1] * 2)
        if value[0] < (_ABOVE_NOISE * (np.sqrt(size) + np.sqrt(width))) ** 2:
            return None
        direction = vector if size > width else scores.T @ vector
        strength = (usual * expected.excess) @ direction
        return self._replace(strengths=np.hstack([self.strengths, strength / strength.std()]))

    def not_shared(self, values: Floats) -> Floats:
        """What the baseline and the shared responses leave of each column."""
        inverse = _inverted(self.strengths.T @ self.strengths)
        return values - self.strengths @ (inverse @ (self.strengths.T @ values))

    def _freedom(self, errors: Floats) -> Floats:
        share = self.batch / (self.batch + errors.mean(axis=1))
        return _tails(share, _BATCH_FREEDOM)[:, None]


def _inverted(gram: Floats) -> Floats:
    """The inverses of the strengths' products, also where a response repeats another."""
    if gram.shape[-1] == 1:
        return 1 / gram  # LAPACK takes far longer over each variable.
    return np.asarray(np.linalg.inv(gram + 1e-10 * gram[..., :1, :1] * np.eye(gram.shape[-1])), np.float64)


def _tails(share: Floats, freedom: float) -> Floats:
    """Satterthwaite's degrees of freedom, when a share of a variance is heavy-tailed and the rest normal."""
    return freedom / np.maximum(share, 0.01) ** 2


def log_student(values: Floats, squared_scale: Floats | float, freedom: Floats | float) -> Floats:
    """The log density of a scaled t distribution."""
    # This is within 0.002 of the exact constant from 3 degrees of freedom up, and far quicker.
    constant = -np.log(2 * np.pi) / 2 - 1 / (4 * freedom)
    return (
        constant
        - (np.log(squared_scale) + (freedom + 1) * np.log1p(values**2 / (squared_scale * freedom))) / 2
    )
