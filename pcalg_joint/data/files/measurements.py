"""What a user asks of a file, and what one file gives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.data.files.table import Table
from pcalg_joint.errors import InputError, listed


@dataclass(frozen=True)
class Request:
    """The arguments of `read_data` that bear on a single file.

    ``labels`` are the columns that have a role: the group, covariates, subject and library size.
    """

    labels: tuple[str, ...]
    samples: Table | None
    variables: list[str] | None
    top: int | None
    exclude: frozenset[str]
    keep: tuple[str, ...]
    genes_in_rows: bool
    decimal: str | None

    @property
    def named(self) -> set[str]:
        """Names that the user has declared to be variables."""
        return {*(self.variables or ()), *self.keep} - self.exclude

    def wanted(self, names: Sequence[str]) -> list[int]:
        """The positions of the names that the user lists, or of all if there is no list."""
        named = self.named
        return [j for j, name in enumerate(names) if self.variables is None or name in named]


@dataclass
class Measurements:
    """Samples by variables (an array, a sparse matrix, or either on disk), and what describes the samples.

    Only the matrix's ``rows`` and ``columns`` count, and ``names`` belong to those columns.
    ``samples`` (their IDs) and ``annotations`` have a row for each of the matrix's.
    ``seen`` are all names in the file, against which a user's exclusions are checked.
    ``header`` is that of a table with samples in rows. Its ``empty`` columns have no value, and those
    ``set_aside`` are named like IDs or derived values.
    ``scale`` is "logarithms" or "intensities" where the file says so. ``label`` is the file's group, if any.
    ``notes`` maps what the user is told to whether it deserves a warning.
    """

    origin: str
    matrix: Any
    columns: list[int]
    names: list[str]
    seen: set[str]
    samples: pd.Series | None = None
    annotations: list[Table] = field(default_factory=list)
    header: Sequence[str] = ()
    empty: frozenset[str] = frozenset()
    set_aside: Sequence[str] = ()
    scale: str | None = None
    label: str | None = None
    notes: dict[str, bool] = field(default_factory=dict)
    rows: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.rows = np.arange(self.matrix.shape[0])

    def note(self, sentence: str, warn: bool = False) -> None:
        """Tell the user."""
        self.notes[sentence] = warn

    def note_left_out(self, reason: str, names: Sequence[str], warn: bool = False) -> None:
        """Tell the user of those columns that have a name."""
        if any(names):
            self.note(f"Columns left out ({reason}): {listed(filter(None, names), most=30)}.", warn)

    def keep_rows(self, is_kept: np.ndarray) -> None:
        """Forget the samples that a mask over all of the matrix's rows leaves out."""
        self.rows = self.rows[is_kept[self.rows]]

    def drop(self, names: set[str] | frozenset[str]) -> None:
        """Forget these variables."""
        if names:
            kept = [i for i, name in enumerate(self.names) if name not in names]
            self.columns, self.names = [self.columns[i] for i in kept], [self.names[i] for i in kept]


def refuse_repeats(origin: str, names: Sequence[str], what: str, among: Sequence[str] | None = None) -> None:
    """Refuse any of ``among`` (by default, any name) that occurs more than once in ``names``."""
    counts = Counter(names)
    repeated = [name for name in dict.fromkeys(names if among is None else among) if counts[name] > 1]
    if repeated:
        raise InputError(f"{origin} has duplicate {what} names: {listed(repeated)}. Rename or remove them.")


def distinct_names(symbols: pd.Series, ids: pd.Series) -> pd.Series:
    """Gene symbols, with the gene's ID in place of a blank one and after one that repeats."""
    return symbols.mask(symbols.duplicated(keep=False), symbols + "_" + ids).mask(symbols == "", ids)
