"""From groups and an order to the sampled posterior of every node."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from pcalg_joint.data.groups import Groups
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Bits
from pcalg_joint.jesc.learning import learn_prior
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.posterior import Posterior
from pcalg_joint.jesc.sampling import NodeSample, RunLength, sample_node
from pcalg_joint.jesc.state import Prior
from pcalg_joint.jesc.threads import Threads
from pcalg_joint.progress import Progress
from pcalg_joint.scores.ranks import Ranks, row_weights
from pcalg_joint.search.screening import RankScreen

# Where only a few nodes have stopped short of the bound on sweeps, there is time to run them up to it.
_FEW_NODES, _FEW_NODES_SHARE = 3, 0.01


def sample_posterior(
    groups: Groups, model: Model, screen: RankScreen, length: RunLength, seed: int, threads: Threads
) -> Posterior:
    """Learn the prior if it is to be learned, then run every node's chains.

    Under a screen the prior is learned from ranks, and bars the pairs that only a few extreme rows link.
    """
    everyone = range(len(model.order))
    samples: dict[int, NodeSample] = {}
    n_candidates: dict[int, int] = {}

    def sample(positions: Sequence[int], prior: Prior, barred: Bits | None = None) -> Posterior:
        def task(length: RunLength, position: int) -> NodeSample:
            rng = model.generator(seed, "sampling", position)
            return sample_node(model, model.target(position, barred), prior, length, rng, threads.check_in)

        with threads.bar("Sampling", len(positions)) as bar:
            samples.update(zip(positions, threads.map(partial(task, length), positions, bar), strict=True))
            patient = replace(length, is_patient=True)
            stopped = [at for at in positions if patient.allows_more(samples[at].diagnostics)]
            if len(stopped) <= max(_FEW_NODES, _FEW_NODES_SHARE * len(everyone)):
                samples.update(zip(stopped, threads.map(partial(task, patient), stopped, bar), strict=True))
        return Posterior(model, prior, list(samples.values()), seed)

    def barred() -> Bits | None:
        return None if screen.constraints is None else screen.constraints.banned

    if model.constants.prior != "learned":
        prior = Prior.of(model.coupling_rewards())
    else:
        teacher = (
            Model(_ranked(groups, threads.clock), model.order, model.constants) if screen.is_on else model
        )
        prior = learn_prior(teacher, barred(), seed, threads)

    def sample_stale() -> Posterior:
        """Only the nodes that have lost a candidate are sampled again."""
        now = {at: len(model.target(at, barred()).candidates) for at in everyone} if screen.is_on else {}
        stale = [at for at in everyone if at not in samples or now[at] < n_candidates[at]]
        n_candidates.update(now)
        return sample(stale, prior, barred())

    posterior, kept = screen.repeat(
        sample_stale, lambda own: Graph.from_indices(groups.names, own.edges(0.5).arcs)
    )
    return posterior if kept is None else sample_stale()


def _ranked(groups: Groups, clock: Progress) -> Groups:
    """The groups with each value replaced by the normal score of its rank."""
    blocks = [
        Ranks.of(block, np.zeros(size, int), row_weights(block), clock).scores * np.sqrt(size)
        for block, size in zip(map(groups.block, range(len(groups.labels))), groups.sizes, strict=True)
    ]
    return replace(groups, columns=np.hstack(blocks))
