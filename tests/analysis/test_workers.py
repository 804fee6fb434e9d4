import os
import signal
import subprocess
import sys
import threading
import time
import warnings

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest

from pcalg_joint import EngineError, JointGES, differential_edges, stability_selection
from pcalg_joint.analysis.workers import Workers
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.simulate import simulate_groups

DATA = simulate_groups(10, [50, 40], private_edges=3, random_state=0)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def frequencies(estimator=JointGES, **settings):
    return stability_selection(estimator(), DATA.X, DATA.y, n_subsamples=12, **settings).frequencies()


def on_two(task, job, n_tasks):
    return Workers(2, None, False).run(task, job, n_tasks, "Working")


def test_other_processes_give_results_in_order_from_arrays_that_numba_need_not_compile_for():
    def task(job, number):
        return job[number], job.flags.writeable, os.getpid()

    values, writeable, processes = zip(*on_two(task, np.arange(500_000), 20), strict=True)
    assert values == tuple(range(20))
    assert all(writeable)
    assert os.getpid() not in processes


def test_a_workers_warning_and_exception_arrive_as_themselves():
    with pytest.warns(PcalgJointWarning, match="take care"):
        list(on_two(lambda job, number: warnings.warn("take care", PcalgJointWarning, stacklevel=1), None, 2))
    with pytest.raises(ZeroDivisionError):
        list(on_two(lambda job, number: 1 / (number - 1), None, 6))


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_joblibs_backends_agree(backend):
    expected = frequencies()
    with joblib.parallel_config(backend=backend, n_jobs=2):
        pd.testing.assert_frame_equal(frequencies(), expected)


def test_a_killed_workers_tasks_are_done_again():
    def task(parent, number):
        if number == 5 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    assert list(on_two(task, os.getpid(), 12)) == list(range(12))


@pytest.mark.filterwarnings("error")
def test_work_that_is_given_up_ends_quietly():
    with joblib.parallel_config(backend="threading"):
        results = on_two(lambda job, number: time.sleep(0.01) or number, None, 50)
        assert next(results) == 0
        results.close()


def test_ctrl_c_ends_the_workers_too():
    script = (
        "import os, signal, time; from pcalg_joint.analysis.workers import Workers\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def task(job, number): os.write(1, b'%d\\n' % os.getpid()); time.sleep(600)\n"
        "list(Workers(2, None, False).run(task, None, 4, 'Sleeping'))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True, **pipes) as process:
        pids = {int(process.stdout.readline()) for _ in range(2)}
        os.killpg(process.pid, signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
    assert not any(map(psutil.pid_exists, pids))


def test_long_work_shows_progress(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    list(Workers(None, None, True).run(lambda job, number: time.sleep(0.4), None, 4, "Sleeping"))
    assert "4/4" in capsys.readouterr().err


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, processes=True, threads_per_worker=1, **LOOPBACK) as started:
        yield started


def test_a_cluster_gives_the_same_result(cluster):
    address = cluster.scheduler_address
    pd.testing.assert_frame_equal(frequencies(scheduler=address), frequencies())
    tables = [
        differential_edges(JointGES(), DATA.X, DATA.y, n_subsamples=6, scheduler=at) for at in (address, None)
    ]
    pd.testing.assert_frame_equal(*tables)


def test_the_job_is_sent_once(cluster):
    sent = []

    class Job:
        def __reduce__(self):
            sent.append(True)
            return int, (100,)

    with cluster.get_client() as client:
        results = Workers(None, client, False).run(lambda job, number: job + number, Job(), 20, "Adding")
        assert sorted(results) == list(range(100, 120))
    assert len(sent) == 1


def test_a_worker_that_ends_mid_run_changes_nothing(cluster, tmp_path):
    def task(ended, number):
        if number == 7 and not ended.exists():
            ended.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    workers = Workers(None, cluster.scheduler_address, False)
    assert list(workers.run(task, tmp_path / "ended", 12, "Working")) == list(range(12))
    assert (tmp_path / "ended").exists()


def test_a_cluster_without_workers_says_so_and_waits(monkeypatch, capsys):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("pcalg_joint.analysis.workers._PATIENT_SECONDS", 0.05)
    with (
        distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp://", **LOOPBACK) as empty,
        empty.get_client() as client,
    ):
        threading.Timer(1.5, empty.scale, [1]).start()
        assert list(Workers(None, client, False).run(pow, 2, 3, "Waiting")) == [1, 2, 4]
    assert "The Dask cluster has no workers" in capsys.readouterr().err


def test_a_scheduler_that_is_gone_is_named(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("pcalg_joint.analysis.workers._CONNECT_SECONDS", 0.2)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as closed:
        address = closed.scheduler_address
    with pytest.raises(EngineError, match="No Dask scheduler answers"):
        frequencies(scheduler=address)
