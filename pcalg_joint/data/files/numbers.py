"""Cells into numbers, under one decimal mark for the whole table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcalg_joint.data.files.table import Table, trimmed
from pcalg_joint.errors import InputError

# What programs write for no value: spreadsheets' errors, in their commoner languages, and pandas' marks.
NO_VALUE = (
    *("", "<NA>", "NaN", "nan", "#N/A", "#N/A!", "#NV", "#N/D", "#N/B", "#ERROR!", "#SPILL!", "#CALC!"),
    *("#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#BEZUG!", "#WERT!", "#VALEUR!", "#VALOR!"),
    # TCGA, cBioPortal and the GDC
    *("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Not Reported]", "[Unknown]"),
    *("[Discrepancy]", "[Pending]", "[Completed]", "'--"),
)
MISSING = (*NO_VALUE, "NA", "N/A", "n/a", "na", "NULL", "null", "None", ".")
NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
# A number whose mark cannot be grouping thousands.
_PLAIN_MARK = re.compile(r"-?(?![1-9]\d{0,2}[.,]\d{3}$)\d+([.,])\d+([eE][-+]?\d+)?")
_PLAIN = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"
_SPACES = "[ \u00a0\u202f']"
# Numbers with a unit, a bound or brackets: a column of them is a measurement, not a label.
_DECORATED = r"^[^\pL\pN]*\d+([.,]\d+\D*|\s*%)$"
_FRACTION = r"^[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?$"
# 1.234 and 1,234 show nothing: either mark may be grouping thousands.
_UNCLEAR = r"[1-9]\d{{0,2}}[{}]\d{{3}}"
# Values that were rounded to three decimals are hardly ever whole, and counts under 1,000 often are.
_TELLING_SHARE = 0.1
_SAMPLED_CELLS, _SAMPLED_COLUMNS = 2000, 100
_CELLS_AT_ONCE = 1 << 17
_TEXT = pa.string()


@dataclass(frozen=True)
class Notation:
    """A decimal mark. ``certain`` says that the other mark can only be grouping thousands."""

    decimal: str
    certain: bool


def find_notation(
    table: Table, positions: Sequence[int], decimal: str | None, strict: bool = True
) -> Notation:
    """The notation that the cells show, unless ``decimal`` is given. If ``strict``, doubt is an error."""
    if decimal is not None or not positions:
        return Notation(decimal or ".", certain=True)
    written = [table.columns[j] for j in positions if not _is_numeric(table.columns[j])]
    columns = written[:: max(1, len(written) // _SAMPLED_COLUMNS)]
    # Mostly the first row settles it. A cell with the other mark is then refused as not a number.
    marks = [plain[1] for column in columns if (plain := _PLAIN_MARK.fullmatch(str(column[0].as_py())))]
    if not columns or (2 * len(marks) > len(columns) and len(set(marks)) == 1):
        return Notation(marks[0] if marks else ".", certain=True)
    rows = np.linspace(0, len(table) - 1, min(len(table), _SAMPLED_CELLS // len(columns))).astype(int)
    sample = trimmed(_joined(pa.table(columns, names=[""] * len(columns)).take(rows).columns))
    if shown := _shown_notation(sample):
        return shown
    # In a table of counts, the few cells that show the mark may be anywhere.
    step = max(1, _CELLS_AT_ONCE // len(table))
    unclear = None
    for start in range(0, len(written), step):
        marked = _with_a_mark(_joined(written[start : start + step]))
        if shown := _shown_notation(marked):
            return shown
        unclear = unclear or next(iter(marked.filter(_match(marked, _UNCLEAR.format("."))).to_pylist()), None)
    if strict and unclear and pc.mean(_match(sample, r"\d{2,3}")).as_py() > _TELLING_SHARE:
        raise InputError(
            f"{table.origin} mixes whole numbers with values such as {unclear!r}, whose point "
            "may mark decimals or thousands. Say which mark is decimal with `decimal`."
        )
    return Notation(".", certain=False)


def _with_a_mark(cells: pa.Array) -> pa.Array:
    text = bytes(cells.buffers()[2] or b"")
    if b"." not in text and b"," not in text:
        return cells[:0]
    return trimmed(cells.filter(pc.match_substring_regex(cells, "[.,]")))


def _match(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, rf"^[-+\x{{2212}}]?({pattern})$")


def _shown_notation(cells: pa.Array) -> Notation | None:
    """The notation of the cells whose marks leave no doubt, if there are any."""
    if not len(cells):
        return None
    points, commas = (
        _match(cells, rf"(\d{{1,3}}([{other}]\d{{3}})+|(\d|{_SPACES})*)[{mark}]\d+([eE][-+]?\d+)?").true_count
        - _match(cells, _UNCLEAR.format(mark)).true_count
        + _match(cells, rf"[1-9]\d{{0,2}}([{other}]\d{{3}}){{2,}}").true_count
        for mark, other in (".,", ",.")
    )
    if not points and not commas:
        return None
    return Notation("," if commas > points else ".", certain=not (points and commas))


def read_numbers(table: Table, positions: Sequence[int], notation: Notation) -> tuple[np.ndarray, np.ndarray]:
    """The columns at ``positions`` as rows of a matrix, and how many cells of each are not numbers.

    Missing cells and those that are not numbers are NaN.
    """
    values = np.empty((len(positions), len(table)))
    unread = np.zeros(len(positions), dtype=int)
    textual = []
    for i, j in enumerate(positions):
        if _is_numeric(table.columns[j]):
            values[i] = table.columns[j].to_numpy()
        else:
            textual.append(i)

    # A column of words would send all that are converted with it down the slow path.
    first = (table.columns[positions[i]][0].as_py() for i in textual)
    worded = np.array(
        [not (cell is None or cell in MISSING or NUMBER.fullmatch(str(cell))) for cell in first], bool
    )
    step = max(1, _CELLS_AT_ONCE // len(table))
    for convert, members in ((_convert_carefully, worded), (_convert, ~worded)):
        chosen = np.array(textual, dtype=int)[members]
        for start in range(0, len(chosen), step):
            batch = chosen[start : start + step]
            numbers, failed = convert(_joined([table.columns[positions[i]] for i in batch]), notation)
            values[batch] = numbers.reshape(len(batch), -1)
            unread[batch] = failed.reshape(len(batch), -1).sum(axis=1)
    return values, unread


def holds_decorated_numbers(table: Table, position: int) -> bool:
    """Whether most cells are like ``12.5 mg``, ``<0.1`` or ``45%``."""
    return _mostly(table.columns[position], _DECORATED)


def holds_fractions(table: Table, position: int) -> bool:
    """Whether most cells are numbers that are not whole."""
    return _mostly(table.columns[position], _FRACTION)


def _mostly(column: pa.ChunkedArray, pattern: str) -> bool:
    cells = trimmed(column.slice(0, _SAMPLED_CELLS))
    return 2 * pc.sum(pc.match_substring_regex(cells, pattern)).as_py() > len(cells)


def first_unread(table: Table, position: int, notation: Notation) -> tuple[int, str]:
    """The row and the text of a column's first cell that is not a number."""
    cells = _joined([table.columns[position]])
    row = int(_convert_carefully(cells, notation)[1].argmax())
    return row, cells[row].as_py().strip()[:60]


