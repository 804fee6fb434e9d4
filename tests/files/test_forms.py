"""Every ordinary way of saving one table reads as that table, and an ambiguous one names its cause."""

import csv
import datetime
import gzip
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pcalg_joint import InputError, read_data
from pcalg_joint.data import limits
from pcalg_joint.errors import LimitError
from tests.files.samples import assert_reads_as, table_t

T = table_t(rows=20, names=("p44/42", "NF-κB", "NA", "1"))
CSV = T.to_csv(index=False)
GERMAN = T.to_csv(index=False, sep=";", decimal=",")
HEADER, BODY = CSV.split("\n", 1)


def r_table(separator):
    return T.rename(index=lambda i: str(i + 1)).to_csv(
        sep=separator, index_label=False, quoting=csv.QUOTE_NONNUMERIC
    )


FORMS = {
    "clean": CSV,
    "tabs": T.to_csv(index=False, sep="\t"),
    "semicolons and decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "commas and quoted decimal commas": T.to_csv(index=False, decimal=","),
    "byte-order mark": "\ufeff" + CSV,
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR and a title": ("Title\n" + CSV).replace("\n", "\r"),
    "blank rows": "\n\n" + CSV.replace("\n", "\n\n", 3) + "  \n,,,,\n,\n",
    "title": "Expression, by subtype\n\n" + CSV,
    "padded title": "Expression,,,,\nExported,2024,,,\n,,,,\n" + CSV,
    "comments": "# version 1.2\n" * 60 + CSV + "# end\n",
    "column groups": ",kinases,kinases,other,other\n" + CSV,
    "sep line": "sep=;\n" + GERMAN,
    "spaces": CSV.replace(",", " , "),
    "group in capitals": CSV.replace("subtype", "SubType"),
    "quoted": T.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "typographic minus": HEADER + "\n" + BODY.replace("-", "\u2212"),
    "pandas index": T.to_csv(),
    "pandas index, saved twice": T.reset_index(names="Unnamed: 0").to_csv(),
    "write.csv": '"",' + r_table(","),
    "write.table with tabs": r_table("\t"),
    "write.table": r_table(" "),
    "write.table with decimal commas": re.sub(r"(?<=\d)\.", ",", r_table(" ")),
    "pipes": T.to_csv(index=False, sep="|"),
    "header as a comment": "# " + CSV,
    "footnotes": CSV + "\nValues are log2 ratios, to 4 places.\n* Measured twice\n",
    "padded footnotes": CSV + ',,,,\n"Source: our own data, 2024",,,,\n',
    "remarks": T.assign(remarks=["a;b", "two\nlines"] * 20).to_csv(index=False),
}


def saved(folder, text, name="data.csv"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(tmp_path, form):
    assert_reads_as(read_data(saved(tmp_path, FORMS[form], "data.txt"), "subtype"), T)


@pytest.mark.parametrize("index", [True, False])
def test_columns_aligned_with_spaces(tmp_path, index):
    table = table_t(rows=20, labels=("ctrl", "b"))
    assert_reads_as(read_data(saved(tmp_path, table.to_string(index=index) + "\n"), "subtype"), table)


@pytest.mark.parametrize("delimiter", [" ", ","])
def test_numpy_savetxt(tmp_path, delimiter):
    table = table_t(rows=20, labels=(1, 2))
    np.savetxt(tmp_path / "t.txt", table, "%.10g", delimiter, header=delimiter.join(table))
    assert_reads_as(read_data(tmp_path / "t.txt", "subtype"), table.astype({"subtype": str}))


@pytest.mark.parametrize("text", [CSV + "type b,0.5\n", CSV + "Second batch\n" + BODY, CSV + "ctrl\n"])
def test_a_cut_row_or_a_heading_amid_the_rows_is_no_footnote(tmp_path, text):
    with pytest.raises(InputError, match="row 42"):
        read_data(saved(tmp_path, text), "subtype")


def test_workbook_with_a_footnote(tmp_path):
    noted = pd.concat([T, pd.DataFrame({"subtype": [None, "Values are log2 ratios"]})])
    noted.to_excel(tmp_path / "t.xlsx", index=False)
    assert_reads_as(read_data(tmp_path / "t.xlsx", "subtype"), T)


def test_raw_intensities_get_a_note(tmp_path):
    raw = table_t().set_index("subtype").pipe(np.exp).reset_index()
    assert "transform='log'" in read_data(raw, "subtype").notes[0]
    assert read_data(raw, "subtype", transform="log").notes == read_data(table_t(), "subtype").notes == ()


@pytest.mark.parametrize("name", ["t.csv.gz", "t.TSV.GZ"])
def test_gzip(tmp_path, name):
    assert_reads_as(read_data(saved(tmp_path, gzip.compress(FORMS["title"].encode()), name), "subtype"), T)


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(40), pd.Index(np.arange(40) * 7.5), pd.Index(T["1"], name="k")]
)
def test_parquet_and_frames_leave_the_index_out(tmp_path, index):
    T.set_axis(index).to_parquet(tmp_path / "t.parquet")
    assert_reads_as(read_data(tmp_path / "t.parquet", "subtype"), T)
    assert_reads_as(read_data(T.set_axis(index), "subtype"), T)


