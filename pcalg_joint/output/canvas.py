"""What the pictures share: a sheet measured in inches, and text that is never read as markup."""

import io
import warnings
from functools import lru_cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from pcalg_joint.output.style import INK

FONT_SIZE = 8


class Picture(Figure):
    """A Figure that a notebook shows without pyplot."""

    def _repr_svg_(self) -> str:
        return to_svg(self)


def sheet(width: float, height: float) -> tuple[Picture, Axes]:
    """A blank picture, and axes without a frame whose units are inches from its top left corner."""
    figure = Picture(figsize=(width, height), facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0), autoscale_on=False)
    axes.set_axis_off()
    return figure, axes


def write(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    """Place text. A dollar sign in a name stays a dollar sign."""
    style = {"fontsize": FONT_SIZE, "color": INK, "va": "center", **style}
    axes.text(x, y, text, parse_math=False, usetex=False, **style)


def trace(axes: Axes, shapes: np.ndarray, codes: Any, **style: Any) -> None:
    """Draw shapes that look alike as one path: matplotlib's cost is by the path, and not by the point.

    ``shapes`` is shapes x points x 2, and ``codes`` are the path codes of one shape's points.
    """
    if len(shapes):
        path = Path(shapes.reshape(-1, 2), np.tile(codes, len(shapes)))
        axes.add_artist(PathPatch(path, **style))


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    """The width in inches of the longest line."""
    font = FontProperties(size=FONT_SIZE)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        sizes = [text_to_path.get_text_width_height_descent(line, font, False) for line in text.split("\n")]
    return max(width for width, _, _ in sizes) / 72


def to_svg(figure: Figure) -> str:
    """The figure with its text as text, which the viewer's own fonts can show in any script."""
    buffer = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "0"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
