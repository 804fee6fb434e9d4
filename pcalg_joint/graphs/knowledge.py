"""What the user knows about the graph before seeing the data."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pcalg_joint.compiled import inner
from pcalg_joint.data.groups import Indices
from pcalg_joint.errors import InputError, listed, nearest_name
from pcalg_joint.graphs.graph import Graph, Pair
from pcalg_joint.graphs.members import check_acyclic
from pcalg_joint.lookup import NameIndex, as_list

Bits = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Constraints:
    """Knowledge by node position.

    Attributes
    ----------
    banned : ndarray of shape (p, ceil(p / 8))
        Row ``target`` has the bit of each source that may not be its parent. Read it with `is_banned`.
    required : ndarray of shape (n, 2)
        The (source, target) pairs that every graph holds. Their reverses are banned.
    layers : ndarray of shape (p,)
        An edge between nodes of different layers is allowed in one direction at most.
    only_gaps : bool
        Whether all it says is that some pairs are not adjacent, which is all that pcalg can honour.
    """

    banned: Bits
    required: Indices
    layers: Indices
    only_gaps: bool

    def allows(self, sources: ArrayLike, targets: ArrayLike) -> NDArray[np.bool_]:
        """Whether each source may be a parent of its target."""
        sources = np.asarray(sources)
        return self.banned[np.asarray(targets), sources >> 3] >> (sources & 7) & 1 == 0

    def gaps(self) -> NDArray[np.bool_]:
        """The symmetric matrix of pairs that may not be adjacent."""
        banned = np.unpackbits(self.banned, axis=1, count=len(self.banned), bitorder="little").astype(bool)
        return banned & banned.T

    def with_gaps(self, gaps: Bits) -> "Constraints":
        """These constraints with a symmetric matrix of bans added, which spares the required edges."""
        return replace(self, banned=self.banned | gaps & ~pair_bits(self.required, len(gaps)))


def pair_bits(pairs: Indices, n_nodes: int) -> Bits:
    """The matrix that bans these (source, target) pairs."""
    bits = np.zeros((n_nodes, (n_nodes + 7) // 8), np.uint8)
    np.bitwise_or.at(bits, (pairs[:, 1], pairs[:, 0] >> 3), (1 << (pairs[:, 0] & 7)).astype(np.uint8))
    return bits


@inner
def is_banned(banned: Bits, source: int, target: int) -> bool:
    """Read `Constraints.banned` in compiled code. An empty array bans nothing."""
    return len(banned) > 0 and banned[target, source >> 3] >> (source & 7) & 1 != 0


def _pairs(edges: Iterable[Any] | None, what: str) -> tuple[Pair, ...]:
    if hasattr(edges, "columns") and hasattr(edges, "to_numpy"):
        frame: Any = edges
        edges = (frame[["source", "target"]] if {"source", "target"} <= set(frame) else frame).to_numpy()
    pairs = []
    for edge in () if edges is None else edges:
        if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) != 2:
            raise InputError(f"{what} must be a list of (source, target) pairs, but holds {edge!r}.")
        source, target = edge
        if source == target:
            raise InputError(f"{what} holds an edge from {source!r} to itself.")
        pairs.append((source, target))
    return tuple(pairs)


@dataclass(frozen=True)
class Knowledge:
    """Background knowledge. It holds in the search, in every group's graph and in the directions reported.

    Parameters
    ----------
    required : iterable of (source, target)
        Edges that every graph has, in that direction.
    forbidden : iterable of (source, target)
        Edges that no graph has in that direction. The other direction stays open.
    tiers : sequence of collections of names
        Earliest first: no edge points into an earlier tier. A variable in no tier is free.
    regulators : collection of names, optional
        The only variables that may be parents, such as the transcription factors. Some may be unmeasured.
    forbidden_pairs : iterable of (a, b)
        Pairs with no edge in either direction. This is the only kind that pcalg's search can honour.

    Examples
    --------
    >>> knowledge = Knowledge(required=[("Raf", "Mek")], tiers=[["PKC", "PKA"], ["Raf", "Mek", "Erk"]])
    """

    required: Iterable[Pair] = ()
    forbidden: Iterable[Pair] = ()
    tiers: Iterable[Iterable[Hashable]] = ()
    regulators: Iterable[Hashable] | None = None
    forbidden_pairs: Iterable[Pair] = ()

    def __post_init__(self) -> None:
        for kind in ("required", "forbidden", "forbidden_pairs"):
            object.__setattr__(self, kind, _pairs(getattr(self, kind), kind))
        object.__setattr__(self, "tiers", tuple(tuple(as_list(tier)) for tier in as_list(self.tiers)))
        if self.regulators is not None:
            object.__setattr__(self, "regulators", tuple(as_list(self.regulators)))
        required = Graph(dict.fromkeys(name for edge in self.required for name in edge), self.required)
        if required.undirected_edges:
            ends = listed(required.undirected_edges[0])
            raise InputError(f"The required edges form a cycle: {ends} are each the other's parent.")
        check_acyclic(required, "The required edges")

    def without(self, names: Iterable[Hashable]) -> "Knowledge":
        """What it says of the variables other than these."""
        gone = set(map(str, names))
        pairs = {
            kind: [pair for pair in getattr(self, kind) if gone.isdisjoint(map(str, pair))]
            for kind in ("required", "forbidden", "forbidden_pairs")
        }
        tiers = [[name for name in tier if str(name) not in gone] for tier in self.tiers]
        regulators = self.regulators and [name for name in self.regulators if str(name) not in gone]
        return replace(self, **pairs, tiers=tiers, regulators=regulators) if gone else self

    def unmeasured(self, names: Sequence[Hashable]) -> str | None:
        """A sentence that lists the regulators which are not among the variables, if any. All is an error."""
        known = set(map(str, names))
        absent = [name for name in self.regulators or () if str(name) not in known]
        if absent and len(absent) == len(as_list(self.regulators)):
            raise InputError(
                f"None of the regulators is a variable: {listed(absent)}.{nearest_name(absent[0], names)}"
            )
        return f"{len(absent):,} regulator(s) are not in the data: {listed(absent)}." if absent else None

    def resolve(self, names: Sequence[Hashable]) -> Constraints:
        """Match the names to the data's variables, and refuse knowledge that contradicts itself."""
        index = NameIndex(names, "variable in the knowledge")
        required, forbidden, pairs = (
            np.array([(index[a], index[b]) for a, b in edges], np.int64).reshape(-1, 2)
            for edges in (self.required, self.forbidden, self.forbidden_pairs)
        )
        tier = self._tier_of_each(index, names)
        may_be_parent = np.full(len(names), self.regulators is None)
        self.unmeasured(names)
        may_be_parent |= np.isin([*map(str, names)], [*map(str, self.regulators or ())])

        banned = pair_bits(np.concatenate([forbidden, pairs, pairs[:, ::-1], required[:, ::-1]]), len(names))
        for level in np.unique(tier):
            too_late = (tier > level) & (level >= 0)
            banned[tier == level] |= np.packbits(too_late | ~may_be_parent, bitorder="little")

        layers = 2 * tier * (tier >= 0).all() + may_be_parent
        unconstrained = may_be_parent.all() and len(set(tier[tier >= 0])) < 2 and not len(required)
        constraints = Constraints(banned, np.unique(required, axis=0), layers, only_gaps=False)
        for source, target in required[~constraints.allows(*required.T)]:
            raise InputError(
                f"The required edge {names[source]!r} -> {names[target]!r} is also ruled out, "
                "by forbidden edges, tiers or regulators."
            )
        only_gaps = unconstrained and not constraints.allows(*forbidden.T[::-1]).any()
        return replace(constraints, only_gaps=bool(only_gaps))

    def _tier_of_each(self, index: NameIndex, names: Sequence[Hashable]) -> Indices:
        tier = np.full(len(names), -1)
        for level, members in enumerate(self.tiers):
            for node in index.several(members):
                if tier[node] not in (-1, level):
                    raise InputError(f"Variable {names[node]!r} is in more than one tier.")
                tier[node] = level
        return tier
