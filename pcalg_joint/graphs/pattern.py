"""A partly directed graph that is being oriented."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations


class Pattern:
    """Mutable sets of parents, children and undirected neighbours, by node position."""

    def __init__(self, arcs: Iterable[Sequence[int]], lines: Iterable[Sequence[int]]) -> None:
        self.parents: defaultdict[int, set[int]] = defaultdict(set)
        self.children: defaultdict[int, set[int]] = defaultdict(set)
        self.neighbours: defaultdict[int, set[int]] = defaultdict(set)
        for source, target in arcs:
            self.parents[target].add(source)
            self.children[source].add(target)
        for a, b in lines:
            self.neighbours[a].add(b)
            self.neighbours[b].add(a)

    def arcs(self) -> list[tuple[int, int]]:
        return [(source, target) for target, sources in self.parents.items() for source in sources]

    def lines(self) -> list[tuple[int, int]]:
        return [(a, b) for a, others in self.neighbours.items() for b in others if a < b]

    def adjacent(self, a: int, b: int) -> bool:
        return b in self.neighbours[a] or b in self.parents[a] or b in self.children[a]

    def orient(self, arcs: Iterable[Sequence[int]]) -> None:
        """Direct the given lines, and then every line whose direction follows from them."""
        unsettled: set[int] = set()
        for source, target in arcs:
            unsettled |= self._direct(source, target)
        while unsettled:
            node = unsettled.pop()
            for other in list(self.neighbours[node]):
                for source, target in ((node, other), (other, node)):
                    if self._is_forced(source, target):
                        unsettled |= self._direct(source, target)
                        break

    def _direct(self, source: int, target: int) -> set[int]:
        """Direct one line, and return the nodes at which that may force another."""
        self.neighbours[source].remove(target)
        self.neighbours[target].remove(source)
        self.parents[target].add(source)
        self.children[source].add(target)
        return {source, target} | self.children[target]

    def _is_forced(self, a: int, b: int) -> bool:
        """Whether a - b must be a -> b, by the four rules of Meek (1995) in their order."""
        beside_a_into_b = self.neighbours[a] & self.parents[b]
        return (
            any(not self.adjacent(parent, b) for parent in self.parents[a])
            or not self.children[a].isdisjoint(self.parents[b])
            or any(not self.adjacent(c, d) for c, d in combinations(beside_a_into_b, 2))
            or any(
                d != b and not self.adjacent(d, b)
                for c in self.parents[b]
                if self.adjacent(a, c)
                for d in self.parents[c] & self.neighbours[a]
            )
        )
