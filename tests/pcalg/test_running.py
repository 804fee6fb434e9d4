"""Errors, cycles, Ctrl-C, threads and memory while pcalg searches."""

import gc
import os
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pcalg_joint import EngineError, InputError, JointBIC, TimeLimitError, gds, ges
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.rsession.session import run
from pcalg_joint.simulate import simulate_groups
from tests.pcalg.problems import Borrowed, Problem

pytestmark = pytest.mark.needs_pcalg


@pytest.fixture(autouse=True)
def _the_next_search_works():
    yield
    problem = Problem(2)
    assert ges(problem.score(), engine="pcalg") == problem.pcalg_graph()


@pytest.fixture(scope="module")
def long_job():
    return JointBIC(simulate_groups(600, [300], random_state=0).X, penalty=6.0)


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt, SystemExit])
def test_an_exception_in_a_score_arrives_as_itself(kind):
    error = kind("from the score")

    def fail_late(node, parents):
        if len(parents) == 2:
            raise error
        return 0.0

    with pytest.raises(kind) as caught:
        ges(Borrowed(Problem(0).score(), fail_late), engine="pcalg")
    assert caught.value is error
    assert caught.traceback[-1].name == "fail_late"


@pytest.mark.parametrize(("value", "size"), [(np.nan, 1), (np.inf, 1), (-np.inf, 0), (1j, 1)])
def test_a_score_that_is_no_number_is_refused(value, size):
    score = Borrowed(Problem(0).score(), lambda node, parents: value if len(parents) == size else 0.0)
    with pytest.raises(InputError, match="local_score gave"):
        ges(score, engine="pcalg")


def test_minus_infinity_caps_the_parents():
    data = Problem(4).data.X
    capped = Borrowed(JointBIC(data, penalty=3.0), lambda node, parents: -np.inf if len(parents) > 1 else 0.0)
    assert ges(capped, engine="pcalg") == ges(JointBIC(data, penalty=3.0, max_parents=1), engine="pcalg")


def test_a_subclass_is_searched_on_its_own_local_score():
    class Strict(JointBIC):
        def local_score(self, node, parents=()):
            return super().local_score(node, parents) - 1e6 * len(parents)

    assert ges(Strict(Problem(0).data.X), engine="pcalg").n_edges == 0


def test_scores_that_differ_within_a_class_end_or_are_refused():
    refusals = []
    for seed in range(0, 24, 2):
        score = Borrowed(Problem(seed, 8).score(), lambda node, parents: -15.0 * (node % 3) * len(parents))
        try:
            ges(score, engine="pcalg", time_limit=60)
        except InputError as refusal:
            refusals.append(str(refusal))
            assert gds(score).nodes == score.nodes
    assert 0 < len(refusals) < 12
    assert all("never end" in refusal for refusal in refusals)


def test_a_score_that_calls_pcalg_is_refused_and_does_not_hang():
    with pytest.raises(EngineError, match="another pcalg call"):
        ges(Borrowed(Problem(0).score(), lambda node, parents: run("function() 0")[0]), engine="pcalg")


def test_r_errors_and_warnings_arrive_with_their_text():
    with pytest.raises(EngineError, match="went wrong"):
        run("function() stop('went wrong')")
    with pytest.warns(PcalgJointWarning, match="take care"):
        assert run("function() { warning('take care'); 7 }") == [7]


def test_the_time_limit_is_reported_as_such(long_job):
    with pytest.raises(TimeLimitError):
        ges(long_job, engine="pcalg", time_limit=0.2)


def interrupt_after(seconds):
    threading.Timer(seconds, os.kill, (os.getpid(), signal.SIGINT)).start()


@pytest.mark.parametrize("delay", np.linspace(0.02, 0.4, 20))
def test_ctrl_c_stops_a_search(long_job, delay):
    interrupt_after(delay)
    with pytest.raises(KeyboardInterrupt):
        ges(long_job, engine="pcalg")


def test_ctrl_c_stops_r_code_that_never_calls_back():
    interrupt_after(0.2)
    with pytest.raises(KeyboardInterrupt):
        run("function() repeat sqrt(2)")


def test_threads_get_their_own_answers():
    problems = [Problem(seed) for seed in range(0, 24, 2)]
    with ThreadPoolExecutor(3) as pool:
        graphs = list(pool.map(lambda problem: ges(problem.score(), engine="pcalg"), problems))
    assert graphs == [problem.pcalg_graph() for problem in problems]


def test_memory_stays_flat_over_500_searches():
    data = Problem(6, largest=8).data.X

    def r_megabytes_after(count):
        for _ in range(count):
            score = JointBIC(data)
            scores.add(score)
            ges(score, engine="pcalg")
        return run("function() sum(gc()[, 2])")[0]

    scores = weakref.WeakSet()
    before = r_megabytes_after(20)
    assert r_megabytes_after(500) - before < 1
    gc.collect()
    assert not scores
