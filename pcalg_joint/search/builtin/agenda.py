"""Keeping track of which node has the best move, and of which nodes must be looked at again."""

from pcalg_joint.compiled import inlined, inner
from pcalg_joint.search.builtin.state import EVERY_PHASE, STALE, Agenda


@inner
def post_gain(agenda: Agenda, node: int, gain: float) -> None:
    """Record a node's best gain in the current phase. The leader is then at place 1 of the tournament."""
    phase = agenda.status[0].phase
    gains, tournament = agenda.gains[phase], agenda.tournament[phase]
    gains[node] = gain
    place = node + len(gains)
    tournament[place] = node
    while place > 1:
        place >>= 1
        left, right = tournament[2 * place], tournament[2 * place + 1]
        tournament[place] = right if gains[right] > gains[left] else left


@inner
def mark_stale(agenda: Agenda, node: int, phases: int) -> None:
    status = agenda.status[0]
    if (phases & ~agenda.nodes[node].stale) >> status.phase & 1:
        agenda.lists[STALE, status.n_stale] = node
        status.n_stale += 1
    agenda.nodes[node].stale |= phases


@inlined
def step_topic(agenda: Agenda, edge: int, source: int, target: int) -> int:
    """What to `watch` to hear that a step along an edge is closed. A node's own topic is any change at it."""
    return len(agenda.nodes) + 2 * edge + (source < target)


@inner
def watch(agenda: Agenda, topic: int) -> None:
    """Look at the current node again once the topic is woken."""
    node = agenda.status[0].node
    agenda.watchers[topic & (len(agenda.watchers) - 1), node >> 6] |= 1 << (node & 63)


@inner
def wake(agenda: Agenda, topic: int) -> None:
    """Mark the nodes that `watch` this topic as stale."""
    watchers = agenda.watchers[topic & (len(agenda.watchers) - 1)]
    for word in range(len(watchers)):
        if watchers[word]:
            for bit in range(64):
                if watchers[word] >> bit & 1:
                    mark_stale(agenda, 64 * word + bit, EVERY_PHASE)
            watchers[word] = 0
