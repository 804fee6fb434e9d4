"""The timing table: default calls through Python, the command and R, beside version 0.1.0 and pcalg.

``scripts/with_r.sh python -m benchmarks.timing_table FOLDER [NAME ...]``, with version 0.1.0 in the folder.
Names choose features or inputs, or "first" for the first fit. It prints Markdown, and then the targets.
"""

import json
import math
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Annotated, Any, cast

import numpy as np
import pandas as pd
import typer

import pcalg_joint
from benchmarks import peers
from benchmarks.harness import CPU_CLOCK, Scorecard, clock
from benchmarks.timing_cases import FEATURES, INPUTS, ROWS, Input, Row, five_factors, simulated

Timer = Callable[[str, str, float], float]

HERE = Path(__file__).resolve().parents[1]
MOST_SECONDS = 600
# Version 0.1.0 is stopped once it has had this many seconds, and this many times as long as today's.
PATIENCE, PATIENCE_FACTOR = 10, 5
FIRST_FIT = (
    "from pcalg_joint import JointGES; from pcalg_joint.simulate import simulate_groups;"
    "data = simulate_groups(200, [99, 99], random_state=0); JointGES().fit(data.X, data.y).edges_"
)


def environment(checkout: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])}


@contextmanager
def timer_in(checkout: Path) -> Iterator[Timer]:
    """Times a call on an input, in one process of that version. A small run first does any compiling."""
    command = [sys.executable, "-P", str(HERE / "benchmarks" / "timing_worker.py"), clock.__name__]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment(checkout), **pipes) as worker:
        warm = set()

        def ask(name: str, call: str, limit: float) -> float:
            print(json.dumps([f"{name}/input.pickle", call, limit]), file=worker.stdin, flush=True)
            return float(cast(IO[str], worker.stdout).readline())

        def seconds(name: str, call: str, limit: float) -> float:
            if call not in warm:
                ask("warm-up", call, MOST_SECONDS)
                warm.add(call)
            return ask(name, call, limit)

        # The small run goes to pcalg where that is installed, and would leave the other engine uncompiled.
        ask("warm-up", FEATURES["JointGES, built in"].python, MOST_SECONDS)
        yield seconds


def in_a_process(*command: Any, **settings: Any) -> tuple[float, str]:
    """The seconds that a process takes, and what it prints."""
    now = (lambda: sum(os.times()[2:4])) if CPU_CLOCK else clock
    start = now()
    finished = subprocess.run(command, capture_output=True, text=True, **settings)
    if finished.returncode:
        raise SystemExit(finished.stderr)
    return now() - start, finished.stdout


def store(name: str, given: Input, as_text: bool) -> None:
    Path(name).mkdir()
    Path(name, "input.pickle").write_bytes(pickle.dumps(given._asdict()))
    if as_text:
        given.X.assign(group=given.y).to_csv(Path(name, "data.csv"), index=False)
        pairs = {
            "condition": list(given.targets),
            "target": ["".join(map(str, own)) for own in given.targets.values()],
        }
        pd.DataFrame(pairs).to_csv(Path(name, "targets.csv"), index=False)


def elsewhere(row: Row) -> list[float]:
    """The whole command with its report, and the warm call in R."""
    feature = FEATURES[row.feature]
    arguments = f"-m pcalg_joint {feature.command} data.csv --group group --out results --overwrite".split()
    whole, _ = in_a_process(sys.executable, *arguments, cwd=row.input, env=environment(HERE))
    script = peers.SCRIPTS / "package_feature.R"
    return [whole, float(in_a_process("Rscript", script, clock.__name__, feature.r, cwd=row.input)[1])]


def in_pcalg(given: Input, call: str) -> float:
    peer = peers.pcalg_gies(*given, penalty=2 * math.log(given.X.shape[1]))
    if peer.differences_from(eval(call, {"pj": pcalg_joint, "log": math.log, **given._asdict()})):
        raise SystemExit("pcalg found another graph.")
    return peer.seconds


def first_fit(checkout: Path) -> float:
    """A whole process, from an empty cache."""
    with TemporaryDirectory() as cache:
        settings = environment(checkout) | {"NUMBA_CACHE_DIR": cache, "NUMBA_CACHE_LOCATOR_CLASSES": ""}
        return in_a_process(sys.executable, "-c", FIRST_FIT, env=settings)[0]


def text(figure: float | None) -> str:
    return "" if figure is None else np.format_float_positional(figure, 2, fractional=False, trim="-")


def print_rows(rows: list[Row], earlier: Path) -> dict[Row, tuple[float, float]]:
    """Returns each row's seconds in Python, and at least how many version 0.1.0 takes."""
    inputs = {name: given for name in dict.fromkeys(row.input for row in rows) if (given := INPUTS[name]())}
    times = {}
    print("| Call | Input | Python | Command | R | 0.1.0 | Times as fast | pcalg |\n|---|---|" + "--:|" * 6)
    with TemporaryDirectory() as folder, chdir(folder), ExitStack() as timers:
        store("warm-up", simulated(five_factors, 20, 200), as_text=True)
        now, then = (timers.enter_context(timer_in(checkout)) for checkout in (HERE, earlier))
        for name, given in inputs.items():
            store(name, given, as_text=any(row.everywhere and row.input == name for row in rows))
        for row in (row for row in rows if row.input in inputs):
            call = FEATURES[row.feature].python
            ours = now(row.input, call, MOST_SECONDS)
            limit = max(PATIENCE, PATIENCE_FACTOR * min(ours, MOST_SECONDS))
            theirs = then(row.input, call, limit)
            sign, theirs = "> " * math.isinf(theirs), min(theirs, limit)
            cells = [row.feature, row.input, text(ours)]
            cells += map(text, elsewhere(row)) if row.everywhere else ["", ""]
            cells += [sign + text(theirs), sign + text(theirs / ours)]
            cells += [text(in_pcalg(inputs[row.input], call) if row.pcalg else None)]
            print(f"| {' | '.join(cells)} |", flush=True)
            times[row] = ours, theirs
    return times


def main(earlier: Path, names: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    earlier = earlier.resolve()
    times = print_rows([row for row in ROWS if not names or {row.feature, row.input} & set(names)], earlier)
    with Scorecard("\nTargets") as card:
        for row, (ours, theirs) in times.items():
            if row.target:
                card.at_least(f"{row.feature} on {row.input}: times as fast", theirs / ours, row.target)
        if len(hubs := [ours for row, (ours, _) in times.items() if row.input.startswith("hubs")]) == 2:
            card.at_most("Two hubs: the power of p that the time grows by", math.log(hubs[1] / hubs[0], 4), 2)
        if not names or "first" in names:
            # Single runs scatter by more than the versions differ.
            ours, theirs = np.min([(first_fit(HERE), first_fit(earlier)) for _ in range(3)], axis=0)
            card.at_most("The first fit, against version 0.1.0: best of three", ours, theirs, "s")


if __name__ == "__main__":
    typer.run(main)
