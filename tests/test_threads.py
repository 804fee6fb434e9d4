"""Threads within a fit change nothing but its speed."""

import threading
import time
from contextlib import ExitStack

import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pcalg_joint import GIES, JointGES
from pcalg_joint.errors import TimeLimitError
from pcalg_joint.progress import Progress, whole_fit
from pcalg_joint.simulate import simulate_groups, simulate_interventions
from pcalg_joint.threads import in_threads, one_blas_thread, using_threads


def work_for_a_while(ended):
    try:
        with Progress("Waiting") as bar:
            for _ in bar.over(range(2000)):
                time.sleep(0.01)
    finally:
        ended.set()


def test_tasks_run_at_once_and_answer_in_order():
    both = threading.Barrier(2, timeout=10)

    def meet(number):
        both.wait()
        return -number

    with using_threads(2):
        assert in_threads(meet, range(6)) == [0, -1, -2, -3, -4, -5]


def test_the_default_heeds_the_limit_set_for_a_worker(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with using_threads(None):
        assert set(in_threads(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


def test_tasks_share_the_time_limit():
    with pytest.raises(TimeLimitError, match=r"0\.05 s"), whole_fit(0.05, False), using_threads(2):
        in_threads(work_for_a_while, [threading.Event(), threading.Event()])


def test_an_interrupt_stops_the_other_tasks():
    ended, both = threading.Event(), threading.Barrier(2, timeout=10)

    def task(is_first):
        both.wait()
        if is_first:
            raise KeyboardInterrupt
        work_for_a_while(ended)

    with pytest.raises(KeyboardInterrupt), using_threads(2):
        in_threads(task, [True, False])
    assert ended.wait(5)


@pytest.mark.parametrize("rows", [15, 150])
def test_the_answer_does_not_depend_on_the_threads(rows):
    groups = simulate_groups(40, [rows] * 2, private_edges=10, random_state=0)
    screen = simulate_interventions(40, [rows] * 3, [[], [1], [2]], random_state=0)
    for model, data in (JointGES(engine="builtin"), groups), (GIES(screen.targets), screen):
        one, four = (model.set_params(n_jobs=n).fit(data.X, data.y).edge_probabilities(0) for n in (1, 4))
        pd.testing.assert_frame_equal(one, four, check_exact=True)


def test_blas_gets_its_threads_back_after_the_last_of_two_fits():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"), ExitStack() as first, ExitStack() as second:
        before = blas_threads()
        first.enter_context(one_blas_thread)
        second.enter_context(one_blas_thread)
        first.close()
        assert 1 in blas_threads()
        second.close()
        assert blas_threads() == before
