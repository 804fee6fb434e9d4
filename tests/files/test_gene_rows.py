"""Tables with genes in rows: only samples become samples, and samples never become variables."""

import gzip

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import InputError, read_data
from tests.files.samples import assert_reads_as, table_t

T = table_t(rows=30, names=("TP53", "MYC", "EGFR", "KRAS"))
GENES = T.iloc[:, 1:].T.rename_axis("gene")


def read_groups(folder, columns, name="s{}", **options):
    paths = [folder / "ctrl.tsv", folder / "type b.tsv"]
    for path, part in zip(paths, (GENES.iloc[:, :30], GENES.iloc[:, 30:]), strict=True):
        part.set_axis(map(name.format, range(30)), axis=1).assign(**columns).to_csv(path, sep="\t")
    return read_data(paths, genes_in_rows=True, **options)


@pytest.mark.parametrize(
    "name", ["baseMean", "Mean", "width", "mean_ctrl", "ctrlAvg", "SD", "log2FoldChange", "adj.P.Val", "GC"]
)
def test_summaries_and_annotations_are_left_out(tmp_path, name):
    data = read_groups(tmp_path, {name: [1.5, 20, 3, 4]})
    assert_reads_as(data, T)
    assert name in data.notes[0]


@pytest.mark.parametrize("name", ["SD{}", "GC_{}", "Total_{}", "s{}_mean"])
def test_samples_that_resemble_them_stay(tmp_path, name):
    assert_reads_as(read_groups(tmp_path, {}, name), T)


@pytest.mark.parametrize(
    "values",
    [lambda t: t.mean(axis=1).round(3), lambda t: t.sum(axis=1), [900, 20, 31, 4000]],
    ids=["mean", "sum", "the same in both files"],
)
def test_values_give_away_a_column_of_any_name(tmp_path, values):
    with pytest.raises(InputError, match="column 'other' is the"):
        read_groups(tmp_path, {"other": values})
    assert_reads_as(read_groups(tmp_path, {"other": values}, exclude="other"), T)


def test_a_typical_sample_is_no_summary():
    values = np.random.default_rng(0).normal(size=(4, 2000)) * [[1e4], [1], [1], [1]]
    table = pd.DataFrame(values, GENES.index).add_prefix("s")
    np.testing.assert_array_equal(read_data(table, genes_in_rows=True).X, values.T)


@pytest.mark.parametrize("heading", ["gene", "hgnc_symbol", "ID_REF", "Name", "ID", "", "TP53"])
@pytest.mark.parametrize("name", ["s{}", "tumour_{}", "{}"])
def test_samples_do_not_become_variables(tmp_path, heading, name):
    GENES.rename(columns=name.format).rename_axis(heading).to_csv(tmp_path / "g.tsv", sep="\t")
    with pytest.raises(InputError, match="a row per variable"):
        read_data(tmp_path / "g.tsv")


@pytest.mark.parametrize("ids", [["m1", "m2", "m3", "m4"], range(4)])
def test_a_wide_table_of_numbered_variables_is_read(tmp_path, ids):
    GENES.set_axis(list(ids)).add_prefix("V").to_csv(tmp_path / "wide.csv")
    np.testing.assert_array_equal(read_data(tmp_path / "wide.csv").X, GENES)


@pytest.mark.parametrize("probes", [list(GENES.index), [7892501, 7892502, 7892503, 7892504]])
def test_geo_series_matrix(tmp_path, probes):
    ids = [f"GSM{100000 + i}" for i in range(60)]
    text = (
        '!Series_title\t"A 5" dish, of tumours"\n'
        + '!Series_contributor\t"A,,B"\n' * 250
        + "\n"
        + ("!Sample_characteristics_ch1" + '\t"tissue: ovary"' * 60 + "\n") * 30
        + "!series_matrix_table_begin\n"
        + GENES.set_axis(ids, axis=1).set_axis(probes).to_csv(sep="\t", index_label="ID_REF", quoting=2)
        + "!series_matrix_table_end\n"
    )
    path = tmp_path / "GSE1_series_matrix.txt.gz"
    path.write_bytes(gzip.compress(text.encode()))
    data = read_data(path, "subtype", samples=pd.DataFrame({"gsm": ids, "subtype": T["subtype"]}))
    assert_reads_as(data, T.set_axis(["subtype", *map(str, probes)], axis=1))
    with pytest.raises(InputError, match="Give a sample sheet"):
        read_data(path, "subtype")
