"""Stability paths: how often each edge is found as the penalty rises."""

from collections.abc import Hashable

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from pcalg_joint.analysis.stability import Stability
from pcalg_joint.errors import InputError
from pcalg_joint.output import canvas, style
from pcalg_joint.output.names import shortened

_MOST_PATHS = 2000
_NAMED_COLOURS = (style.VERMILION, style.GREEN, style.ORANGE, style.PURPLE, style.BLUE, style.INK)
_LABEL_GAP = 0.055


def plot_stability(selection: Stability, group: Hashable | None = None) -> Figure:
    """Draw the share of subsamples that hold each edge, against the penalty.

    A few kept edges are named, from the one that lasts longest to the one that goes first.

    Parameters
    ----------
    selection : result of `stability_selection`
    group : label, optional
        By default the union of the groups.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not isinstance(selection, Stability):
        raise InputError(f"Expected the result of stability_selection, not {selection!r:.80}.")
    multipliers = np.array(sorted(selection.multipliers), dtype=float)
    # Both tables list the pairs in one order.
    pairs = selection.frequencies(group)
    shares = selection.paths(group)["adjacency"].to_numpy().reshape(len(pairs), len(multipliers))
    shares, kept = shares[:, np.argsort(selection.multipliers)], pairs["kept"].to_numpy()
    order = np.lexsort((-shares.sum(axis=1), ~kept))
    named = order[np.linspace(0, kept.sum() - 1, min(len(_NAMED_COLOURS), kept.sum())).astype(int)]
    # Evenly through the ranking, so that the thinned picture has the shape of the whole.
    drawn = order[:: 1 + len(order) // _MOST_PATHS]
    if len(multipliers) == 1:
        multipliers, shares = multipliers + np.array([-0.05, 0.05]), shares.repeat(2, axis=1)
    ends = pairs[["source", "target"]].iloc[named].astype(str).to_numpy()
    names = [f"{shortened(source, 20)} \u2014 {shortened(target, 20)}" for source, target in ends]

    width = 5.4 + max(map(canvas.text_width, names), default=0)
    figure = canvas.Picture(figsize=(width, 3.8), facecolor="white")
    axes = figure.add_axes(
        (0.65 / width, 0.14, 4.3 / width, 0.74), ylim=(-0.02, 1.02), xlim=multipliers[[0, -1]]
    )
    for chosen, colour, words in ((~kept, style.PALE, "not kept"), (kept, style.SKY, "kept")):
        lines = [np.column_stack([multipliers, shares[i]]) for i in drawn[chosen[drawn]]]
        axes.add_collection(
            LineCollection(
                lines, colors=colour, linewidths=0.8, alpha=0.7, label=f"{words} ({chosen.sum():,})"
            )
        )
    axes.axhline(selection.threshold, color=style.INK, linewidth=0.8, linestyle="--", label="threshold")

    height = 1 + _LABEL_GAP
    for rank, position in enumerate(np.argsort(-shares[named, -1], kind="stable")):
        path, colour = shares[named[position]], _NAMED_COLOURS[position]
        height = min(height - _LABEL_GAP, max(path[-1], (len(named) - 1 - rank) * _LABEL_GAP))
        end, beside = multipliers[-1], multipliers[-1] + 0.06 * np.ptp(multipliers)
        axes.plot(multipliers, path, color=colour, linewidth=1.4)
        axes.plot([end, beside], [path[-1], height], color=colour, linewidth=0.8, clip_on=False)
        canvas.write(axes, beside, height, f" {names[position]}")

    axes.set_xticks(sorted(selection.multipliers)[:: 1 + len(multipliers) // 10])
    axes.set_xlabel("Penalty, as a multiple of the estimator's", fontsize=9)
    axes.set_ylabel(f"Share of {selection.n_subsamples:,} subsamples with the edge", fontsize=9)
    axes.tick_params(labelsize=canvas.FONT_SIZE)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1.01), ncols=3, frameon=False, fontsize=canvas.FONT_SIZE)
    return figure