def test_parquet_columns_of_other_types_are_left_out(tmp_path):
    others = {"tags": [[1, 2]] * 40, "day": pd.Timestamp("2024-01-01"), "ok": True, "raw": b"\xff"}
    T.astype({"subtype": "category"}).assign(**others).to_parquet(tmp_path / "t.parquet")
    assert_reads_as(read_data(tmp_path / "t.parquet", "subtype"), T)


def test_workbook_with_notes_and_an_offset_table(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Measured in 2024"]}).to_excel(book, sheet_name="notes")
        T.rename(columns={"1": 1}).to_excel(book, sheet_name="data", startrow=2, startcol=1)
    assert_reads_as(read_data(path, "subtype"), T)


def test_workbook_with_two_tables_needs_a_choice(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        T.head(30).to_excel(book, sheet_name="raw")
        T.to_excel(book, sheet_name="final")
    with pytest.raises(InputError, match="'raw', 'final'"):
        read_data(path, "subtype")
    assert_reads_as(read_data(path, "subtype", sheet="final"), T)


def test_workbook_with_a_sheet_per_group(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        T.iloc[:20, 1:].to_excel(book, sheet_name="ctrl")
        T.iloc[20:, :0:-1].to_excel(book, sheet_name="type b")
    with pytest.raises(InputError, match="several there if each is a group"):
        read_data(path)
    assert_reads_as(read_data(path, sheet=["ctrl", "type b"]), T)


def test_gene_names_that_excel_turned_into_dates_are_refused(tmp_path):
    T.rename(columns={"NA": datetime.datetime(2024, 9, 2)}).to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(InputError, match=r"2024-09-02.*SEPT2"):
        read_data(tmp_path / "t.xlsx", "subtype")


def test_values_are_exact_across_blocks(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30_000, 10))).add_prefix("g")
    table.insert(0, "subtype", ["01", "1", "NA"] * 10_000)
    table.to_csv(tmp_path / "t.csv")
    assert_reads_as(read_data(tmp_path / "t.csv", "subtype", na_label="group"), table)


@pytest.mark.parametrize("separator", [",", ";"])
def test_missing_values_stay_missing(tmp_path, separator):
    text = "g,A,B\na,NA,1.5\na,,2.5\nb,#N/A,inf\n,0.5,NaN\n".replace(",", separator)
    data = read_data(saved(tmp_path, text.replace(".", ",") if separator == ";" else text), "g")
    np.testing.assert_array_equal(data.X.T, [[np.nan] * 3 + [0.5], [1.5, 2.5, np.inf, np.nan]])
    assert data.y.isna().tolist() == [False, False, False, True]


def test_where_text_is_quoted_a_bare_na_is_missing(tmp_path):
    data = read_data(saved(tmp_path, '"g","A"\n"NA",1.5\nNA,2.5\n"NA",NA\n'), "g")
    assert data.y.isna().tolist() == [False, True, False]
    assert data.X["A"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["1,234.5", "0.5", "2,000"], None, [1234.5, 0.5, 2000]),
        (["1.234,5", "0,5", "2.000"], None, [1234.5, 0.5, 2000]),
        (["1\u00a0234,5", "0,5", "2"], None, [1234.5, 0.5, 2]),
        (["1,234,567", "2,000", "55"], None, [1234567, 2000, 55]),
        (["1.234.567", "2.000", "55"], None, [1234567, 2000, 55]),
        (["1.234", "987", "55"], ",", [1234, 987, 55]),
        (["1,234", "987", "55"], ".", [1234, 987, 55]),
        (["1,234", "987", "55"], ",", [1.234, 987, 55]),
    ],
)
def test_thousands(tmp_path, cells, decimal, expected):
    path = saved(tmp_path, "g;A\n" + "".join(f"a;{cell}\n" for cell in cells))
    assert read_data(path, "g", decimal=decimal).X["A"].tolist() == expected


