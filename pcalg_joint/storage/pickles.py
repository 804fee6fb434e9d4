"""Open a pickled result without calling anything but the constructors that a result is made of."""

import gzip
import pickle
from pathlib import Path
from typing import Any

from pcalg_joint.errors import InputError
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.storage.encoding import record_class

# By library, since NumPy and pandas move their helpers between versions.
_ALLOWED = {
    "builtins": "bytearray bytes complex dict frozenset list object range set slice tuple",
    "_codecs": "encode",
    "copyreg": "_reconstructor",
    "collections": "OrderedDict defaultdict",
    "datetime": "date datetime time timedelta timezone",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "uuid": "UUID",
    "pytz": "_p _UTC",
    "zoneinfo": "ZoneInfo",
    "numpy": """dtype ndarray scalar _frombuffer _reconstruct __bit_generator_ctor __generator_ctor
        __randomstate_ctor __pyx_unpickle_SeedSequence SeedSequence MT19937 PCG64""",
    "pyarrow": "_restore_array chunked_array py_buffer type_for_alias",
    "pandas": """DataFrame Series BlockManager SingleBlockManager _unpickle_block __pyx_unpickle_NDArrayBacked
        Index RangeIndex MultiIndex CategoricalIndex DatetimeIndex TimedeltaIndex PeriodIndex IntervalIndex
        _new_Index _new_DatetimeIndex _new_IntervalIndex __pyx_unpickle_IntervalMixin
        ArrowStringArray ArrowStringArrayNumpySemantics StringArray StringArrayNumpySemantics StringDtype NA
        Categorical CategoricalDtype DatetimeArray DatetimeTZDtype TimedeltaArray PeriodArray PeriodDtype
        IntervalArray IntervalDtype Interval Period _unpickle_timestamp _timedelta_unpickle _nat_unpickle
        Day Hour Week MonthEnd QuarterEnd YearEnd""",
}


def read_pickle(path: Path) -> Any:
    """The result in a pickle, which may be compressed as ``.gz``."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return _Unpickler(file).load()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        library = module.partition(".")[0]
        if (module, name) == ("builtins", "getattr"):
            return _constructor
        if name in _ALLOWED.get(library, "").split() and not {"__main__", "tests"} & set(module.split(".")):
            return super().find_class(module, name)
        if record := record_class(module, name):
            return record
        raise InputError(
            f"This pickle would call {module}.{name}, which is no part of a result, so it was not opened. "
            "If you trust the file, open it with pickle.load or joblib.load, and then save it."
        )


def _constructor(own: Any, name: str) -> Any:
    """Stands in for getattr, by which a pickle names a class method."""
    is_zone = getattr(own, "__name__", None) == "ZoneInfo" and name == "_unpickle"
    if not (is_zone or (own is Graph and name == "from_indices")):
        raise pickle.UnpicklingError(f"{name} is not a constructor of a result")
    return getattr(own, name)
