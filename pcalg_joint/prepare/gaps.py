"""Missing values."""

import numpy as np

from pcalg_joint.data.groups import Groups
from pcalg_joint.errors import InputError


def fill_gaps(groups: Groups, shared: bool) -> Groups:
    """Complete rows, and what they are worth."""
    if np.isnan(groups.columns.sum()):
        raise InputError("Missing values: leave those rows out with missing='drop'.")
    return groups