ROWS = "a,0.5,1.5\na,0.25,2.5\nb,0.75,3.5\nb,1.5,0.5\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\ng,A,B\n\n  \n" + ROWS + "b,<LOD,1\n", "row 10, column 'A': '<LOD' is not a number"),
        ("g,A,B\n" + ROWS + "b,1\n", "row 6, has 2 fields but the header has 3"),
        ("g,A,B\n,mg,mg\n" + ROWS, "Row 2 holds no numbers"),
        ("g,A,B\n" + ROWS + "Total,3,8\n", "row 6, is a row of totals"),
        ("g,A,B\n" + ROWS + "b,3,8\n", "row 6, is a row of totals"),
        ("g,A,A\n" + ROWS, "duplicate variable names: 'A'"),
        ("g,A,\n" + ROWS, "column 3 holds measurements but has no name"),
        ("g,g,B\n" + ROWS, "2 columns named 'g'"),
        ("gg,A,B\n" + ROWS, "nearest name is 'gg'"),
        ("g,A,B\n" + ROWS + "A,0.1,0.2\n", "row 6, column 'g': the group 'A' is spelt 'a'"),
        ("g,A,B\na,1.5%,2\na,2.5%,1\n", "'1.5%' is not a number"),
        ("g;A\na;1,234\na;987\n", "row 2, column 'A': '1,234'"),
        ("g;A\na;1.234\na;987\n", "'1.234', whose point may mark decimals or thousands"),
        ("g;A\na;1,5\na;2,5\na;3.5\n", "row 4, column 'A': '3.5'"),
        (ROWS, "has no header"),
        ("g,A,B\n", "no rows below its header"),
        ("", "is empty"),
        ("g,A\né,1.5\n".encode("cp1252"), "not UTF-8"),
        pytest.param(("g,A,B\n" + ROWS * 999 + "é,1,2\n").encode("cp1252"), "not UTF-8", id="late accent"),
        ("g,A\na,1.5\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_ambiguous_files_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_data(saved(tmp_path, text), "g")


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz", "t.h5ad", "t.rds"])
def test_damaged_files_are_named(tmp_path, name):
    with pytest.raises(InputError, match=name):
        read_data(saved(tmp_path, CSV, name), "subtype")


def test_a_download_cut_short_is_refused(tmp_path):
    whole = gzip.compress(table_t(rows=5000).to_csv().encode())
    with pytest.raises(InputError, match="cannot be read"):
        read_data(saved(tmp_path, whole[: len(whole) // 2], "t.csv.gz"), "subtype")


def test_too_wide_a_table_is_refused_from_its_first_rows(tmp_path):
    width = limits.MAX_VARIABLES + 10
    text = "g," + ",".join(f"v{j}" for j in range(width)) + "\n" + ("a" + ",1.5" * width + "\n") * 15
    with pytest.raises(LimitError, match=f"{limits.MAX_VARIABLES:,}"):
        read_data(saved(tmp_path, text + "a ragged row that is never reached,1\n"), "g")


def test_a_stray_cell_cannot_exhaust_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(LimitError, match="1,048,576 or more rows"):
        read_data(tmp_path / "t.xlsx", "g")


def test_cells_that_are_only_formatted_take_no_room(tmp_path):
    T.to_excel(tmp_path / "t.xlsx", index=False)
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    assert_reads_as(read_data(tmp_path / "t.xlsx", "subtype"), T)


@pytest.mark.parametrize(("mark", "separator"), [(".", ","), (",", ";")])
def test_one_cell_anywhere_shows_the_decimal_mark(tmp_path, mark, separator):
    table = table_t(rows=3000).assign(**dict.fromkeys("ABCD", np.arange(6000) % 700 + 0.0))
    table.loc[0, "A"], table.loc[4001, "C"] = 212.001, 0.5
    text = table.to_csv(index=False, sep=separator, decimal=mark, float_format="%g")
    assert_reads_as(read_data(saved(tmp_path, text), "subtype"), table)


def test_comments_may_be_longer_than_the_table(tmp_path):
    assert_reads_as(read_data(saved(tmp_path, ("#" + "é" * 40_000 + "\n") * 70 + CSV), "subtype"), T)
