"""A result as JSON and plain arrays, and back. Records are walked, so a new one needs no work here."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import cache, cached_property
from importlib import import_module
from typing import Any

import numpy as np

from pcalg_joint.errors import InputError, listed, warn_user
from pcalg_joint.storage.kinds import KINDS

_PACKAGE = "pcalg_joint."
# Where the records of a result are defined. A file can name no other class, and no function at all.
_HOMES = {
    "data",
    "graphs",
    "prepare",
    "scores",
    "search",
    "selection",
    "support",
    "screens",
    "jesc",
    "pipeline",
}
_HOMES |= {"estimators", "analysis", "storage"}
# Shorter tuples are written where they stand. Longer ones are names, which every graph of a result shares.
_LONGEST_REPEATED = 8
_PLAIN: dict[type, type] = {str: str, int: int, Mapping: dict, Collection: list}


def encode(result: Any) -> tuple[list[Any], list[np.ndarray]]:
    """Entries for JSON, each of which refers only to earlier ones, with the result last; and their arrays."""
    encoder = _Encoder()
    encoder.entries.append(encoder.encode(result))
    if encoder.as_text:
        warn_user(f"Labels or settings of type {listed(sorted(encoder.as_text))} are saved as text.")
    return encoder.entries, encoder.arrays


def decode(entries: list[Any], array_at: Callable[[int], np.ndarray]) -> Any:
    """The result that `encode` took apart. No constructor of a record runs."""
    done: list[Any] = []

    def decoded(entry: Any) -> Any:
        if isinstance(entry, list):
            return [decoded(item) for item in entry]
        if not isinstance(entry, dict):
            return entry
        if "entry" in entry:
            return done[entry["entry"]]
        if "array" in entry:
            return _as_it_was(array_at(entry["array"]), entry)
        if "record" in entry:
            return _record(entry["record"], {name: decoded(item) for name, item in entry["fields"].items()})
        return KINDS[entry["kind"]].build(*decoded(entry["parts"]))

    for entry in entries:
        done.append(decoded(entry))
    return done[-1]


class _Encoder:
    def __init__(self) -> None:
        self.entries: list[Any] = []
        self.arrays: list[np.ndarray] = []
        self.as_text: set[str] = set()
        # Each value is held, so that no other can take its id.
        self._seen: dict[int, tuple[Any, Any]] = {}

    def encode(self, value: Any) -> Any:
        own: type = type(value)
        if value is None or own in (str, int, bool) or (own is float and math.isfinite(value)):
            return value
        if own is list:
            return [self.encode(item) for item in value]
        if id(value) in self._seen:
            return self._seen[id(value)][1]
        entry = self._entry(value)
        is_shared = isinstance(value, np.ndarray) or _saved_class(own) is not None
        if is_shared or (own is tuple and len(value) > _LONGEST_REPEATED):
            self.entries.append(entry)
            entry = {"entry": len(self.entries) - 1}
            self._seen[id(value)] = value, entry
        return entry

    def _entry(self, value: Any) -> Any:
        own: type = type(value)
        if record := _saved_class(own):
            fields = {name: self.encode(item) for name, item in _fields(value).items()}
            return {
                "record": f"{record.__module__.removeprefix(_PACKAGE)}.{record.__name__}",
                "fields": fields,
            }
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.arrays.append(value)
            flags = {"read_only": not value.flags.writeable, "aligned": value.dtype.isalignedstruct}
            return {"array": len(self.arrays) - 1} | {name: True for name, is_set in flags.items() if is_set}
        if kind := _kind_of(own):
            return {"kind": kind, "parts": [self.encode(part) for part in KINDS[kind].parts(value)]}
        return self.encode(self._stand_in(value))

    def _stand_in(self, value: Any) -> Any:
        """The nearest plain value to one of a class of the user's."""
        for general, plain in _PLAIN.items():
            if isinstance(value, general):
                return plain(value)
        if callable(value) or not isinstance(value, Hashable):
            raise InputError(f"A {type(value).__name__} cannot be saved. Save a fit or an analysis.")
        self.as_text.add(type(value).__name__)
        return str(value)


@cache
def _kind_of(own: type) -> str | None:
    return next((name for name, kind in KINDS.items() if issubclass(own, kind.type)), None)


@cache
def _saved_class(own: type) -> type | None:
    """The class that a value is saved as, if it is a record: a user's subclass is saved as ours."""
    return next((base for base in own.__mro__ if _is_home(base.__module__)), None)


def _is_home(module: str) -> bool:
    return module.startswith(_PACKAGE) and module.split(".")[1] in _HOMES


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, tuple):
        return record._asdict()  # type: ignore[attr-defined]
    own = type(record)
    names = vars(record) if hasattr(record, "__dict__") else record.__slots__
    # What is built when first read is built again, so that a file does not depend on what has been read.
    return {n: getattr(record, n) for n in names if not isinstance(getattr(own, n, None), cached_property)}


def record_class(module: str, name: str) -> type | None:
    """The class that a file names, if it is one of the package's records."""
    own = vars(import_module(module)).get(name) if _is_home(module) else None
    return own if isinstance(own, type) and _is_home(own.__module__) else None


def _record(name: str, fields: dict[str, Any]) -> Any:
    own = record_class(*(_PACKAGE + name).rsplit(".", 1))
    if own is None:
        raise ValueError(f"{name} is not one of the package's records")
    if issubclass(own, tuple):
        return own(**fields)
    record: Any = object.__new__(own)
    for field, value in fields.items():
        if field.startswith("__"):
            raise ValueError(f"{name} has no field {field}")
        object.__setattr__(record, field, value)
    return record


def _as_it_was(array: np.ndarray, entry: dict[str, Any]) -> np.ndarray:
    """The npy format keeps neither flag, and numba would compile anew for an array that differs in one."""
    if entry.get("aligned"):
        array = array.astype(np.dtype([(n, array.dtype[n]) for n in array.dtype.names or ()], align=True))
    array.flags.writeable = not entry.get("read_only")
    return array
