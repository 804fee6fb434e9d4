"""The arrays that a search keeps between calls."""

from typing import NamedTuple

import numpy as np

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.knowledge import Bits
from pcalg_joint.hashing import power_of_two
from pcalg_joint.records import Records, records
from pcalg_joint.search.memo import new_memo

# These are NumPy integers because numba compiles a function anew for each Python integer passed to it.
FORWARD, BACKWARD, TURNING = np.arange(3)
EVERY_PHASE, TURNING_ONLY = np.array([0b111, 0b100])
NOBODY, NO_CLIQUE = np.array([-1, 0])
# The rows of Agenda.lists.
(STALE, PARENTS, NEIGHBOURS, CHILDREN, ABOVE, CANDIDATES, OTHER_PARENTS, HEAD, MEMBERS, STACK, NEAR, FAR) = (
    range(12)
)
REACHED, VIA = 12, 13
_MOST_WATCH_WORDS = 2**24
# A denser graph is searched all the same, but more slowly.
_USUAL_EDGES_PER_NODE = 24


class Agenda(NamedTuple):
    """What is known of the best move at each node, and what would outdate it.

    Attributes
    ----------
    status : one record
    nodes : records
        ``stale`` has a bit for each phase whose best move is out of date. The other fields are stamps and
        notes of the functions that use them.
    gains, tournament : (3, p), (3, 2p)
        For each phase, a bound on each node's best gain, and a binary tree of the nodes that lead.
    watchers : (topics, p / 64)
        For each node and each step along an edge, a bit for each node whose better move it blocks.
    lists : (14, p + 2)
        Scratch lists of nodes. The last two rows have an entry for each node, and a spare one for NOBODY.
    steps : ndarray
        Where each node's lines and arrows lead, side by side, which is quicker to read than the DAG's linked
        lists. A node's range holds while its ``listed`` is the status's ``listing``.
    banned : ndarray
        See `Constraints`.
    """

    status: Records
    nodes: Records
    gains: Floats
    tournament: Indices
    watchers: Indices
    lists: Indices
    steps: Indices
    banned: Bits


class Scratch(NamedTuple):
    """What only the scoring of moves needs.

    Attributes
    ----------
    screened : records
        For each family, a bound on the gain of any one more parent.
    bounds, gains : (p,)
    clique : (max_parents + 2,)
        The clique of the best move found at the node last looked at.
    """

    screened: Records
    bounds: Floats
    gains: Floats
    clique: Indices


def new_agenda(n_nodes: int, most_edges: int, banned: Bits, n_required: int, least_gain: float) -> Agenda:
    words = n_nodes // 64 + 1
    n_topics = min(n_nodes + 2 * min(most_edges, _USUAL_EDGES_PER_NODE * n_nodes), _MOST_WATCH_WORDS // words)
    agenda = Agenda(
        status=records(
            1,
            "phase n_stale n_moves effort n_required is_bounded node checking adjacent_stamp clique_stamp "
            "n_compelled n_neighbours n_children best_other best_size path_stamp n_steps listing",
            "least_gain best_gain",
        ),
        nodes=records(
            n_nodes,
            "listed first_step last_step stale epoch adjacent neighbour required in_clique watched "
            "member role turn stacked near loss_stamp",
            "loss",
        ),
        gains=np.zeros((3, n_nodes)),
        tournament=np.zeros((3, 2 * n_nodes), np.int64),
        watchers=np.zeros((power_of_two(n_topics), words), np.int64),
        lists=np.zeros((VIA + 1, n_nodes + 2), np.int64),
        steps=np.empty(2 * _USUAL_EDGES_PER_NODE * (n_nodes + 2), np.int64),
        banned=banned,
    )
    agenda.nodes["stale"], agenda.status["listing"] = EVERY_PHASE, 1
    agenda.status["n_required"], agenda.status["least_gain"] = n_required, least_gain
    return agenda


def new_scratch(n_nodes: int, max_parents: int, n_screened: int) -> Scratch:
    return Scratch(
        screened=new_memo(n_screened),
        bounds=np.empty(n_nodes),
        gains=np.empty(n_nodes),
        clique=np.empty(max_parents + 2, np.int64),
    )
