"""The contract: a column of numbers is a variable wherever it stands, but for a short list of exceptions."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from pcalg_joint import InputError, read_data
from pcalg_joint.errors import PcalgJointWarning
from tests.files.samples import assert_reads_as, table_t

RNG = np.random.default_rng(0)
T = table_t(rows=30)
VARIABLES = {
    "glucose": RNG.normal(5, 1, 60).round(2),
    "Insulin": RNG.integers(20, 200, 60),
    "bmi": RNG.normal(25, 3, 60).round(1),
    "Age": RNG.choice(np.arange(20, 90), 60, replace=False),
    "sex": RNG.integers(0, 2, 60),
    "stage": RNG.integers(1, 5, 60),
    "dose": RNG.choice([0, 0.1, 10], 60),
    "CRP": np.r_[np.nan, RNG.lognormal(size=59).round(2)],
    **{gene: RNG.poisson(20, 60) for gene in ("Fu", "Rin", "BID", "ID1", "IDS", "Clu")},
}
EXCEPTIONS = {
    "sample_id": RNG.choice(90_000, 60, replace=False),
    "Batch": RNG.integers(1, 4, 60),
    "FileNo": np.arange(60) // 10,
    "FlowSOM_metacluster": RNG.integers(1, 12, 60),
    "UMAP_X": RNG.normal(size=60),
    "nCount_RNA": RNG.integers(2000, 9000, 60),
    "percent.mt": RNG.uniform(0, 9, 60),
    "n": np.arange(1, 61),
    "within": np.tile(np.arange(30), 2),
}


@pytest.mark.parametrize(
    "names",
    [
        ["glucose", "insulin", "bmi", "age", "ldl", "hdl"],
        ["Glucose", "Insulin", "BMI", "LDL", "HDL", "CRP"],
        ["Actb", "Fu", "Rin", "Gapdh", "Kras", "Sox2"],
    ],
)
def test_clinical_tables_and_genes_named_like_annotations_are_read_whole(names):
    table = T[["subtype"]].assign(**dict(zip(names, VARIABLES.values(), strict=False)))
    for shift in range(7):
        with warnings.catch_warnings(action="error"):
            turned = table[np.roll(table.columns, shift)]
            assert_reads_as(read_data(turned, "subtype"), turned)


@pytest.mark.parametrize("name", EXCEPTIONS)
def test_an_exception_is_left_out_with_a_warning_unless_it_is_kept(name):
    table = T.assign(**{name: EXCEPTIONS[name]})
    with pytest.warns(PcalgJointWarning) as caught:
        data = read_data(table, "subtype")
    assert_reads_as(data, T)
    assert name in data.notes[0] == str(caught[0].message)
    assert_reads_as(read_data(table, "subtype", keep=name), table)


def outcome(path, **options):
    data = read_data(path, "subtype", **options)
    parts = [data.X, data.y, data.subject, data.library_size, data.annotations, data.sample_names]
    table = pd.concat(
        [part for part in parts if part is not None], axis=1, keys=range(sum(p is not None for p in parts))
    )
    return table.sort_index(axis=1).sort_values((0, min(data.X)), ignore_index=True, kind="stable")


@pytest.mark.parametrize("seed", range(25))
def test_no_order_of_the_columns_changes_what_is_read(tmp_path, seed):
    rng = np.random.default_rng(seed)
    words = {
        "patient": [f"p{i // 2}" for i in range(60)],
        "smoker": rng.choice(["yes", "no"], 60),
        "site": rng.choice(["Oslo", "Rome", "Bern"], 60),
        "": np.arange(60),
    }
    pool = pd.DataFrame(VARIABLES | EXCEPTIONS | words)
    table = pd.concat(
        [T[["subtype", "A"]], pool.sample(rng.integers(1, 20), axis=1, random_state=rng)], axis=1
    )
    form = [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}][seed % 3]
    found = []
    for _ in range(3):
        table.sample(frac=1, axis=1, random_state=rng).to_csv(tmp_path / "t.csv", index=False, **form)
        found.append(outcome(tmp_path / "t.csv"))
        pd.testing.assert_frame_equal(found[0], found[-1])
    assert set(found[0][0]) == {"A", *table.columns.intersection([*VARIABLES, "smoker"])}


@pytest.mark.parametrize("seed", range(8))
def test_nor_does_it_with_genes_in_rows(tmp_path, seed):
    ids = [f"s{i}" for i in range(60)]
    details = {"symbol": list("wxyz"), "Length": [9, 8, 7, 6], "note": list("klmn"), "unlisted": [1, 2, 3, 4]}
    table = T.iloc[:, 1:].set_axis(ids).T.reset_index(names="gene_id").assign(**details)
    table.sample(frac=1, axis=1, random_state=seed).to_csv(tmp_path / "t.csv", index=False)
    data = read_data(tmp_path / "t.csv", "subtype", samples=T[["subtype"]].assign(sample=ids))
    assert_reads_as(data, T.set_axis(ids).loc[data.sample_names])
    assert len(data.X) == 60


@pytest.mark.parametrize("load", [datasets.load_wine, datasets.load_digits, datasets.load_diabetes])
def test_well_known_tables_are_read_whole(load):
    frame = load(as_frame=True).data
    table = frame.assign(subtype=np.resize(["a", "b"], len(frame)))
    assert_reads_as(read_data(table, "subtype"), table)


def test_one_error_lists_every_doubtful_column():
    numbers = T["A"].astype(str)
    doubtful = {"low": numbers.mask(T.index == 4, "<LOD"), "share": numbers + "%", "2-Sep": T["B"]}
    with pytest.raises(InputError, match=r"row 5, column 'low'.*`exclude`: 'low', 'share', '2-Sep'\.$"):
        read_data(T.assign(**doubtful), "subtype")
    assert_reads_as(read_data(T.assign(**doubtful), "subtype", exclude=doubtful), T)
    assert_reads_as(read_data(T.assign(**doubtful), "subtype", variables=list("ABCD")), T)


def test_columns_of_two_words_are_variables():
    flag = np.arange(60) % 3 == 0
    words = {"mutated": flag, "smoker": np.where(flag, "Yes", "no"), "sex": np.where(flag, "M", "F")}
    table = T.assign(**words, arm=T["subtype"], site=["a", "b", "c"] * 20)
    table.loc[1, "sex"] = "NA"
    expected = T.assign(mutated=flag, smoker=flag, sex=np.where(T.index == 1, np.nan, flag))
    data = read_data(table, "subtype")
    assert_reads_as(data, expected)
    assert "'smoker' ('no', 'Yes')" in data.notes[0]
    assert list(data.annotations) == ["arm", "site"]
    # Each file alone has one of the words.
    assert_reads_as(
        read_data([table[flag], table[~flag]], "subtype"), pd.concat([expected[flag], expected[~flag]])
    )


def test_a_column_of_the_sheet_is_a_variable_only_if_it_is_kept():
    ids = [f"s{i}" for i in range(60)]
    sheet = T[["subtype"]].assign(sample=ids, age=VARIABLES["Age"], kras=["mut", "wt"] * 30)
    genes = T.iloc[:, 1:].set_axis(ids).T
    assert list(read_data(genes, "subtype", samples=sheet).annotations) == ["sample", "age", "kras"]
    expected = T.assign(age=sheet["age"], kras=[0, 1] * 30)
    assert_reads_as(read_data(genes, "subtype", samples=sheet, keep=["age", "kras"]), expected)


@pytest.mark.parametrize(
    ("columns", "subject"),
    [
        ({"patient_id": np.arange(60) // 3}, "patient_id"),
        ({"Patient": np.tile(np.arange(30), 2)}, "Patient"),
        ({"sample": np.arange(60) // 2, "donor": np.arange(60) // 10}, "donor"),
        ({"MouseID": np.arange(60), "mouse": np.arange(60) // 15}, "mouse"),
        ({"tumour_id": np.arange(60) // 2}, "tumour_id"),
        ({"sample": T["subtype"]}, None),
        ({"patient": np.arange(60)}, None),
        ({"batch": np.arange(60) // 6, "plate_id": np.arange(60) // 6, "study_id": np.arange(60) % 2}, None),
    ],
)
def test_ids_that_repeat_are_the_subjects(columns, subject):
    data = read_data(T.assign(**columns), "subtype")
    assert_reads_as(data, T)
    if subject is None:
        assert data.subject is None
    else:
        assert data.subject.tolist() == list(map(str, columns[subject]))
        assert f"{subject!r} repeat" in data.notes[0]
        assert data.annotations is None or subject not in data.annotations
        assert (
            getattr(read_data(T.assign(**columns), "subtype", exclude=columns).subject, "name", None) is None
        )


def test_any_column_can_be_named_as_the_subject():
    data = read_data(
        T.assign(family=np.arange(60) // 4, patient=np.arange(60) // 2), "subtype", subject="Family"
    )
    assert_reads_as(data, T)
    assert data.subject.nunique() == 15


def test_counters_are_found_whichever_rows_are_left_out():
    table = T.assign(subtype=list("abc") * 20)
    counted = table.assign(n=range(60), index=RNG.choice(900, 60, replace=False))
    assert_reads_as(read_data(counted, "subtype", groups=["a", "c"]), table[table["subtype"] != "b"])
    halves = [table[:30].assign(n=range(30)), table[30:].assign(n=range(30))]
    assert_reads_as(read_data(halves, "subtype"), table)


def test_ordered_categories_are_variables(tmp_path):
    stage = pd.Categorical.from_codes(np.arange(60) % 3, ["low", "mid", "high"], ordered=True)
    T.assign(stage=stage).to_parquet(tmp_path / "t.parquet")
    for source in (T.assign(stage=stage), tmp_path / "t.parquet"):
        assert_reads_as(read_data(source, "subtype"), T.assign(stage=stage.codes))
