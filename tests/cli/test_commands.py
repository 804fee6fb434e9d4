"""The commands, from files to files."""

import json
import math
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import pcalg_joint
from pcalg_joint import read_edges
from pcalg_joint.cli.commands import app
from tests.files.samples import table_t

T = table_t()
ARCS = {("A", "C", True), ("B", "C", True), ("C", "D", True)}
ENGINES = ["builtin", pytest.param("pcalg", marks=pytest.mark.needs_pcalg)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    T.to_csv("t.csv")
    return tmp_path


def run(line, status=0):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def edge_set(path="out/edges.csv"):
    edges = read_edges(path)[["source", "target", "directed"]].itertuples(index=False)
    return {(a, b, True) if directed else (*sorted((a, b)), False) for a, b, directed in edges}


def test_joint_prints_and_writes_what_python_finds(folder):
    printed = run("joint t.csv --group Subtype --engine builtin --lasso cv --seed 3 --out out/")
    assert "A -> C" in printed
    model = pcalg_joint.JointGES(engine="builtin", lasso="cv", random_state=3).fit(T, "subtype")
    np.testing.assert_allclose(read_edges("out/edges.csv")["weight"], model.edges_["weight"])
    assert edge_set() == edge_set("out/union.csv") == ARCS
    assert json.loads((folder / "out/run.json").read_text())["settings"]["lasso"] == "cv"
    assert (folder / "out/report.html").exists()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("refine", ["--refine", "--no-refine"])
def test_sachs_gives_the_authors_union(shared_data, engine, refine):
    sachs = shared_data / "sachs"
    run(
        f"joint {sachs}/data.csv --group condition --transform log --penalty 30 {refine} --engine {engine} "
        "--no-report --out out"
    )
    assert edge_set("out/union.csv") == edge_set(sachs / "expected_union.csv")


@pytest.mark.parametrize("engine", ENGINES)
def test_ovarian_gives_66_edges_and_the_papers_hubs(shared_data, engine):
    printed = run(
        f"joint {shared_data}/ovarian/data.csv --group group --penalty {3 * math.log(76)} --no-refine "
        f"--lasso cv --engine {engine} --no-report --out out"
    )
    union = read_edges("out/union.csv")
    assert len(union) == 66
    assert set(union[["source", "target"]].stack().value_counts().index[:3]) == {"CSF2RB", "CTSD", "BIRC3"}
    assert "Hubs (neighbours): CSF2RB" in printed


def test_the_papers_protocol_finds_its_hubs(shared_data):
    data = shared_data / "ovarian/data.csv"
    run(f"stability {data} --group group --factors 0 --no-by-group --no-report --out out")
    leading = set(read_edges("out/hubs.csv")["node"][:6])
    assert len(leading & {"CAPN1", "CTSD", "LMNB1", "CSF2RB", "BIRC3"}) >= 4


def test_gies_directs_an_edge_by_its_targets(folder):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 600))
    y = np.where(np.arange(600) < 300, x + noise, noise)
    table = pd.DataFrame({"X": 3 * x, "Y": y, "Z": 1.5 * rng.normal(size=600), "c": np.repeat([0, 1], 300)})
    table.to_csv("i.csv", index=False)
    (folder / "targets.csv").write_text("condition,target\n0,\n1,Y\n")
    run("gies i.csv --group c --targets targets.csv --top 1 --engine builtin --out out")
    assert edge_set() == {("X", "Y", True)}
    run("stability i.csv --group c --targets targets.csv --subsamples 3 --out stable")
    assert edge_set("stable/union.csv") == {("X", "Y", True)}


@pytest.mark.parametrize(
    "order", ["", "--resamples 0", "--order order.txt", "--order A,B,C,D --prior complexity --coupling 0.5"]
)
def test_jesc(folder, order):
    (folder / "order.txt").write_text("A\nB\nC\nD\n")
    printed = run(f"jesc t.csv --group subtype {order} --no-report --out out")
    assert edge_set() == ARCS
    assert read_edges("out/edges.csv")["probability"].min() > 0.9
    assert ("conditional on an order" in printed) == ("--resamples" in order)


def test_stability_of_jesc(folder):
    run("stability t.csv --group subtype --jesc --order A,B,C,D --subsamples 3 --out out")
    assert edge_set() == edge_set("out/union.csv") == ARCS
    settings = json.loads((folder / "out/run.json").read_text())["settings"]
    assert (settings["estimator"], settings["multipliers"]) == ("JESC", [1])


