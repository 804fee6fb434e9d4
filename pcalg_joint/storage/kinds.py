"""The kinds of value that a saved result can hold, and how each is taken apart and put together again."""

import datetime as dt
import sys
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from scipy import sparse


class Kind(NamedTuple):
    """``build(*parts(value))`` gives the value again. The parts are themselves values that can be saved."""

    type: Any
    parts: Callable[[Any], Any]
    build: Callable[..., Any]


def _as_text(own: type, build: Callable[[str], Any] | None = None) -> Kind:
    return Kind(own, lambda value: [str(value)], build or own)


def _by_attributes(own: type, *names: str) -> Kind:
    return Kind(own, lambda value: [getattr(value, name) for name in names], own)


def _cells(column: pd.Series | pd.Index) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _objects(shape: list[int], items: list[Any]) -> np.ndarray:
    return np.fromiter(items, object, len(items)).reshape(shape)


def _typed_cells(dtype: Any, items: list[Any]) -> Any:
    if dtype == "str":
        try:
            dtype = pd.StringDtype(na_value=np.nan)
        except TypeError:  # before pandas 2.3, columns of text hold objects
            return _objects([len(items)], items)
    return pd.array(items, dtype=dtype)


def _frame_parts(frame: pd.DataFrame) -> list[Any]:
    dtypes = set(frame.dtypes)
    is_matrix = len(dtypes) == 1 and dtypes <= {np.dtype(float), np.dtype(int), np.dtype(bool)}
    cells = frame.to_numpy() if is_matrix else [_cells(column) for _, column in frame.items()]
    return [cells, frame.index, frame.columns, frame.attrs]


def _frame(cells: Any, index: pd.Index, columns: pd.Index, attrs: dict[Any, Any]) -> pd.DataFrame:
    if isinstance(cells, list):
        cells = {position: pd.Series(own, dtype=own.dtype) for position, own in enumerate(cells)}
    frame = pd.DataFrame(cells) if len(columns) else pd.DataFrame(index=index)
    frame.index, frame.columns, frame.attrs = index, columns, attrs
    return frame


def _zone_parts(zone: dt.tzinfo) -> list[Any]:
    """A zone's name or its offset. One with neither becomes UTC, which keeps the instant."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return [name or zone.utcoffset(None) or dt.timedelta(), isinstance(zone, ZoneInfo)]


def _zone(zone: str | dt.timedelta, is_standard: bool) -> dt.tzinfo | None:
    if isinstance(zone, dt.timedelta):
        return dt.timezone(zone)
    # pandas 2 holds its zones in pytz's classes.
    return ZoneInfo(zone) if is_standard else pd.Timestamp(0, tz=zone).tz


def _datetime(text: str, zone: dt.tzinfo | None) -> dt.datetime:
    moment = dt.datetime.fromisoformat(text)
    return moment if zone is None else moment.astimezone(zone)


def _member(module: str, enum: str, name: str, otherwise: Any) -> Any:
    """Opening imports nothing that a file names, so the user's class counts only if it is loaded already."""
    own = vars(sys.modules[module]).get(enum) if module in sys.modules else None
    is_loaded = isinstance(own, type) and issubclass(own, Enum)
    return own.__members__.get(name, otherwise) if own and is_loaded else otherwise


def _member_parts(member: Enum) -> list[Any]:
    otherwise = member.value if member == member.value else str(member)
    return [type(member).__module__, type(member).__name__, member.name, otherwise]


def _seeded(state: Any) -> np.random.BitGenerator:
    known = (np.random.MT19937, np.random.PCG64, np.random.PCG64DXSM, np.random.Philox, np.random.SFC64)
    bits = {own.__name__: own for own in known}[state["bit_generator"]]()
    bits.state = state
    return bits


def _sparse(layout: str, shape: Any, values: Any, rows: Any, columns: Any) -> Any:
    return sparse.coo_array((values, (rows, columns)), shape).asformat(layout)


def _sparse_parts(matrix: Any) -> list[Any]:
    entries = matrix.tocoo()
    return [matrix.format, matrix.shape, entries.data, entries.row, entries.col]


