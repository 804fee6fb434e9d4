"""Arrays of records, in which compiled code keeps its state."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]


def records(size: int, integers: str, reals: str = "") -> Records:
    """Zeroed records with the named fields. Compiled calls cost less with a few of these than many arrays."""
    return np.zeros(size, _record_type(integers, reals))


@cache
def _record_type(integers: str, reals: str) -> np.dtype[Any]:
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in reals.split()]
    return np.dtype(fields, align=True)
