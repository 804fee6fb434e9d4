"""Each tool's own table is read by its specification."""

import gzip

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import InputError, read_data
from tests.files.samples import assert_reads_as, table_t

T = table_t(rows=6, names=("TP53", "MYC", "EGFR", "KRAS"), labels=("ctl", "trt"))
COUNTS = T.assign(**{name: (T[name].abs() * 900).round().astype(int) + 1 for name in T.columns[1:]})
IDS = [f"S{i}" for i in range(1, 13)]
SHEET = pd.DataFrame({"sample": IDS, "subtype": T["subtype"]})[::-1]


def by_gene(table=T, name="{}"):
    return table.iloc[:, 1:].set_axis(map(name.format, IDS)).T


def tabs(table, heading, **options):
    return table.to_csv(sep="\t", index_label=heading, **options)


@pytest.fixture
def saved(tmp_path):
    def write(name, text):
        content = text if isinstance(text, bytes) else text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("probes", [list(T.columns[1:]), [7892501, 7892502, 7892503, 7892504]])
def test_geo_series_matrix(saved, probes):
    def row(key, cells):
        return f"!Sample_{key}" + "".join(f'\t"{cell}"' for cell in cells) + "\n"

    text = (
        '!Series_title\t"A 5" dish, at 37 \xb0C\rand 5% CO2"\n\n'
        + row("geo_accession", IDS)
        + row(
            "characteristics_ch1",
            [f"age: {40 + i}" if i % 2 else f"subtype: {s}" for i, s in T["subtype"].items()],
        )
        + row("characteristics_ch1", [f"subtype: {s}" if i % 2 else "" for i, s in T["subtype"].items()])
        + row("data_processing", ["RMA " * 3000 + "\r"] * 12) * 35
        + "!series_matrix_table_begin\n"
        + tabs(by_gene().set_axis(probes), "ID_REF", quoting=2)
        + "!series_matrix_table_end\n"
    )
    path = saved("GSE1_series_matrix.txt.gz", text.encode("latin-1"))
    expected = T.set_axis(["subtype", *map(str, probes)], axis=1)
    assert_reads_as(read_data(path, "arm", samples=SHEET.rename(columns={"subtype": "arm"})), expected)
    assert_reads_as(data := read_data(path, "subtype"), expected)
    np.testing.assert_array_equal(data.annotations["age"][:4], [np.nan, 41, np.nan, 43])
    assert_reads_as(read_data(by_gene(), "subtype", samples=path), T)


def test_feature_counts(saved):
    details = {
        "Chr": "1;1",
        "Start": "10;90",
        "End": "50;99",
        "Strand": "+;+",
        "Length": 7,
        "gene_name": list("wxyz"),
    }
    table = pd.concat([pd.DataFrame(details, T.columns[1:]), by_gene(COUNTS, "out/{}.bam")], axis=1)
    path = saved(
        "counts.txt", '# Program:featureCounts v2.0.6; Command:"featureCounts" "-a"\n' + tabs(table, "Geneid")
    )
    assert_reads_as(read_data(path, "subtype", samples=SHEET), COUNTS)
    np.testing.assert_array_equal(read_data(path).X, COUNTS.iloc[:, 1:])


@pytest.mark.parametrize("prefix", ["__", ""])
def test_htseq_count_has_no_header(saved, prefix):
    table = by_gene(COUNTS)
    table.loc[f"{prefix}no_feature"] = table.loc[f"{prefix}ambiguous"] = 5
    files = [saved(f"{name}.htseq.txt.gz", tabs(table[name], None, header=False)) for name in IDS]
    assert_reads_as(read_data(files, "subtype", samples=SHEET), COUNTS)
    assert_reads_as(read_data(files, "subtype", samples=SHEET[:-1]), COUNTS[1:])
    both = [
        saved(f"{label}.txt", tabs(table.iloc[:, own], None, header=False))
        for label, own in T.groupby("subtype").indices.items()
    ]
    assert_reads_as(read_data(both), COUNTS)


def test_a_first_gene_is_never_taken_for_a_header(saved):
    with pytest.raises(InputError, match="may have no header: its first row holds 'TP53'"):
        read_data(saved("counts.txt", tabs(by_gene(COUNTS), None, header=False)), genes_in_rows=True)


