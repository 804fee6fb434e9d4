"""Small tables whose answers are known."""

import numpy as np
import pandas as pd

from pcalg_joint.simulate import sample


def collider(weights=((1, 1, 1), (1, 1, 1)), rows=200, seed=0):
    """A -> C <- B and C -> D, with each group's three weights."""
    data = sample(4, [rows] * len(weights), [(0, 2), (1, 2), (2, 3)], weights, 1.0, random_state=seed)
    return data.X.set_axis(list("ABCD"), axis=1), data.y


def scrambled(X, y, seed=0):
    """The same data with other orders of rows, columns and groups, a shift, and other units."""
    rng = np.random.default_rng(seed)
    X = (X * 10.0 ** rng.integers(-6, 7, X.shape[1])).iloc[:, rng.permutation(X.shape[1])]
    tables = {label: X[y == label].sample(frac=1, random_state=seed) for label in pd.unique(y)[::-1]}
    return {label: table + 100 * number * table.std() for number, (label, table) in enumerate(tables.items())}


def pairs(table):
    return {frozenset(pair) for pair in zip(table["source"], table["target"], strict=True)}
