"""The R package in a fresh Rscript: the same answers as Python, and an R session left as it was."""

import os
import re
import signal
import subprocess
import sys
import time
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest

from pcalg_joint import GIES, JESC, JointGES, differential_edges, load, stability_selection
from pcalg_joint.simulate import simulate_groups

pytestmark = pytest.mark.needs_pcalg
HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def rscript(code, folder):
    (folder / "job.R").write_text(code)
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    return subprocess.Popen(
        [ROOT / "scripts/with_r.sh", "Rscript", "job.R"],
        cwd=folder,
        env={**os.environ, "VENV": sys.prefix, "PYTHONPATH": path, "PROJECT": str(ROOT), "CI": "true"},
        stdout=subprocess.PIPE,
        text=True,
    )


def succeeds(code, folder):
    with rscript(code, folder) as process:
        print(process.communicate(timeout=280)[0])
    return process.returncode == 0


def test_r_gets_pythons_answers_and_keeps_its_session(tmp_path):
    data = simulate_groups(12, [80, 60, 70], private_edges=4, random_state=3)
    X, y = data.X, data.y
    X.assign(group=y).to_csv(tmp_path / "data.csv", index=False)
    expected = {
        "joint_ges(x, y, lasso = 'cv', seed = 1)": JointGES(lasso="cv", random_state=1).fit(X, y).edges_,
        "joint_ges(x, y, engine = 'pcalg')": JointGES().fit(X, y).edges_,
        "fit_gies(x, y, list(g0 = NULL, g1 = 'X1', g2 = 3:4))": (
            GIES({"g0": [], "g1": ["X1"], "g2": ["X2", "X3"]}).fit(X, y).edges_
        ),
        "jesc(x, y, seed = 2)": JESC(random_state=2).fit(X, y).edges_,
        "differential_edges(x, y, seed = 3)": differential_edges(JointGES(), X, y, random_state=3),
        "stability_selection(x, y, n_subsamples = 8, n_jobs = 2, seed = 4)": (
            stability_selection(JointGES(), X, y, n_subsamples=8, random_state=4).frequencies()
        ),
    }
    code = f"""
        set.seed(5)
        x <- read.csv("data.csv")[1:12]
        y <- read.csv("data.csv")$group
        before <- NULL
        before <- list(.Random.seed, ls(all.names = TRUE), Sys.getlocale())
        library(pcalgjoint)
        for (result in list({", ".join(expected)})) {{
          write.csv(as.data.frame(result), row.names = FALSE)
          cat("\\n")
        }}
        rm(result)
        invisible(pcalg::ges(joint_score(x, y)))
        stopifnot(identical(before, list(.Random.seed, ls(all.names = TRUE), Sys.getlocale())))
        stopifnot(!reticulate::py_eval("'rpy2' in __import__('sys').modules"))
    """
    with rscript(code, tmp_path) as process:
        # A worker that outlived R would hold the pipe open.
        tables = process.communicate(timeout=280)[0].strip().split("\n\n")
    assert process.returncode == 0
    for text, (call, table) in zip(tables, expected.items(), strict=True):
        table = pd.read_csv(StringIO(table.to_csv(index=False)))
        pd.testing.assert_frame_equal(pd.read_csv(StringIO(text)), table, check_dtype=False, obj=call)


def test_ctrl_c_is_an_r_interrupt_in_a_fit_and_after_it(tmp_path):
    jobs = [
        "joint_ges(x, engine = 'pcalg', penalty = 4)",
        "stability_selection(x, penalty = 4, n_subsamples = 1000)",
        "repeat sqrt(2)",
    ]
    code = """
        library(pcalgjoint)
        x <- matrix(rnorm(300 * 600), 300)
        warm <- list(joint_ges(iris, "Species", engine = "pcalg"), stability_selection(iris, "Species"))
        attempt <- function(job) {
          tryCatch({ cat("ready\\n"); job }, interrupt = function(e) cat("interrupted\\n"))
        }
    """
    code += "".join(f"attempt({job})\n" for job in jobs)
    code += "stopifnot(identical(joint_ges(iris, 'Species', engine = 'pcalg'), warm[[1]]))"
    with rscript(code, tmp_path) as process:
        for job in jobs:
            assert process.stdout.readline() == "ready\n"
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n", job
    assert process.returncode == 0


def test_bioconductors_objects_and_the_manuals_five_lines(tmp_path):
    five_lines = re.search(r"```r\n([^`]*ALL[^`]*)```", (ROOT / "docs/r.md").read_text())[1]
    assert len(five_lines.splitlines()) == 5
    assert succeeds((HERE / "bioconductor.R").read_text() + five_lines, tmp_path)
    assert "between BCR/ABL and NEG" in (tmp_path / "leukaemia/report.html").read_text()
    assert load(tmp_path / "leukaemia").model.group_sizes_ == {"BCR/ABL": 37, "NEG": 42}


def test_stored_results_open_and_tables_in_memory_need_no_arrow(tmp_path):
    without_arrow = """
        library(pcalgjoint)
        reticulate::py_run_string("import sys; sys.modules['pyarrow'] = None")
        fit <- joint_ges(iris, "Species", top = 3)
        saveRDS(list(fit = fit, effects = total_effects(fit, source = "Petal.Length")), "fit.rds")
        write_report(fit, "first.html")
    """
    assert succeeds(without_arrow, tmp_path)
    assert succeeds((HERE / "stored.R").read_text(), tmp_path)
    assert load(tmp_path / "fit.pcalgjoint").labels_ == ("setosa", "versicolor", "virginica")
    assert "1 of 4 edges was shown to differ" in (tmp_path / "differences.html").read_text()
    for name in ("joint_ges", "gies", "jesc", "stability"):
        assert "The network has 4 edges" in (tmp_path / f"{name}.html").read_text()