def _is_numeric(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return kind != _TEXT and (pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _joined(columns: Sequence[pa.ChunkedArray]) -> pa.Array:
    """The columns end to end, as text in buffers of its own."""
    chunks = [chunk for c in columns for chunk in (c if c.type == _TEXT else c.cast(_TEXT)).chunks]
    return pa.concat_arrays(chunks)


def _convert(cells: pa.Array, notation: Notation) -> tuple[np.ndarray, np.ndarray]:
    """Convert the cells that end in a digit with one cast, and only the others carefully."""
    _, offsets, text = cells.buffers()
    if not text:
        return _convert_carefully(cells, notation)
    ends = np.frombuffer(offsets, np.int32, len(cells) + 1)
    last = np.frombuffer(text, np.uint8).take(ends[1:] - 1)
    plain = (last >= ord("0")) & (last <= ord("9")) & (ends[1:] > ends[:-1])
    if cells.null_count:
        plain &= cells.is_valid().to_numpy(zero_copy_only=False)
    if notation.decimal == ",":
        text = pa.py_buffer(text.to_pybytes().translate(bytes.maketrans(b".,", b",.")))
    valid = pa.py_buffer(np.packbits(plain, bitorder="little"))
    masked = pa.Array.from_buffers(_TEXT, len(cells), [valid, offsets, text])
    try:
        # A cast that fails does so cell by cell, which is slow: try a few first.
        masked.slice(0, 64).cast(pa.float64())
        numbers = masked.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return _convert_carefully(cells, notation)
    failed = np.zeros(len(cells), dtype=bool)
    if not plain.all():
        others = np.flatnonzero(~plain)
        numbers[others], failed[others] = _convert_carefully(cells.take(others), notation)
    return numbers, failed


def _convert_carefully(cells: pa.Array, notation: Notation) -> tuple[np.ndarray, np.ndarray]:
    """The cells' values, and which are neither a number nor missing."""
    cells = trimmed(cells)
    missing = pc.is_in(cells, pa.array(MISSING))
    if notation.decimal == ",":
        # Swap the marks, so that one set of rules serves both notations.
        for old, new in ((".", "\0"), (",", "."), ("\0", ",")):
            cells = pc.replace_substring(cells, old, new)
    valid = pc.match_substring_regex(cells, _PLAIN)
    if not pc.all(pc.or_(valid, missing), min_count=0).as_py():
        cells = pc.replace_substring(cells, "\u2212", "-")
        thousands = f"(,|{_SPACES})" if notation.certain else _SPACES
        grouped = pc.match_substring_regex(cells, rf"^[-+]?[1-9]\d{{0,2}}({thousands}\d{{3}})+(\.\d*)?$")
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, thousands, ""), cells)
        valid = pc.match_substring_regex(cells, _PLAIN)
    numbers = pc.if_else(valid, cells, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return numbers, pc.invert(pc.or_(valid, missing)).to_numpy(zero_copy_only=False)
