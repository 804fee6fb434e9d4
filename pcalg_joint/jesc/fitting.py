"""From groups and an order to the sampled posterior of every node."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from pcalg_joint.data.groups import Groups
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Bits
from pcalg_joint.jesc.learning import learn_prior
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.posterior import Posterior
from pcalg_joint.jesc.sampling import BRIEF_RUN, NodeSample, RunLength, sample_node
from pcalg_joint.jesc.state import Prior
from pcalg_joint.progress import Progress
from pcalg_joint.scores.ranks import Ranks, row_weights
from pcalg_joint.search.screening import RankScreen
from pcalg_joint.threads import counted_in_threads

# Where only a few nodes have stopped short of the bound on sweeps, there is time to run them up to it.
_FEW_NODES, _FEW_NODES_SHARE = 3, 0.01
# What the chains are to sample must not depend on the user's seed, or two seeds could converge and disagree.
_SEED_OF_THE_PRIOR = 0
# Far below one half, so that no longer run brings in an edge that was not vetted.
_WORTH_VETTING = 0.05
_MOST_VETTINGS = 4


def sample_posterior(
    groups: Groups,
    model_of: Callable[[Groups], Model],
    screen: RankScreen,
    length: RunLength,
    seed: int,
    ceilings: csr_array | None,
) -> Posterior:
    """Learn the prior if it is to be learned, then run every node's chains.

    Under a screen the prior is learned from ranks, and bars the pairs that only a few extreme rows link.

    With ``ceilings`` on the probability of [target, source], only the pairs that have one are sampled, and
    they are taken as vetted. The prior is learned from all pairs, and then given that a pair has one.
    """
    model = model_of(groups)
    everyone = range(len(model.order))
    samples: dict[int, NodeSample] = {}

    def barred() -> Bits | None:
        return None if screen.constraints is None else screen.constraints.banned

    if model.constants.prior != "learned":
        prior = Prior.of(model.coupling_rewards())
    else:
        with Progress("Ranking") as bar:
            teacher = model_of(_ranked(groups, bar)) if screen.is_on else model
        prior = learn_prior(teacher, barred(), _SEED_OF_THE_PRIOR)
        if ceilings is not None:
            # All edges are among the open pairs. Charged twice for rarity, they would come and go by chance.
            gain = np.log(len(everyone) ** 2 / max(ceilings.nnz, 1))
            prior = Prior.of(prior.rewards + gain * (np.arange(len(prior.rewards)) > 0), prior.slab)

    def sample(positions: Sequence[int], length: RunLength, seed: int) -> Posterior:
        def task(position: int) -> NodeSample:
            rng = model.generator(seed, "sampling", position)
            target, own = model.target(position, barred()), None
            if ceilings is not None:
                own = ceilings[[target.node]].toarray()[0, target.candidates]
                target, own = target._replace(candidates=target.candidates[own > 0]), own[own > 0]
            return sample_node(model, target, prior, length, rng, lambda: bar.advance(0), own)

        with Progress("Sampling", len(positions)) as bar:
            samples.update(zip(positions, counted_in_threads(task, positions, bar), strict=True))
        return Posterior(model, prior, list(samples.values()), seed)

    def count_candidates() -> np.ndarray:
        return np.array([len(model.target(at, barred()).candidates) for at in everyone])

    stale = list(everyone)
    for _ in range(_MOST_VETTINGS if screen.is_on and ceilings is None else 0):
        arcs, probabilities = sample(stale, BRIEF_RUN, _SEED_OF_THE_PRIOR).edges(_WORTH_VETTING)
        is_kept, before = probabilities.max(axis=0) > 0.5, count_candidates()
        screen.vetted(Graph.from_indices(groups.names, arcs[is_kept]), arcs[~is_kept])
        if not (stale := np.flatnonzero(count_candidates() < before).tolist()):
            break

    posterior, patient = sample(everyone, length, seed), replace(length, is_patient=True)
    stopped = [at for at in everyone if patient.allows_more(samples[at].diagnostics)]
    if 0 < len(stopped) <= max(_FEW_NODES, _FEW_NODES_SHARE * len(everyone)):
        return sample(stopped, patient, seed)
    return posterior


def _ranked(groups: Groups, clock: Progress) -> Groups:
    """The groups with each value replaced by the normal score of its rank."""
    blocks = [
        Ranks.of(block, np.zeros(size, int), row_weights(block), clock).scores * np.sqrt(size)
        for block, size in zip(map(groups.block, range(len(groups.labels))), groups.sizes, strict=True)
    ]
    return replace(groups, columns=np.hstack(blocks))