# A value is of the first kind that it is an instance of. The names are part of the format: docs/saving.md.
KINDS = {
    "enum": Kind(Enum, _member_parts, _member),
    "numpy scalar": Kind(np.generic, lambda value: [np.asarray(value)], lambda array: array[()]),
    "float": _as_text(float),
    "tuple": Kind(tuple, list, lambda *items: items),
    "dict": Kind(
        dict, lambda own: [list(own), list(own.values())], lambda *both: dict(zip(*both, strict=True))
    ),
    "set": Kind(set, lambda own: sorted(own, key=repr), lambda *items: set(items)),
    "frozenset": Kind(frozenset, lambda own: sorted(own, key=repr), lambda *items: frozenset(items)),
    "range": _by_attributes(range, "start", "stop", "step"),
    "bytes": Kind(bytes, lambda value: [value.hex()], bytes.fromhex),
    "complex": _as_text(complex),
    "decimal": _as_text(Decimal),
    "fraction": _by_attributes(Fraction, "numerator", "denominator"),
    "uuid": _as_text(UUID),
    "path": _as_text(PurePath, Path),
    "NA": Kind(type(pd.NA), lambda _: [], lambda: pd.NA),
    "NaT": Kind(type(pd.NaT), lambda _: [], lambda: pd.NaT),
    "timestamp": Kind(
        pd.Timestamp,
        lambda value: [value.asm8, value.tz],
        lambda utc, zone: pd.Timestamp(utc, tz="UTC").tz_convert(zone),
    ),
    "pandas timedelta": Kind(pd.Timedelta, lambda value: [value.asm8], pd.Timedelta),
    "period": Kind(
        pd.Period, lambda own: [own.ordinal, own.freqstr], lambda n, freq: pd.Period(ordinal=n, freq=freq)
    ),
    "interval": _by_attributes(pd.Interval, "left", "right", "closed"),
    "datetime": Kind(dt.datetime, lambda value: [value.isoformat(), value.tzinfo], _datetime),
    "date": _as_text(dt.date, dt.date.fromisoformat),
    "time": _as_text(dt.time, dt.time.fromisoformat),
    "timedelta": _by_attributes(dt.timedelta, "days", "seconds", "microseconds"),
    "time zone": Kind(dt.tzinfo, _zone_parts, _zone),
    "object array": Kind(np.ndarray, lambda array: [list(array.shape), array.ravel().tolist()], _objects),
    "sparse": Kind(sparse.sparray | sparse.spmatrix, _sparse_parts, _sparse),
    "categorical": Kind(
        pd.Categorical, lambda own: [own.codes, own.categories, own.ordered], pd.Categorical.from_codes
    ),
    "typed cells": Kind(ExtensionArray, lambda cells: [str(cells.dtype), cells.tolist()], _typed_cells),
    "range index": Kind(
        pd.RangeIndex,
        lambda index: [range(index.start, index.stop, index.step), index.name],
        pd.RangeIndex.from_range,
    ),
    "multi-index": Kind(
        pd.MultiIndex,
        lambda index: [list(index.levels), list(index.codes), list(index.names)],
        lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    ),
    "index": Kind(
        pd.Index,
        lambda index: [_cells(index), index.name],
        lambda cells, name: pd.Index(cells, dtype=cells.dtype, name=name, tupleize_cols=False),
    ),
    "series": Kind(
        pd.Series,
        lambda series: [_cells(series), series.index, series.name],
        lambda cells, index, name: pd.Series(cells, index, cells.dtype, name),
    ),
    "table": Kind(pd.DataFrame, _frame_parts, _frame),
    "generator": Kind(
        np.random.Generator,
        lambda generator: [generator.bit_generator.state],
        lambda state: np.random.Generator(_seeded(state)),
    ),
    "random state": Kind(
        np.random.RandomState,
        lambda generator: [generator.get_state(legacy=False)],
        lambda state: np.random.RandomState(_seeded(state)),
    ),
}
