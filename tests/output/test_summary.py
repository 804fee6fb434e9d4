"""The conclusion says what was found and how the data were treated, and needs nothing but the result."""

import json

import numpy as np
import pytest

from pcalg_joint import (
    GIES,
    JESC,
    InputError,
    JointGES,
    compare_groups,
    load,
    read_edges,
    stability_selection,
    summarise,
    write_results,
)
from pcalg_joint.output.glossary import TABLES, column_of
from tests.files.samples import table_t

RESULTS = {
    "fit": lambda table: JointGES(engine="builtin").fit(table, "subtype"),
    "record": lambda table: JointGES(engine="builtin").fit(table, "subtype").result_,
    "interventions": lambda table: GIES({"ctrl": [], "type b": []}, engine="builtin").fit(table, "subtype"),
    "counts": lambda table: JointGES(engine="builtin", counts=True).fit(
        counts_of(table), table["subtype"], library_size=np.full(len(table), 1e4)
    ),
    "posterior": lambda table: JESC().fit(table, "subtype"),
    "comparison": lambda table: compare_groups(JointGES(), table, "subtype", n_subsamples=4),
    "stability": lambda table: stability_selection(JointGES(), table, "subtype", n_subsamples=4),
}


def counts_of(table):
    return np.random.default_rng(0).poisson(30 * np.exp(table.drop(columns="subtype") / 3))


def words_of(result):
    return " ".join(summarise(result).split())


@pytest.mark.parametrize("kind", RESULTS)
def test_columns_are_explained_and_a_loaded_result_writes_the_same_files(kind, tmp_path):
    first = write_results(RESULTS[kind](table_t()), tmp_path / "first")
    for path in first:
        if path.name in TABLES:
            assert all(column_of(path.name, name).meaning for name in read_edges(path)), path.name
    again = write_results(load(tmp_path / "first"), tmp_path / "again")
    assert [path.name for path in again] == [path.name for path in first]
    changed = [a.name for a, b in zip(first, again, strict=True) if a.read_bytes() != b.read_bytes()]
    assert set(changed) <= {"result.pcalgjoint"}


def test_a_fit_claims_no_difference(model):
    words = words_of(model)
    assert "The network has 3 edges, joining all 4 variables." in words
    assert "400 samples: 200 of ctrl and 200 of type b" in words
    assert "Whether the groups differ was not tested." in words


def test_a_comparison_opens_with_its_answer():
    first = summarise(RESULTS["comparison"](table_t())).split("\n\n")[1]
    assert first.startswith("No edge was shown to differ between ctrl and type b")


@pytest.mark.filterwarnings("ignore")
def test_the_notes_and_the_plan_are_shown(tmp_path):
    model = JointGES(engine="builtin", refine=False).fit(table_t().assign(FLAT=1.0), "subtype")
    words = words_of(model)
    assert any("FLAT" in note for note in model.notes_)
    assert all(note in words for note in model.notes_)
    assert "refine no" in words
    write_results(model, tmp_path, report=False)
    run = json.loads((tmp_path / "run.json").read_text())
    assert (run["settings"]["factors"], run["plan"]["factors"]) == ("auto", 0)


def test_an_estimator_must_be_fitted():
    with pytest.raises(InputError, match="Expected a fitted estimator"):
        summarise(JointGES())
