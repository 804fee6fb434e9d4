"""Missing and respelt group labels never become groups of their own."""

import pytest

from pcalg_joint import InputError, read_data
from tests.files.samples import assert_reads_as, table_t


def read(folder, table, **options):
    table.to_csv(folder / "data.csv", index=False)
    return read_data(folder / "data.csv", "subtype", **options)


def relabelled(label, n_rows, labels=("a", "b")):
    table = table_t(rows=60, labels=labels)
    table.loc[: n_rows - 1, "subtype"] = label
    return table


@pytest.mark.parametrize(
    ("label", "n_rows"),
    [
        *(
            ("#N/A", 6),
            ("#N/A", 50),
            ("#REF!", 50),
            ("nan", 50),
            ("NA", 6),
            ("n/a", 6),
            ("None", 2),
            ("?", 1),
        ),
        *(("[Not Available]", 50), ("'--", 50), ("not reported", 6), ("Unknown", 3)),
    ],
)
def test_errors_and_rare_placeholders_are_missing(tmp_path, label, n_rows):
    data = read(tmp_path, relabelled(label, n_rows))
    assert data.y.isna().tolist() == [row < n_rows for row in range(120)]
    assert list(data.y.cat.categories) == ["a", "b"]
    assert label in data.notes[0]


@pytest.mark.parametrize("label", ["NA", "N/A", "NULL"])
def test_a_common_na_needs_a_decision(tmp_path, label):
    table = relabelled(label, 30)
    with pytest.raises(InputError, match=f"row 2, column 'subtype': '{label}', in 30 row"):
        read(tmp_path, table)
    assert_reads_as(read(tmp_path, table, na_label="group"), table)
    assert read(tmp_path, table, na_label="missing").y.isna().sum() == 30


@pytest.mark.parametrize("labels", [("None", "drug"), ("null", "wt"), ("-", "+"), ("1.0", "2.0")])
def test_real_labels_stay(tmp_path, labels):
    table = table_t(rows=20, labels=labels)
    assert_reads_as(read(tmp_path, table), table)


@pytest.mark.parametrize("n_rows", [1, 30])
def test_1_and_1_point_0_are_one_group(tmp_path, n_rows):
    table, clean = relabelled("1.0", n_rows, ("1", "2")), table_t(rows=60, labels=("1", "2"))
    assert_reads_as(read(tmp_path, table), clean)
    assert_reads_as(read_data([table[:30], table[30:]], "subtype"), clean)


def test_a_rare_spelling_of_a_number_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"'0\.50' is spelt '0\.5'"):
        read(tmp_path, relabelled("0.50", 5, ("0.5", "2")))


def test_an_error_cell_is_no_level_of_a_covariate(tmp_path):
    data = read(tmp_path, table_t(rows=3).assign(drug=["#N/A", "None", "x"] * 2), covariates="drug")
    assert data.covariates["drug"].isna().tolist() == [True, False, False] * 2
