"""The one hash that compiled code uses, for cache keys and for random numbers."""

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.compiled import inlined


@inlined
def scramble(number: int) -> int:
    """Well-mixed bits, by the finaliser of SplitMix64. Zero stays zero."""
    bits = np.uint64(number)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ bits >> np.uint64(31))  # type: ignore[return-value]


def power_of_two(at_least: int) -> int:
    """A size for a table whose slots are the low bits of a hash."""
    return 1 << (at_least - 1).bit_length()


def distinct(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    """The sorted numbers, each once. `np.unique` hashes them first, which takes ten times as long."""
    codes = np.sort(codes)
    return np.concatenate([codes[:1], codes[1:][codes[1:] != codes[:-1]]])
