"""Keeping track of which node has the best move, and of which nodes must be looked at again."""

from pcalg_joint.compiled import inner
from pcalg_joint.hashing import scramble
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


@inner
def watch(agenda: Agenda, source: int, target: int) -> None:
    """Look at the current node again once the step from source to target is closed.

    With both ends the same, look again on any change at that node.
    """
    node = agenda.status[0].node
    bucket = scramble((source << 32) + target) & (len(agenda.watchers) - 1)
    agenda.watchers[bucket, node >> 6] |= 1 << (node & 63)


@inner
def wake(agenda: Agenda, source: int, target: int) -> None:
    """Mark the nodes that `watch` this step as stale."""
    watchers = agenda.watchers[scramble((source << 32) + target) & (len(agenda.watchers) - 1)]
    for word in range(len(watchers)):
        if watchers[word]:
            for bit in range(64):
                if watchers[word] >> bit & 1:
                    mark_stale(agenda, 64 * word + bit, EVERY_PHASE)
            watchers[word] = 0
