"""Save a result in one file, and open it again. docs/saving.md describes the format."""

import json
import pickle
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pcalg_joint import __version__
from pcalg_joint.data.limits import check_memory
from pcalg_joint.errors import InputError, PcalgJointError
from pcalg_joint.storage.encoding import decode, encode
from pcalg_joint.storage.folders import holds_tables, read_tables
from pcalg_joint.storage.pickles import read_pickle
from pcalg_joint.storage.staging import recover, staged_file

SAVED_RESULT = "result.pcalgjoint"
_FORMAT, _VERSION, _INDEX = "pcalg-joint", 2, "result.json"


def save(result: Any, path: str | PathLike[str], overwrite: bool = False) -> None:
    """Save a fit or an analysis, so that `load` gives it back exactly.

    Parameters
    ----------
    result : fitted estimator, result of an analysis, Graph, or a dict or list of those
    path : path
        The file, by custom ending in ``.pcalgjoint``.
    overwrite : bool
        Whether a file that is already there may be replaced.

    Examples
    --------
    >>> from pcalg_joint import Graph
    >>> path = getfixture("tmp_path") / "chain.pcalgjoint"
    >>> save(Graph("ABC", [("A", "B"), ("B", "C")]), path)
    >>> load(path)
    Graph(3 nodes, 2 edges: A -> B, B -> C)
    """
    if isinstance(result, str | PathLike):
        raise InputError("The result comes first, and then the path: save(result, path).")
    with staged_file(path, overwrite) as scratch:
        write_archive(result, scratch)


def write_archive(result: Any, path: Path) -> None:
    """Write the file in place, for a caller that has staged it. The same result gives the same bytes."""
    entries, arrays = encode(result)
    index = {"format": _FORMAT, "version": _VERSION, "written_by": __version__, "entries": entries}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(index), zipfile.ZIP_DEFLATED, 1)
        # Arrays of estimates hardly compress.
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"arrays/{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | PathLike[str]) -> Any:
    """Open a saved result. No code in the file is run, and the data are not needed.

    Parameters
    ----------
    path : path
        A file from `save`, a results folder, or a pickle made with version 0.1.0.

    Returns
    -------
    object
        What was saved: for a fit, the fitted estimator. A folder of version 0.1.0 gives its tables.
    """
    path = Path(path).expanduser()
    if path.is_dir():
        recover(path)
        if (path / SAVED_RESULT).is_file():
            path /= SAVED_RESULT
    if not (path.is_file() or holds_tables(path)):
        raise InputError(f"There is no saved result at {path}.")
    try:
        if path.is_dir():
            return read_tables(path)
        with path.open("rb") as file:
            is_pickle = file.read(1) == pickle.PROTO or path.suffix == ".gz"
        return read_pickle(path) if is_pickle else _read_archive(path)
    except (PcalgJointError, PermissionError):
        raise
    except Exception as error:  # a damaged file can fail in any part of any library
        raise InputError(f"{path} is damaged, or is not a result that pcalg-joint saved: {error}") from error


def _read_archive(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        check_memory(sum(member.file_size for member in archive.infolist()), f"Opening {path}", "")
        index = json.loads(archive.read(_INDEX))
        if index["format"] != _FORMAT or index["version"] < _VERSION:
            raise ValueError("its format is unknown")
        if index["version"] > _VERSION:
            raise InputError(
                f"{path} was saved by pcalg-joint {index['written_by']}, in a newer format than this "
                f"version, {__version__}, can read. Update pcalg-joint."
            )

        def array_at(number: int) -> np.ndarray:
            with archive.open(f"arrays/{number}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        return decode(index["entries"], array_at)
