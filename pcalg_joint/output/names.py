"""The user's names: choosing among them, and fitting them into a line."""

from collections.abc import Sequence
from typing import Any

from pcalg_joint.lookup import NameIndex


def chosen_positions(names: Any, known: Sequence[str], what: str) -> list[int]:
    """The positions in ``known`` of one name, several or None, each once."""
    return [] if names is None else list(dict.fromkeys(NameIndex(known, what).several(names)))


def shortened(name: str, most: int = 28) -> str:
    """A name on one line of at most ``most`` characters. The end stays, since names often differ there."""
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= most else f"{name[: most - 9]}\u2026{name[-8:]}"
