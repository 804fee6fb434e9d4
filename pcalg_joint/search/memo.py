"""A number remembered for each family (a node with a set of parents) that a search meets.

A family's key is a sum over its members, so that of a set with one parent more or less is one step away.
Each key has one slot, which a later key may take over.
"""

from typing import Any

from pcalg_joint.compiled import inlined
from pcalg_joint.data.groups import Indices
from pcalg_joint.hashing import power_of_two, scramble
from pcalg_joint.records import Records, records

_MOST_SLOTS = 2**18


def new_memo(n_slots: int, most_slots: int = _MOST_SLOTS) -> Records:
    return records(power_of_two(min(n_slots, most_slots)), "key", "value")


@inlined
def parent_key(parent: int) -> int:
    return scramble(parent + 1)


@inlined
def family_key(node: int, parents: Indices) -> int:
    key = scramble(-1 - node)
    for index in range(len(parents)):
        # No parent is negative. The exit keeps this loop from becoming vector code, which is slow on so few.
        if parents[index] < 0:
            break
        key += parent_key(parents[index])
    return key


@inlined
def slot_of(memo: Records, key: int) -> Any:
    """The record that holds this family's ``value``, if its ``key`` is the same."""
    return memo[key & (len(memo) - 1)]
