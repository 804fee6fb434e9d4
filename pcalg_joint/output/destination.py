"""Writing files whole or not at all, and never over an earlier result unless asked."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from pcalg_joint.errors import InputError, listed

# Whatever any kind of result writes, so that the files of two runs never stand side by side.
RESULT_FILES = (
    "edges.csv",
    "union.csv",
    "report.html",
    "networks.graphml",
    "run.json",
    "networks.svg",
    "weights.svg",
    "stability.svg",
    "probabilities.csv",
    "diagnostics.csv",
    "differences.csv",
    "intervals.csv",
    "contrasts.csv",
    "frequencies.csv",
    "group_frequencies.csv",
    "hubs.csv",
    "methods.csv",
)


def check_destination(folder: str | PathLike[str], names: Iterable[str], overwrite: bool) -> list[str]:
    """Those of ``names`` that the folder holds, if it can be written to and they may be replaced."""
    folder = Path(folder).expanduser()
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"Cannot write into {folder}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write into {folder}: no permission for {nearest}.")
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
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as made:
            scratch = Path(made)
            yield scratch
            # Another run may have finished meanwhile.
            earlier = check_destination(folder, names, overwrite)
            aside = [(folder / name, scratch / f"{scratch.name}-{i}") for i, name in enumerate(earlier)]
            _move_all([*aside, *((path, folder / path.name) for path in sorted(scratch.iterdir()))])
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise


@contextmanager
def staged_file(path: str | PathLike[str], overwrite: bool) -> Iterator[Path]:
    """A scratch path whose file, once written, takes the place of ``path``."""
    path = Path(path)
    with staged(path.parent, [path.name], overwrite) as scratch:
        yield scratch / path.name


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or, after an error or Ctrl-C, none."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.replace(source)
        raise
