"""CSV and TSV files, plain or gzipped."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pcalg_joint.data.files.header import HEAD_ROWS, find_header, is_footnote, usual_width
from pcalg_joint.data.files.table import Table
from pcalg_joint.errors import InputError

# Titles and comments are short and hold few numbers, so a few other lines show that the table has begun.
_LONG_LINE, _ENOUGH_LINES = 500, 8
_NUMBERS = re.compile(r"([,;\t]-?\d[\d.]*){4}")
_LONGEST_LINE = 1 << 25
_PADDING = re.compile(r"^ +| +(?= |\r?$)")


class Start(NamedTuple):
    """A place in a file, by the lines and the bytes before it."""

    n_lines: int = 0
    n_bytes: int = 0

    def after(self, lines: Sequence[str], encoding: str = "utf-8") -> "Start":
        return Start(self.n_lines + len(lines), self.n_bytes + len("".join(lines).encode(encoding)))


class _Dialect(NamedTuple):
    separator: str
    start: Start
    block_size: int
    quotes_text: bool
    is_aligned: bool


def read_rows(path: Path, separators: str) -> list[list[str]]:
    """Every row of a small file, however ragged."""
    lines = list(read_lines(path))
    return list(_split(lines, _separator(lines[:HEAD_ROWS], separators)))


def read_lines(path: Path, encoding: str = "utf-8-sig", skipped_bytes: int = 0) -> Iterator[str]:
    """The lines with their endings, as they are needed."""
    with io.TextIOWrapper(_open(path, skipped_bytes), encoding, newline="") as file:
        while line := file.readline(_LONGEST_LINE):
            if len(line) == _LONGEST_LINE:
                raise InputError(f"{path.name} has a line past the limit of {_LONGEST_LINE:,} characters.")
            yield line


def read_delimited(
    path: Path,
    expected: Sequence[str],
    check_shape: Callable[[int, int], None],
    start: Start | None = None,
    has_header: bool = True,
) -> Table:
    """The table in a text file. Python's csv module finds the header, and Arrow reads what is below it."""
    start = start or Start()
    as_written = _head(path, start)
    lines = [line.removeprefix("\ufeff") for line in as_written]
    separator = _separator(lines, "\t;,| ")
    is_aligned = separator == " " and any(map(_PADDING.search, lines))
    if is_aligned:
        lines = list(map(_unpadded, lines))
    reader = _split(lines, separator)
    head, ends = [], []
    for row in reader:
        head.append(row)
        ends.append(reader.line_num)
    header = find_header(path.name, head, expected) if has_header else -1
    body = [row for row in head[header + 1 :] if _holds_data(row)]
    if not body:
        raise InputError(f"{path.name} has no rows below its header.")
    names = _names_for(head[header], body) if has_header else [""] * len(body[0])

    check_shape(len(body), len(names))
    line_length = sum(map(len, lines[header + 1 :])) // len(body)
    if not _is_gzipped(path):
        # Half the estimate, because later lines may be longer. The exact count is checked while reading.
        check_shape(path.stat().st_size // (2 * line_length), len(names))
    block_size = max(min(max(1000 * line_length, 1 << 22), 1 << 26), 4 * max(map(len, lines)))
    quotes_text = has_header and lines[ends[header] - 1].count('"') >= 2 * len(head[header])
    below = start.after(as_written[: ends[header] if has_header else 0])
    return _read_body(
        path, names, _Dialect(separator, below, block_size, quotes_text, is_aligned), check_shape
    )


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _open(path: Path, skipped_bytes: int) -> pa.NativeFile:
    stream = pa.input_stream(path, compression="gzip" if _is_gzipped(path) else None)
    stream.read(skipped_bytes)
    return stream


def _unpadded(line: str) -> str:
    return _PADDING.sub("", line) if " " in line else line


def _unpadded_file(
    path: Path, start: Start, width: int, check_shape: Callable[[int, int], None]
) -> io.BytesIO:
    """Columns that were aligned with spaces, with one space between them."""
    buffer = io.BytesIO()
    for n_rows, line in enumerate(read_lines(path, skipped_bytes=start.n_bytes)):
        check_shape(n_rows, width)
        buffer.write(_unpadded(line).encode())
    buffer.seek(0)
    return buffer


def _head(path: Path, start: Start) -> list[str]:
    lines, n_full = [], 0
    for line in read_lines(path, "utf-8", start.n_bytes):
        lines.append(line)
        n_full += not line.startswith("#") and (len(line) > _LONG_LINE or bool(_NUMBERS.search(line)))
        if len(lines) == HEAD_ROWS or n_full >= max(_ENOUGH_LINES, len(lines) / 2):
            break
    return lines


def _split(lines: list[str], separator: str) -> "csv.Reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")


