"""What a user asks of a file, and what one file gives."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from pcalg_joint.data.files.table import Table
from pcalg_joint.errors import InputError, listed, unknown_name


@dataclass(frozen=True)
class Request:
    """The arguments of `read_data` that bear on a single file. ``labels`` are the group and covariates."""

    labels: tuple[str, ...]
    samples: Table | None
    variables: list[str] | None
    exclude: tuple[str, ...]
    keep: tuple[str, ...]
    genes_in_rows: bool
    decimal: str | None

    @property
    def named(self) -> set[str]:
        """Names that the user has declared to be variables."""
        return {*(self.variables or ()), *self.keep}

    def choose(self, origin: str, names: Sequence[str], samples: Collection[str] = ()) -> list[int]:
        """The positions of the names that may be variables: those listed, or else all, less the excluded."""
        known = set(names)
        kept = [name for name in self.keep if name not in samples]
        absent = [name for name in (*(self.variables or ()), *kept) if name not in known]
        if absent:
            others = f" Also absent: {listed(absent[1:])}." if absent[1:] else ""
            raise InputError(f"{origin}: {unknown_name(absent[0], known, 'variable')}{others}")
        wanted = (known if self.variables is None else self.named) - set(self.exclude)
        return [j for j, name in enumerate(names) if name in wanted]


@dataclass
class Measurements:
    """Samples by variables (an array, a sparse matrix or an HDF5 dataset), and what describes the samples.

    ``names`` belong to the matrix's ``columns``. ``annotations`` have a row per sample.
    ``seen`` are all names in the file, against which a user's exclusions are checked.
    ``from_table`` says that the variables were columns of a table, among which annotations may hide.
    The first ``n_ahead`` of them stood before a column of labels or text, and
    ``starts_with_labels`` says that all of them stood after one.
    ``sample_columns`` are the columns that were taken for samples without a sheet to confirm it.
    """

    origin: str
    matrix: Any
    columns: list[int]
    names: list[str]
    annotations: list[Table]
    seen: set[str]
    notes: list[str] = field(default_factory=list)
    from_table: bool = False
    n_ahead: int = 0
    starts_with_labels: bool = False
    sample_columns: Sequence[str] = ()

    def note_left_out(self, reason: str, names: Sequence[str]) -> None:
        """Tell the user of those columns that have a name."""
        if any(names):
            self.notes.append(f"Columns left out ({reason}): {listed(filter(None, names))}.")

    def drop(self, positions: Sequence[int]) -> None:
        """Forget the variables at these positions of ``names``."""
        for position in sorted(positions, reverse=True):
            del self.columns[position], self.names[position]


def refuse_repeats(origin: str, names: Sequence[str], what: str, among: Sequence[str] | None = None) -> None:
    """Refuse any of ``among`` (by default, any name) that occurs more than once in ``names``."""
    counts = Counter(names)
    repeated = [name for name in dict.fromkeys(names if among is None else among) if counts[name] > 1]
    if repeated:
        raise InputError(f"{origin} has duplicate {what} names: {listed(repeated)}. Rename or remove them.")
