"""Seeded search problems of every kind. RandomState's stream never changes, so frozen answers stay valid."""

import warnings
from typing import NamedTuple

import numpy as np

from pcalg_joint import InterventionalBIC, JointBIC

KINDS = (
    "groups",
    "wide",
    "dense",
    "capped",
    "hubs",
    "targets",
    "multi-target",
    "no control",
    "gaps",
    "large",
)


class Problem(NamedTuple):
    kind: str
    score: object
    options: dict


def random_weights(rng, p, degree, hubs=False):
    """An upper triangular matrix of weights."""
    chance = np.full((p, p), degree / max(p - 1, 1))
    if hubs:
        chance /= 3
        chance[:2] = 0.5
    return np.triu(rng.rand(p, p) < chance, 1) * rng.uniform(0.2, 1, (p, p)) * rng.choice([-1, 1], (p, p))


def draw(rng, weights, n, targets=()):
    values = rng.randn(n, len(weights))
    for j in range(len(weights)):
        values[:, j] += 1.5 if j in targets else values[:, :j] @ weights[:j, j]
    return values


def related_groups(rng, weights, sizes):
    return [
        draw(rng, weights * rng.uniform(0.5, 1.2, weights.shape) * (rng.rand(*weights.shape) < 0.9), n)
        for n in sizes
    ]


def random_targets(rng, p, most_at_once, with_control):
    sets = [rng.choice(p, rng.randint(1, most_at_once + 1), replace=False) for _ in range(rng.randint(2, 7))]
    return [[]] * with_control + [sorted(own.tolist()) for own in sets]


def problem(seed, most_variables=100):
    rng = np.random.RandomState(seed)
    kind = KINDS[seed % len(KINDS)]
    low, high = {"wide": (20, 50), "dense": (5, 14), "large": (40, 100)}.get(kind, (4, 25))
    p = min(rng.randint(low, high + 1), most_variables)
    degree = rng.uniform(4, 8) if kind in ("dense", "capped") else rng.uniform(1, 3.5)
    weights = random_weights(rng, p, degree, hubs=kind == "hubs")
    shuffle = rng.permutation(p)
    settings = {"max_parents": rng.randint(1, 4) if kind == "capped" else None}
    options = {}
    if kind == "gaps":
        gaps = np.triu(rng.rand(p, p) < 0.3, 1)
        phases = [("forward",), ("forward", "backward"), ("forward", "turning", "backward")][rng.randint(3)]
        options = {"fixed_gaps": gaps | gaps.T, "phases": phases, "iterate": bool(rng.randint(2))}

    if kind in ("targets", "multi-target", "no control") or (kind in ("dense", "large") and rng.rand() < 0.4):
        targets = random_targets(rng, p, 1 if kind == "targets" else 3, with_control=kind != "no control")
        tables = {
            k: draw(rng, weights, rng.randint(15, 200), own)[:, shuffle] for k, own in enumerate(targets)
        }
        named = {k: np.argsort(shuffle)[own].tolist() for k, own in enumerate(targets)}
        center = ("condition", "pooled")[rng.randint(2)]
        with warnings.catch_warnings(action="ignore"):
            score = InterventionalBIC(
                tables, None, named, center, rng.uniform(1, 2) * np.log(p + 3), **settings
            )
        return Problem(kind, score, options)

    n_groups = rng.randint(1, 9)
    sizes = rng.randint(*((10, 20) if kind == "wide" else (30, 400)), n_groups)
    tables = {k: table[:, shuffle] for k, table in enumerate(related_groups(rng, weights, sizes))}
    penalty = rng.uniform(1, 2.5) * np.log(p) + n_groups * (1.2 if kind == "wide" else 0.6)
    return Problem(kind, JointBIC(tables, penalty=penalty, **settings), options)
