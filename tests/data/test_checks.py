import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pcalg_joint import InputError, JointBIC, ges, transform
from pcalg_joint.data.checks import check_groups
from pcalg_joint.errors import DependentColumnsError, LimitError

LABELS = np.tile(["b", "a"], 30)


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)).cumsum(axis=1), columns=list("ABCD"))


def test_every_form_of_input_gives_the_same_groups(frame):
    named = frame.rename(index=lambda row: f"sample {row}")
    forms = [
        (frame.to_numpy().copy(order="C"), list(LABELS)),
        (frame.astype("Float64"), pd.Categorical(LABELS)),
        (frame.assign(kind=LABELS), "kind"),
        (sparse.csr_array(frame.to_numpy()), LABELS[:, None]),
        (named, pd.Series(LABELS, named.index).iloc[::-1]),
        ({"a": frame[1::2], "b": frame[::2][list("DCBA")]}, None),
    ]
    for X, y in forms:
        groups = check_groups(X, y)
        assert groups.labels == ("a", "b")
        np.testing.assert_allclose(groups.values(0), frame[1::2])
        np.testing.assert_allclose(groups.correlations[1], frame[::2].corr())


def test_the_users_table_is_left_alone(frame):
    values = np.asfortranarray(frame.to_numpy().copy())
    check_groups(values)
    np.testing.assert_array_equal(values, frame)


def test_canonical_orders_ignore_order_and_units(frame):
    rows, columns = np.random.default_rng(1).permutation(60), [2, 0, 3, 1]
    plain, mixed = (
        check_groups(frame, LABELS),
        check_groups(7 - 1e5 * frame.to_numpy()[rows][:, columns], LABELS[rows]),
    )
    np.testing.assert_array_equal(mixed.column_ranks, plain.column_ranks[columns])
    np.testing.assert_array_equal(rows[mixed.rows[mixed.row_order(0)]], plain.rows[plain.row_order(0)])


def test_a_column_constant_in_a_subsample_only_loses_its_edges(frame):
    frame.loc[:49, "D"] = 0.1
    subsample = check_groups(frame).take([np.arange(50)])
    np.testing.assert_allclose(subsample.values(0), frame[:50])
    assert ges(JointBIC(subsample, penalty=5.0)).degree().tolist() == [1, 2, 1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda wide: wide.assign(copy=3 - 2 * wide["x5"]), "'x5', 'copy'"),
        (lambda wide: wide.abs().div(wide.abs().sum(axis=1), axis=0), "'x0', 'x1'.* and 80 more"),
    ],
)
def test_dependent_columns_are_found_in_wide_data(change, message):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 100))).add_prefix("x")
    with pytest.raises(DependentColumnsError, match=message):
        check_groups(change(wide))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda X: (X.assign(id=[f"s{row}" for row in X.index]), LABELS),
            "'id' is not numeric: row 0 holds 's0'",
        ),
        (lambda X: (X.assign(when=pd.Timestamp("2020")), LABELS), "'when' is of type"),
        (lambda X: (X.assign(E=X["A"] * 1e200), LABELS), "'E' has values too large"),
        (lambda X: (X, LABELS[1:]), "each of the 60 rows"),
        (lambda X: (X, [None, *LABELS[1:]]), "label is missing in 1 row"),
        (lambda X: (X, ["", " ", *LABELS[2:]]), "label is missing in 2 row"),
        (lambda X: (X.assign(kind=LABELS), "Kind"), "nearest name is 'kind'"),
        (lambda X: (X["A"], None), "must be a table"),
        (lambda X: (X[[]], LABELS), "empty"),
        (lambda X: ({"a": X, "b": X.rename(columns={"D": "E"})}, None), "lacks 'D', and has 'E'"),
        (lambda X: (X.set_axis([1, "1", "C", "D"], axis=1), None), "Duplicate variable names: '1'"),
    ],
)
def test_bad_tables_are_refused(frame, change, message):
    with pytest.raises(InputError, match=message):
        check_groups(*change(frame))


def test_a_table_too_large_is_refused_before_it_is_allocated():
    with pytest.raises(LimitError, match="limit is 50,000 variables"):
        check_groups(sparse.coo_array((50, 200_000)))
    with pytest.raises(LimitError, match="GB of memory"):
        check_groups(sparse.coo_array((10_000_000, 50_000)))


def test_ids_that_repeat_are_refused_but_chosen_annotations_are_not(frame):
    with pytest.raises(InputError, match="'patient' hold row numbers or sample IDs"):
        check_groups(frame.assign(patient=np.arange(60) // 3 * 7), LABELS)
    chosen = frame.assign(age=30 + np.arange(60) * 7 % 41, batch=np.arange(60) % 3)
    assert check_groups(chosen, LABELS).names == tuple(chosen)


@pytest.mark.parametrize("digits", [3, 4, 5, 6])
def test_rounding_does_not_hide_dependent_columns(digits):
    amounts = pd.DataFrame(np.random.default_rng(0).lognormal(size=(200, 8)), columns=list("ABCDEFGH"))
    with pytest.raises(DependentColumnsError, match="'A', 'B', 'C', 'D', 'E', 'F', 'G', 'H'"):
        check_groups(amounts.div(amounts.sum(axis=1), axis=0).round(digits))
    with pytest.raises(DependentColumnsError, match=r": 'A', 'B', 'sum'\."):
        check_groups(amounts.assign(sum=amounts["A"] + amounts["B"]).round(digits))


def test_a_close_fit_that_rounding_does_not_explain_is_accepted(frame):
    close = frame.assign(E=frame["A"] + np.random.default_rng(1).normal(0, 0.003, 60))
    assert len(check_groups(close).names) == len(check_groups(close.round(3)).names) == 5


def test_named_labels_follow_the_sample_names_or_are_refused(frame):
    anndata = pytest.importorskip("anndata")
    named = frame.rename(index=lambda row: f"s{row}")
    labels = pd.Series(LABELS, named.index).iloc[::-1]
    for X, y in [(named, labels.to_frame()), (anndata.AnnData(named), labels), (named[:50], labels)]:
        np.testing.assert_allclose(check_groups(X, y).values(0), frame[1 : len(X) : 2])
    assert transform(named, "rank-normal", labels).equals(transform(named, "rank-normal", LABELS))
    with pytest.raises(InputError, match="lack 's1'"):
        check_groups(named, labels.rename({"s1": "S1"}))


@pytest.mark.parametrize("name", ["Unnamed: 0", "X", "sample_id", "tumour"])
def test_row_numbers_never_become_a_variable(frame, name):
    with pytest.raises(InputError, match=f"'{name}' hold row numbers"):
        check_groups(frame.assign(**{name: np.arange(1, 61)}), LABELS)


def test_a_transposed_table_is_told_so():
    X = np.random.default_rng(0).normal(size=(4, 40))
    with pytest.raises(InputError, match="transpose"):
        check_groups(X, np.arange(40) % 2)