def _separator(lines: list[str], candidates: str) -> str:
    """The separator that gives most lines one width. Ties go to the earlier: commas may be decimal marks."""
    bare = [line for line in re.sub(r'"[^"]*"', "_", "".join(lines)).splitlines() if line.strip()]

    # A header would show a comma that is not between two digits.
    if (
        len(bare) > 1
        and "," not in bare[0]
        and not re.search(r"\D,|,\D", "\n".join(bare))
        and " " in candidates
    ):
        candidates = candidates.replace(",", "")

    def support(separator: str) -> float:
        counts = [(_unpadded(line) if separator == " " else line).count(separator) for line in bare]
        usual = usual_width([count for count in counts if count])
        # Spaces also stand inside names and after commas, so they must win clearly.
        return (counts.count(usual) if usual else 0) * (0.5 if separator == " " else 1)

    return max(candidates, key=support)


def _holds_data(row: Sequence[str]) -> bool:
    filled = list(islice(filter(None, map(str.strip, row)), 2))
    return bool(filled) and not (len(filled) == 1 and filled[0].startswith(("#", "```", "!")))


def _names_for(header: list[str], body: list[list[str]]) -> list[str]:
    """The header's names, one for each field of the rows below."""
    names = [name.strip() for name in header]
    width = usual_width([len(row) for row in body])
    # NumPy writes the header as a comment.
    names[0] = names[0].removeprefix("# ")
    if names[0] == "#" and len(names) == width + 1:
        del names[0]
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) < width and not any("".join(row[len(names) :]).strip() for row in body):
        return names + [""] * (width - len(names))
    # R's write.table gives the row names no field in the header.
    return ["", *names] if len(names) == width - 1 and all(len(row) == width for row in body) else names


def _read_body(
    path: Path,
    names: list[str],
    dialect: _Dialect,
    check_shape: Callable[[int, int], None],
) -> Table:
    separator, start, block_size, quotes_text, is_aligned = dialect
    ignored: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        row = row._replace(number=start.n_lines + row.number)
        cells = row.text.split(separator)
        if _holds_data(cells):
            ragged.append(row)
            # Whether more rows follow a footnote is checked at the end.
            if len(ragged) > HEAD_ROWS or not is_footnote(cells):
                return "error"
        ignored.append(row.number)
        return "skip"

    keys = [str(j) for j in range(len(names))]
    batches, n_rows = [], 0
    try:
        # Every cell stays text, so that labels such as 01 and NA survive. But where text is quoted,
        # as R writes it, a bare NA is a missing value.
        with pyarrow.csv.open_csv(
            _unpadded_file(path, start, len(names), check_shape)
            if is_aligned
            else _open(path, start.n_bytes),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=block_size, column_names=keys),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=judge,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=["NA"],
                strings_can_be_null=quotes_text,
                quoted_strings_can_be_null=False,
            ),
        ) as reader:
            for batch in reader:
                n_rows += batch.num_rows
                check_shape(n_rows, len(names))
                batches.append(batch)
    except pa.ArrowInvalid as error:
        if "invalid UTF8" in str(error):
            raise UnicodeError from error
        if not ragged:
            raise
        raise _ragged_error(path, ragged[0]) from None
    numbers = start.n_lines + 1 + np.arange(n_rows + len(ignored))
    columns, rows = (
        pa.Table.from_batches(batches).columns,
        np.delete(numbers, np.searchsorted(numbers, ignored)),
    )
    table = Table(path.name, names, columns, rows, quotes_text=quotes_text)
    if ragged and (table.without_blank_rows().rows > ragged[0].number).any():
        raise _ragged_error(path, ragged[0])
    return table


def _ragged_error(path: Path, row: pyarrow.csv.InvalidRow) -> InputError:
    return InputError(
        f"{path.name}, row {row.number}, has {row.actual_columns} fields but the header has "
        f"{row.expected_columns}: {row.text[:60]!r}"
    )
