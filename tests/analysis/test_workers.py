import os
import signal
import subprocess
import sys
import time

import joblib
import pandas as pd
import psutil
import pytest

from pcalg_joint import EngineError, JointGES, differential_edges, stability_selection
from pcalg_joint.analysis.forked import run_forked
from pcalg_joint.analysis.workers import Workers
from pcalg_joint.simulate import simulate_groups

DATA = simulate_groups(10, [50, 40], private_edges=3, random_state=0)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")


def frequencies(estimator=JointGES, **settings):
    return stability_selection(estimator(), DATA.X, DATA.y, n_subsamples=12, **settings).frequencies()


@linux_only
def test_forked_workers_share_the_tasks():
    results = list(run_forked(lambda number: (number, os.getpid(), time.sleep(0.05)), 20, 3))
    assert sorted(number for number, _, _ in results) == list(range(20))
    assert len({pid for _, pid, _ in results}) > 1


@linux_only
def test_a_killed_workers_tasks_are_done_again():
    parent = os.getpid()

    def task(number):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.05)
        return number

    assert sorted(run_forked(task, 8, 2)) == list(range(8))


@linux_only
def test_an_exception_in_a_worker_arrives_as_itself():
    with pytest.raises(ZeroDivisionError):
        list(run_forked(lambda number: time.sleep(0.05) or 1 / (number - 1), 6, 2))


@linux_only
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
        assert process.communicate(timeout=60)[1].count("KeyboardInterrupt") == 1
    assert process.pid in pids
    assert not any(map(psutil.pid_exists, pids))


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblibs_backends_agree(backend, monkeypatch):
    monkeypatch.setattr("pcalg_joint.analysis.workers.may_fork", lambda: False)
    with joblib.parallel_config(backend=backend, n_jobs=2):
        table = frequencies()
    pd.testing.assert_frame_equal(table, frequencies())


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
    parent, fits, ended = os.getpid(), tmp_path / "fits", tmp_path / "ended"

    class Doomed(JointGES):
        def fit(self, X, y=None):
            with fits.open("a") as log:
                log.write(".")
                is_time = log.tell() > 10
            if is_time and os.getpid() != parent and not ended.exists():
                ended.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().fit(X, y)

    table = frequencies(Doomed, scheduler=cluster.scheduler_address)
    assert ended.exists()
    pd.testing.assert_frame_equal(table, frequencies())


def test_a_scheduler_that_is_gone_is_named(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("pcalg_joint.analysis.workers._CONNECT_SECONDS", 0.2)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as closed:
        address = closed.scheduler_address
    with pytest.raises(EngineError, match="No Dask scheduler answers"):
        frequencies(scheduler=address)
