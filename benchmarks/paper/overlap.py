"""Figure 4: the constant c_t of Condition 4.7, or how much larger than one graph the union can be."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pcalg_joint.output.style import BLUE, GREEN, VERMILION
from pcalg_joint.simulate import Simulation, simulate_groups

RATIOS, GROUP_COUNTS = (0.3, 0.6), (3, 5, 8, 10, 13, 15)
COLOURS = {10: BLUE, 30: VERMILION, 50: GREEN}
_ROUNDING = 1e-11


def overlap_constant(data: Simulation, orders: np.ndarray) -> float:
    """The largest ratio, over the orders, of the union's edges to a group's mean number of edges.

    Under an order, a group's edges are the entries of the Cholesky factor of its precision matrix.
    """
    p = data.X.shape[1]
    roots = np.eye(p) - np.array([data.weights(label) for label in data.labels])
    precisions = roots / data.variances[:, None, :] @ roots.transpose(0, 2, 1)
    largest = 1.0
    for order in orders:
        entries = np.abs(np.linalg.cholesky(precisions[:, order][:, :, order])) > _ROUNDING
        mean_size = np.count_nonzero(entries) / len(entries) - p
        largest = max(largest, (np.count_nonzero(entries.any(axis=0)) - p) / mean_size)
    return largest


def measure(n_seeds: int, n_orders: int) -> pd.DataFrame:
    """The mean c_t for each ratio of private to core edges, p and K."""
    rows = []
    for ratio, p, n_groups, seed in product(RATIOS, COLOURS, GROUP_COUNTS, range(n_seeds)):
        rng = np.random.default_rng(seed)
        data = simulate_groups(p, [1] * n_groups, private_edges=round(ratio * p), random_state=rng)
        orders = rng.permuted(np.tile(np.arange(p), (n_orders, 1)), axis=1)
        rows.append((ratio, p, n_groups, overlap_constant(data, orders)))
    return pd.DataFrame(rows, columns=["ratio", "p", "K", "c_t"]).pivot_table("c_t", ["ratio", "p"], "K")


def draw(constants: pd.DataFrame) -> Figure:
    figure = Figure((8, 3.2), layout="constrained")
    for ratio, panel in zip(RATIOS, figure.subplots(1, 2, sharey=True), strict=True):
        for p, colour in COLOURS.items():
            panel.plot(constants.loc[ratio, p], "o-", color=colour, markersize=3, label=f"p = {p}")
        panel.set(title=f"Private to core edges: {ratio}", xlabel="K", xticks=GROUP_COUNTS)
    figure.axes[0].set_ylabel("Mean $c_t$")
    figure.axes[0].legend(frameon=False)
    return figure