@pytest.mark.parametrize("labels", [("ctl", "trt"), "01", "BA"])
def test_gct_and_cls(saved, labels):
    table = by_gene()
    table.insert(0, "Description", [7157, 4609, 1956, 3845])
    gct = saved("e.gct", "#1.2\n4\t12\n" + tabs(table, "NAME"))
    cls = saved("e.cls", "12 2 1\n# ctl trt\n" + " ".join(np.repeat(list(labels), 6)))
    assert_reads_as(read_data(gct, "class", samples=cls), T)
    assert_reads_as(read_data(gct, samples=cls, exclude="S2"), T.drop(1))
    with pytest.raises(InputError, match=r"labels 4 samples, but e.gct has 12"):
        read_data(gct, samples=saved("e.cls", "4 2 1\n# a b\n0 0 1 1\n"))
    with pytest.raises(InputError, match="should have 5 genes"):
        read_data(saved("e.gct", "#1.2\n5\t12\n" + tabs(table, "NAME")), samples=cls)


def test_gct_with_annotations(saved):
    above = pd.DataFrame([T["subtype"].tolist(), [-666, *range(11)]], ["subtype", "dose"], IDS, dtype=object)
    table = pd.concat([above, by_gene()])
    table.insert(0, "symbol", ["na", "na", *"wxyz"])
    table.insert(1, "is_landmark", ["na", "na", 1, 0, 1, 1])
    path = saved("e.gct", "#1.3\n4\t12\t2\t2\n" + tabs(table, "id"))
    assert_reads_as(data := read_data(path, "subtype"), T)
    np.testing.assert_array_equal(data.annotations["dose"], [np.nan, *range(11)])
    assert list(read_data(path, "subtype", exclude="id").X) == list("wxyz")


def test_cbioportal(saved):
    table = by_gene(name="{}-01").set_axis(["TP53", "", "KRAS", "KRAS"])
    table.insert(0, "Entrez_Gene_Id", [7157, 4609, 1956, 3845])
    clinical = SHEET.set_axis(["PATIENT_ID", "SUBTYPE"], axis=1).assign(AGE="[Not Available]")
    clinical.loc[0, "SUBTYPE"] = "[Not Available]"
    comments = "#Patient Identifier\tSubtype\tAge\n#ID\tSubtype\tAge\n#STRING\tSTRING\tNUMBER\n#1\t1\t1\n"
    sheet = saved("data_clinical_patient.txt", comments + tabs(clinical, None, index=False))
    data = read_data(saved("data_mrna.txt", tabs(table, "Hugo_Symbol")), "subtype", samples=sheet)
    assert list(data.X) == ["TP53", "4609", "KRAS_1956", "KRAS_3845"]
    np.testing.assert_array_equal(data.X, T.iloc[:, 1:])
    assert data.y.isna()[0]
    assert data.y[1:].tolist() == T["subtype"][1:].tolist()


def test_maxquant(saved):
    kinds = [
        by_gene(COUNTS, f"{kind} {{}}") * k
        for k, kind in enumerate(["LFQ intensity", "Intensity", "Peptides"], 1)
    ]
    table = pd.concat(kinds[::-1], axis=1).assign(
        **{"Peptide counts (all)": "4;2", "Intensity": 9, "id": range(4)}
    )
    table = table.assign(Reverse=["", "", "", "+"], **{"Potential contaminant": ["", "", "+", ""]})
    table.loc["MYC", "LFQ intensity S1"] = 0
    path = saved("proteinGroups.txt", tabs(table, "Protein IDs"))
    data = read_data(path, "subtype", samples=SHEET)
    assert_reads_as(data, COUNTS.iloc[:, :3].assign(MYC=COUNTS["MYC"].mask(T.index == 0)))
    assert "Left out 2 row(s)" in data.notes[0]
    assert data.library_size is None
    in_full = read_data(path, "subtype", samples=SHEET.assign(sample="Intensity " + SHEET["sample"]))
    np.testing.assert_array_equal(in_full.X, 2 * COUNTS.iloc[:, 1:3])
