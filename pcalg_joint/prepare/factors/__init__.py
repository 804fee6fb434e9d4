"""Hidden factors: common causes of many variables that the table does not hold."""

from pcalg_joint.prepare.factors.record import Factors
from pcalg_joint.prepare.factors.stage import remove_factors

__all__ = ["Factors", "remove_factors"]
