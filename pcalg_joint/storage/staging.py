"""Writing files whole or not at all, and never over an earlier result unless asked.

Files are written in a hidden scratch folder. Then the earlier ones move aside into it, and the new ones move
out. A journal stands in it meanwhile, so that whoever comes next can undo a killed run's moves.
"""

import json
import os
import platform
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

import psutil

from pcalg_joint.errors import InputError, listed

_SCRATCH = re.compile(r"\.writing-(?P<machine>\d+)-(?P<process>\d{1,9})-[0-9a-f]{8}")
_MACHINE = zlib.crc32(platform.node().encode())
_NEW, _OLD, _JOURNAL = "new", "old", "journal.json"
# A run on another machine cannot be asked whether it lives. These are far longer than it needs.
_SECONDS_TO_MOVE, _SECONDS_TO_WRITE = 5, 3600
_in_use: set[str] = set()


def check_destination(folder: str | PathLike[str], names: Iterable[str], overwrite: bool) -> list[str]:
    """Those of ``names`` that the folder holds, if it can be written to and they may be replaced."""
    folder = Path(folder).expanduser()
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"Cannot write into {folder}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write into {folder}: no permission for {nearest}.")
    recover(folder)
    present = [name for name in names if os.path.lexists(os.path.join(folder, name))]
    folders = [name for name in present if (folder / name).is_dir()]
    if folders:
        raise InputError(f"Cannot write {listed(folders)} in {folder}: a folder has that name.")
    if present and not overwrite:
        raise InputError(
            f"{folder} already holds {listed(present, 3)}. Choose another place, or replace the earlier "
            "result with `overwrite`."
        )
    return present


@contextmanager
def staged(folder: str | PathLike[str], names: Iterable[str], overwrite: bool) -> Iterator[Path]:
    """A scratch folder whose files, once all are written, take the place of ``names`` in ``folder``.

    Any of ``names`` that is not written anew is removed, so that two results never mix. Other files stay.
    """
    folder, names = Path(folder).expanduser(), list(names)
    check_destination(folder, names, overwrite)
    is_new = not folder.exists()
    # Not tempfile's: on Windows, files keep its owner-only permissions when they move out.
    scratch = folder / f".writing-{_MACHINE}-{os.getpid()}-{secrets.token_hex(4)}"
    try:
        _in_use.add(scratch.name)
        (scratch / _NEW).mkdir(parents=True)
        (scratch / _OLD).mkdir()
        yield scratch / _NEW
        # Another run may have finished meanwhile.
        _swap(scratch, check_destination(folder, names, overwrite))
    finally:
        _in_use.discard(scratch.name)
        _clear_away(scratch)
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # only if it is empty


@contextmanager
def staged_file(path: str | PathLike[str], overwrite: bool) -> Iterator[Path]:
    """A scratch path whose file, once written, takes the place of ``path``."""
    path = Path(path)
    with staged(path.parent, [path.name], overwrite) as scratch:
        yield scratch / path.name


def recover(folder: Path) -> None:
    """Put back the result that a killed run was replacing, and remove that run's scratch folder."""
    for scratch in folder.glob(".writing-*"):
        owner = _SCRATCH.fullmatch(scratch.name)
        if owner and not (scratch.name in _in_use or scratch.is_symlink() or (scratch / _OLD).is_symlink()):
            with suppress(OSError):  # another user's, or gone meanwhile
                has_ended = int(owner["machine"]) == _MACHINE and not psutil.pid_exists(int(owner["process"]))
                if has_ended or _has_stalled(scratch):
                    _clear_away(scratch)


def _has_stalled(scratch: Path) -> bool:
    deadline = time.monotonic() + _SECONDS_TO_MOVE
    while (scratch / _JOURNAL).exists():
        if time.monotonic() > deadline:
            return True
        time.sleep(0.05)
    return (
        time.time() - max(path.stat().st_mtime for path in (scratch, *scratch.iterdir())) > _SECONDS_TO_WRITE
    )


def _swap(scratch: Path, earlier: list[str]) -> None:
    folder, written = scratch.parent, sorted(os.listdir(scratch / _NEW))
    if len(written) == 1 and set(earlier) <= set(written):
        (scratch / _NEW / written[0]).replace(folder / written[0])  # one move is whole by itself
        return
    (scratch / "draft").write_text(json.dumps(written))
    (scratch / "draft").replace(scratch / _JOURNAL)
    for name in earlier:
        (folder / name).replace(scratch / _OLD / name)
    for name in written:
        (scratch / _NEW / name).replace(folder / name)
    (scratch / _JOURNAL).unlink()


def _clear_away(scratch: Path) -> None:
    """Undo an unfinished swap, and remove the scratch folder. This too may be killed and run again."""
    folder = scratch.parent
    if (scratch / _JOURNAL).exists():
        for name in set(json.loads((scratch / _JOURNAL).read_text())) & set(os.listdir(folder)):
            if not (scratch / _NEW / name).exists():
                (folder / name).replace(scratch / _NEW / name)
        for name in os.listdir(scratch / _OLD):
            (scratch / _OLD / name).replace(folder / name)
        (scratch / _JOURNAL).unlink()
    shutil.rmtree(scratch, ignore_errors=True)
