"""What the user says of the conditions: which are controls, and what each is aimed at."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.tables import ONLY_GROUP
from pcalg_joint.data.targets import targets_by_condition
from pcalg_joint.errors import InputError, listed
from pcalg_joint.lookup import NameIndex, as_list

Mask = NDArray[np.bool_]

# How guide libraries decorate a gene's name: sgTP53, TP53_2, TP53-sg1, TP53g1, TP53_KO.
_DECORATIONS = (
    re.compile(r"[-_. ]?(?:(?:sg|g|sh|si)(?:rna)?|guide)[-_. ]?\d+$", re.IGNORECASE),
    re.compile(r"[-_. ](?:\d+|ko|kd|oe)$", re.IGNORECASE),
    re.compile(r"^(?:sg|sh|si)[-_]?"),
)
_BETWEEN_TARGETS = re.compile(r"\s*[+,;|&]\s*")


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
    """

    named: Mask
    is_control: Mask
    control: Hashable
    unmeasured: tuple[tuple[int, Hashable], ...]


def read_design(targets: Any, control: Any, labels: Sequence[Hashable], names: Sequence[Hashable]) -> Design:
    """Match ``targets`` (a mapping, "labels" or "unknown") and ``control`` to the data."""
    aims = named_targets(targets, control, labels, names)
    is_control = np.array([own == [] for own in aims])
    if not isinstance(targets, Mapping) and control is not None and not is_control.any():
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
    return Design(named, is_control, first, tuple(unmeasured))


def named_targets(
    targets: Any, control: Any, labels: Sequence[Hashable], names: Sequence[Hashable]
) -> list[list[Hashable] | None]:
    """The names at which each condition is aimed: an empty list for a control, and None if nobody knows."""
    controls = {str(label) for label in as_list(control)}
    perturbed = [label for label in labels if not _spellings(str(label)).keys() & controls]
    aims: Sequence[list[Hashable] | None]
    if isinstance(targets, Mapping):
        aims = targets_by_condition(targets, perturbed)
    elif isinstance(targets, str) and targets == "unknown":
        aims = [None] * len(perturbed)
    elif isinstance(targets, str) and targets == "labels":
        position = _positions(names)
        aims = [_targets_in(str(label), position, controls) for label in perturbed]
    else:
        raise InputError(
            "targets must be 'labels' if each label names its target, 'unknown', or a mapping from each "
            f"condition to its targets and from a control to []; got {targets!r}."
        )
    by_label = dict(zip(perturbed, aims, strict=True))
    return [by_label.get(label, []) for label in labels]


def _positions(names: Sequence[Hashable]) -> dict[str, int]:
    return {str(name): index for index, name in enumerate(names)}


def _spellings(label: str) -> dict[str, None]:
    """A label, and what is left as a guide's decorations come off it."""
    found = [label]
    for decoration in _DECORATIONS:
        found += [decoration.sub("", spelling) for spelling in found]
    return dict.fromkeys(found)


def _targets_in(label: str, variables: Mapping[str, int], controls: set[str]) -> list[Hashable]:
    """The genes in a label such as TP53_sg2, KLF1+MAP2K6 or KLF1_MAP2K6."""

    def known(part: str) -> str | None:
        return next((name for name in _spellings(part) if name in variables or name in controls), None)

    parts = [label] if known(label) else _BETWEEN_TARGETS.split(label)
    found: list[str] = []
    for part in parts:
        if name := known(part):
            found.append(name)
        else:
            found += [name for name in map(known, part.split("_")) if name] or [part]
    return [name for name in dict.fromkeys(found) if name not in controls]
