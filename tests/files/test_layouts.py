"""IDs never become variables; sample sheets, one file per group, and AnnData."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from pcalg_joint import InputError, read_data
from pcalg_joint.errors import PcalgJointWarning
from tests.files.samples import assert_reads_as, table_t

T = table_t(rows=30)
RNG = np.random.default_rng(1)
SCATTERED = RNG.choice(np.arange(10_000, 99_999), 60, replace=False)
COUNTS = T.assign(**{name: RNG.poisson(20, 60) for name in "ABCD"})


def read(folder, table, group="subtype", **options):
    table.to_csv(folder / "data.csv", index=False)
    return read_data(folder / "data.csv", group, **options)


@pytest.mark.parametrize("table", [T, COUNTS], ids=["continuous", "counts"])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        *(
            (name, SCATTERED)
            for name in ("ID", "sample_id", "Patient", "SampleID", "tumour.id", "Mouse No.", "id_tumour")
        ),
        ("batch", np.tile([1, 2, 3], 20)),
        ("tumour", np.arange(1001, 1061)),
        ("tumour", np.tile(np.arange(30), 2)),
        ("tumour", RNG.permutation(60)),
        ("tumour", [f"T{i}" for i in range(59)] + ["17"]),
    ],
)
def test_ids_are_left_out_and_noted(tmp_path, table, name, values):
    data = read(tmp_path, table.assign(**{name: values}))
    assert_reads_as(data, table)
    assert name in data.notes[0]


@pytest.mark.parametrize(
    "table",
    [
        T.set_axis(["subtype", "BID", "ID1", "X", "index"], axis=1),
        COUNTS.set_axis(["subtype", "Bid", "Id2", "X", "1"], axis=1),
        COUNTS.assign(ACTB=SCATTERED),
        T.assign(run=T["A"] ** 2),
        T.assign(CD4=RNG.integers(30, 80, 60)),
        T.assign(**{name: T[name].rank() for name in "ABCD"}),
    ],
    ids=[
        "genes like IDs",
        "counts like IDs",
        "a highly expressed gene",
        "named like labels",
        "a whole measurement",
        "ranks",
    ],
)
def test_measurements_that_resemble_ids_stay(tmp_path, table):
    assert_reads_as(read(tmp_path, table), table)


@pytest.mark.parametrize("table", [T, T.assign(subtype=np.repeat([0, 1], 30))], ids=["text", "codes"])
def test_a_forgotten_group_column_is_not_pooled(tmp_path, table):
    with pytest.raises(InputError, match=r"No group column is named.*'subtype'"):
        read(tmp_path, table, None)
    assert read(tmp_path, table, None, exclude=["subtype"]).y is None


def test_variables_by_list_and_by_file(tmp_path):
    (tmp_path / "genes.txt").write_text("D\nA\n")
    for variables in (["D", "A"], tmp_path / "genes.txt"):
        assert_reads_as(read(tmp_path, T, variables=variables), T[["subtype", "D", "A"]])
    with pytest.raises(InputError, match="nearest name is 'D'"):
        read(tmp_path, T, variables=["d"])
    with pytest.raises(InputError, match="name to exclude"):
        read(tmp_path, T, exclude=["E"])


def test_covariates_are_numbers_or_categories(tmp_path):
    table = T.assign(age=np.arange(60) / 2, batch=[1, 2, 3] * 20, sex=["f", "m"] * 30)
    data = read(tmp_path, table, covariates=["age", "batch", "sex"])
    assert_reads_as(data, T)
    assert data.covariates.iloc[1].tolist() == [0.5, "2", "m"]


def test_one_file_per_group_is_aligned_by_name(tmp_path):
    paths = [tmp_path / "ctrl.csv.gz", tmp_path / "type b.xlsx"]
    T.iloc[:30, 1:].to_csv(paths[0])
    T.iloc[30:, :0:-1].to_excel(paths[1])
    assert_reads_as(read_data(paths), T)
    assert read_data({"x": paths[0], "y": paths[1]}).y.unique().tolist() == ["x", "y"]
    T.iloc[30:, 1:].rename(columns={"D": "E"}).to_excel(paths[1])
    with pytest.raises(InputError, match=r"Only in ctrl.csv.gz: 'D'. Only in type b.xlsx: 'E'"):
        read_data(paths)


@pytest.mark.parametrize("ids", [[f"s-{i}" for i in range(60)], np.arange(1, 61), SCATTERED])
@pytest.mark.parametrize("layout", ["rows", "named rows", "featureCounts", "columns"])
def test_sample_sheets_match_by_id_not_by_position(tmp_path, ids, layout):
    sheet = pd.DataFrame({"name": ids, "Subtype": T["subtype"]}).sample(frac=1, random_state=0)
    sheet.set_axis(np.arange(1, 61)).to_csv(tmp_path / "sheet.csv")
    values = T.iloc[:, 1:].set_axis(ids)
    table = {
        "rows": values.T,
        "named rows": values.T.reset_index(names="symbol"),
        "featureCounts": values.T.assign(Chr="chr1", Length=[10, 40, 20, 30]).rename_axis("Geneid"),
        "columns": values.reset_index(names="library").set_axis(np.arange(1, 61)),
    }[layout]
    table.to_csv(tmp_path / "data.tsv", sep="\t")
    assert_reads_as(read_data(tmp_path / "data.tsv", "subtype", samples=tmp_path / "sheet.csv"), T)


def test_a_measurement_that_equals_an_id_is_not_matched_to_the_sheet(tmp_path):
    sheet = pd.DataFrame({"mouse": np.arange(1, 61), "subtype": T["subtype"]})
    COUNTS.iloc[:, 1:].set_axis(sheet["mouse"].to_numpy()).to_csv(tmp_path / "data.csv")
    assert_reads_as(read_data(tmp_path / "data.csv", "subtype", samples=sheet[::-1]), COUNTS)


def test_variables_named_like_numbered_samples_do_not_turn_the_table(tmp_path):
    table = T.set_axis(["subtype", "X1", "X2", "X3", "X4"], axis=1).set_axis(np.arange(1, 61))
    sheet = table[["subtype"]].reset_index(names="mouse")
    table.iloc[:, 1:].to_csv(tmp_path / "data.csv")
    with pytest.raises(InputError, match="more than one way"):
        read_data(tmp_path / "data.csv", "subtype", samples=sheet)
    table.iloc[:, 1:].to_csv(tmp_path / "data.csv", index_label="mouse")
    assert_reads_as(read_data(tmp_path / "data.csv", "subtype", samples=sheet), table)


def test_ids_spelt_as_in_the_sheet_settle_a_square_table(tmp_path):
    values = pd.DataFrame(RNG.normal(size=(60, 60)), range(1, 61), range(1, 61)).add_prefix("X")
    values.T.to_csv(tmp_path / "data.csv")
    sheet = pd.DataFrame({"mouse": values.index, "subtype": T["subtype"]})
    np.testing.assert_array_equal(read_data(tmp_path / "data.csv", "subtype", samples=sheet).X, values)


def test_a_row_of_labels_gives_the_groups(tmp_path):
    T.rename(index="s{}".format).T.to_csv(tmp_path / "data.csv")
    assert_reads_as(read_data(tmp_path / "data.csv", "subtype"), T)


def test_a_long_table_is_refused(tmp_path):
    with pytest.raises(InputError, match="long format: its column 'Target Name'"):
        read(tmp_path, T.melt("subtype", var_name="Target Name", value_name="Ct"))


@pytest.fixture
def expression(tmp_path):
    ids = [f"s{i}" for i in range(60)]
    T.iloc[:, 1:].set_axis(ids).T.rename_axis("gene").to_csv(tmp_path / "data.csv")
    return tmp_path / "data.csv", pd.DataFrame({"sample": ids, "subtype": T["subtype"]})


def test_samples_missing_from_the_sheet_are_not_dropped_silently(expression):
    path, sheet = expression
    with pytest.warns(PcalgJointWarning, match=r"left out 1 of the 60 samples.*does not list: 's7'"):
        assert_reads_as(read_data(path, "subtype", samples=sheet.replace("s7", "s07")), T.drop(7))
    assert_reads_as(read_data(path, "subtype", samples=sheet.drop(7), exclude="s7"), T.drop(7))
    with pytest.raises(InputError, match="duplicate sample names: 's7'"):
        read_data(path, "subtype", samples=sheet.replace("s8", "s7"))
    with pytest.raises(InputError, match="No column of"):
        read_data(path, "subtype", samples=sheet.assign(sample="x" + sheet["sample"]))


def test_sample_ids_survive_r_and_another_letter_case(expression):
    path, sheet = expression
    pd.read_csv(path, index_col=0).rename(columns=lambda name: f"X0{name[1:]}.A").to_csv(path)
    sheet["sample"] = [f"0{i}-a" for i in range(60)]
    assert_reads_as(read_data(path, "subtype", samples=sheet[::-1]), T)


@pytest.mark.parametrize(
    "header",
    [
        *("{}.bam", "out/star/{}_Aligned.sortedByCoord.out.bam", "{}Aligned.out.bam", "s1/{}.sorted.cram"),
        *("LFQ intensity {}", r"D:\raw\2024_{}.raw", "run/{}/quant.sf", "{}-01A"),
    ],
)
def test_headers_that_wrap_the_ids_match_their_samples(expression, header):
    path, sheet = expression
    pd.read_csv(path, index_col=0).rename(columns=header.format).to_csv(path)
    assert_reads_as(read_data(path, "subtype", samples=sheet[::-1]), T)


def test_genes_in_rows_are_never_taken_for_samples(expression, tmp_path):
    path, _ = expression
    for group in ("subtype", None):
        with pytest.raises(InputError, match="a row per variable"):
            read_data(path, group)
    paths = [tmp_path / f"{label}.csv" for label in T["subtype"].unique()]
    for file, (_, part) in zip(paths, T.groupby("subtype"), strict=True):
        part.iloc[:, 1:].T.add_prefix("s").to_csv(file)
    with pytest.raises(InputError, match="genes_in_rows"):
        read_data(paths)
    assert_reads_as(read_data(paths, genes_in_rows=True), T)
    for file in paths:
        T.iloc[:3, 1:].T.add_prefix("rep_").to_csv(file)
    with pytest.raises(InputError, match="a row per variable"):
        read_data(paths)


@pytest.mark.parametrize("storage", [np.asarray, scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
def test_anndata_in_memory_and_on_disk(tmp_path, storage):
    anndata = pytest.importorskip("anndata")
    table = COUNTS.assign(B=COUNTS["B"] * 9 * (np.arange(60) % 2), D=COUNTS["D"] * (np.arange(60) > 29))
    values = table.iloc[:, 1:].to_numpy(dtype=np.float32)
    obs = table[["subtype"]].rename(index=str)
    cells = anndata.AnnData(storage(values), obs, pd.DataFrame(index=list("ABCD")))
    cells.layers["doubled"] = storage(2 * values)
    cells.write_h5ad(tmp_path / "t.h5ad")
    for source in (cells, tmp_path / "t.h5ad"):
        assert_reads_as(read_data(source, "subtype"), table)
        assert read_data(source, "subtype", layer="doubled").X["A"].tolist() == (2 * table["A"]).tolist()
        # D varies most overall, but hardly within a group.
        top = read_data(source, "subtype", top=1, keep="A", transform="log1p")
        np.testing.assert_allclose(top.X, np.log1p(table[["A", "B"]]))


def test_a_sparse_matrix_is_densified_only_after_the_choice():
    anndata = pytest.importorskip("anndata")
    n_cells, n_genes = 300_000, 60_000  # 144 GB if dense
    rows = np.arange(n_cells)
    matrix = scipy.sparse.csr_matrix((1.0 + rows % 50, (rows, rows % 50)), shape=(n_cells, n_genes))
    obs = pd.DataFrame({"type": np.repeat(["a", "b"], n_cells // 2)}, index=rows.astype(str))
    cells = anndata.AnnData(matrix, obs)
    assert list(read_data(cells, "type", top=3).X.columns) == ["47", "48", "49"]
    with pytest.raises(InputError, match="the limit is"):
        read_data(cells, "type")


def test_variance_is_taken_within_groups(tmp_path):
    table = T.assign(A=T["A"] + 1e8 * (T["subtype"] == "ctrl"))
    expected = T.groupby("subtype").var().sum().nlargest(2).index
    assert set(read(tmp_path, table, top=2).X.columns) == set(expected)


def test_an_id_in_two_headers_is_not_guessed(expression):
    path, sheet = expression
    table = pd.read_csv(path, index_col=0)
    pd.concat([table.add_prefix("Peptides "), table.add_prefix("Area ")], axis=1).to_csv(path)
    with pytest.raises(InputError, match="'Peptides s0', 'Area s0'"):
        read_data(path, "subtype", samples=sheet)
    assert_reads_as(read_data(path, "subtype", samples=sheet.assign(sample="Area " + sheet["sample"])), T)


def test_a_sheet_of_samples_describes_their_repeated_rows():
    table = T.iloc[:, 1:].assign(sample=[f"s{i // 3}" for i in range(60)])
    sheet = table[["sample"]].assign(subtype=T["subtype"], age=np.arange(60) // 3 + 0.5)[::3]
    data = read_data(table, "subtype", samples=sheet[:0:-1])
    assert_reads_as(data, T[3:])
    assert data.subject.tolist() == table["sample"][3:].tolist()
    assert data.annotations["age"].tolist() == (np.arange(3, 60) // 3 + 0.5).tolist()


def test_groups_are_chosen_or_left_out(tmp_path):
    table = table_t(rows=10, labels=("a", "b", "NA", "D"))
    (tmp_path / "groups.txt").write_text("b\na\n")
    for choice in ({"groups": ["a", "b"]}, {"groups": tmp_path / "groups.txt"}):
        data = read(tmp_path, table, **choice)
        assert_reads_as(data, table[:20])
        assert data.notes == ("Groups left out, with 20 rows: 'D', 'NA'.",)
    # D is a variable before it is a group.
    assert_reads_as(read(tmp_path, table, exclude=["NA", "D"]), table.drop(index=range(20, 30), columns="D"))
    assert_reads_as(read_data({"a": table.iloc[:10, 1:], "x": T.iloc[:, 1:]}, exclude="x"), table[:10])
    with pytest.raises(InputError, match=r"Unknown group 'bb'. The nearest name is 'b'"):
        read(tmp_path, table, groups=["a", "bb"])


def test_a_file_of_exclusions_may_list_more_than_the_data_hold(tmp_path, expression):
    path, sheet = expression
    (tmp_path / "drop.txt").write_text("s7\nB\nMT-CO1\n")
    for file in (tmp_path / "drop.txt", [str(tmp_path / "drop.txt")]):
        data = read_data(path, "subtype", samples=sheet, exclude=file)
        assert_reads_as(data, T.drop(index=7, columns="B"))
        assert data.notes == ("1 name(s) to exclude are not in the data: 'MT-CO1'.",)
    (tmp_path / "drop.txt").write_text("MT-CO1\nMT-CO2\n")
    with pytest.raises(InputError, match="none of the names"):
        read_data(path, "subtype", samples=sheet, exclude=tmp_path / "drop.txt")


def test_a_long_table_is_refused_whatever_else_it_holds(tmp_path):
    long = T.assign(SampleID=range(100, 160)).melt(
        ["subtype", "SampleID"], var_name="Assay", value_name="NPX"
    )
    long = long.assign(
        Index=long["SampleID"] - 99, LOD=RNG.random(240), MissingFreq=["<1%", "2%"] * 120, QC=0.5
    )
    with pytest.raises(InputError, match="long format: its column 'Assay'"):
        read(tmp_path, long)
