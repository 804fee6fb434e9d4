"""The built-in search, run in slices so that Ctrl-C, the progress bar and the time limit all get a turn."""

import numpy as np

from pcalg_joint.compiled import entry
from pcalg_joint.errors import EngineError, InputError, TimeLimitError, warn_user
from pcalg_joint.graphs.essential import target_signatures, with_known_directions
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.labelled import LabelledDag, arcs_and_lines, empty_dag, load_arcs
from pcalg_joint.progress import Progress
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.scores.table import ScoreTable, Workspace, row_cost, workspace
from pcalg_joint.search.builtin.agenda import post_gain
from pcalg_joint.search.builtin.cliques import LARGEST_FULL_CLIQUE, find_best_move
from pcalg_joint.search.builtin.moves import make_move
from pcalg_joint.search.builtin.state import (
    STALE,
    Agenda,
    Scratch,
    new_agenda,
    new_scratch,
)
from pcalg_joint.search.memo import new_memo
from pcalg_joint.search.options import PHASES, SearchOptions

# pcalg's threshold, raised only where a huge sample size lifts rounding error above it.
_LEAST_GAIN = float(np.sqrt(np.finfo(float).eps))
_ROUNDING_PER_WEIGHT = 1e-13
# Entries of a stored covariance matrix that a slice may read: some hundredths of a second. Slices
# are not paced by the clock, since the tables grow between two of them and ties must fall alike in every run.
_EFFORT_PER_SLICE = 30_000_000
_MOST_MOVES_PER_EDGE = 100
_SCREENS_KEPT_PER_NODE = 16
# A sparse search ends within this.
_USUAL_EFFORT_PER_PAIR = 20
_SLOTS_IN_A_LONG_SEARCH = 2**18


@entry
def _advance(
    dag: LabelledDag, agenda: Agenda, scratch: Scratch, table: ScoreTable, work: Workspace, effort: int
) -> bool:
    """Go on with the current phase for about the given effort. Returns whether it has ended.

    Each node's recorded gain is a bound on its best. The leader is looked at again with every check, and
    moves if it still leads.
    """
    status = agenda.status[0]
    tournament = agenda.tournament[status.phase]
    status.effort = 0
    while status.effort < effort:
        status.checking = status.n_stale == 0
        if status.checking:
            status.node = tournament[1]
            if agenda.gains[status.phase, status.node] <= status.least_gain:
                return True
        else:
            status.n_stale -= 1
            status.node = agenda.lists[STALE, status.n_stale]
            agenda.nodes[status.node].stale &= ~(1 << status.phase)
        find_best_move(dag, agenda, scratch, table, work)
        post_gain(agenda, status.node, status.best_gain)
        if status.checking and status.best_other >= 0 and tournament[1] == status.node:
            make_move(dag, agenda, scratch.clique)
    return False


def search(score: GaussianScore, options: SearchOptions) -> Graph:
    """Run the phases from the graph of the required edges, and return the essential graph."""
    run = _Run(score, options)
    try:
        with Progress("The search", show=options.progress, time_limit=options.time_limit) as progress:
            while sum(run.phase(name, progress) for name in options.phases) and options.iterate:
                pass
    except TimeLimitError as error:
        error.graph = run.graph()
        raise
    if run.status["is_bounded"]:
        warn_user(
            f"More than {LARGEST_FULL_CLIQUE + 1} variables were all joined to each other, so the search "
            "tried only some of the moves among them. A larger penalty gives a sparser graph."
        )
    return run.graph()


class _Run:
    def __init__(self, score: GaussianScore, options: SearchOptions) -> None:
        self.score, self.constraints = score, options.constraints
        size, table = len(score.nodes), score.table
        signatures = target_signatures(size, score.targets)
        banned, required = np.empty((0, 0), np.uint8), np.empty((0, 2), np.int64)
        if self.constraints is not None:
            banned, required = self.constraints.banned, self.constraints.required
            # An edge between layers has one direction open, just as if an intervention had fixed it.
            signatures += self.constraints.layers * (signatures.max() + 1)
        for node in np.flatnonzero(np.bincount(required[:, 1]) > score.max_parents):
            raise InputError(
                f"{score.nodes[node]!r} has more required parents than max_parents, {score.max_parents}."
            )
        self.most_edges = min(size * score.max_parents, size * (size - 1) // 2)
        self.dag = empty_dag(signatures, self.most_edges)
        if len(required):
            load_arcs(self.dag, required)
        least_gain = max(_LEAST_GAIN, _ROUNDING_PER_WEIGHT * table.terms["weight"].max())
        self.agenda = new_agenda(size, self.most_edges, banned, len(required), least_gain)
        self.status = self.agenda.status[0]
        self.work = workspace(table)
        self.scratch = new_scratch(size, score.max_parents, _SCREENS_KEPT_PER_NODE * size)
        self.effort = 1 + int(_EFFORT_PER_SLICE / row_cost(table))
        self.effort_left = max(_USUAL_EFFORT_PER_PAIR * size**2, self.effort)

    def _advance(self) -> bool:
        has_ended = _advance(self.dag, self.agenda, self.scratch, self.score.table, self.work, self.effort)
        was_long = self.effort_left < 0
        self.effort_left -= self.status["effort"]
        if self.effort_left < 0 and not was_long:
            # Only a long search has enough cliques to repay a large table.
            self.scratch = self.scratch._replace(screened=new_memo(_SLOTS_IN_A_LONG_SEARCH))
        return has_ended

    def _list_stale(self) -> None:
        stale = np.flatnonzero(self.agenda.nodes["stale"] >> self.status["phase"] & 1)
        self.agenda.lists[STALE, : len(stale)], self.status["n_stale"] = stale, len(stale)

    def phase(self, name: str, progress: Progress) -> int:
        """Run one phase to its end, and return the number of moves."""
        self.status["phase"] = PHASES.index(name)
        self._list_stale()
        first_move, has_ended = self.status["n_moves"], False
        while not has_ended:
            before = self.status["n_moves"]
            has_ended = self._advance()
            self.score.check_no_exact_fit(self.work)
            progress.advance(self.status["n_moves"] - before)
            if before > _MOST_MOVES_PER_EDGE * (self.most_edges + 1):
                raise EngineError("The search goes round in circles: some columns are nearly dependent.")
        return int(self.status["n_moves"] - first_move)

    def graph(self) -> Graph:
        graph = Graph.from_indices(self.score.nodes, *arcs_and_lines(self.dag))
        return with_known_directions(graph, self.constraints)
