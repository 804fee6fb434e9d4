"""What reads or writes files. Each function is for `with_arrow`, so it takes and gives plain values."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pcalg_joint
from pcalg_joint.rhost.tables import Object, frame, from_r, named_array, named_list, vector
from pcalg_joint.rsession.classes import r_names


def read_data(source: Any, options: dict[str, Any]) -> Object:
    read = pcalg_joint.read_data(from_r(source), **{name: from_r(own) for name, own in options.items()})
    by_row = {"group": read.y} | {
        name: vars(read)[name] for name in ("subject", "library_size", "sample_names")
    }
    tables = {"covariates": read.covariates, "annotations": read.annotations}
    fields = {
        "x": named_array(read.X),
        **{name: None if own is None else vector(own) for name, own in by_row.items()},
        **{name: None if own is None else frame(own) for name, own in tables.items()},
        "notes": r_names(read.notes),
    }
    return named_list(fields, "pcalgjoint_data")


def read_setting(name: str, path: str, variables: list[str]) -> Any:
    if name == "knowledge":
        return pcalg_joint.read_knowledge(path)
    return (pcalg_joint.read_targets if name == "targets" else pcalg_joint.read_names)(path, known=variables)


def read_edges(path: str) -> Object:
    return frame(pcalg_joint.read_edges(path))


def read_result(path: str) -> bytearray:
    """Any result that `load` opens, of this version or the first, in today's format."""
    return packed(pcalg_joint.load(path))


def write(name: str, saved: bytearray, path: str, options: dict[str, Any]) -> Any:
    """Call one of the package's writers, and give the paths that it wrote."""
    return r_names(getattr(pcalg_joint, name)(unpacked(saved), path, **options) or [path])


def packed(result: Any) -> bytearray:
    """The file that `save` writes. As a raw vector it lets an R object outlive its Python session."""
    with TemporaryDirectory() as folder:
        pcalg_joint.save(result, path := Path(folder, "result"))
        return bytearray(path.read_bytes())


def unpacked(saved: bytearray) -> Any:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "result")).write_bytes(saved)
        return pcalg_joint.load(path)
