"""How each condition's equations differ from the one network's, and the density of rows under them."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self, TypeVar

import numpy as np
from scipy.special import logsumexp

from pcalg_joint.data.groups import Floats, Groups
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.screens.background import SHIFT_SCALE
from pcalg_joint.screens.design import Mask

Value = TypeVar("Value")

# A new condition's own variance is steadied by this many rows of the usual noise.
_PRIOR_ROWS = 2


class ConditionEquations(NamedTuple):
    """Tables of conditions by variables. The weights are the network's, but zero into what is cut.

    ``spread`` is the variance, over the noise's, of the intercepts among conditions that do not target them.
    """

    is_cut: Mask
    intercepts: Floats
    variances: Floats
    spread: float

    @classmethod
    def of(cls, groups: Groups, network: Networks, is_target: Mask, is_cut: Mask, noise: Floats) -> Self:
        """The equations that give each condition its own means. ``noise`` multiplies the variances."""
        intercepts = np.where(is_cut, groups.means, groups.means - groups.means @ network.matrix(0))
        variances = np.where(is_cut, groups.scales**2, noise * network.variances)
        is_usual = ~is_target & (network.variances > 0)
        squares = (intercepts - network.intercepts) ** 2 / np.where(is_usual, network.variances, np.inf)
        excess = groups.worth @ squares.sum(axis=1) - is_usual.sum()
        spread = float(excess / np.maximum(groups.worth @ is_usual.sum(axis=1), 1))
        return cls(is_cut, intercepts, variances, max(spread, 0))

    def network_of(self, network: Networks, condition: int, label: Hashable) -> Networks:
        """One condition's equations in full."""
        weights = np.where(self.is_cut[condition, network.arcs[:, 1]], 0.0, network.weights)
        intercepts, variances = self.intercepts[None, condition], self.variances[None, condition]
        return replace(network, labels=(label,), weights=weights, intercepts=intercepts, variances=variances)

    def log_chance_of(self, network: Networks, values: Floats, targets: Sequence[int] | None) -> float:
        """What a new condition's means and targets add to the log density of its rows about those means.

        Where the ``targets`` are unknown too, it may have any one, or none.
        """
        varies, n = np.flatnonzero(network.variances[0] > 0), len(values)
        variances = network.variances[0, varies]
        residuals = (values - values @ network.matrix(0) - network.intercepts)[:, varies] / np.sqrt(variances)
        shifts, squares = residuals.mean(axis=0), n * residuals.var(axis=0)

        def of_mean(spread: float) -> Floats:
            return -(np.log1p(n * spread) + n * shifts**2 / (1 + n * spread)) / 2

        def with_own_variance(squares: Floats) -> Floats:
            own = (squares + _PRIOR_ROWS) / (n - 1 + _PRIOR_ROWS)
            return -((n - 1) * np.log(own) + squares / own + np.log(n)) / 2

        usual = of_mean(self.spread) - squares / 2
        kinds = [
            -squares / 2,
            *map(with_own_variance, (squares, n * values[:, varies].var(axis=0) / variances)),
        ]
        gains = of_mean(self.spread + SHIFT_SCALE**2) + logsumexp(kinds, axis=0) - np.log(len(kinds)) - usual
        if targets is None:
            gain = logsumexp(np.append(gains, 0)) - np.log(len(gains) + 1)
        else:
            gain = gains[np.isin(varies, targets)].sum()
        return float(of_mean(self.spread).sum() + gain)


class ByCondition(Mapping[Hashable, Value]):
    """A value for each condition, made only when it is asked for."""

    def __init__(self, labels: Sequence[Hashable], make: Callable[[int], Value]) -> None:
        self._positions, self._make = {label: position for position, label in enumerate(labels)}, make

    def __getitem__(self, label: Hashable) -> Value:
        return self._make(self._positions[label])

    def __contains__(self, label: object) -> bool:
        return label in self._positions

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __repr__(self) -> str:
        return f"<one for each of {len(self):,} conditions>"
