"""From groups and an order to the sampled posterior of every node."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from pcalg_joint.data.groups import Groups
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Bits, pair_bits
from pcalg_joint.jesc.learning import learn_prior
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.posterior import Posterior
from pcalg_joint.jesc.sampling import NodeSample, RunLength, sample_node
from pcalg_joint.jesc.state import Prior
from pcalg_joint.jesc.threads import Threads
from pcalg_joint.progress import Progress
from pcalg_joint.scores.coincidences import Coincidences
from pcalg_joint.scores.ranks import Ranks, looks_gaussian, row_weights

_MOST_SIFTINGS = 4
# Where only a few nodes have stopped short of the bound on sweeps, there is time to run them up to it.
_FEW_NODES, _FEW_NODES_SHARE = 3, 0.01


def sample_posterior(
    groups: Groups, model: Model, length: RunLength, seed: int, threads: Threads
) -> Posterior:
    """Learn the prior if it is to be learned, then run every node's chains.

    On skewed data the prior is learned from ranks, and bars the pairs that only a few extreme rows link.
    """
    everyone = range(len(model.order))
    samples: dict[int, NodeSample] = {}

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

    if model.constants.prior != "learned":
        return sample(everyone, Prior.of(model.coupling_rewards()))
    if looks_gaussian(groups):
        return sample(everyone, learn_prior(model, None, seed, threads))

    coincidences = Coincidences([groups.block(k) for k in np.flatnonzero(model.counted).tolist()])
    barred = coincidences.among_pairs(np.argsort(groups.column_ranks), threads.clock)
    prior = learn_prior(
        Model(_ranked(groups, threads.clock), model.order, model.constants), barred, seed, threads
    )
    posterior = sample(everyone, prior, barred)
    for _ in range(_MOST_SIFTINGS):
        likely = Graph.from_indices(groups.names, posterior.edges(0.5).arcs)
        if not len(false := coincidences.among_edges(likely, threads.clock)):
            break
        barred |= pair_bits(false, len(everyone))
        posterior = sample(np.flatnonzero(np.isin(model.order, false[:, 1])).tolist(), prior, barred)
    return posterior


def _ranked(groups: Groups, clock: Progress) -> Groups:
    """The groups with each value replaced by the normal score of its rank."""
    blocks = [
        Ranks.of(block, np.zeros(size, int), row_weights(block), clock).scores * np.sqrt(size)
        for block, size in zip(map(groups.block, range(len(groups.labels))), groups.sizes, strict=True)
    ]
    return replace(groups, columns=np.hstack(blocks))
