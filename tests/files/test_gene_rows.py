"""Tables with genes in rows: only samples become samples, and samples never become variables."""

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


def expression(n_genes=60, n_samples=12):
    rng = np.random.default_rng(0)
    values = rng.normal(8, 2, (n_genes, 1)) + rng.normal(0, 0.4, (n_genes, n_samples))
    return pd.DataFrame(values.round(3), [f"q{i}" for i in range(n_genes)])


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
