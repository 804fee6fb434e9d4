"""Compiled code runs whatever the state of its cache."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULE = """
from pcalg_joint.compiled import entry

@entry
def double(x):
    return 2 * x
"""
# Python ignores the signal, so each write past the limit raises OSError, as under a full quota.
FULL_QUOTA = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


@pytest.fixture
def cache_hits(tmp_path):
    (tmp_path / "tiny.py").write_text(MODULE)
    (tmp_path / "tmp").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    home = str(tmp_path / "home")
    environment |= {"HOME": home, "XDG_CACHE_HOME": home, "TMPDIR": str(tmp_path / "tmp")}
    environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(ROOT)])

    def run(preparation=""):
        program = f"{preparation}\nfrom tiny import double\nprint(double(21), len(double.stats.cache_hits))"
        done = subprocess.run([sys.executable, "-B", "-c", program], env=environment, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        answer, hits = map(int, done.stdout.split())
        assert answer == 42
        return hits

    return run


def test_a_read_only_install_caches_in_a_private_temporary_folder(tmp_path, cache_hits):
    # A file in a folder's place stops root too, which permissions do not.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert [cache_hits(), cache_hits()] == [0, 1]
    (folder,) = (tmp_path / "tmp").iterdir()
    folder.chmod(0o777)
    assert cache_hits() == 0


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_cache_is_made_again_even_after_a_full_quota(tmp_path, cache_hits, suffix):
    cache_hits()
    (path,) = tmp_path.glob(f"__pycache__/*.{suffix}")
    os.truncate(path, path.stat().st_size // 2)
    assert [cache_hits(FULL_QUOTA if suffix == "nbi" else ""), cache_hits()] == [0, suffix == "nbc"]


def test_long_compiling_shows_that_it_is_getting_on(monkeypatch, capsys):
    from numba import njit

    monkeypatch.setattr("pcalg_joint.compiled._SECONDS_BETWEEN_SIGNS", -1)

    def double(x):
        return 2 * x

    double.__module__ = "pcalg_joint.compiled"
    assert njit(double)(2) == 4
    assert "still compiling" in capsys.readouterr().err
