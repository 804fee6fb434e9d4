"""What version 0.1.0 stored opens whole. make_version1.py made the files, and recorded what each said."""

import gzip
import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from pcalg_joint import InputError, JointGES, load, read_edges, save, summarise, write_results
from tests.storage.comparing import assert_same
from tests.storage.make_version1 import answer

STORED = Path(__file__).with_name("version1")
ANSWERS = json.loads((STORED / "answers.json").read_text())
PICKLES = sorted(path.name for path in STORED.glob("*.pickle.gz"))
FOLDERS = sorted(path.name for path in (STORED / "folders").iterdir())


def assert_close(found, expected):
    """Tables may have gained columns."""
    if isinstance(expected, dict):
        for name in expected:
            assert_close(found[name], expected[name])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
    else:
        assert found == (pytest.approx(expected, nan_ok=True) if isinstance(expected, float) else expected)


def plain_pickle(path):
    return pickle.loads(gzip.decompress(path.read_bytes()))


@pytest.mark.parametrize("opened", [load, plain_pickle])
@pytest.mark.parametrize("name", PICKLES)
def test_a_pickle_says_what_it_said(name, opened):
    result = opened(STORED / name)
    for question, expected in ANSWERS[name.split(".")[0]].items():
        found = answer(result, question)
        if question == "r.edge_probabilities()":
            # This table is now ranked.
            found, expected = (
                pd.DataFrame(table).sort_values(["source", "target", "group"]).to_dict("list")
                for table in (found, expected)
            )
        assert_close(found, expected)


@pytest.mark.parametrize(
    "name", [name for name in PICKLES if not name.startswith(("differences", "joint_ges_u"))]
)
def test_a_pickle_writes_its_report_and_is_saved_in_todays_format(name, tmp_path):
    result = load(STORED / name)
    write_results(result, tmp_path)
    assert "<html" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert_same(load(tmp_path), result)


def test_a_stored_fit_scores_new_rows_and_says_what_ran():
    model, data = load(STORED / "joint_ges.pickle.gz"), pd.read_csv(STORED / "data.csv")
    assert (model.n_factors_, model.plan_.resamples, model.plan_.counts) == (0, 0, False)
    again = clone(model).fit(data, "group")
    assert model.score(data, "group") == pytest.approx(again.score(data, "group"), abs=0.02)
    np.testing.assert_allclose(model.result_.scales, data.query("group == 'a'").iloc[:, :6].std(), rtol=0.2)


def test_an_unfitted_estimator_gains_todays_defaults():
    model = JointGES.__new__(JointGES)
    model.__setstate__({"penalty": 3.0, "missing": "drop"})
    assert model.get_params() == JointGES(3.0, missing="drop").get_params()


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_opens_and_gets_its_report_without_loss(name, tmp_path):
    earlier, folder = STORED / "folders" / name, shutil.copytree(STORED / "folders" / name, tmp_path / name)
    result = load(folder)
    assert result.nodes_ == tuple(f"X{j}" for j in range(6))
    assert result.graph_.edges().equals(read_edges(earlier / "union.csv"))
    assert sum(graph.n_edges for graph in result.graphs_.values()) == len(read_edges(earlier / "edges.csv"))
    assert "X2" in summarise(result)
    write_results(result, folder, overwrite=True)
    assert "<html" in (folder / "report.html").read_text(encoding="utf-8")
    for path in earlier.glob("*.csv"):
        assert (folder / path.name).read_bytes() == path.read_bytes()
    now, then = (json.loads((own / "run.json").read_text()) for own in (folder, earlier))
    assert all(now[name] == then[name] for name in ("command", "settings", "versions"))
    assert_same(load(folder), result)


@pytest.mark.parametrize(("old", "new"), [(",", ";"), ("0.844", "about 0.844"), ('"TRUE"', "")])
def test_a_folder_whose_table_was_edited_is_refused(tmp_path, old, new):
    path = shutil.copytree(STORED / "folders" / "joint", tmp_path / "edited") / "edges.csv"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=r"edges\.csv has been edited"):
        load(path.parent)


def test_a_folder_without_edges_opens(tmp_path):
    folder = shutil.copytree(STORED / "folders" / "joint", tmp_path / "empty")
    for path in folder.glob("*.csv"):
        path.write_text(path.read_text().splitlines()[0] + "\n")
    write_results(load(folder), tmp_path / "again")
    assert load(tmp_path / "again").graph_.n_edges == 0


@pytest.mark.parametrize("protocol", [3, 4, 5])
@pytest.mark.parametrize(
    "labels",
    [
        pd.Index(["a", "b"]),
        pd.to_datetime(["2020-01-01", "2021-01-01"]).tz_localize("Asia/Tokyo"),
        pd.to_timedelta(["1h", "2h"]),
        pd.period_range("2020Q1", periods=2, freq="Q"),
        pd.CategoricalIndex(pd.cut([1, 5], 2)),
    ],
    ids=lambda labels: type(labels).__name__,
)
def test_pickles_may_hold_the_labels_and_seeds_that_users_have(tmp_path, labels, protocol):
    held = [tuple(labels), pd.DataFrame({"group": labels}, labels), np.int64(1), {np.str_("a"): {2.5}}]
    seeds = [np.random.default_rng(0), np.random.RandomState(0)]
    (tmp_path / "r.pkl").write_bytes(pickle.dumps([held, seeds], protocol))
    assert_same(load(tmp_path / "r.pkl")[0], held)


@pytest.mark.parametrize("function", [os.mkdir, np.load, pd.read_pickle, save])
def test_a_pickle_that_calls_anything_else_is_refused(tmp_path, function):
    class Call:
        def __reduce__(self):
            return function, (str(tmp_path / "made"),)

    (tmp_path / "r.pkl").write_bytes(pickle.dumps(Call()))
    with pytest.raises(InputError, match="no part of a result"):
        load(tmp_path / "r.pkl")
    assert not (tmp_path / "made").exists()
