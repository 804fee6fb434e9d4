"""The tables that other tools write, each read by its own specification."""

import csv
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from pcalg_joint.data.files.delimited import Start, read_delimited, read_lines
from pcalg_joint.data.files.formats import (
    FilePath,
    check_cells,
    is_text_file,
    read_table,
    reading,
    table_of_frame,
    tidied,
)
from pcalg_joint.data.files.measurements import Measurements, Request, distinct_names
from pcalg_joint.data.files.numbers import NUMBER
from pcalg_joint.data.files.orientation import is_heading
from pcalg_joint.data.files.table import Table, table_of_rows
from pcalg_joint.errors import InputError

# The first lines are matched as Latin-1, in which any bytes are text, and a byte-order mark is three letters.
_GEO = re.compile(r'\W*(?:ï»¿)?\W*!(?:series|sample)_\w+"?([\t,;])?', re.IGNORECASE)
_GCT = re.compile(r'(?:ï»¿)?"?#1\.([23])\W*')
_CLS = re.compile(r"(?:ï»¿)?(\d+\s+\d+\s+1|#numeric)\s*")
_COUNTS_ROW = re.compile(r"(?!ï»¿\t)[^\t]+(\t[^\t]*)?(\t\d+)+\s*")
_HTSEQ_TOTALS = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
_FEATURE_COUNTS = ("Geneid", "Chr", "Start", "End", "Strand", "Length")
_CBIOPORTAL = ("Hugo_Symbol", "Entrez_Gene_Id")
# Best first.
_MAXQUANT_VALUES = (
    "LFQ intensity ",
    "Reporter intensity corrected ",
    "Intensity ",
    "iBAQ ",
    "Reporter intensity ",
)
_MAXQUANT_FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")


@dataclass(frozen=True)
class Export:
    """A table with genes in rows, whose format says which columns are ``samples`` and which ``genes``.

    ``described`` is what the file says of the samples, with their names in its first column.
    """

    table: Table
    samples: list[str]
    described: Table | None = None
    genes: str = ""
    notes: tuple[str, ...] = ()
    zero_is_missing: bool = False

    def describe(self, data: Measurements) -> None:
        """Add what the format knows to the measurements that were read from the table."""
        if self.described is not None and data.samples is not None:
            rows = pd.Index(self.described.text(0)).get_indexer(pd.Index(data.samples))
            data.annotations.append(self.described.take(rows))
        if self.zero_is_missing:
            data.matrix[data.matrix == 0], data.scale = np.nan, "intensities"
        data.notes |= dict.fromkeys(self.notes, False)


def read_source(
    source: FilePath | pd.DataFrame,
    request: Request,
    sheet: str | None,
    check_shape: Callable[[int, int], None],
) -> Table | Export:
    """A file of measurements, as its tool wrote it if its first lines or its header show which."""
    if not isinstance(source, pd.DataFrame) and sheet is None:
        with reading(source) as path:
            first, second, *_ = _first_lines(path)
            if _GEO.match(first):
                return _geo(path)
            if version := _GCT.fullmatch(first):
                return _gct(path, version[1])
            if _CLS.fullmatch(first) and second.startswith("#"):
                raise InputError(f"{path.name} is a CLS file, which holds only labels. Give it as `samples`.")
            if _is_htseq(path, first):
                return _htseq(path)
    table = read_table(source, request.labels, sheet, check_shape)
    if {*_FEATURE_COUNTS} <= {*table.names}:
        samples = [name for name in table.names if name and name not in _FEATURE_COUNTS]
        return Export(table, _with_numbers(table, samples), genes="Geneid")
    if "Protein IDs" in table.names and any(name.startswith(_MAXQUANT_VALUES) for name in table.names):
        return _maxquant(table, request)
    if "Hugo_Symbol" in table.names and "Entrez_Gene_Id" in table.names:
        return _cbioportal(table)
    return table


def read_sample_sheet(source: FilePath | pd.DataFrame, expected: Sequence[str]) -> Table:
    """Any table, a CLS file, or the annotations of a GEO series matrix."""
    if not isinstance(source, pd.DataFrame):
        with reading(source) as path:
            first, second, *_ = _first_lines(path)
            if _GEO.match(first):
                return _geo_samples(path)[0]
            if _CLS.fullmatch(first) and second.startswith("#"):
                return _cls(path)
    return read_table(source, expected)


