"""Intervention targets, from the user's names to positions."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from pcalg_joint.errors import InputError, nearest_name
from pcalg_joint.lookup import NameIndex, as_list


def resolve_targets(
    targets: Mapping[Hashable, Any], labels: Sequence[Hashable], names: Sequence[Hashable]
) -> tuple[tuple[int, ...], ...]:
    """The sorted positions of each condition's targets, in the order of ``labels``."""
    variables = NameIndex(names, "target")
    return tuple(tuple(sorted(set(variables.several(own)))) for own in targets_by_condition(targets, labels))


def targets_by_condition(targets: Mapping[Hashable, Any], labels: Sequence[Hashable]) -> list[list[Hashable]]:
    """The names of each condition's targets, in the order of ``labels``.

    ``targets`` may describe conditions that the data lack, as it does in a fold or a subset.
    """
    if not isinstance(targets, Mapping):
        raise InputError("targets must map each condition to the variables it targets, and a control to [].")
    described = list(targets)
    conditions, found = NameIndex(described, "condition"), []
    for label in labels:
        try:
            found.append(as_list(targets[described[conditions[label]]]))
        except InputError:
            spare = set(map(str, described)) - set(map(str, labels))
            raise InputError(
                f"Condition {label!r} is missing from targets, where a control needs an empty entry too."
                + nearest_name(label, sorted(spare) or described)
            ) from None
    return found
