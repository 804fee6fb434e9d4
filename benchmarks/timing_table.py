"""Every feature through every interface, at a usual size, at ten times that, and on awkward shapes.

Run it under scripts/with_r.sh. Arguments choose features, inputs or interfaces by name; the default is all.
Python and R are timed once warm, from the table in memory to the result. The command line is timed whole:
start-up, reading a CSV file, the fit, and writing the tables and the report.
"""

import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import peers, workloads
from benchmarks.harness import best_time
from pcalg_joint import GIES, JESC, JointGES, differential_edges, stability_selection

P, K, ROWS = 50, 3, 200
Table = tuple[pd.DataFrame, np.ndarray]


def sparse(p: int, n_groups: int, rows: int) -> Table:
    problem = workloads.paper(p, n_groups, n_groups * rows, 3 * p // 10, seed=77)
    return problem.X, problem.y


def driven(n_drivers: int, hidden: bool) -> Table:
    """200 variables, each driven by one of a few others. Hidden drivers leave dense blocks."""
    X, y = sparse(200, K, ROWS)
    rng = np.random.default_rng(78)
    values = rng.normal(size=X.shape)
    drivers = rng.normal(size=(len(X), n_drivers)) if hidden else values[:, :n_drivers].copy()
    values += drivers[:, np.arange(200) % n_drivers] * rng.uniform(0.6, 1.4, 200)
    return pd.DataFrame(values, columns=X.columns), y


def zero_heavy() -> Table:
    """Logged counts, about three quarters of them zero."""
    X, y = sparse(200, K, 1000)
    counts = np.random.default_rng(79).poisson(np.exp(X / X.std() - 1.5))
    return pd.DataFrame(np.log1p(counts), columns=X.columns), y


INPUTS: dict[str, Callable[[], Table]] = {
    "usual": partial(sparse, P, K, ROWS),
    "10p": partial(sparse, 10 * P, K, ROWS),
    "10n": partial(sparse, P, K, 10 * ROWS),
    "10K": partial(sparse, P, 10 * K, ROWS),
    "hubs": partial(driven, 4, hidden=False),
    "blocks": partial(driven, 20, hidden=True),
    "small-groups": partial(sparse, P, 100, 10),
    "counts": zero_heavy,
}


def targets_for(X: pd.DataFrame, y: np.ndarray) -> dict[str, list[str]]:
    """The first group is a control, and each other targets one column."""
    return {label: [X.columns[k % X.shape[1]]] if k else [] for k, label in enumerate(pd.unique(y))}


class Feature(NamedTuple):
    python: Callable[[pd.DataFrame, np.ndarray], object]
    command: str
    r: str


FEATURES = {
    "JointGES": Feature(
        lambda X, y: JointGES(engine="builtin").fit(X, y).edges_,
        "joint --engine builtin",
        "joint_ges(x, group, engine = 'builtin')",
    ),
    "JointGES-auto": Feature(lambda X, y: JointGES().fit(X, y).edges_, "joint", "joint_ges(x, group)"),
    "Algorithm-1": Feature(
        lambda X, y: JointGES(refine=False, lasso="cv", engine="builtin").fit(X, y).edges_,
        "joint --no-refine --lasso cv --engine builtin",
        "joint_ges(x, group, refine = FALSE, lasso = 'cv', engine = 'builtin')",
    ),
    "GIES": Feature(
        lambda X, y: GIES(targets_for(X, y), engine="builtin").fit(X, y).edges_,
        "gies --targets targets.csv --engine builtin",
        "fit_gies(x, group, targets, engine = 'builtin')",
    ),
    "JESC": Feature(lambda X, y: JESC().fit(X, y).edges_, "jesc", "jesc(x, group)"),
    "stability": Feature(
        lambda X, y: stability_selection(JointGES(), X, y).hubs(),
        "stability",
        "stability_selection(x, group)",
    ),
    "differences": Feature(
        lambda X, y: differential_edges(JointGES(), X, y), "differences", "differential_edges(x, group)"
    ),
}


def in_python(feature: Feature, X: pd.DataFrame, y: np.ndarray) -> float:
    feature.python(*sparse(6, K, 30))
    seconds = best_time(partial(feature.python, X, y), 1, warm_up=False)
    return seconds if seconds > 0.3 else best_time(partial(feature.python, X, y), warm_up=False)


def on_the_command_line(feature: Feature, X: pd.DataFrame, y: np.ndarray) -> float:
    with TemporaryDirectory() as folder:
        X.assign(group=y).to_csv(Path(folder, "data.csv"), index=False)
        lines = [f"{label},{''.join(own)}\n" for label, own in targets_for(X, y).items()]
        Path(folder, "targets.csv").write_text("".join(["condition,target\n", *lines]))
        arguments = [*feature.command.split(), "data.csv", "--group", "group", "--out", "results"]
        start = perf_counter()
        subprocess.run(
            [sys.executable, "-m", "pcalg_joint", *arguments], cwd=folder, check=True, capture_output=True
        )
        return perf_counter() - start


def in_r(feature: Feature, X: pd.DataFrame, y: np.ndarray) -> float:
    return peers.run_r("package_feature.R", X, y, 1, call=feature.r).seconds


INTERFACES = {"Python": in_python, "command": on_the_command_line, "R": in_r}


def chosen(names: dict) -> list[str]:
    return [name for name in names if name in sys.argv[1:]] or list(names)


def main() -> None:
    warnings.simplefilter("ignore")
    tables = {name: INPUTS[name]() for name in chosen(INPUTS)}
    print(f"| Seconds | | {' | '.join(tables)} |\n|---|---|{'--:|' * len(tables)}")
    for feature in chosen(FEATURES):
        for interface in chosen(INTERFACES):
            times = [INTERFACES[interface](FEATURES[feature], *table) for table in tables.values()]
            cells = [np.format_float_positional(t, 2, fractional=False, trim="-") for t in times]
            print(f"| {feature} | {interface} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
