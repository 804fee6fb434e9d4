"""Every result comes back exactly, and a file can neither run code nor fail without a reason."""

import datetime as dt
import json
import sys
import zipfile
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from io import BytesIO
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pcalg_joint import (
    GIES,
    JESC,
    Graph,
    InputError,
    JointGES,
    Knowledge,
    compare_groups,
    load,
    penalty_path,
    save,
    stability_selection,
    write_results,
)
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.simulate import simulate_groups
from tests.storage.comparing import assert_same

DATA = simulate_groups(8, [60, 50], private_edges=2, random_state=0)
X, Y = DATA.X, DATA.y
Arm = Enum("Arm", "CONTROL TREATED")


def joint(**settings):
    return JointGES(engine="builtin", **settings)


RESULTS = {
    "joint": lambda: joint().fit(X, Y),
    "published": lambda: joint(penalty=6.0, refine=False, lasso="cv").fit(X, Y),
    "knowledge": lambda: joint(knowledge=Knowledge(required=[("X0", "X1")], tiers=[["X0"], ["X2"]])).fit(
        X, Y
    ),
    "gies": lambda: GIES({"g0": [], "g1": ["X1"]}, engine="builtin").fit(X, Y),
    "factors and facts": lambda: joint(factors=1).fit(
        X.mask(np.eye(*X.shape, dtype=bool)),
        Y,
        subject=np.arange(len(X)) // 2,
        covariates=X[["X0"]].abs().add_prefix("abs"),
    ),
    "counts": lambda: joint(counts=True).fit(np.random.default_rng(0).poisson(20 * np.exp(X / 4)), Y),
    "screen": lambda: GIES("unknown", control="g0", engine="builtin").fit(X, Y),
    "jesc": lambda: JESC().fit(X, Y),
    "stability": lambda: stability_selection(joint(), X, Y, n_subsamples=4),
    "comparison": lambda: compare_groups(joint(), X, Y),
    "graphs": lambda: DATA.graphs,
}
LABELS = [
    ("=A1", "né\ud800\n"),
    (1, "2"),
    (0.5, float("inf")),
    (True, False),
    (2**70, -1),
    (b"a", b"\xff"),
    (("a", 1), ("a", 2.5)),
    (frozenset("ab"), frozenset()),
    (Decimal("1.10"), Fraction(1, 3)),
    (UUID(int=1), 1j),
    (np.float32(0.1), np.str_("a")),
    (np.datetime64("2020-01"), np.timedelta64(3, "h")),
    (dt.date(2020, 1, 2), dt.time(3, 4)),
    (dt.datetime(2020, 1, 2, tzinfo=ZoneInfo("Asia/Tokyo")), dt.timedelta(hours=-2)),
    (pd.Timestamp("2020-01-01 00:00:00.000000001"), pd.Timestamp("2020-06-01")),
    (pd.Timestamp("2020-01-01", tz="Europe/Paris"), pd.Timestamp("2020-06-01", tz="Europe/Paris")),
    (pd.Timedelta("6h"), pd.Timedelta("1D")),
    (pd.Period("2020Q1"), pd.Period("2020Q2")),
    (pd.Interval(0, 40), pd.Interval(40, 90)),
    (Arm.CONTROL, Arm.TREATED),
]


@pytest.fixture
def again(tmp_path):
    def saved_and_loaded(value):
        save(value, tmp_path / "r.pcalgjoint", overwrite=True)
        return load(tmp_path / "r.pcalgjoint")

    return saved_and_loaded


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_comes_back_exactly_and_writes_the_same_files(name, again, tmp_path):
    result = RESULTS[name]()
    loaded = again(result)
    assert_same(loaded, result)
    write_results(result, tmp_path / "a", report=False)
    write_results(load(tmp_path / "a"), tmp_path / "b", report=False)
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b")


def test_a_loaded_fit_goes_on_working(again):
    model = JESC().fit(X, Y)
    loaded = again(model)
    assert loaded.score(X, Y) == model.score(X, Y)
    assert_same(loaded.draw_weights(2), model.draw_weights(2))
    assert_same(loaded.fit(X, Y).edges_, model.edges_)


