"""JESC's own part: the posterior of every node's parents, given a causal order."""

from contextlib import closing
from typing import cast

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.errors import listed, warn_user
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.jesc import parameters
from pcalg_joint.jesc.fitting import sample_posterior
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.posterior import Posterior
from pcalg_joint.jesc.sampling import RunLength
from pcalg_joint.jesc.threads import Threads
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.progress import Progress
from pcalg_joint.scores.jesc import Hyperparameters
from pcalg_joint.search.screening import RankScreen


def sample_networks(
    plan: Plan, groups: Groups, order: Indices, screen: RankScreen
) -> tuple[Posterior, Networks]:
    """The posterior, and its median model. An order from the user directs every edge, and ours none."""
    constants, length = cast(Hyperparameters, plan.constants), cast(RunLength, plan.length)
    with (
        Progress("The fit", show=False) as clock,
        closing(Threads(plan.n_jobs, clock, plan.progress)) as threads,
    ):
        model = Model(groups, order, constants)
        posterior = sample_posterior(groups, model, screen, length, plan.seed, threads)
    networks = Networks.from_standardised(groups, *parameters.median_model(posterior))
    if plan.order is None:
        classes = [class_of_arcs(groups.names, networks.arcs_of(k)) for k in range(len(groups.labels))]
        networks = networks.directed_as(classes)
    if not (diagnostics := posterior.diagnostic_table())["converged"].all():
        unsettled = diagnostics[~diagnostics["converged"]]
        warn_user(
            f"The chains of {listed(unsettled['node'])} had not converged after "
            f"{unsettled['sweeps'].max():,} sweeps, so the probabilities of their parents are rough. "
            f"See diagnostics_, and raise {'max_sweeps' if length.n_sweeps == 'auto' else 'n_sweeps'}."
        )
    return posterior, networks
