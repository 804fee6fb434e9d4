"""Our scores under pcalg's searches, against pcalg's own C++ score."""

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import Graph, InputError, JointBIC, Knowledge, gds, ges, gies, simy
from pcalg_joint.rsession.classes import r_indices
from pcalg_joint.rsession.session import run
from pcalg_joint.search.pcalg_score import ScoreForR
from tests.pcalg.problems import Borrowed, Problem

pytestmark = pytest.mark.needs_pcalg


def random_families(p, rng, count=30):
    return [rng.choice(p, rng.integers(1, min(p, 6) + 1), replace=False) for _ in range(count)]


@pytest.mark.parametrize("seed", range(6))
def test_local_scores_differ_from_pcalgs_by_its_constants(seed):
    problem = Problem(seed)
    score, families = problem.score(), random_families(problem.p, np.random.default_rng(seed))
    theirs = problem.ask_pcalg(
        "n <- score$pp.dat$data.count; "
        "sapply(extra, function(f) score$local.score(f[1], f[-1]) + n[f[1]] / 2 + penalty)",
        [family + 1 for family in families],
    )
    ours = [score.local_score(family[0], family[1:]) for family in families]
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_fits_are_pcalgs(seed):
    problem = Problem(seed)
    for_r = ScoreForR(problem.score())
    families = [
        np.r_[f[0], np.sort(f[1:])] + 1 for f in random_families(problem.p, np.random.default_rng(seed))
    ]
    theirs = problem.ask_pcalg("lapply(extra, function(f) score$local.fit(f[1], f[-1]))", families)
    for family, expected in zip(families, theirs, strict=True):
        np.testing.assert_allclose(for_r.fit(family), expected, rtol=1e-7, atol=1e-9)


def test_200_random_problems_give_pcalgs_own_graph():
    problems = map(Problem, range(200))
    differing = [
        n for n, one in enumerate(problems) if gies(one.score(), engine="pcalg") != one.pcalg_graph()
    ]
    assert differing == []


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("own", [False, True], ids=["ours", "users"])
@pytest.mark.parametrize(
    ("options", "in_r"),
    [
        ({"phases": ["forward"]}, "phase = 'forward'"),
        (
            {"phases": ["forward", "backward"], "iterate": False},
            "phase = c('forward', 'backward'), iterate = FALSE",
        ),
        ({"adaptive": "none"}, "fixedGaps = extra"),
        ({"adaptive": "vstructures"}, "fixedGaps = extra, adaptive = 'vstructures'"),
        ({"adaptive": "triples"}, "fixedGaps = extra, adaptive = 'triples'"),
    ],
)
def test_phases_gaps_and_adaptive_are_pcalgs(seed, own, options, in_r):
    problem = Problem(seed, largest=12)
    gaps = np.triu(np.random.default_rng(seed).random((problem.p, problem.p)) < 0.4, 1)
    gaps |= gaps.T
    score = Borrowed(problem.score()) if own else problem.score()
    found = gies(score, engine="pcalg", fixed_gaps=gaps if "adaptive" in options else None, **options)
    assert found == problem.pcalg_graph(f"gies(score, {in_r})", gaps)


@pytest.mark.parametrize("seed", range(6))
def test_simy_is_pcalgs_and_no_greedy_search_beats_it(seed):
    problem = Problem(seed, largest=7)
    score = problem.score()
    best = simy(score)
    assert best == problem.pcalg_graph("simy(score)")
    for greedy in gies(score, engine="pcalg"), gds(score):
        assert score.graph_score(best) >= score.graph_score(greedy) - 1e-8


@pytest.mark.parametrize("seed", range(4))
def test_gds_is_pcalgs_where_no_directions_tie(seed):
    # Without interventions a first edge scores the same both ways, and rounding decides where GDS goes.
    problem = Problem(seed, largest=8, every_node_targeted=True)
    assert gds(problem.score()) == problem.pcalg_graph("gds(score)")


def test_simy_refuses_what_it_could_not_finish():
    with pytest.raises(InputError, match="20"):
        simy(JointBIC(np.random.default_rng(0).normal(size=(60, 21))))


def test_pcalg_says_what_knowledge_it_cannot_honour():
    with pytest.raises(InputError, match="builtin"):
        ges(Problem(0).score(), engine="pcalg", knowledge=Knowledge(required=[("X0", "X1")]))


@pytest.mark.parametrize("p", [1, 2, 70])
def test_the_row_cache_answers_any_order_of_questions(p):
    # Each family's value spells it out, so that a mixed-up key cannot go unseen.
    rng = np.random.default_rng(p)
    marks = rng.random((p, p))
    questions = []
    for node in rng.integers(min(p, 3), size=150):
        others = rng.permutation(np.delete(np.arange(p), node))
        size = rng.choice([0, 1, 2, 3, 30, 50])
        questions += [
            (node, sorted([*others[:size], *others[size:][k : k + more]]))
            for k in range(3)
            for more in (0, 1)
        ]
    questions += [questions[k] for k in rng.permutation(len(questions))]

    def value(family):
        return marks[family[0] - 1, family[1:] - 1].sum()

    def row(family):
        return value(family) + marks[family[0] - 1] * (np.arange(p) != family[0] - 1)

    answers = run(
        """function(p, value, row, nodes, parents) {
          mapply(python_score(seq_len(p), list(integer()), value, row)$pp.dat$local.score, nodes, parents)
        }""",
        *(p, value, row, np.array([node + 1 for node, _ in questions]), r_indices(s for _, s in questions)),
    )
    np.testing.assert_allclose(answers, [marks[node, parents].sum() for node, parents in questions])


def test_graphs_keep_their_names_and_directions_through_pcalgs_classes():
    graph = Graph(["p44/42", "NF-κB", "NA", "1"], [("p44/42", "NA"), ("NF-κB", "NA")], [("1", "p44/42")])
    in_r = graph.to_pcalg()
    assert Graph.from_pcalg(in_r) == graph
    assert Graph.from_pcalg(run("function(g) as(g, 'graphNEL')", in_r)) == graph
    matrix = run("function(g) as(g, 'matrix')", in_r)
    assert Graph.from_pandas(pd.DataFrame(matrix, graph.nodes, graph.nodes)) == graph


@pytest.mark.parametrize(
    "call",
    [
        "ges(score)",
        "ges(score)$repr",
        "pc(list(C = cor(x), n = nrow(x)), gaussCItest, 0.01, labels = colnames(x))",
    ],
)
def test_pcalgs_results_become_graphs(call):
    x = np.random.default_rng(0).normal(size=(400, 3))
    x[:, 2] += x[:, 0] + x[:, 1]
    source = f"function(x) {{ colnames(x) <- LETTERS[1:3]; score <- new('GaussL0penObsScore', x); {call} }}"
    assert Graph.from_pcalg(run(source, x)) == Graph("ABC", [("A", "C"), ("B", "C")])


def test_other_objects_are_not_taken_for_graphs():
    with pytest.raises(InputError, match="EssGraph"):
        Graph.from_pcalg(np.eye(2))
