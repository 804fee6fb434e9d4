"""Numbers that describe the samples never become variables unasked, and measurements are never doubted."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from pcalg_joint import InputError, read_data
from tests.files.samples import assert_reads_as, table_t

RNG = np.random.default_rng(0)
T = table_t(rows=30)
GENES = ["TP53", "MYC", "BMI1", "RIN2", "AGER", "OS9", "C1orf112", "KRAS"]
MOUSE = ["Actb", "Trp53", "Gapdh", "Cd4", "mt-Co1", "Kras", "Sox2", "Myc"]


def table_of(values, names):
    return pd.concat([T[["subtype"]], pd.DataFrame(values, columns=list(names))], axis=1)


PANELS = {
    "continuous": T,
    "proteins": T.set_axis(["subtype", "Raf", "Mek", "PIP2", "PKA"], axis=1),
    "counts": table_of(RNG.poisson(20, (60, 8)), GENES),
    "mouse counts": table_of(RNG.poisson(20, (60, 8)), MOUSE),
    "numbered": table_of(RNG.normal(size=(60, 30)), (f"gene{j}" for j in range(30))),
}
KNOWN = {
    "age": RNG.integers(30, 80, 60),
    "Age (years)": np.r_[np.nan, RNG.uniform(30, 80, 59)],
    "SEX": RNG.integers(0, 2, 60),
    "tumor_stage": RNG.integers(1, 5, 60),
    "BMI": RNG.normal(25, 3, 60),
    "RIN": RNG.uniform(6, 10, 60).round(1),
    "OS.time": RNG.choice(4000, 60, replace=False),
    "vital_status": RNG.integers(0, 2, 60),
    "dose_uM": RNG.choice([0, 0.1, 10], 60),
    "Time point": RNG.choice([0, 6, 24], 60),
    "nCount_RNA": RNG.integers(2000, 9000, 60),
    "percent.mt": RNG.uniform(0, 9, 60),
    "arm": np.repeat([0, 1], 30),
}


@pytest.mark.parametrize("panel", PANELS)
@pytest.mark.parametrize("first", [True, False])
def test_known_annotations_are_left_out_and_noted(panel, first):
    table = PANELS[panel]
    for extra in [KNOWN, *({name: values} for name, values in KNOWN.items())]:
        whole = pd.concat([pd.DataFrame(extra), table][:: 1 if first else -1], axis=1)
        data = read_data(whole, "subtype")
        assert_reads_as(data, table)
        assert repr(next(iter(extra))) in " ".join(data.notes)
        assert set(extra) < set(read_data(whole, "subtype", keep=extra).X)


@pytest.mark.parametrize(
    ("panel", "name", "values", "place"),
    [
        ("continuous", "ER", RNG.integers(0, 2, 60), 5),
        ("continuous", "conc", RNG.choice([0, 0.1, 10], 60), 1),
        ("continuous", "ploidy", RNG.normal(3, 0.5, 60), 0),
        ("continuous", "weight", RNG.normal(70, 9, 60), 5),
        ("continuous", "TMA", RNG.integers(5000, 5040, 60), 0),
        *((panel, "tumour", RNG.integers(1, 25, 60), place) for panel in PANELS for place in (0, 1)),
        *((panel, "TMA", RNG.permutation(60) // 3 * 7, 1) for panel in PANELS),
        ("counts", "TMA", np.sort(RNG.integers(1, 25, 60)), 0),
        ("continuous", "TMA", np.sort(RNG.integers(1, 25, 60)), 5),
        ("continuous", "KPS", RNG.integers(40, 99, 60), 0),
        ("continuous", "tumour", np.arange(60) // 2 + np.tile([0.1, 0.2], 30), 5),
        ("counts", "ploidy", RNG.normal(3, 0.5, 60), 9),
    ],
)
def test_a_column_that_stands_out_needs_a_decision(panel, name, values, place):
    table = PANELS[panel].copy()
    table.insert(place, name, values)
    with pytest.raises(InputError, match=f"'{name}' may be .*`exclude`.*`keep`"):
        read_data(table, "subtype")
    assert_reads_as(read_data(table, "subtype", exclude=name), PANELS[panel])
    assert_reads_as(read_data(table, "subtype", keep=name), table)


@pytest.mark.parametrize(
    "frame",
    [
        datasets.load_wine(as_frame=True).data,
        datasets.load_iris(as_frame=True).data,
        datasets.load_breast_cancer(as_frame=True).data,
        datasets.load_digits(as_frame=True).data,
        datasets.load_diabetes(as_frame=True).data,
        datasets.load_diabetes(as_frame=True, scaled=False).data,
        datasets.load_linnerud(as_frame=True).frame,
    ],
)
def test_well_known_tables_are_read_whole(frame):
    table = frame.assign(subtype=np.resize(["a", "b"], len(frame)))
    assert_reads_as(read_data(table, "subtype"), table)


def test_annotations_that_stay_among_unlike_variables_are_noted():
    frame = datasets.load_diabetes(as_frame=True, scaled=False).data
    assert "'age', 'sex', 'bmi'" in read_data(frame.assign(group="a"), "group").notes[0]


@pytest.mark.parametrize("names", [GENES, MOUSE, [f"V{j}" for j in range(1, 9)], list("12345678")])
@pytest.mark.parametrize(
    "scale", [np.asarray, lambda counts: np.log2(1 + counts), lambda counts: counts / 1.7]
)
def test_measurements_are_read_whole_in_any_order(names, scale):
    rng = np.random.default_rng(1)
    for _ in range(15):
        counts = rng.poisson(rng.lognormal(0, 2, 8) * rng.gamma(3, 1 / 3, (60, 8)))
        table = table_of(scale(counts), names).sample(frac=1, axis=1, random_state=rng)
        assert_reads_as(read_data(table, "subtype"), table)


def test_unknown_columns_amid_known_annotations_need_a_decision():
    clinical = pd.DataFrame({"age": KNOWN["age"], "TMB": RNG.random(60), "BMI": KNOWN["BMI"]})
    with_ids = clinical[["TMB"]].assign(sample=[f"s{i}" for i in range(60)]).iloc[:, ::-1]
    for columns in ([clinical, T], [with_ids, PANELS["numbered"]]):
        with pytest.raises(InputError, match="'TMB' may be annotations"):
            read_data(pd.concat(columns, axis=1), "subtype")
    assert_reads_as(read_data(T.assign(age=KNOWN["age"]).iloc[:, [0, 1, 5, 2, 3, 4]], "subtype"), T)


@pytest.mark.parametrize("names", [["uncultured", *GENES[1:]], [*GENES[1:], "eotaxin"], list("XYZABCDE")])
def test_a_name_alone_puts_no_count_in_doubt(names):
    rng = np.random.default_rng(2)
    for level in (2, 5, 12):
        table = table_of(rng.poisson(rng.lognormal(level, 1, (60, 8))), names)
        assert_reads_as(read_data(table, "subtype"), table)


@pytest.mark.parametrize("place", [1, 5, 9])
@pytest.mark.parametrize(
    "ids",
    [RNG.choice(900_000, 60, replace=False) + 100_000, np.sort(RNG.choice(900, 60, replace=False))],
    ids=["long", "ascending"],
)
def test_ids_of_an_unknown_name_are_found_anywhere_among_counts(ids, place):
    table = PANELS["counts"].copy()
    table.insert(place, "TMA", ids)
    with pytest.raises(InputError, match="'TMA' may be sample IDs"):
        read_data(table, "subtype")


def test_clinical_columns_in_capitals_do_not_pass_for_genes():
    genes = table_of(RNG.normal(size=(60, 24)), [gene + tail for gene in GENES for tail in "ABC"])
    clinical = genes.assign(AGE=KNOWN["age"], FRACTION_GENOME_ALTERED=RNG.random(60))
    assert_reads_as(read_data(clinical, "subtype"), genes)
    with pytest.raises(InputError, match="'TUMOR_PLOIDY' may be annotations"):
        read_data(clinical.assign(TUMOR_PLOIDY=RNG.random(60)), "subtype")


def test_an_empty_gene_cuts_off_no_others():
    table = table_of(RNG.normal(size=(60, 26)), "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    assert_reads_as(read_data(table.assign(B=np.nan), "subtype"), table.drop(columns="B"))


def test_a_symbol_amid_genes_is_a_gene():
    table = table_of(RNG.normal(8, 1, (60, 5)), ["TP53", "MYC", "AGE", "KRAS", "EGFR"])
    assert_reads_as(read_data(table, "subtype"), table)


def test_coded_groups_among_counts_are_not_pooled():
    with pytest.raises(InputError, match=r"No group column is named.*'subtype'"):
        read_data(PANELS["counts"].assign(subtype=np.repeat([0, 1], 30)))
