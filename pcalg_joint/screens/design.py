"""What the user says of the conditions: which are controls, and what each is aimed at."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.tables import ONLY_GROUP
from pcalg_joint.data.targets import spellings, targets_by_condition, targets_in
from pcalg_joint.errors import InputError, listed
from pcalg_joint.lookup import NameIndex, as_list

Mask = NDArray[np.bool_]

_FEWEST_WITHOUT_CONTROL = 5


class Design(NamedTuple):
    """The conditions as the user describes them.

    Attributes
    ----------
    named : ndarray of bool, of shape (conditions, p)
    is_control : ndarray of bool, of shape (conditions,)
    control : label
        The control that the user names first, whose network is the unperturbed one.
    unmeasured : tuple of (int, name)
        A condition's position, and a target of it that is no variable.
    expects_cuts : bool
        Whether a named target is more likely cut than shifted, before the data are seen.
    """

    named: Mask
    is_control: Mask
    control: Hashable
    unmeasured: tuple[tuple[int, Hashable], ...]
    expects_cuts: bool


def read_design(
    targets: Any,
    control: Any,
    labels: Sequence[Hashable],
    names: Sequence[Hashable],
    are_counts: bool = False,
) -> Design:
    """Match ``targets`` (a mapping, "labels" or "unknown") and ``control`` to the data."""
    aims = named_targets(targets, control, labels, names)
    is_control = np.array([own == [] for own in aims])
    # A fold of a large screen may lack its control, and the other conditions then give the baseline.
    is_misspelt = {str(own).lower() for own in as_list(control)} & {str(own).lower() for own in labels}
    if not is_control.any() and (is_misspelt or len(labels) < _FEWEST_WITHOUT_CONTROL):
        NameIndex(labels, "control").several(control)
    position = _positions(names)
    named, unmeasured = np.zeros((len(labels), len(names)), bool), []
    for condition, own in enumerate(aims):
        for name in own or ():
            if str(name) in position:
                named[condition, position[str(name)]] = True
            else:
                unmeasured.append((condition, name))
    if unmeasured and not named.any():
        if isinstance(targets, Mapping):
            NameIndex(names, "target")[unmeasured[0][1]]
        raise InputError(
            f"No label names a variable: the labels are {listed(name for _, name in unmeasured)}, and the "
            f"variables {listed(names)}. Map each condition to its targets, or use targets='unknown'."
        )
    controls = {str(label): label for label, own in zip(labels, aims, strict=True) if own == []}
    as_named = map(
        str, [*as_list(control), *(targets if isinstance(targets, Mapping) else ()), *sorted(controls)]
    )
    first = next((controls[label] for label in as_named if label in controls), ONLY_GROUP)
    # Listed targets are cut in the published method. A guide only turns its gene down or up.
    expects_cuts = isinstance(targets, Mapping) and not are_counts
    return Design(named, is_control, first, tuple(unmeasured), expects_cuts)


def named_targets(
    targets: Any, control: Any, labels: Sequence[Hashable], names: Sequence[Hashable]
) -> list[list[Hashable] | None]:
    """The names at which each condition is aimed: an empty list for a control, and None if nobody knows."""
    controls = {str(label) for label in as_list(control)}
    perturbed = [label for label in labels if not spellings(str(label)).keys() & controls]
    aims: Sequence[list[Hashable] | None]
    if isinstance(targets, Mapping):
        aims = targets_by_condition(targets, perturbed)
    elif isinstance(targets, str) and targets == "unknown":
        aims = [None] * len(perturbed)
    elif isinstance(targets, str) and targets == "labels":
        position = _positions(names)
        aims = [targets_in(str(label), position, controls) for label in perturbed]
    else:
        raise InputError(
            "targets must be 'labels' if each label names its target, 'unknown', or a mapping from each "
            f"condition to its targets and from a control to []; got {targets!r}."
        )
    by_label = dict(zip(perturbed, aims, strict=True))
    return [by_label.get(label, []) for label in labels]


def _positions(names: Sequence[Hashable]) -> dict[str, int]:
    return {str(name): index for index, name in enumerate(names)}
