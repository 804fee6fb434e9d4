"""A fit leaves the user's process as it found it, and starts R only to search with it."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.needs_pcalg

JOB = """
import gc, locale, logging, os, signal, subprocess, sys, warnings
import matplotlib, numba, numpy, pandas, scipy.stats, sklearn.linear_model, sklearn.model_selection
import threadpoolctl

def surroundings():
    child = subprocess.check_output(["env", "-0"], text=True).split("\\0")
    return {
        "child": sorted(line for line in child if not line.startswith(("R_", "_R_"))),
        "environ": {name: value for name, value in os.environ.items() if not name.startswith(("R_", "_R_"))},
        "locale": locale.setlocale(locale.LC_ALL),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "filters": list(warnings.filters),
        "threads": {pool["num_threads"] for pool in threadpoolctl.threadpool_info()},
        "matplotlib": dict.copy(matplotlib.rcParams),
        "logging": (list(logging.root.handlers), logging.getLogger("rpy2").level),
        "collector": (gc.isenabled(), gc.get_threshold()),
        "numpy": numpy.geterr(),
    }

before = surroundings()
from pcalg_joint import JointBIC, JointGES, ges, stability_selection
from pcalg_joint.rsession.session import run
from pcalg_joint.simulate import simulate_groups

rng = numpy.random.default_rng(0)
ges(JointBIC(rng.normal(size=(200, 1)) + rng.normal(size=(200, 25))))
data = simulate_groups(8, [60, 50], random_state=0)
JointGES(time_limit=20).fit(data.X, data.y)
assert "rpy2" not in sys.modules

model = JointGES().fit(data.X, data.y)
assert model.engine_ == "pcalg"
after = surroundings()
assert after == before, [(before[name], after[name]) for name in before if before[name] != after[name]]

assert run("function() requireNamespace('splines') && requireNamespace('Matrix') && det(diag(2)) == 1")[0]
assert JointGES(engine="pcalg").fit(data.X, data.y).graph_ == model.graph_
one, two = (stability_selection(model, data.X, data.y, n_subsamples=4, n_jobs=n) for n in (1, 2))
assert one.frequencies().equals(two.frequencies())
"""


def test_a_fit_on_pcalg_changes_nothing_and_r_and_workers_go_on_working():
    users = {
        "LANG": "C.UTF-8",
        "PAGER": "",
        "EDITOR": "nano",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    done = subprocess.run([sys.executable, "-c", JOB], env=os.environ | users, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
