"""Intervention targets, from the user's names to positions."""

import re
from collections.abc import Container, Hashable, Mapping, Sequence
from typing import Any

from pcalg_joint.errors import InputError, nearest_name
from pcalg_joint.lookup import NameIndex, as_list

# How guide libraries decorate a gene's name: sgTP53, TP53_2, TP53-sg1, TP53g1, TP53_KO.
_DECORATIONS = (
    re.compile(r"(?:[-_. ](?i:sg|g|sh|si|guide)|sg|g)(?i:rna)?[-_. ]?\d+$"),
    re.compile(r"[-_. ](?:\d+|ko|kd|oe)$", re.IGNORECASE),
    re.compile(r"^(?:sg|sh|si)[-_]?"),
)
_BETWEEN_TARGETS = re.compile(r"\s*[+,;|&]\s*")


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


def spellings(label: str) -> dict[str, None]:
    """A label, and what is left as a guide's decorations come off it."""
    found = [label]
    for decoration in _DECORATIONS:
        found += [decoration.sub("", spelling) for spelling in found]
    return dict.fromkeys(found)


def targets_in(label: str, variables: Container[str], controls: set[str]) -> list[Hashable]:
    """The genes in a label such as TP53_sg2, KLF1+MAP2K6 or KLF1_MAP2K6."""

    def known(part: str) -> str | None:
        return next((name for name in spellings(part) if name in variables or name in controls), None)

    parts = [label] if known(label) else _BETWEEN_TARGETS.split(label)
    found: list[str] = []
    for part in parts:
        if name := known(part):
            found.append(name)
        else:
            found += [name for name in map(known, part.split("_")) if name] or [part]
    return [name for name in dict.fromkeys(found) if name not in controls]
