"""Read a large sparse h5ad file with top=1000, and fit it: python -m benchmarks.atlas [cells]

The full size, 500,000 cells by 20,000 genes, takes 4 GB in the temporary folder.
"""

import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import Scorecard, clock
from benchmarks.workloads.atlas import N_VARYING, write_atlas
from benchmarks.workloads.counts import cells
from pcalg_joint import JointGES, read_data


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e9 / 1024
    )


def main(n_cells: int = 500_000) -> None:
    with tempfile.TemporaryDirectory() as folder, Scorecard(f"{n_cells:,} cells by 20,000 genes") as card:
        path = Path(folder, "atlas.h5ad")
        # Another process writes the file, so that the peak of memory is that of reading and fitting.
        with ProcessPoolExecutor(1, get_context("spawn")) as writer:
            truth = writer.submit(write_atlas, path, n_cells).result()
        small = cells(200)
        JointGES(engine="builtin").fit(small.X, small.y)  # compiles
        start = clock()
        data = read_data(path, "type", top=N_VARYING)
        card.note("Reading", clock() - start, "s")
        card.note("Peak memory after reading", peak_gigabytes(), "GB")
        card.note("Chosen genes that truly vary", sum(int(name[1:]) < N_VARYING for name in data.X))
        model = JointGES().fit(data)
        card.at_most("Reading and fitting", clock() - start, 120, "s")
        card.at_most("Peak memory", peak_gigabytes(), 8, "GB")
        found = set(map(frozenset, model.edges_[["source", "target"]].to_numpy()))
        card.note(f"True edges found, of {len(truth):,}", len(found & truth))
        card.note("False edges", len(found - truth))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
