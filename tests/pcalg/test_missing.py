"""Without R, pcalg or a fitting rpy2, "auto" runs and "pcalg" names the command that mends it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

JOB = """
import sys
import numpy as np
from pcalg_joint import EngineError, JointBIC, ges
from pcalg_joint.rsession.doctor import diagnose

x = np.random.default_rng(0).normal(size=(200, 2)) @ [[1, 1], [0, 1]]
assert ges(JointBIC(x)).n_edges == 1
r = sys.modules.get("rpy2.rinterface_lib.embedded")
assert may_start_r or not (r and r.isinitialized())
try:
    ges(JointBIC(x), engine="pcalg")
except EngineError as error:
    assert [finding.detail for finding in diagnose() if not finding.ok] == [str(error)]
    print(error)
"""


def message_after(preparation, may_start_r=False, **environment):
    done = subprocess.run(
        [sys.executable, "-c", f"import os, sys\nmay_start_r = {may_start_r}\n{preparation}\n{JOB}"],
        env={**os.environ, **environment},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stderr.splitlines() if "compiling" not in line] == []
    return done.stdout


def test_no_rpy2():
    assert "pip install rpy2" in message_after("sys.modules['rpy2'] = None")


@pytest.mark.needs_pcalg
def test_no_r(tmp_path):
    assert "R was not found" in message_after("os.environ.pop('R_HOME', None)", PATH=str(tmp_path))


@pytest.mark.needs_pcalg
def test_no_pcalg(tmp_path):
    (tmp_path / "profile.R").write_text('assign(".lib.loc", .Library, environment(.libPaths))\n')
    preparation = f"sys.prefix = {str(tmp_path)!r}"
    assert 'install("pcalg")' in message_after(preparation, R_PROFILE_USER=str(tmp_path / "profile.R"))


@pytest.mark.needs_pcalg
def test_pcalg_that_does_not_load(tmp_path):
    (tmp_path / "pcalg").mkdir()
    (tmp_path / "pcalg" / "DESCRIPTION").write_text("Package: pcalg\nVersion: 2.7-12\n")
    assert 'install("pcalg")' in message_after("", may_start_r=True, R_LIBS=str(tmp_path))


def test_rpy2_that_does_not_load_is_silent_until_asked_for(tmp_path):
    (tmp_path / "rpy2").mkdir()
    (tmp_path / "rpy2" / "__init__.py").write_text(
        "import logging\n"
        "logging.getLogger('rpy2.rinterface_lib.openrlib').warning('Error importing in API mode')\n"
        "raise RuntimeError('symbol R_getVar not found')\n"
    )
    message = message_after(f"sys.path.insert(0, {str(tmp_path)!r})", R_HOME=str(tmp_path))
    assert "R_getVar" in message
    assert "pip install 'rpy2<3.6'" in message


def test_rpy2_is_never_loaded_inside_r():
    as_reticulate = """
os.environ["R_SESSION_INITIALIZED"] = f'PID={os.getpid()}:NAME="reticulate"'
import atexit
atexit.register(lambda: print("rpy2 loaded:", "rpy2" in sys.modules))
"""
    message = message_after(as_reticulate)
    assert "library(pcalgjoint)" in message
    assert "rpy2 loaded: False" in message
