"""Learning the prior and improving the union DAG under it, in turn."""

import numpy as np

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.progress import Progress
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.search.memo import new_memo
from pcalg_joint.search.pacing import Pacer
from pcalg_joint.search.parent_sets import ParentSets
from pcalg_joint.selection.sharing.candidates import candidate_pairs
from pcalg_joint.selection.sharing.evidence import Fits, Scratch, fit_families
from pcalg_joint.selection.sharing.moves import Chain, make_moves
from pcalg_joint.selection.sharing.prior import EdgeCounts, PriorLearner

_LEARNING_STEPS, _STEPS_WHEN_SIMPLIFIED = 12, 6
_PRICE_OF_PARTIAL_SHARING = 1.5
# From drawing graphs from the posterior, through cooling, to taking gains alone.
_TEMPERATURES = np.concatenate([np.geomspace(1, 0.2, 54), np.full(6, 0.01)])
_ROOM_TO_GROW = 8
_MOST_REMEMBERED = 2**22
_NO_COUNTS = EdgeCounts(np.empty(0), np.empty((0, 0)), np.empty((0, 0)), np.empty(0))


def select_by_sharing(
    groups: Groups,
    score: GaussianScore,
    union: Graph,
    revise: bool,
    surcharge: float,
    constraints: Constraints | None,
    bar: Progress,
) -> Fits:
    """Select each group's edges under a prior on sharing and on effects that is learnt from all the groups.

    Parameters
    ----------
    groups : Groups
    score : GaussianScore
        A score with one term for each group. Only its covariances and its cap on parents are read.
    union : Graph
        A class, or a DAG. Its undirected edges are directed as suits the groups' own edges best.
    revise : bool
        Whether edges may also be added, dropped and reversed. Those that no group keeps then leave the union.
    surcharge : float
        What each edge pays beyond its learnt prior, in log-likelihood units.
    constraints : Constraints or None
    bar : Progress
    """
    model = _Model(groups, score, member_dag(union, groups.column_ranks), surcharge, constraints, bar)
    _, fits = model.learn_prior()
    if revise:
        others = candidate_pairs(groups, score.table, model.sets, fits.coefficients, bar)
        # Edges come twice, since most of the moves that succeed are theirs.
        pairs = np.concatenate([model.in_rank_order(others), model.in_rank_order(fits.arcs)[:, ::-1]])
    else:
        pairs = model.in_rank_order(union.lines)
    model.anneal(pairs, keeps_class=not revise)
    evidence, fits = model.learn_prior()
    # A weak effect can pass for an absent one, so sharing by only some groups must earn its parameters.
    model.learner.simplify()
    simpler_evidence, simpler_fits = model.learn_prior(_STEPS_WHEN_SIMPLIFIED)
    if simpler_evidence + _PRICE_OF_PARTIAL_SHARING > evidence:
        fits = simpler_fits
    arcs, coefficients, unexplained, probabilities = fits
    kept = np.flatnonzero((probabilities > 0.5).any(axis=0) | (not revise))
    kept = kept[np.lexsort(arcs[kept].T)]
    return Fits(arcs[kept], coefficients[:, kept], unexplained, probabilities[:, kept])


class _Model:
    """A union DAG and a prior, each improved in turn."""

    def __init__(
        self,
        groups: Groups,
        score: GaussianScore,
        dag: Graph,
        surcharge: float,
        constraints: Constraints | None,
        bar: Progress,
    ) -> None:
        self.table, self.ranks, self.bar, self.pacer = score.table, groups.column_ranks, bar, Pacer(bar)
        width = int(np.bincount(dag.arcs[:, 1], minlength=1).max()) + _ROOM_TO_GROW
        self.sets = ParentSets.of_arcs(dag.arcs, self.ranks, width, 2, constraints)
        self.learner = PriorLearner(self.table.terms["freedom"], len(self.ranks), dag.n_edges, surcharge)
        self.work = Scratch.for_sets(self.sets, self.learner.prior)

    def learn_prior(self, n_steps: int = _LEARNING_STEPS) -> tuple[float, Fits]:
        """Fit the prior to the DAG. Returns the DAG's log evidence and the groups' fits under that prior."""
        arcs, sizes = self.sets.arcs(), self.sets.sizes[: len(self.ranks)]
        children, starts = np.flatnonzero(sizes), sizes.cumsum() - sizes
        shape = len(self.table.terms), len(arcs)
        fits = Fits(arcs, np.empty(shape), self.table.variances.copy(), np.empty(shape))
        for step in range(n_steps):
            prior, counted = self.learner.prior, self.learner.empty_counts()
            evidence = sum(
                fit_families(self.table, prior, self.sets, children[some], starts, self.work, counted, fits)
                for some in self.pacer.slices(len(children))
            )
            if step == 0:
                self.learner.rescale(counted)
            self.learner.update(counted)
        return evidence, fits

    def anneal(self, pairs: Indices, keeps_class: bool) -> None:
        """Improve the DAG by moves on some pairs. The seed is fixed, so the data alone decide the result."""
        size = len(self.ranks)
        chain = Chain(
            pairs=np.ascontiguousarray(pairs),
            temperatures=_TEMPERATURES,
            keys=np.random.default_rng(0).integers(-(2**63), 2**63, (size, 2))[self.ranks],
            memo=new_memo(16 * len(pairs) + 1, _MOST_REMEMBERED),
            degrees=np.column_stack([np.bincount(ends, minlength=size) for ends in self.sets.arcs().T]),
            marks=np.zeros(size, np.int64),
            stack=np.empty(size, np.int64),
        )
        prior = self.learner.prior
        for some in Pacer(self.bar).slices(len(pairs) * len(_TEMPERATURES)):
            make_moves(
                self.table, prior, self.sets, chain, some.start, some.stop, keeps_class, self.work, _NO_COUNTS
            )

    def in_rank_order(self, pairs: Indices) -> Indices:
        """Each unordered pair once, in an order that does not depend on the columns'."""
        size = len(self.ranks)
        codes = np.unique(np.sort(self.ranks[pairs], axis=1) @ [size, 1])
        return np.argsort(self.ranks)[np.column_stack(np.divmod(codes, size))]
