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
    with pytest.raises(InputError, match=r"'other' (is the|may describe the genes)"):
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


def expression(n_genes=60, n_samples=12):
    rng = np.random.default_rng(0)
    values = rng.normal(8, 2, (n_genes, 1)) + rng.normal(0, 0.4, (n_genes, n_samples))
    return pd.DataFrame(values.round(3), [f"q{i}" for i in range(n_genes)])


@pytest.mark.parametrize(
    ("name", "values", "place"),
    [
        ("conservation", expression()[0] * 1.1, 12),
        ("hg38_bp", np.arange(60) * 37 % 61 * 100, 0),
        ("phylop100", np.random.default_rng(1).normal(8, 2, 60), 5),
    ],
    ids=["by its name", "by its kind", "by its ranks"],
)
def test_an_odd_column_does_not_pass_for_a_sample(name, values, place):
    table = expression().add_prefix("T")
    table.insert(place, name, values)
    with pytest.raises(InputError, match=f"'{name}' may describe the genes"):
        read_data(table, genes_in_rows=True)
    assert len(read_data(table, genes_in_rows=True, exclude=name).X) == 12
    assert len(read_data(table, genes_in_rows=True, keep=name).X) == 13


@pytest.mark.parametrize(
    "samples",
    [
        ["liver", "MCF7", "A549", "K562", "T47D", "Jurkat"],
        ["ctrl_1", "ctrl_2", "ko_1", "ko_2", "ko_3", "N1"],
        ["liver", "lung", "brain", "skin", "gut", "heart"],
    ],
)
def test_samples_may_have_any_names(samples):
    assert len(read_data(expression(n_samples=6).set_axis(samples, axis=1), genes_in_rows=True).X) == 6


def test_a_sample_named_like_a_summary_can_be_kept():
    table = expression().add_prefix("T").rename(columns={"T3": "Max"})
    assert len(read_data(table, genes_in_rows=True, keep="Max").X) == 12


SYMBOLS = [
    "PRF1",
    "RAF1",
    "CASP12",
    "CAPN1",
    "CTSD",
    "ATF4",
    "NFKBIA",
    "DAXX",
    "BIRC2",
    "CTSL",
    "FADD",
    "NGF",
]


@pytest.mark.parametrize("heading", ["", "Name", "ID"])
@pytest.mark.parametrize(
    ("genes", "samples"),
    [
        (SYMBOLS, ["V1", "V2", "V3", "V4"]),
        (SYMBOLS, ["liver", "lung", "brain", "skin"]),
        ([f"cg{i:08}" for i in range(12)], ["a", "b", "c", "d"]),
        ([7157 + 31 * i for i in range(12)], ["T1", "T2", "T3", "T4"]),
        ([f"q{i}" for i in range(12)], ["T1", "T2", "T3", "T4"]),
    ],
)
def test_a_tall_table_of_genes_is_not_read_the_wrong_way_round(tmp_path, heading, genes, samples):
    expression(12, 4).set_axis(genes).set_axis(samples, axis=1).to_csv(
        tmp_path / "g.csv", index_label=heading
    )
    with pytest.raises(InputError, match="a row per variable"):
        read_data(tmp_path / "g.csv")


@pytest.mark.parametrize(
    ("heading", "rows"),
    [("", ["MCF7", "A549", "HeLa", "K562", "U2OS"]), ("", SYMBOLS[:5]), ("sample", SYMBOLS[:5])],
)
def test_samples_with_names_of_their_own_are_read(tmp_path, heading, rows):
    table = expression(12, 5).T.set_axis(rows).set_axis(SYMBOLS, axis=1)
    table.to_csv(tmp_path / "s.csv", index_label=heading)
    np.testing.assert_array_equal(read_data(tmp_path / "s.csv").X, table)
