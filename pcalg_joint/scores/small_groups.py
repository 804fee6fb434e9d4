"""Groups with few rows: which of them stay out of a joint search, and when their cap on parents is told."""

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.checks import in_group
from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.errors import warn_user
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.scores.base import parent_cap

_DWARFED_SHARE = 0.25
# The default cap at 21 rows. Few nodes of a sparse network have more parents.
_AMPLE_CAP = 10
_LEAST_SILENT_CAP = 5


def group_caps(max_parents: int | None, sizes: Indices, n_variables: int) -> Indices:
    """The most parents that each group's own rows allow a node."""
    return np.array([parent_cap(max_parents, size - 1, n_variables) for size in sizes.tolist()])


def are_dwarfed(sizes: Indices) -> NDArray[np.bool_]:
    """Whether each group is under a quarter of the size of the median row's group."""
    rising = np.sort(sizes)
    return sizes < _DWARFED_SHARE * rising[np.searchsorted(rising.cumsum(), rising.sum() / 2)]


def sit_out(max_parents: int | None, sizes: Indices, n_variables: int) -> NDArray[np.bool_]:
    """Whether each group would cost the others more parents than its few rows are worth to the search."""
    wanted = parent_cap(max_parents, int(sizes.max()) - 1, n_variables)
    binds = group_caps(None, sizes, n_variables) < min(wanted, _AMPLE_CAP)
    if max_parents is not None:
        binds |= group_caps(max_parents, sizes, n_variables) < wanted
    return binds & are_dwarfed(sizes)


def warn_of_cap(groups: Groups, counted: NDArray[np.bool_], max_parents: int | None, graph: Graph) -> None:
    """Say so if the smallest ``counted`` group lowered ``max_parents``, or a low default cap is reached."""
    smallest = np.flatnonzero(counted)[groups.worth[counted].argmin()]
    size, most = int(groups.worth[smallest]), len(groups.names) - 1
    cap = parent_cap(max_parents, size - 1, len(groups.names))
    if not groups.strict or cap >= min(most, _LEAST_SILENT_CAP if max_parents is None else max_parents):
        return
    if max_parents is not None:
        outcome = f"max_parents={max_parents:g} is lowered to that"
    elif max(map(len, member_dag(graph).parent_sets())) >= cap:
        outcome = "some have that many. Edges may be missing or misdirected"
    else:
        return
    rows = f"The {size} rows{in_group(groups.labels[smallest])}"
    warn_user(f"{rows} allow a node at most {cap} parent(s), and {outcome}.")