def test_sheets_as_groups_and_a_group_called_na():
    with pd.ExcelWriter("t.xlsx") as book:
        T.iloc[:200, 1:].to_excel(book, sheet_name="x")
        T.iloc[200:, 1:].to_excel(book, sheet_name="y")
    run("joint t.xlsx --sheet x,y --engine builtin --no-report --out out")
    assert set(read_edges("out/edges.csv")["group"]) == {"x", "y"}
    T.replace("ctrl", "NA").to_csv("na.csv")
    assert "--na-label group or --na-label missing" in run("joint na.csv --group subtype", status=1)
    assert "A -> C" in run("joint na.csv --group subtype --na-label group --engine builtin")


def test_knowledge_holds(folder):
    (folder / "known.csv").write_text("rule,source,target\nrequired,A,B\nunlinked,C,D\n")
    run("joint t.csv --group subtype --knowledge known.csv --no-report --out out")
    assert ("A", "B", True) in edge_set()
    assert not any({a, b} == {"C", "D"} for a, b, _ in edge_set())


def test_covariates_remove_a_batch_effect():
    batch = np.tile([1, 2, 3, 4], 100)
    T.assign(
        batch=batch,
        E=np.random.default_rng(5).normal(size=400) + 5 * (batch == 2),
        D=T["D"] + 5 * (batch == 2),
    ).to_csv("b.csv")
    run("joint b.csv --group subtype --engine builtin --no-report --out raw")
    run("joint b.csv --group subtype --engine builtin --covariates batch --no-report --out out")
    assert edge_set() == ARCS != edge_set("raw/edges.csv")


def test_differences_calls_the_edge_that_differs():
    T.assign(D=T["D"] + T["C"] * (T["subtype"] == "ctrl")).to_csv("d.csv")
    printed = run("differences d.csv --group subtype --subsamples 5 --reference ctrl --out out")
    called = read_edges("out/differences.csv").query("verdict == 'differs'")
    assert called[["source", "target"]].to_numpy().tolist() == [["C", "D"]]
    assert set(read_edges("out/contrasts.csv")["versus"]) == {"ctrl"}
    assert "edge that differs" in printed


def test_a_scheduler_changes_nothing(folder):
    distributed = pytest.importorskip("distributed")
    line = "stability t.csv --group subtype --subsamples 6 --penalty 1 --no-report"
    run(f"{line} --out here")
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        run(f"{line} --scheduler {cluster.scheduler_address} --out there")
    assert (folder / "here/frequencies.csv").read_text() == (folder / "there/frequencies.csv").read_text()


def test_missing_values_are_estimated_refused_or_dropped_aloud():
    T.assign(A=T["A"].mask(T.index < 3)).to_csv("m.csv")
    assert "A -> C" in run("joint m.csv --group subtype --engine builtin --resamples 0")
    assert "--missing drop" in run("joint m.csv --group subtype --missing error", status=1)
    assert "Warning: Using 397 of 400 rows" in run(
        "joint m.csv --group subtype --missing drop --engine builtin"
    )


def settings(path="out"):
    return pcalg_joint.load(path).get_params()


def test_defaults_are_the_estimators_own_and_every_stage_has_an_option():
    run("joint t.csv --group subtype --engine builtin --no-report --out out")
    assert settings() == pcalg_joint.JointGES(engine="builtin").get_params()
    run(
        "joint t.csv --group subtype --engine builtin --factors 1 --no-counts --no-replicates --no-outliers "
        "--rank-screen --no-revise --resamples 0 --regulators A,C,SOX2 --no-report --out out --overwrite"
    )
    expected = {"factors": 1, "rank_screen": True, "resamples": 0}
    expected |= dict.fromkeys(("counts", "replicates", "outliers", "revise"), False)
    assert settings().items() >= expected.items()
    assert settings()["knowledge"].regulators == ("A", "C", "SOX2")


