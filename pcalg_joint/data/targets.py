"""Intervention targets, from the user's names to positions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from pcalg_joint.errors import InputError, nearest_name, unknown_name


class NameIndex:
    """Finds a name's position. 1 and "1" are one name, since files and R turn either into the other."""

    def __init__(self, names: Sequence[Hashable], what: str) -> None:
        self._names = names
        self._what = what
        self._position: dict[Hashable, int] = {str(name): index for index, name in enumerate(names)}
        self._position.update((name, index) for index, name in enumerate(names))

    def __getitem__(self, name: Any) -> int:
        if isinstance(name, Hashable) and name in self._position:
            return self._position[name]
        if str(name) in self._position:
            return self._position[str(name)]
        raise unknown_name(name, self._names, self._what)

    def several(self, names: Any) -> list[int]:
        """The positions of a collection of names, of one bare name, or of None."""
        if names is None:
            return []
        is_collection = isinstance(names, Iterable) and not isinstance(names, str)
        return [self[name] for name in (names if is_collection else [names])]


def resolve_targets(
    targets: Mapping[Hashable, Any], labels: Sequence[Hashable], names: Sequence[Hashable]
) -> tuple[tuple[int, ...], ...]:
    """The sorted positions of each condition's targets, in the order of ``labels``.

    ``targets`` may describe conditions that the data lack, as it does in a fold or a subset.
    """
    if not isinstance(targets, Mapping):
        raise InputError("targets must map each condition to the variables it targets, and a control to [].")
    described = list(targets)
    conditions, variables = NameIndex(described, "condition"), NameIndex(names, "target")
    resolved = []
    for label in labels:
        try:
            own = targets[described[conditions[label]]]
        except InputError:
            spare = set(map(str, described)) - set(map(str, labels))
            raise InputError(
                f"Condition {label!r} is missing from targets, where a control needs an empty entry too."
                + nearest_name(label, sorted(spare) or described)
            ) from None
        resolved.append(tuple(sorted(set(variables.several(own)))))
    return tuple(resolved)
