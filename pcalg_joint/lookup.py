"""Finding the variables, groups and conditions that a user names."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from pcalg_joint.errors import unknown_name


def as_list(names: Any) -> list[Any]:
    """A collection of names, one bare name, or None, as a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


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

    def __contains__(self, name: Hashable) -> bool:
        return name in self._position or str(name) in self._position

    def several(self, names: Any) -> list[int]:
        """The positions of a collection of names, of one bare name, or of None."""
        return [self[name] for name in as_list(names)]
