"""A run that is killed while it writes leaves the next one a whole result."""

import os
import stat
import subprocess
import sys

import pytest

from pcalg_joint import InputError
from pcalg_joint.storage import staging
from pcalg_joint.storage.staging import check_destination, recover, staged_file

EARLIER = {"a": "old", "b": "old", "mine": "kept"}
# The steps: the journal, two files aside, two files in.
KILLED_AT_A_STEP = """
import os, pathlib, sys
from pcalg_joint.storage.staging import staged

replace, steps = pathlib.Path.replace, iter(range(int(sys.argv[2]), -1, -1))
def doomed(source, target):
    replace(source, target)
    next(steps) or os._exit(9)
pathlib.Path.replace = doomed
with staged(sys.argv[1], "abc", overwrite=True) as scratch:
    for name in "bc":
        (scratch / name).write_text("new")
    next(steps) or os._exit(9)
"""


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


def kill_a_run(folder, step):
    for name, text in EARLIER.items():
        (folder / name).write_text(text)
    assert subprocess.run([sys.executable, "-c", KILLED_AT_A_STEP, folder, str(step)]).returncode == 9
    assert not {"old", "new"} <= set(contents(folder).values())


@pytest.mark.parametrize("step", range(6))
def test_the_next_run_finds_the_earlier_result(tmp_path, step):
    kill_a_run(tmp_path, step)
    with pytest.raises(InputError, match="already holds 'a', 'b'"):
        check_destination(tmp_path, "abc", overwrite=False)
    assert contents(tmp_path) == EARLIER


def test_so_does_a_run_on_another_machine(tmp_path, monkeypatch):
    kill_a_run(tmp_path, 4)
    monkeypatch.setattr(staging, "_MACHINE", 0)
    monkeypatch.setattr(staging, "_SECONDS_TO_MOVE", 0.1)
    recover(tmp_path)
    assert contents(tmp_path) == EARLIER


def test_a_run_that_is_still_writing_is_left_alone(tmp_path):
    with staged_file(tmp_path / "a", False) as first:
        first.write_text("first")
        with staged_file(tmp_path / "b", False) as second:
            second.write_text("second")
    assert contents(tmp_path) == {"a": "first", "b": "second"}


def test_files_are_staged_under_the_usual_permissions(tmp_path):
    """On Windows a file keeps the permissions of the folder that it was made in."""
    os.mkdir(tmp_path / "usual")
    with staged_file(tmp_path / "a", False) as path:
        path.touch()
        folders = (tmp_path / "usual", path.parent, path.parent.parent)
        assert len({stat.S_IMODE(folder.stat().st_mode) for folder in folders}) == 1
