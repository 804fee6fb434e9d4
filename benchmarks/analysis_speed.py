"""Differences and stability selection on ALL's 2,000 most variable probes, against another checkout.

``python -m benchmarks.analysis_speed FOLDER``, where the folder holds version 0.1.0. Both run their defaults.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import typer

from benchmarks.bioconductor import leukaemia
from benchmarks.harness import Scorecard, clock

# The small run first does any compiling.
_TIMED = """
import sys, time, pandas, pcalg_joint
table, clock = pandas.read_csv(sys.argv[1]), getattr(time, sys.argv[3])
analysis = getattr(pcalg_joint, sys.argv[2])
analysis(pcalg_joint.JointGES(), table.iloc[:, -100:], "lineage", n_subsamples=2)
start = clock()
analysis(pcalg_joint.JointGES(), table, "lineage")
print(clock() - start)
"""


def seconds(checkout: Path, table: Path, analysis: str) -> float:
    paths = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-c", _TIMED, str(table), analysis, clock.__name__]
    return float(subprocess.check_output(command, cwd=checkout, env=os.environ | {"PYTHONPATH": paths}))


def main(earlier: Path) -> None:
    X, annotations = leukaemia(2000)
    with tempfile.TemporaryDirectory() as folder, Scorecard("Speed of the analyses") as card:
        table = Path(folder) / "all.csv"
        X.join(annotations["lineage"]).to_csv(table, index=False)
        for analysis in ("differential_edges", "stability_selection"):
            now, then = (
                seconds(own.resolve(), table, analysis) for own in (Path(__file__).parents[1], earlier)
            )
            card.note(analysis, now, "s")
            card.at_least(f"{analysis}: against {then:.0f} s", then / now, 5, "x")


if __name__ == "__main__":
    typer.run(main)
