"""Looking up ordered pairs of nodes, given as rows of positions below ``size``."""

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Indices


def places_among(pairs: Indices, others: Indices, size: int) -> Indices:
    """Where each ordered pair stands among others, or -1."""
    codes, wanted = np.append(others @ [size, 1], size**2), pairs @ [size, 1]
    order = np.argsort(codes)
    places = order[np.searchsorted(codes[order], wanted)]
    return np.where(codes[places] == wanted, places, -1)


def are_among(pairs: Indices, others: Indices, size: int) -> NDArray[np.bool_]:
    return places_among(pairs, others, size) >= 0
