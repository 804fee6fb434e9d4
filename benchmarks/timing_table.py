"""Every feature through every interface, how its time grows, and what its files cost. Prints Markdown.

Run it under scripts/with_r.sh. Arguments choose features, inputs or interfaces by name; the default is all.
"""

import compileall
import gc
import math
import os
import signal
import subprocess
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import pcalg_joint as pj
from benchmarks.harness import CPU_CLOCK, Scorecard, best_time, clock
from benchmarks.peers import SCRIPTS
from benchmarks.timing_cases import EVERY_CELL, FEATURES, INPUTS, Feature, Table, sparse, targets_for
from pcalg_joint.data.checks import check_groups

FORMATS: dict[str, tuple[Callable[..., object], Callable[..., object]]] = {
    "csv": (pd.DataFrame.to_csv, pd.read_csv),
    "csv.gz": (partial(pd.DataFrame.to_csv, compression={"method": "gzip", "compresslevel": 1}), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": (pd.DataFrame.to_excel, pd.read_excel),
}
# pandas would spend minutes on workbooks of the larger inputs.
MOST_WORKBOOK_CELLS = 100_000
# A warm job is given up after this, and counts as infinitely slow.
MOST_SECONDS = 30
SHORT_PROCESS = 4
# A time that is exactly in proportion to its work is measured above that half of the time.
NOISE = 1.25
# The collector is spared its passes over the libraries, as on the command line.
FRESH_FIT = """import gc, time
gc.disable()
import pandas
X = pandas.read_csv("data.csv")
y, targets, start = X.pop("group"), {targets}, time.{clock}()
import pcalg_joint as pj
getattr({source}, "edges_", None)
print(time.{clock}() - start)
gc.freeze()
"""


class Sheet:
    """A table with a column for each input. A figure past the target is printed in bold."""

    def __init__(self, title: str, target: float | None = None) -> None:
        self.title, self.target = title, target
        self.rows: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)

    def record(self, feature: str, kind: str, column: str, figure: float) -> None:
        """Keep the worst figure that a cell is given."""
        row = self.rows[feature, kind]
        row[column] = max(figure, row.get(column, figure))

    def markdown(self) -> str:
        columns = [name for name in INPUTS if any(name in row for row in self.rows.values())]
        lines = [[self.title, "", *columns], ["---", "---", *["--:"] * len(columns)]]
        order = [*FEATURES, "any"]
        for names, row in sorted(self.rows.items(), key=lambda item: order.index(item[0][0])):
            lines.append([*names, *(self._cell(row[name]) if name in row else "" for name in columns)])
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)

    def judge(self, card: Scorecard) -> None:
        cells = [
            (figure, *names, column) for names, row in self.rows.items() for column, figure in row.items()
        ]
        if self.target is not None:
            worst, *where = max(cells)
            card.at_most(f"{self.title}: {', '.join(where)}", worst, self.target)

    def _cell(self, figure: float) -> str:
        text = np.format_float_positional(figure, 2, fractional=False, trim="-")
        return text if self.target is None or figure <= self.target else f"**{text}**"


SECONDS = Sheet("Seconds")
GROWTH = Sheet("Growth in time / growth in work", NOISE)
FILES = Sheet("Read, check, write / pandas' read, fit", 1)
REPORT = Sheet("Seconds for the pictures and the report", 0.3)


def chosen(names: Collection[str]) -> list[str]:
    return [name for name in names if name in sys.argv[1:]] or list(names)


def warm_time(run: Callable[[], object]) -> float:
    """Only a quick job is repeated."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(MOST_SECONDS)
    try:
        seconds = best_time(run, 1, warm_up=False)
    except KeyboardInterrupt:
        if signal.alarm(0):  # Time was left, so this is the user's Ctrl-C.
            raise
        return math.inf
    signal.alarm(0)
    if seconds > 1:
        return seconds
    return min(seconds, best_time(run, 3 if seconds > 0.03 else 10, warm_up=False))


def in_a_process(*command: Any) -> tuple[float, str]:
    """The seconds that a process takes, and what it prints."""
    now = (lambda: sum(os.times()[2:4])) if CPU_CLOCK else clock
    start = now()
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        raise SystemExit(finished.stderr)
    return now() - start, finished.stdout


def in_the_better_process(*arguments: str) -> tuple[float, str]:
    """A short Python process runs twice, since one cold file can add half to its time."""
    first = in_a_process(sys.executable, *arguments)
    return first if first[0] > SHORT_PROCESS else min(first, in_a_process(sys.executable, *arguments))


def prepare(folder: Path, table: Table) -> dict[str, Any]:
    """Write an input's files, and return the names that the features use."""
    X, y = table
    targets = targets_for(X, y)
    folder.mkdir()
    X.assign(group=y).to_csv(folder / "data.csv", index=False)
    pairs = pd.DataFrame({"condition": list(targets), "target": map("".join, targets.values())})
    pairs.to_csv(folder / "targets.csv", index=False)
    model = pj.JointGES(engine="builtin").fit(X, y)
    return {"pj": pj, "X": X, "y": y, "targets": targets, "batch": np.arange(len(X)) % 2, "model": model}


