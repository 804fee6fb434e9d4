import gc
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pcalg_joint import InputError, JointBIC, TimeLimitError, ges
from pcalg_joint.compiled import inner
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.progress import Progress
from pcalg_joint.search.api import search, search_options
from tests.search.problems import problem


@pytest.fixture(scope="module")
def slow_score():
    """With so small a penalty, noise gives a dense graph and a search of minutes."""
    ges(problem(0).score, "builtin")
    return JointBIC(np.random.default_rng(0).normal(size=(400, 2000)), penalty=0.5)


def test_the_time_limit_is_reported_with_the_unfinished_graph(slow_score):
    with pytest.raises(TimeLimitError, match=r"time limit of 0\.3 s") as caught:
        ges(slow_score, "builtin", time_limit=0.3)
    assert caught.value.graph.nodes == slow_score.nodes


def test_ctrl_c_surfaces_as_itself(slow_score):
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        ges(slow_score, "builtin", time_limit=30)


def test_threads_can_share_a_score():
    scores = [problem(seed).score for seed in (9, 19)] * 4
    with ThreadPoolExecutor(4) as pool:
        graphs = list(pool.map(lambda score: ges(score, "builtin"), scores))
    assert graphs == [ges(score, "builtin") for score in scores]


@pytest.fixture
def clique_score():
    covariance = np.linalg.inv(np.eye(20) + np.random.default_rng(0).uniform(0.04, 0.05, (20, 20)).round(9))
    return JointBIC.from_covariances((covariance + covariance.T) / 2, 10**6, penalty=5.0)


def test_a_large_clique_stays_bounded_and_is_reported(clique_score):
    with pytest.warns(PcalgJointWarning, match="only some of the moves"):
        assert ges(clique_score, "builtin").n_edges == 190


def test_a_second_process_compiles_nothing_and_needs_no_r(slow_score):
    program = (
        "import sys, numpy, pcalg_joint as pj; sys.modules['rpy2'] = None;"
        "print(pj.ges(pj.JointBIC(numpy.random.default_rng(0).normal(size=(99, 2)).cumsum(1))))"
    )
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "0 -- 1" in finished.stdout
    assert "compiling" not in finished.stderr


def test_auto_takes_the_builtin_engine_for_large_jobs():
    score = JointBIC(np.random.default_rng(0).normal(size=(50, 300)))
    assert search(score, search_options(score), "auto").engine == "builtin"


@pytest.mark.needs_pcalg
@pytest.mark.filterwarnings("ignore:More than 12 variables")
def test_auto_leaves_pcalg_when_it_does_not_end(monkeypatch, clique_score):
    small = problem(0).score
    assert search(small, search_options(small), "auto").engine == "pcalg"
    monkeypatch.setattr("pcalg_joint.search.pcalg_engine._LARGEST_CLIQUE", 100)
    monkeypatch.setattr("pcalg_joint.search.api._SECONDS_FOR_PCALG", 0.2)
    graph, engine = search(clique_score, search_options(clique_score), "auto")
    assert (graph.n_edges, engine) == (190, "builtin")


def test_long_work_shows_one_bar(monkeypatch, capsys):
    monkeypatch.setattr("pcalg_joint.progress._QUIET_SECONDS", -1)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with Progress("Outer work", 2, show=True) as outer, Progress("Inner work", show=True) as nested:
        nested.advance()
        outer.advance()
    shown = capsys.readouterr().err
    assert "Outer work" in shown
    assert "Inner work" not in shown


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"engine": "fast"}, "engine must be"),
        ({"phases": ["sideways"]}, "phases must be"),
        ({"time_limit": -1}, "time_limit must be"),
        ({"fixed_gaps": np.tri(3, dtype=bool)}, "symmetric"),
        ({"fixed_gaps": np.ones((2, 2), bool)}, "each of the 3 variables"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        ges(JointBIC(np.random.default_rng(0).normal(size=(20, 3))), **{"engine": "builtin", **settings})


def test_the_collector_runs_again_after_compiling():
    def double(number):
        return 2 * number

    double.__module__ = inner.__module__
    inner(double).compile("int64(int64)")
    assert gc.isenabled()
