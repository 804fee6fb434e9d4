"""Running one node's chains until they agree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.jesc.diagnostics import Diagnostics, diagnose
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.moves import CYCLE, run_sweeps
from pcalg_joint.jesc.state import Tally, empty_chain, empty_tally, scratch_for
from pcalg_joint.settings import check_whole

_BATCHES = 4
SHORTEST_RUN = _BATCHES * CYCLE
_FULL_SWEEPS_DISCARDED = 2
# A candidate is shortlisted for this probability in some set, or this chance of taking a parent's place.
_LIKELY, _RIVAL = 0.01, 0.02
_SHORTEST_LIST = 16
# Beyond this many for a node, unlikely candidates are not kept, so that results do not grow as p squared.
_CANDIDATES_KEPT = 500
# Compiled code returns to Python after about this many moves, so that Ctrl-C is heard.
_MOVES_A_CALL = 50_000


@dataclass(frozen=True)
class RunLength:
    """How long to sample: ``n_sweeps`` in each chain, or if "auto" until convergence or ``max_sweeps``."""

    n_chains: int
    n_sweeps: int | str
    max_sweeps: int

    def __post_init__(self) -> None:
        check_whole("n_chains", self.n_chains, 1)
        check_whole("n_sweeps", self.n_sweeps, 1, or_auto=True)
        check_whole("max_sweeps", self.max_sweeps, SHORTEST_RUN)


class NodeSample(NamedTuple):
    """What is kept of one node's chains.

    Attributes
    ----------
    candidates, probabilities : (m,) and (m, sets)
    draws : (draws, sets, width)
        Parent sets, padded with the node itself.
    moves : int
        How often an edge of one set was redrawn, after the burn-in.
    """

    candidates: Indices
    probabilities: Floats
    draws: NDArray[np.unsignedinteger]
    diagnostics: Diagnostics
    moves: int


def sample_node(
    model: Model,
    position: int,
    rewards: Floats,
    length: RunLength,
    rng: np.random.Generator,
    check_in: Callable[[], None],
) -> NodeSample:
    """Sample one node's parent sets, doubling the length of the chains until it is enough."""
    run = _Run(model, position, rewards, int(length.n_chains), rng, check_in)
    is_fixed = length.n_sweeps != "auto"
    cycles = -(-int(length.n_sweeps) // SHORTEST_RUN) if is_fixed else 1
    run.fill_batches(0, cycles)
    while True:
        diagnostics = diagnose(run.batch_means(), cycles * SHORTEST_RUN)
        if is_fixed or diagnostics.converged or 2 * diagnostics.sweeps > length.max_sweeps:
            return run.result(diagnostics)
        cycles *= 2
        run.merge_batches()
        run.fill_batches(_BATCHES // 2, cycles)


class _Run:
    """The chains of one node, and their tallies in a fixed number of equally long batches."""

    def __init__(
        self,
        model: Model,
        position: int,
        rewards: Floats,
        n_chains: int,
        rng: np.random.Generator,
        check_in: Callable[[], None],
    ) -> None:
        target, candidates = model.target(position, rewards), model.order[:position]
        self._model, self._target, self._candidates, self._check_in = model, target, candidates, check_in
        self._chains = [empty_chain(target, candidates, rng) for _ in range(n_chains)]
        self._scratch, self._burn_in = scratch_for(target), empty_tally(target)
        self._inclusion = np.zeros((n_chains, _BATCHES, *self._burn_in.inclusion.shape))
        self._visits = np.zeros(self._inclusion.shape[:-1])
        self._draws = np.full(
            (n_chains, _BATCHES, CYCLE, *self._chains[0].parents.shape), target.node, np.int32
        )
        self._shortlist = candidates
        for _ in range(_FULL_SWEEPS_DISCARDED):
            # Only the last sweep counts: seen from an empty set, every ancestor looks like a parent.
            self._burn_in = empty_tally(target)
            for chain in range(n_chains):
                self._cycle(chain, 1, self._burn_in)
        self._choose_shortlist(self._burn_in.inclusion[candidates] / n_chains)
        for chain in range(n_chains):
            self._cycle(chain, CYCLE, self._burn_in)
        self._choose_shortlist(self._burn_in.inclusion[candidates] / self._burn_in.visits[candidates, None])

    def fill_batches(self, first: int, cycles: int) -> None:
        """Run every chain through the batches from ``first`` on."""
        for chain, batch, cycle in np.ndindex(len(self._chains), _BATCHES - first, cycles):
            place = chain, first + batch
            draws = self._draws[place][CYCLE * cycle // cycles : CYCLE * (cycle + 1) // cycles]
            tally = self._burn_in._replace(
                inclusion=self._inclusion[place], visits=self._visits[place], draws=draws
            )
            self._cycle(chain, CYCLE, tally)

    def merge_batches(self) -> None:
        """Join the batches in pairs, which empties the second half, and bring the shortlist up to date."""
        self._choose_shortlist(self._probabilities())
        half = _BATCHES // 2
        for sums in (self._inclusion, self._visits):
            sums[:, :half] = sums[:, ::2] + sums[:, 1::2]
            sums[:, half:] = 0
        self._draws[:, :half] = np.concatenate([self._draws[:, ::2, ::2], self._draws[:, 1::2, ::2]], axis=2)
        self._draws[:, half:] = self._target.node

    def batch_means(self) -> Floats:
        """Each edge's probability in each batch of each chain."""
        means = self._inclusion[:, :, self._candidates] / self._visits[:, :, self._candidates, None]
        return means.reshape(len(self._chains), _BATCHES, -1)

    def result(self, diagnostics: Diagnostics) -> NodeSample:
        probabilities = self._probabilities()
        kept = _likeliest(probabilities, _CANDIDATES_KEPT)
        draws = np.concatenate(np.concatenate(self._draws))
        width = (draws != self._target.node).any(axis=0).any(axis=0).sum()
        draws = draws[..., :width].astype(np.min_scalar_type(self._visits.shape[-1]))
        moves = int(self._visits.sum()) * probabilities.shape[1]
        return NodeSample(self._candidates[kept], probabilities[kept], draws, diagnostics, moves)

    def _cycle(self, chain: int, n_sweeps: int, tally: Tally) -> None:
        step = 1 + _MOVES_A_CALL // max(len(self._shortlist) * self._model.n_sets, 1)
        for start in range(0, n_sweeps, step):
            self._check_in()
            stop = min(start + step, n_sweeps)
            run_sweeps(self._target, self._chains[chain], self._shortlist, start, stop, tally, self._scratch)
        self._model.check_no_exact_fit(self._scratch.kernel)

    def _probabilities(self) -> Floats:
        means = (
            self._inclusion.sum(axis=(0, 1))[self._candidates]
            / self._visits.sum(axis=(0, 1))[self._candidates, None]
        )
        return means.clip(0, 1)

    def _choose_shortlist(self, probabilities: Floats) -> None:
        is_rival = self._burn_in.rivalry[self._candidates] >= _RIVAL
        self._shortlist = self._candidates[_likeliest(probabilities, _SHORTEST_LIST) | is_rival]


def _likeliest(probabilities: Floats, at_least: int) -> NDArray[np.bool_]:
    """Which candidates are likely in some set, or among the few that come nearest."""
    largest = probabilities.max(axis=1)
    chosen = largest >= _LIKELY
    chosen[np.argsort(-largest, kind="stable")[:at_least]] = True
    return chosen
