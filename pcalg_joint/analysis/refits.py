"""One subsample's graphs along a path of penalties, with what all the subsamples can share found once."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from pcalg_joint.data.groups import Groups
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.pipeline.run import estimate, pose
from pcalg_joint.pipeline.union import search_union
from pcalg_joint.prepare.counts.noise import remove_noise
from pcalg_joint.progress import Progress, whole_fit
from pcalg_joint.search.pacing import Pacer
from pcalg_joint.selection.sharing.fit import Selection, select_by_sharing
from pcalg_joint.selection.sharing.model import Setting, freedom_of, new_family_memo, walk, weigh

# The temperatures of a short revision. More sweeps bring the frequencies no nearer to those of whole fits.
_SWEEPS = np.array([0.5, 0.2, 0.01, 0.01])


@dataclass(frozen=True, eq=False)
class Refits:
    """From a subsample of `Prepared.readings` to each penalty's graphs: the union, then each group's.

    The pairs that are coincidences come from all the rows. Where the plan revises the union, so do the
    prior on sharing and the pairs that the revision tries. Each subsample still gets a search of its own.
    """

    prepared: Prepared
    multipliers: tuple[float, ...]
    by_group: bool
    # The plan's penalty on all the rows. JESC has none.
    penalty: float | None = None
    selection: Selection | None = None

    @classmethod
    def of(cls, prepared: Prepared, multipliers: tuple[float, ...], by_group: bool) -> "Refits":
        """Fit all the rows, which also meets any fault of the data before the workers do."""
        plan, groups = prepared.plan, prepared.groups
        # This goes to the workers beside the subsamples, so it needs no rows of its own.
        bare = prepared.on(groups.take([np.arange(1)] * len(groups.labels)))
        if plan.method == "JESC":
            return cls(bare, multipliers, by_group)
        problem, selection = pose(prepared.on(groups)), None
        graph = search_union(problem).graph
        problem.warn_of_cap(graph)
        if plan.revise and not plan.shares_one_network:
            with Progress("Fitting each group") as bar:
                setting = Setting(groups.column_ranks, problem.screen.constraints, bar)
                selection = select_by_sharing(
                    groups, problem.score.table, graph, True, problem.surcharge, setting
                )
            problem.screen.vetted(Graph.from_indices(groups.names, selection.fits.arcs))
        bare = replace(bare.on(bare.groups, rank_screen=False), screened=problem.screen.constraints)
        return cls(bare, multipliers, by_group, problem.penalty, selection)

    def __call__(self, readings: Groups) -> list[list[Graph]]:
        plan, path = self.prepared.plan, []
        groups = remove_noise(readings, plan.shares_one_network)
        for multiple in self.multipliers:
            penalty = plan.penalty if self.penalty is None else multiple * self.penalty
            prepared = replace(self.prepared.on(groups, penalty=penalty), readings=readings)
            with whole_fit(plan.time_limit, False):
                if self.selection is not None:
                    return self._revised(prepared, self.selection)
                fit = estimate(prepared, by_group=self.by_group or plan.method == "JESC")
            path.append([fit.graph, *(fit.graphs.values() if self.by_group else ())])
        return path

    def _revised(self, prepared: Prepared, selection: Selection) -> list[list[Graph]]:
        """Search at the least penalty, and revise the last DAG at each."""
        problem, names, path = pose(prepared), prepared.groups.names, []
        table, arcs = problem.score.table, problem.member_of(search_union(problem).graph).arcs
        learner, candidates = copy(selection.learner), selection.candidates
        prior = learner.for_groups_of(freedom_of(table)).prior
        with Progress("Fitting each group") as bar:
            setting = Setting(prepared.groups.column_ranks, problem.screen.constraints, bar)
            for multiple in self.multipliers:
                surcharge = (multiple - 1) * (self.penalty or 0.0)
                learner.prior = prior._replace(log_odds=prior.log_odds - surcharge)
                sets, pairs = setting.sets_of(arcs), setting.sweep_of(candidates, arcs)
                memo, sizes = new_family_memo(len(pairs)), sets.sizes[: len(names)]
                (arcs,) = walk(table, learner.prior, sets, pairs, [_SWEEPS], setting, [0], memo)
                _, fits, _ = weigh(table, learner, arcs, sizes, sets.n_required, Pacer(bar, 256))
                is_kept = fits.probabilities > 0.5
                each = [is_kept.any(axis=0), *(is_kept if self.by_group else ())]
                path.append([problem.class_of(Graph.from_indices(names, arcs[own])) for own in each])
                # A higher penalty adds next to nothing that a lower one lacks.
                candidates = arcs
        return path
