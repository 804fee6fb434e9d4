"""DAGs that are weighed together say what each family says alone."""

import numpy as np
import pytest
from scipy.special import expit

from pcalg_joint import Graph, JointBIC, Knowledge
from pcalg_joint.graphs.essential import essential_graph
from pcalg_joint.progress import Progress
from pcalg_joint.search.pacing import Pacer
from pcalg_joint.selection.sharing.model import Setting, freedom_of, weigh
from pcalg_joint.selection.sharing.prior import PriorLearner
from pcalg_joint.simulate import simulate_groups
from pcalg_joint.support.ballots import Ballots

SIZE, CAP = 7, 3
PAIRS = np.transpose(np.triu_indices(SIZE, 1))


def related_dags(rng, constraints):
    """Subsets of one DAG, so that they share some families and not others."""
    arcs = PAIRS[rng.random(len(PAIRS)) < 0.6]
    arcs = arcs if constraints is None else arcs[constraints.allows(*arcs.T)]
    arcs = np.concatenate([arcs[arcs[:, 1] == node][:CAP] for node in range(SIZE)])
    return [arcs[rng.random(len(arcs)) < share] for share in (1, 0.8, 0.8, 0.5, 0, 1)]


@pytest.mark.parametrize("values_at_once", [1, 2**18])
@pytest.mark.parametrize("has_knowledge", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_each_ballot_is_that_of_its_own_family_and_class(seed, has_knowledge, values_at_once, monkeypatch):
    data, rng = simulate_groups(SIZE, [80, 60], random_state=seed), np.random.default_rng(seed)
    score = JointBIC(data.X, data.y, max_parents=CAP)
    names, learner = score.nodes, PriorLearner(freedom_of(score.table), SIZE, SIZE)
    knowledge = Knowledge(forbidden=[(names[3], names[1]), (names[2], names[5])])
    known = knowledge.resolve(names) if has_knowledge else None
    dags = related_dags(rng, known)
    monkeypatch.setattr("pcalg_joint.data.groups._VALUES_AT_ONCE", values_at_once)
    with Progress("") as bar:
        ballots = Ballots.of(dags, PAIRS, score, learner, Setting(np.arange(SIZE), known, bar))
        for dag, log_odds, is_held, is_forward, arrows in zip(dags, *ballots, strict=True):
            ends = np.where(is_forward[:, None], PAIRS, PAIRS[:, ::-1]).tolist()
            assert is_held.tolist() == [pair in dag.tolist() for pair in PAIRS.tolist()]
            for (source, target), own in zip(ends, expit(log_odds).T, strict=True):
                parents = list(dict.fromkeys([*dag[dag[:, 1] == target, 0], source]))
                family = np.array([(parent, target) for parent in parents]), np.array([len(parents)])
                fits = weigh(score.table, learner, *family, np.zeros(SIZE, np.int64), Pacer(bar))[1]
                expected = fits.probabilities[:, parents.index(source)] * (len(parents) <= CAP)
                assert own == pytest.approx(expected, abs=1e-12)
            is_kept = is_held & (log_odds > 0)
            for kept, marks in zip([*is_kept, is_kept.any(axis=0)], arrows, strict=True):
                graph = essential_graph(Graph.from_indices(names, PAIRS[kept]), constraints=known)
                assert Graph.from_indices(names, PAIRS[marks == 2], PAIRS[marks == 1]) == graph