def _first_lines(path: Path) -> list[str]:
    """At least two lines, from the first that is not blank."""
    lines = read_lines(path, "latin-1") if is_text_file(path) else ()
    return [*islice(filter(str.strip, lines), 2), "", ""]


def _with_numbers(table: Table, names: list[str]) -> list[str]:
    """featureCounts puts any extra attributes, such as gene_name, beside the samples."""
    first = dict(zip(table.names, (str(column[0].as_py()).strip() for column in table.columns), strict=True))
    return [name for name in names if NUMBER.fullmatch(first[name])]


def _geo(path: Path) -> Export:
    described, start = _geo_samples(path)
    below = islice(filter(str.strip, read_lines(path, "latin-1", start.n_bytes)), 1, 2)
    if next(below, "!").startswith("!"):
        raise InputError(
            f"{path.name} is a GEO series matrix without values, as those of RNA-seq are. Read the series' "
            "supplementary table, with this file as `samples`."
        )
    table = tidied(read_delimited(path, ["ID_REF"], check_cells, start))
    samples = [name for name in table.names if name and name != "ID_REF"]
    return Export(table, samples, described if described.text(0).isin(samples).any() else None, "ID_REF")


def _geo_samples(path: Path) -> tuple[Table, Start]:
    """The samples' accessions, titles, sources and characteristics, and where the table of values starts."""
    lines = []
    for line in read_lines(path, "latin-1"):
        if re.match(r'"?ID_REF\b', line):
            break
        lines.append(line)
    # Submitters' text is in any encoding, and may hold line breaks.
    text = "".join(lines).encode("latin-1").decode(errors="replace")
    columns: dict[str, dict[int, str]] = {"geo_accession": {}}
    for record in re.split(r'[\r\n]+(?="?!)', text):
        if found := re.match(r'"?!Sample_(geo_accession|title|source_name|characteristics)\w*"?(.)', record):
            cells = next(csv.reader([re.sub("[\r\n]+", " ", record)], delimiter=found[2]))[1:]
            for sample, cell in enumerate(cells):
                key, colon, value = cell.partition(":")
                is_keyed = found[1] == "characteristics" and colon
                if cell.strip():
                    columns.setdefault(key.strip() if is_keyed else found[1], {})[sample] = (
                        value if is_keyed else cell
                    )
    frame = pd.DataFrame(columns, dtype="string").sort_index().set_index("geo_accession")
    return table_of_frame(frame, path.name), Start().after(lines, "latin-1")


def _gct(path: Path, minor_version: str) -> Export:
    """Line 2 counts the genes and the samples, and in version 1.3 the annotations of each."""
    preamble: list[str] = []
    for line in read_lines(path, "latin-1"):
        preamble.append(line)
        if sum(bool(one.strip()) for one in preamble) == 2:
            break
    sizes = list(map(int, re.findall(r"\d+", preamble[-1])))
    if len(sizes) != (2 if minor_version == "2" else 4):
        raise InputError(f"{path.name} is a GCT file, but its second line does not give the table's size.")
    n_genes, n_samples, n_details, n_annotations = [*sizes, 1, 0][:4]
    table = tidied(read_delimited(path, ["id", "Name"], check_cells, Start().after(preamble, "latin-1")))
    samples = [name for name in table.names[1 + n_details :] if name]
    if (len(table) - n_annotations, len(samples)) != (n_genes, n_samples):
        raise InputError(
            f"{path.name} should have {n_genes:,} genes and {n_samples:,} samples by its second line, but "
            f"has {len(table) - n_annotations:,} and {len(samples):,}."
        )
    cells = [
        [name, *("" if cell == "-666" else cell for cell in table.first_cells(j, n_annotations))]
        for j, name in enumerate(table.names)
        if j > n_details and name
    ]
    described = table_of_rows(path.name, ["", *table.first_cells(0, n_annotations)], cells, 1)
    return Export(table.take(np.arange(n_annotations, len(table))), samples, described, table.names[0])


