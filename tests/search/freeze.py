"""Record pcalg's answers to the seeded problems: ``python -m tests.search.freeze``."""

import hashlib
from pathlib import Path

from pcalg_joint import ges
from tests.search.problems import problem

ANSWERS = Path(__file__).with_name("pcalg_answers.txt")
N_PROBLEMS = 1200


def fingerprint(graph):
    """The number of edges, and a hash of them and their directions."""
    pairs = repr(sorted(graph.ordered_pairs().tolist())).encode()
    return f"{graph.n_edges} {hashlib.sha256(pairs).hexdigest()[:12]}"


def answer(seed, engine):
    _, score, options = problem(seed)
    return f"{seed} {fingerprint(ges(score, engine, **options))}"


if __name__ == "__main__":
    ANSWERS.write_text("".join(f"{answer(seed, 'pcalg')}\n" for seed in range(N_PROBLEMS)))