def test_a_penalty_path_comes_back(again):
    path = penalty_path(joint(), X, Y)
    assert_same(again(path), path)


@pytest.mark.parametrize("labels", LABELS, ids=ascii)
def test_labels_and_names_keep_their_kind(labels, again):
    held = [labels, Graph(labels, [labels]), dict.fromkeys(labels)]
    if not any(isinstance(label, str) and not label.isascii() for label in labels):
        held.append(pd.DataFrame({"group": pd.Series(labels), "n": 1}).set_index("group", drop=False))
    assert_same(again(held), held)


@pytest.mark.parametrize("labels", [LABELS[i] for i in (1, 6, 15, 18, 19)], ids=ascii)
def test_a_fit_with_such_labels_gives_the_same_edges(labels, again):
    model = joint().fit(dict(zip(labels, (X[:60], X[60:]), strict=True)))
    assert_same(again(model).edges_, model.edges_)


def test_tables_keep_their_types(again):
    table = pd.DataFrame(
        {
            "text": ["a", None],
            "objects": pd.Series(["a", "b"], dtype=object),
            "whole": pd.array([1, None], dtype="Int64"),
            "level": pd.Categorical(["b", None], ["b", "a"], ordered=True),
            "single": np.float32([np.nan, -0.0]),
        }
    )
    table.attrs["notes"] = ["kept"]
    held = [table, table[:0], table[[]], table.set_index(["text", "level"]), table["whole"], X, X.columns]
    assert_same(again(held), held)
    assert (again(sparse.csr_array(np.eye(3))) != np.eye(3)).sum() == 0


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_random_state_goes_on_where_it_was(make, again):
    assert again(joint(random_state=make(1))).random_state.random() == make(1).random()


def test_classes_of_the_users_are_saved_as_the_nearest_of_ours(again):
    class Mine(JointGES):
        pass

    class Donor:
        def __str__(self):
            return "donor 1"

    assert type(again(Mine(engine="builtin").fit(X, Y))) is JointGES
    with pytest.warns(PcalgJointWarning, match="'Donor' are saved as text"):
        assert again(Graph([Donor()])).nodes == ("donor 1",)
    with pytest.raises(InputError, match="function cannot be saved"):
        again({"how": joint})


def test_an_earlier_file_is_kept_unless_asked(tmp_path):
    save(Graph("AB"), tmp_path / "r")
    with pytest.raises(InputError, match="already holds"):
        save(Graph("CD"), tmp_path / "r")
    assert load(tmp_path / "r") == Graph("AB")


def written(path, entry, version=2, array=None):
    index = {"format": "pcalg-joint", "version": version, "written_by": "9.0", "entries": [entry]}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("result.json", json.dumps(index))
        np.save(buffer := BytesIO(), array)
        archive.writestr("arrays/0.npy", buffer.getvalue())
    return path


@pytest.mark.parametrize(
    "entry",
    [
        {"record": "__main__.main", "fields": {}},
        {"record": "storage.staging.Path", "fields": {}},
        {"record": "storage.archive.load", "fields": {}},
        {"kind": "function", "parts": ["print"]},
        {"array": 0},
    ],
)
def test_only_records_and_plain_arrays_are_opened(tmp_path, entry):
    with pytest.raises(InputError, match="not a result"):
        load(written(tmp_path / "r", entry))


def test_a_module_that_a_file_names_is_not_imported(tmp_path):
    assert load(written(tmp_path / "r", {"kind": "enum", "parts": ["this", "Arm", "A", "Arm.A"]})) == "Arm.A"
    assert "this" not in sys.modules


def test_other_files_are_refused_with_the_reason(tmp_path):
    with pytest.raises(InputError, match=r"saved by pcalg-joint 9\.0.*Update"):
        load(written(tmp_path / "newer", None, version=3))
    with pytest.raises(InputError, match="no saved result"):
        load(tmp_path)
    save(X, tmp_path / "whole")
    whole = (tmp_path / "whole").read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", b"a,b\n1,2\n", whole[:middle], whole[:middle] + b"12345678" + whole[middle + 8 :]):
        (tmp_path / "r").write_bytes(damaged)
        with pytest.raises(InputError, match="damaged, or is not a result"):
            load(tmp_path / "r")