def _cls(path: Path) -> Table:
    """The classes of a GCT file's samples, as the column "class", or their numeric profiles."""
    first, *rest = [line.strip() for line in read_lines(path) if line.strip()]
    if first == "#numeric":
        names, columns = [line[1:].strip() for line in rest[::2]], [line.split() for line in rest[1::2]]
        is_whole = len(names) == len(columns) and len(set(map(len, columns))) == 1
    else:
        classes, labels = rest[0][1:].split(), " ".join(rest[1:]).split()
        used = list(dict.fromkeys(labels))
        numbers = list(map(str, range(len(classes))))
        # A label is a class's name or its number from 0. Any others stand for the classes in turn.
        codes = next((known for known in (classes, numbers) if {*used} <= {*known}), used)
        is_whole = [len(labels), len(classes), len(codes)] == [int(first.split()[i]) for i in (0, 1, 1)]
        names, columns = ["class"], [[classes[codes.index(label)] for label in labels if is_whole]]
    if not is_whole:
        raise InputError(
            f"{path.name} is a CLS file, but its lines disagree on the number of samples or classes."
        )
    return replace(table_of_rows(path.name, names, list(zip(*columns, strict=True)), 1), by_position=True)


def _is_htseq(path: Path, first: str) -> bool:
    """Whether the file starts with counts, not with a header, and ends with htseq-count's totals."""
    if not _COUNTS_ROW.fullmatch(first) or is_heading(first.removeprefix("ï»¿").split("\t")[0]):
        return False
    return any(line.lstrip("_").startswith("no_feature\t") for line in read_lines(path))


def _htseq(path: Path) -> Export:
    table = tidied(read_delimited(path, (), check_cells, has_header=False))
    table = table.take(np.flatnonzero(~table.text(0).str.lstrip("_").isin(_HTSEQ_TOTALS)))
    counts = [j for j in range(1, len(table.names)) if any(map(NUMBER.fullmatch, table.text(j).head()))]
    file = path.name.removesuffix(".gz")
    samples = [file] if len(counts) == 1 else [f"{file}, column {j + 1}" for j in counts]
    return Export(replace(table.select([0, *counts]), names=["gene", *samples]), samples, genes="gene")


def _cbioportal(table: Table) -> Export:
    """A gene may lack its symbol or share it, and then its Entrez ID tells it apart."""
    symbol, entrez = map(table.names.index, _CBIOPORTAL)
    names = distinct_names(table.text(symbol), table.text(entrez))
    # Some studies list one gene twice, with different values.
    repeat = names.groupby(names).cumcount()
    names = names.mask(repeat > 0, names + "_" + (repeat + 1).astype(str))
    columns = [pa.chunked_array([names.tolist()]) if j == symbol else c for j, c in enumerate(table.columns)]
    samples = [name for name in table.names if name and name not in (*_CBIOPORTAL, "Cytoband", "Locus ID")]
    return Export(replace(table, columns=columns), samples, genes="Hugo_Symbol")


def _maxquant(table: Table, request: Request) -> Export:
    """proteinGroups.txt has several columns for each sample, and a plus by decoys and contaminants."""
    sheet = request.samples
    listed: Collection[str] = (
        () if sheet is None else {cell for j in range(len(sheet.names)) for cell in sheet.text(j).tolist()}
    )
    kinds: dict[str, list[str]] = {prefix: [] for prefix in _MAXQUANT_VALUES}
    for name in table.names:
        if name.startswith(_MAXQUANT_VALUES) and not name.startswith(
            ("iBAQ peptides", "Reporter intensity count")
        ):
            kinds[next(filter(name.startswith, kinds))].append(name)
    kind = max(kinds, key=lambda prefix: (any(name in listed for name in kinds[prefix]), bool(kinds[prefix])))
    is_flagged = (
        table.text(table.names.index("Protein IDs")).str.startswith(("REV__", "CON__")).to_numpy(bool)
    )
    for flag in {*_MAXQUANT_FLAGS} & {*table.names}:
        is_flagged = is_flagged | (table.text(table.names.index(flag)) == "+").to_numpy(bool)
    note = (
        f"MaxQuant: read the {kind.strip()!r} columns, with zero as missing. Left out {is_flagged.sum():,} "
        "row(s) marked as reverse, contaminant or only identified by site."
    )
    kept = table.take(np.flatnonzero(~is_flagged))
    return Export(kept, kinds[kind], genes="Protein IDs", notes=(note,), zero_is_missing=True)
