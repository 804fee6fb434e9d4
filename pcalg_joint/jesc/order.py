"""Checking the causal order that a user gives."""

from collections import Counter
from collections.abc import Hashable, Iterable, Set
from typing import Any

import numpy as np

from pcalg_joint.data.groups import Indices
from pcalg_joint.errors import InputError, listed
from pcalg_joint.lookup import NameIndex


def check_order(order: Any, names: tuple[Hashable, ...], left_out: tuple[Hashable, ...] = ()) -> Indices:
    """The positions of the variables, which ``order`` must list once each."""
    if isinstance(order, Set) or not isinstance(order, Iterable):
        raise InputError(
            f"order must be a list of the variables, causes first, not a {type(order).__name__}."
        )
    known = NameIndex((*names, *left_out), "variable in order").several(order)
    positions = [variable for variable in known if variable < len(names)]
    times = Counter(positions)
    repeated = [names[variable] for variable, count in times.items() if count > 1]
    absent = [name for variable, name in enumerate(names) if variable not in times]
    if repeated or absent:
        faults = [
            f"{what} {listed(found)}" for what, found in (("repeats", repeated), ("lacks", absent)) if found
        ]
        raise InputError(f"order must list every variable once, but it {' and '.join(faults)}.")
    return np.array(positions, np.int64)
