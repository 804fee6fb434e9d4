"""Reading, checking and writing, against pandas' own read plus the fit.

python -m benchmarks.file_overhead
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import workloads
from benchmarks.harness import Scorecard, best_time
from pcalg_joint import JointGES, read_data, write_results
from pcalg_joint.data.checks import check_groups

FORMATS: dict[str, tuple[Callable[..., object], Callable[..., object]]] = {
    "csv": (pd.DataFrame.to_csv, pd.read_csv),
    "csv.gz": (partial(pd.DataFrame.to_csv, compression={"method": "gzip", "compresslevel": 1}), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": (pd.DataFrame.to_excel, pd.read_excel),
}
# Variables, groups, rows and formats: a usual table, then ten times its p, its n and its K, then a wide one.
CASES = [
    (100, 3, 600, list(FORMATS)),
    (1000, 3, 600, ["csv", "parquet"]),
    (100, 3, 6000, ["csv", "parquet"]),
    (100, 30, 6000, ["csv"]),
    (5000, 2, 500, ["csv"]),
]


def measure(card: Scorecard, folder: Path, p: int, n_groups: int, n: int, formats: list[str]) -> None:
    simulation = workloads.paper(p, n_groups, n, 30)
    table = simulation.X.assign(group=simulation.y)
    groups = check_groups(simulation.X, simulation.y)
    model = JointGES(engine="builtin")
    fit = best_time(lambda: model.fit(groups).edges_, repeats=2)
    write = partial(write_results, model, folder / "results", overwrite=True)
    tables = best_time(partial(write, report=False))
    case = f"p={p}, K={n_groups}, n={n}"
    card.note(f"{case}: fit", fit, "s")
    card.note(f"{case}: tables and GraphML", tables, "s")
    card.note(f"{case}: pictures and report", best_time(write, repeats=1) - tables, "s")

    for suffix in formats:
        path = folder / f"data.{suffix}"
        save, load = FORMATS[suffix]
        save(table, path, index=False)
        data = read_data(path, "group")
        pandas = best_time(partial(load, path))
        read = best_time(partial(read_data, path, "group"))
        check = best_time(partial(check_groups, data.X, data.y))
        card.note(f"{case}, {suffix}: read / pandas' read", read / pandas, "x")
        card.at_most(
            f"{case}, {suffix}: read, check, write / pandas, fit",
            (read + check + tables) / (pandas + fit),
            1,
            "x",
        )


def main() -> None:
    with Scorecard("The cost of files") as card, tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            measure(card, Path(folder), *case)


if __name__ == "__main__":
    main()