def run_in_python(feature: Feature, scope: dict[str, Any]) -> None:
    scope["result"] = eval(feature.python, scope)
    getattr(scope["result"], "edges_", None)  # An estimator builds its table on first use.


def read_times(table: pd.DataFrame) -> dict[str, tuple[float, float]]:
    """Our read and pandas' own, by format."""
    times = {}
    for suffix, (save, load) in FORMATS.items():
        if suffix != "xlsx" or table.size <= MOST_WORKBOOK_CELLS:
            path = f"table.{suffix}"
            save(table, path, index=False)
            times[suffix] = warm_time(partial(pj.read_data, path, "group")), warm_time(partial(load, path))
    return times


def time_python(column: str, features: dict[str, Feature], scope: dict[str, Any]) -> None:
    """From the table in memory to the result. The check is part of a fit, but counts with the files."""
    reads = read_times(scope["X"].assign(group=scope["y"]))
    check = warm_time(partial(check_groups, scope["X"], scope["y"]))
    for name, feature in features.items():
        fit = warm_time(partial(run_in_python, feature, scope))
        SECONDS.record(name, "Python", column, fit)
        if feature.command and fit < math.inf:
            write = partial(pj.write_results, scope["result"], "results", overwrite=True)
            tables = warm_time(partial(write, report=False))
            REPORT.record(name, "Python", column, warm_time(write) - tables)
            for suffix, (ours, pandas) in reads.items():
                row = (name, "Python, no report") if suffix == "csv" else ("any", f"the same from {suffix}")
                FILES.record(*row, column, (ours + check + tables) / (pandas + fit - check))


def time_commands(column: str, features: dict[str, Feature], scope: dict[str, Any]) -> None:
    """A whole command, beside a fresh process that reads with pandas and fits. Each pays for its imports."""
    check = warm_time(partial(check_groups, scope["X"], scope["y"]))
    for name, feature in features.items():
        if feature.command:
            arguments = f"{feature.command} data.csv --group group --out {name} --overwrite".split()
            command, _ = in_the_better_process("-m", "pcalg_joint", *arguments)
            program = FRESH_FIT.format(targets=scope["targets"], source=feature.python, clock=clock.__name__)
            fresh, fit = in_the_better_process("-c", program)
            SECONDS.record(name, "command", column, command)
            FILES.record(name, "command", column, (command - float(fit) + check) / (fresh - check))


def time_r(column: str, features: dict[str, Feature], scope: dict[str, Any]) -> None:
    calls = {name: feature.r for name, feature in features.items() if feature.r}
    _, printed = in_a_process("Rscript", SCRIPTS / "package_feature.R", clock.__name__, *calls.values())
    for name, seconds in zip(calls, printed.split(), strict=True):
        SECONDS.record(name, "R", column, float(seconds))


INTERFACES = {"Python": time_python, "command": time_commands, "R": time_r}


def record_growth() -> None:
    for (name, _), row in SECONDS.rows.items():
        work = FEATURES[name].work
        for column in EVERY_CELL:
            if column in row and row.get("usual"):
                kind = f"work \u00d7 {', '.join(map(str, work.values()))}"
                GROWTH.record(name, kind, column, row[column] / row["usual"] / work[column])


def main() -> None:
    warnings.simplefilter("ignore")
    compileall.compile_dir(Path(pj.__file__).parent, quiet=1)  # as an installer does
    features = {name: FEATURES[name] for name in chosen(FEATURES)}
    with TemporaryDirectory() as folder:
        scope = prepare(Path(folder, "warm-up"), sparse(12, 3, 60))
        with chdir(Path(folder, "warm-up")):
            for feature in features.values():
                run_in_python(feature, scope)
            pj.write_results(scope["model"], "results")
        gc.freeze()  # A pass over the libraries' objects would land in one cell by chance.
        for column in chosen(INPUTS):
            print(f"Timing {column}", file=sys.stderr)
            scope = prepare(Path(folder, column), INPUTS[column]())
            own = {name: feature for name, feature in features.items() if column in feature.inputs}
            with chdir(Path(folder, column)):
                for interface in chosen(INTERFACES):
                    INTERFACES[interface](column, own, scope)
    record_growth()
    sheets = [sheet for sheet in (SECONDS, GROWTH, FILES, REPORT) if sheet.rows]
    print(*(sheet.markdown() for sheet in sheets), sep="\n")
    with Scorecard("The worst cell of each table") as card:
        for sheet in sheets:
            sheet.judge(card)


if __name__ == "__main__":
    main()
