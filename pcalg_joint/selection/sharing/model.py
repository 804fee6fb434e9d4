"""A union DAG and a prior on sharing, and the compiled work that improves and weighs them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.hashing import distinct
from pcalg_joint.progress import Progress
from pcalg_joint.records import Records
from pcalg_joint.scores.table import ScoreTable
from pcalg_joint.search.memo import new_memo
from pcalg_joint.search.pacing import Pacer
from pcalg_joint.search.parent_sets import ParentSets
from pcalg_joint.selection.sharing.evidence import Fits, Scratch, fit_families
from pcalg_joint.selection.sharing.moves import Chain, make_moves
from pcalg_joint.selection.sharing.prior import EdgeCounts, Prior, PriorLearner

LEARNING_STEPS, _STEPS_WHEN_SIMPLIFIED = 11, 6
# In log evidence. Where no edge is shared in part, weak effects seldom earn this much for each such kind.
_PRICE_OF_A_PARTIAL_KIND = 1.5
_ROOM_TO_GROW = 8
_MOST_REMEMBERED = 2**22
_NO_COUNTS = EdgeCounts(np.empty(0), np.empty((0, 0)), np.empty((0, 0)), np.empty(0))


class Setting(NamedTuple):
    """What stays the same while DAGs, priors and resamples change. ``ranks`` is `Groups.column_ranks`."""

    ranks: Indices
    constraints: Constraints | None
    bar: Progress

    def sets_of(self, arcs: Indices) -> ParentSets:
        """A DAG in the form that the moves edit."""
        width = int(np.bincount(arcs[:, 1], minlength=1).max()) + _ROOM_TO_GROW
        return ParentSets.of_arcs(arcs, self.ranks, width, 2, self.constraints)

    def in_rank_order(self, pairs: Indices) -> Indices:
        """Each unordered pair once, in an order that does not depend on the columns'."""
        size = len(self.ranks)
        codes = distinct(np.sort(self.ranks[pairs], axis=1) @ np.array([size, 1], np.int64))
        return np.argsort(self.ranks)[np.column_stack(np.divmod(codes, size))]

    def sweep_of(self, candidates: Indices, arcs: Indices) -> Indices:
        """The pairs to visit. Edges come twice, since most of the moves that succeed are theirs."""
        return np.concatenate(
            [self.in_rank_order(np.concatenate([candidates, arcs])), self.in_rank_order(arcs)[:, ::-1]]
        )


def freedom_of(table: ScoreTable) -> Indices:
    """Each group's degrees of freedom. Where nodes have terms of their own, those of the median node."""
    first, last = table.node_terms[table.node_terms[:, 0] < table.node_terms[:, 1]].T
    terms = np.unique(first)[:, None] + np.arange(last[0] - first[0])
    return np.median(table.terms["freedom"][terms], axis=0).astype(np.int64)


def weigh(
    table: ScoreTable, learner: PriorLearner, arcs: Indices, sizes: Indices, n_required: Indices, pacer: Pacer
) -> tuple[float, Fits, EdgeCounts]:
    """The log evidence of some families, their fits, and the edges that the prior expects among them.

    ``arcs`` holds family after family, of the given ``sizes``.
    """
    prior, counted, n_groups = learner.prior, learner.empty_counts(), len(learner.prior.chances)
    fits = Fits(
        arcs,
        np.empty((n_groups, len(arcs))),
        np.ones((n_groups, len(n_required))),
        np.empty((n_groups, len(arcs))),
    )
    parents, starts = np.ascontiguousarray(arcs[:, 0]), np.append(0, sizes[sizes > 0].cumsum())
    work = Scratch.for_families(int(sizes.max(initial=0)), prior)
    evidence = sum(
        fit_families(
            table, prior, parents, starts[some.start : some.stop + 1], n_required, work, counted, fits
        )
        for some in pacer.slices(len(starts) - 1)
    )
    return evidence, fits, counted


def learn_prior(
    table: ScoreTable, learner: PriorLearner, sets: ParentSets, bar: Progress, n_steps: int = LEARNING_STEPS
) -> tuple[float, Fits]:
    """Fit the learner's prior to a DAG, afresh. Returns the DAG's log evidence and the groups' fits."""
    learner.rescale(_weigh_dag(table, learner, sets, bar)[2])
    return _improve(table, learner, sets, bar, n_steps)


def settle_prior(
    table: ScoreTable, learner: PriorLearner, sets: ParentSets, bar: Progress
) -> tuple[PriorLearner, Fits]:
    """The final prior, and the fits under it.

    A weak effect can pass for an absent one, so sharing by only some groups must earn its parameters. The
    priors with and without it are averaged by their evidence.
    """
    evidence, fits = learn_prior(table, learner, sets, bar)
    if (n_partial := len(learner.prior.kinds) - 2) <= 0:
        return learner, fits
    simpler = learner.simplified()
    evidence -= _improve(table, simpler, sets, bar, _STEPS_WHEN_SIMPLIFIED)[0]
    mean = simpler.averaged_with(learner, float(expit(evidence - n_partial * _PRICE_OF_A_PARTIAL_KIND)))
    return mean, _weigh_dag(table, mean, sets, bar)[1]


def _improve(
    table: ScoreTable, learner: PriorLearner, sets: ParentSets, bar: Progress, n_steps: int
) -> tuple[float, Fits]:
    families, pacer = _families(sets), Pacer(bar, 256)
    for _ in range(n_steps):
        evidence, fits, counted = weigh(table, learner, *families, pacer)
        learner.update(counted)
    return evidence, fits


def _weigh_dag(
    table: ScoreTable, learner: PriorLearner, sets: ParentSets, bar: Progress
) -> tuple[float, Fits, EdgeCounts]:
    return weigh(table, learner, *_families(sets), Pacer(bar, 64))


def _families(sets: ParentSets) -> tuple[Indices, Indices, Indices]:
    """A DAG as `weigh` takes it."""
    return sets.arcs(), sets.sizes[: len(sets.n_required)], sets.n_required


def new_family_memo(n_pairs: int) -> Records:
    """Room for the families that chains meet, if they all have one table and one prior."""
    return new_memo(16 * n_pairs + 1, _MOST_REMEMBERED)


def walk(
    table: ScoreTable,
    prior: Prior,
    sets: ParentSets,
    pairs: Indices,
    stretches: list[Floats],
    setting: Setting,
    seed: list[int],
    memo: Records,
    keeps_class: bool = False,
) -> Iterator[Indices]:
    """Sweep the pairs once at each temperature, and yield the arcs of ``sets`` after each stretch."""
    size = len(setting.ranks)
    chain = Chain(
        pairs=np.ascontiguousarray(pairs),
        temperatures=np.concatenate(stretches),
        keys=np.random.default_rng(seed).integers(-(2**63), 2**63, (size, 2))[setting.ranks],
        memo=memo,
        scores=np.full(size + 2, np.nan),
        degrees=np.column_stack([np.bincount(ends, minlength=size) for ends in sets.arcs().T]),
        marks=np.zeros(size, np.int64),
        stack=np.empty(size, np.int64),
    )
    work, pacer, made = Scratch.for_families(sets.members.shape[1], prior), Pacer(setting.bar, 4096), 0
    for stretch in stretches:
        for some in pacer.slices(len(pairs) * len(stretch)):
            make_moves(
                table, prior, sets, chain, made + some.start, made + some.stop, keeps_class, work, _NO_COUNTS
            )
        made += len(pairs) * len(stretch)
        yield sets.arcs()
