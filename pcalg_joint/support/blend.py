"""How far the sparse model is believed beside the ridge, where halves of the rows disagree.

The constants were chosen on halves of two dozen cohorts, curated regulators, and simulations with few rows.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.support.ridge import Ridge

# The ridge's weight against the DAG's, at the greatest caution. With less, sure edges come back less often.
_MOST_SAY = 6.0
# Log odds for each unit by which a ridge weight stands out. With more, sure edges come back less often.
_RIDGE_ODDS = 2.6
# The edges for each variable at which the ridge has half of its say. Noise has a tenth as many, or fewer.
_SPARSE = 0.1
# A ridge also joins two parents of one child. Below these log odds, a DAG overrules it.
_VETO = -2.2


class Blend(NamedTuple):
    """The caution, the ridge's ``share`` of the log odds, and how far each pair's ridge weight stands out.

    ``in_full`` is log odds that can lift a DAG's veto: for counts, those that all the rows give.
    """

    caution: float
    share: float
    excess: Floats
    in_full: Floats

    @classmethod
    def of(cls, caution: float, edges_per_variable: float, ridge: Ridge | None, pairs: Indices) -> Self:
        never = np.full(len(pairs), -np.inf)
        if ridge is None:
            return cls(caution, 0.0, np.zeros(len(pairs)), never)
        # Noise has weights that stand out too, so the ridge has a say only as far as there is a network.
        say = _MOST_SAY * (1 - 1 / caution) * edges_per_variable / (edges_per_variable + _SPARSE)
        return cls(caution, say / (1 + say), ridge.excess(pairs), never)

    def of_pairs(self, chosen: NDArray[np.bool_]) -> Self:
        return self._replace(excess=self.excess[chosen], in_full=self.in_full[..., chosen])

    def log_odds(self, beside_a_dag: Floats) -> Floats:
        """The mean of the two opinions. A pair that the DAG rules out keeps its rank, but below a half."""
        mean = (1 - self.share) * beside_a_dag / self.caution + self.share * _RIDGE_ODDS * self.excess
        is_possible = np.maximum(beside_a_dag, self.in_full) > _VETO
        return np.where(is_possible, mean, -np.logaddexp(0, -mean)) if self.share else mean

    def probabilities(self, log_odds: Floats, held: Floats) -> Floats:
        """From blended log odds, and the share of the drawn DAGs that hold each pair.

        The ridge makes an edge sure only as far as DAGs hold it. Caution does not raise a low probability.
        """
        return expit(log_odds * np.where(log_odds > 0, 1 - self.share * (1 - held), self.caution))