def test_subjects_groups_and_library_sizes_reach_the_fit():
    rng = np.random.default_rng(0)
    depth = rng.lognormal(0, 0.5, 300)
    counts = pd.DataFrame(rng.poisson(30 * depth[:, None] * rng.lognormal(0, 0.4, (300, 3)))).add_prefix("G")
    counts.assign(kind=list("abc") * 100, family=np.arange(300) // 10, reads=depth).to_csv("c.csv")
    printed = run(
        "joint c.csv --group kind --groups a,b --counts --library-size reads --subject family --resamples 0 "
        "--engine builtin --no-report --out out"
    )
    model = pcalg_joint.load("out")
    assert (list(model.nodes_), list(model.labels_), model.plan_.counts) == (
        ["G0", "G1", "G2"],
        ["a", "b"],
        True,
    )
    assert "30 subjects" in printed
    assert edge_set() == set()


def test_a_report_needs_only_the_saved_result(folder):
    run("differences t.csv --group subtype --reference ctrl --fdr 0.1 --no-report --out out")
    (folder / "t.csv").unlink()
    assert "A -> C" in run("report out/result.pcalgjoint")
    run("report out --around C --out again")
    for name in ("differences.csv", "contrasts.csv", "edges.csv"):
        assert (folder / "again" / name).read_text() == (folder / "out" / name).read_text()
    assert json.loads((folder / "again/run.json").read_text())["settings"]["fdr"] == 0.1
    assert (folder / "again/report.html").exists()
    assert "not a result of the command gies" in run("predict-shift out --shift A=1", status=1)


@pytest.mark.parametrize("targets", ["labels", "unknown"])
def test_a_screen_predicts_a_shift(targets):
    genes = np.array(list("ABCDEFGH"))
    guides = np.repeat(["NT"] * 4 + [f"{gene}_1" for gene in genes], 100)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1200, 8)), columns=genes)
    table -= 2 * (guides[:, None] == np.char.add(genes, "_1"))
    table.assign(B=table["A"] + table["B"], guide=guides).to_csv("s.csv")
    run(f"gies s.csv --group guide --targets {targets} --control NT --engine builtin --no-report --out out")
    assert edge_set() == {("A", "B", True)}
    assert "2 of 8 variables" in run("predict-shift out --shift A=-1 --out shift.csv")
    shifts = read_edges("shift.csv").set_index("node")["shift"]
    np.testing.assert_allclose(shifts[["A", "B", "C"]], [-1, -1, 0], atol=0.15)
    assert "--overwrite" in run("predict-shift out --shift A=-2 --out shift.csv", status=1)
    assert "as in TP53=-1.4" in run("predict-shift out --shift A", status=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("joint absent.csv --group subtype", "no such file"),
        ("joint t.csv --group subtyp", "nearest name is 'subtype'"),
        ("joint t.csv", "Name one with --group"),
        ("joint t.csv --group subtype --penalty high", "penalty must be"),
        ("joint t.csv --group subtype --missing guess", "missing must be one of"),
        ("joint t.csv --group subtype --factors many", "factors must be"),
        ("gies t.csv --group subtype", "labels or unknown"),
        ("report absent", "no saved result"),
        ("joint t.csv --group subtype --max-parents -1", "--max-parents must be"),
        ("joint t.csv --group subtype --transform log", "needs values above 0"),
        ("joint t.csv --group subtype --around E", "Unknown variable 'E'"),
        ("joint t.csv --group subtype --time-limit 1e-9 --engine builtin", "time limit"),
        ("jesc t.csv --group subtype --order A,B", "order"),
        ("stability t.csv --group subtype --multipliers 1,x", "multipliers must be"),
        ("stability t.csv --group subtype --order A,B,C,D", "need --jesc"),
        ("stability t.csv --group subtype --jesc --penalty 3", "--jesc takes neither"),
        ("stability t.csv --group subtype --center pooled", "--center needs --targets"),
        ("stability t.csv --group subtype --targets t.csv --lasso cv", "has no lasso"),
        ("differences t.csv --group subtype --reference ctr", "nearest name is 'ctrl'"),
    ],
)
def test_an_error_is_one_message_and_writes_nothing(folder, line, message):
    (printed,) = run(f"{line} --out out", status=1).splitlines()
    assert printed.startswith("Error: ")
    assert message in printed
    assert not (folder / "out").exists()


def test_an_earlier_result_is_refused_before_the_data_are_read():
    run("joint t.csv --group subtype --engine builtin --no-report --out out")
    assert "--overwrite" in run("joint absent.csv --group subtype --out out", status=1)
    run("joint t.csv --group subtype --engine builtin --variables A,C --no-report --out out --overwrite")
    assert edge_set() == {("A", "C", False)}


@pytest.mark.needs_pcalg
def test_doctor_finds_pcalg():
    assert any(line.split()[:2] == ["ok", "pcalg"] for line in run("doctor").splitlines())


def imported_by(line, status=0):
    """The modules that a fresh process has loaded when the command ends."""
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); "
    program += "import pcalg_joint.cli; pcalg_joint.cli.main()"
    finished = subprocess.run([sys.executable, "-c", program, *line.split()], capture_output=True, text=True)
    assert finished.returncode == status, finished.stderr
    return set(finished.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("line", ["--help", "stability --help"])
def test_help_imports_nothing_heavy(line):
    imported = imported_by(line)
    assert "typer" in imported
    assert not imported & {"numba", "sklearn", "pandas", "numpy", "rpy2", "matplotlib"}


def test_a_command_imports_only_what_it_needs():
    assert not imported_by("joint absent.csv --group subtype", status=1) & {"numba", "sklearn"}
    imported = imported_by("joint t.csv --group subtype --engine builtin --no-report --out out")
    assert "numba" in imported
    assert not imported & {"sklearn.linear_model", "matplotlib", "rich", "rpy2"}
