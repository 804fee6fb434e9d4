"""Reading Knowledge from Tetrad's knowledge file."""

import csv
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import permutations, product

from pcalg_joint.errors import InputError
from pcalg_joint.graphs.knowledge import Knowledge

_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
# A star forbids edges within the tier, and a dash lets it cause the next tier only.
_TIER = re.compile(r"(\d+)([*-]*)(?:\s+(.*))?")

Line = tuple[int, str]


def is_tetrad(first_line: str) -> bool:
    """Whether a file that starts so is Tetrad's."""
    return first_line.strip().lower().startswith(("/knowledge", *_SECTIONS))


def read_tetrad(origin: str, lines: Iterable[str], known: Collection[str]) -> Knowledge:
    """The tiers and the forbidden and required edges. A star in a name matches the ``known`` names."""
    sections: dict[str, list[Line]] = defaultdict(list)
    section, separator = "", " "
    for number, line in enumerate(map(str.strip, lines), start=1):
        if line.lower().startswith("/knowledge"):
            separator = "," if "comma" in line.lower() else " "
        elif line.lower() in _SECTIONS:
            section = line.lower()
        elif line and not line.startswith(("//", "#")):
            if not section or line.lower().startswith("tierstructure"):
                raise InputError(
                    f"{origin}, row {number}: {line[:40]!r} is in none of {', '.join(_SECTIONS)}."
                )
            sections[section].append((number, line))

    def words(text: str) -> list[str]:
        cells = next(csv.reader([text.replace("\t", " ")], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in cells if cell.strip()]

    def names(number: int, patterns: list[str]) -> list[str]:
        return [name for word in patterns for name in _matching(f"{origin}, row {number}", word, known)]

    def edges(direct: str, grouped: str) -> list[tuple[str, str]]:
        ends = [(number, words(line)) for number, line in sections[grouped]]
        if len(ends) % 2:
            raise InputError(
                f"{origin}, row {ends[-1][0]}: a group takes a row of sources and one of targets."
            )
        for number, line in sections[direct]:
            if len(pair := words(line)) != 2:
                raise InputError(f"{origin}, row {number}: {direct} takes a source and a target.")
            ends += [(number, [word]) for word in pair]
        sides = [names(*end) for end in ends]
        pairs = (pair for both in zip(sides[::2], sides[1::2], strict=True) for pair in product(*both))
        return [(source, target) for source, target in pairs if source != target]

    members: dict[int, list[str]] = defaultdict(list)
    flags: dict[int, str] = defaultdict(str)
    for number, line in sections["addtemporal"]:
        if not (tier := _TIER.fullmatch(line)):
            raise InputError(
                f"{origin}, row {number}: a tier starts with its number, but this is {line[:40]!r}."
            )
        members[int(tier[1])] += names(number, words(tier[3] or " "))
        flags[int(tier[1])] += tier[2]
    forbidden = edges("forbiddirect", "forbiddengroup")
    for level, own in members.items():
        if "*" in flags[level]:
            forbidden += permutations(dict.fromkeys(own), 2)
        if "-" in flags[level]:
            forbidden += product(
                own, (name for later in members if later > level + 1 for name in members[later])
            )
    required = edges("requiredirect", "requiredgroup")
    # In Tetrad, requiring an edge lifts a ban on it.
    lifted = set(required)
    forbidden = [edge for edge in forbidden if edge not in lifted]
    return Knowledge(required, forbidden, [members[level] for level in sorted(members)])


def _matching(place: str, word: str, known: Collection[str]) -> list[str]:
    if "*" not in word or word in known:
        return [word]
    pattern = re.compile(".*".join(map(re.escape, word.split("*"))))
    if found := sorted(filter(pattern.fullmatch, known)):
        return found
    remedy = "" if known else " Give the data's variables as the second argument."
    raise InputError(f"{place}: no variable matches {word!r}.{remedy}")
