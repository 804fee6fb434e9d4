"""Running one node's chains until they agree."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.jesc.diagnostics import Diagnostics, diagnose
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.moves import CYCLE, run_sweeps
from pcalg_joint.jesc.state import (
    WINDOW,
    Prior,
    SweepSums,
    Target,
    empty_chain,
    empty_memo,
    empty_sums,
    scratch_for,
)
from pcalg_joint.settings import check_whole

_BATCHES = 4
SHORTEST_RUN = _BATCHES * CYCLE
_FULL_SWEEPS_DISCARDED = 2
_FAIR_TRIAL = 512
# A candidate is shortlisted for this probability in some set, or this chance of taking a parent's place.
_LIKELY, _RIVAL = 0.01, 0.02
# The list has at least this many at first, and a whole window once the chains have failed to agree.
_SHORTEST_LIST = 8
_STATES_REMEMBERED = 32
# Beyond this many for a node, unlikely candidates are not kept, so that results do not grow as p squared.
_CANDIDATES_KEPT = 500
# Compiled code returns to Python after about this many moves, so that Ctrl-C is heard.
_MOVES_A_CALL = 50_000


@dataclass(frozen=True)
class RunLength:
    """How long to sample: ``n_sweeps`` in each chain, or if "auto" until convergence or ``max_sweeps``.

    Unless it ``is_patient``, chains that are far from converging within that bound stop short of it.
    """

    n_chains: int
    n_sweeps: int | str
    max_sweeps: int
    is_patient: bool = False

    def __post_init__(self) -> None:
        check_whole("n_chains", self.n_chains, 1)
        check_whole("n_sweeps", self.n_sweeps, 1, or_auto=True)
        check_whole("max_sweeps", self.max_sweeps, SHORTEST_RUN)

    def allows_more(self, so_far: Diagnostics) -> bool:
        """Whether to double these chains."""
        if so_far.converged or self.n_sweeps != "auto" or 2 * so_far.sweeps > self.max_sweeps:
            return False
        return self.is_patient or so_far.sweeps < _FAIR_TRIAL or so_far.sweeps_needed() <= self.max_sweeps


# Enough to tell the likely edges from the others.
BRIEF_RUN = RunLength(1, SHORTEST_RUN, SHORTEST_RUN)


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
    draws: NDArray[np.integer]
    diagnostics: Diagnostics
    moves: int


def sample_node(
    model: Model,
    target: Target,
    prior: Prior,
    length: RunLength,
    rng: np.random.Generator,
    check_in: Callable[[], None],
    ceilings: Floats | None = None,
) -> NodeSample:
    """Sample one node's parent sets, doubling the length of the chains until it is enough.

    Where the candidates' probabilities are to be scaled down to ``ceilings``, their errors shrink with them.
    """
    run = _Run(model, target, prior, int(length.n_chains), rng, check_in)
    cycles = 1 if length.n_sweeps == "auto" else -(-int(length.n_sweeps) // SHORTEST_RUN)
    run.fill_batches(0, cycles)
    while True:
        diagnostics = diagnose(run.batch_means(ceilings), cycles * SHORTEST_RUN)
        if not length.allows_more(diagnostics):
            return run.result(diagnostics)
        cycles *= 2
        run.merge_batches()
        run.fill_batches(_BATCHES // 2, cycles)


class _Run:
    """The chains of one node, and their sums in a fixed number of equally long batches."""

    def __init__(
        self,
        model: Model,
        target: Target,
        prior: Prior,
        n_chains: int,
        rng: np.random.Generator,
        check_in: Callable[[], None],
    ) -> None:
        candidates = target.candidates
        self._model, self._target, self._candidates, self._check_in = model, target, candidates, check_in
        self._chains = [empty_chain(target, rng) for _ in range(n_chains)]
        self._scratch, self._burn_in = scratch_for(target), empty_sums(target)
        self._prior, self._memo = prior, empty_memo(target, _STATES_REMEMBERED)
        self._inclusion = np.zeros((n_chains, _BATCHES, *self._burn_in.inclusion.shape))
        self._visits = np.zeros(self._inclusion.shape[:-1])
        n_sets, cap = self._chains[0].parents.shape
        self._draws = np.zeros((cap, n_chains * SHORTEST_RUN, n_sets), np.int32)
        self._shortlist = candidates
        for _ in range(_FULL_SWEEPS_DISCARDED):
            # Only the last sweep counts: seen from an empty set, every ancestor looks like a parent.
            self._burn_in = empty_sums(target)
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
            start, stop = CYCLE * cycle // cycles, CYCLE * (cycle + 1) // cycles
            sums = self._burn_in._replace(
                inclusion=self._inclusion[place],
                visits=self._visits[place],
                draws=self._draws,
                first_draw=chain * SHORTEST_RUN + (first + batch) * CYCLE + start,
                n_draws=stop - start,
            )
            self._cycle(chain, CYCLE, sums)

    def merge_batches(self) -> None:
        """Join the batches in pairs, which empties the second half, and bring the shortlist up to date."""
        self._choose_shortlist(self._probabilities(), WINDOW)
        half = _BATCHES // 2
        for sums in (self._inclusion, self._visits):
            sums[:, :half] = sums[:, ::2] + sums[:, 1::2]
            sums[:, half:] = 0
        for chain in np.split(self._filled_draws(), len(self._chains), axis=1):
            chain[:, : SHORTEST_RUN // 2] = chain[:, ::2]
            chain[:, SHORTEST_RUN // 2 :] = 0

    def batch_means(self, ceilings: Floats | None) -> Floats:
        """Each edge's probability in each batch of each chain."""
        means = self._inclusion[:, :, self._candidates] / self._visits[:, :, self._candidates, None]
        if ceilings is not None:
            means *= (ceilings / np.maximum(means.mean(axis=(0, 1)).max(axis=1), ceilings))[:, None]
        return means.reshape(len(self._chains), _BATCHES, -1)

    def result(self, diagnostics: Diagnostics) -> NodeSample:
        probabilities = self._probabilities()
        kept = _likeliest(probabilities, _CANDIDATES_KEPT)
        draws = self._filled_draws().transpose(1, 2, 0)
        draws = np.where(draws, draws - 1, self._target.node).astype(
            np.min_scalar_type(self._visits.shape[-1]), order="C"
        )
        moves = int(self._visits.sum()) * probabilities.shape[1]
        return NodeSample(self._candidates[kept], probabilities[kept], draws, diagnostics, moves)

    def _filled_draws(self) -> NDArray[np.int32]:
        return self._draws[: len(list(takewhile(np.any, self._draws)))]

    def _cycle(self, chain: int, n_sweeps: int, sums: SweepSums) -> None:
        step = 1 + _MOVES_A_CALL // max(len(self._shortlist) * self._model.n_sets, 1)
        for start in range(0, n_sweeps, step):
            self._check_in()
            stop = min(start + step, n_sweeps)
            run_sweeps(
                self._target,
                self._prior,
                self._chains[chain],
                self._shortlist,
                start,
                stop,
                sums,
                self._memo,
                self._scratch,
            )
        self._model.sampled.check_no_exact_fit(self._memo.fit.kernel)

    def _probabilities(self) -> Floats:
        means = (
            self._inclusion.sum(axis=(0, 1))[self._candidates]
            / self._visits.sum(axis=(0, 1))[self._candidates, None]
        )
        return means.clip(0, 1)

    def _choose_shortlist(self, probabilities: Floats, at_least: int = _SHORTEST_LIST) -> None:
        is_rival = self._burn_in.rivalry[self._candidates] >= _RIVAL
        self._shortlist = self._candidates[_likeliest(probabilities, at_least) | is_rival]


def _likeliest(probabilities: Floats, at_least: int) -> NDArray[np.bool_]:
    """Which candidates are likely in some set, or among the few that come nearest."""
    largest = probabilities.max(axis=1)
    chosen = largest >= _LIKELY
    chosen[np.argsort(-largest, kind="stable")[:at_least]] = True
    return chosen
