"""What the pictures show, read back from matplotlib's artists."""

import io
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.path import Path

from pcalg_joint import (
    Graph,
    InputError,
    JointGES,
    plot_networks,
    plot_stability,
    plot_weights,
    stability_selection,
    summarise,
)
from pcalg_joint.output import canvas, style
from tests.files.samples import AWKWARD_NAMES, table_t


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def shapes(figure, n_points):
    """The colour and the points of each line (2 points) or arrowhead (4)."""
    for patch in figure.axes[0].patches:
        path = patch.get_path()
        if len(path) == n_points * (path.codes == Path.MOVETO).sum():
            yield from (
                (to_hex(patch.get_edgecolor()), own) for own in path.vertices.reshape(-1, n_points, 2)
            )


def random_graph(n_nodes, n_edges, seed=0):
    ends = np.sort(np.random.default_rng(seed).integers(n_nodes, size=(n_edges, 2)), axis=1)
    return Graph.from_indices(
        [f"GENE{i}" for i in range(n_nodes)], np.unique(ends[ends[:, 0] < ends[:, 1]], axis=0)
    )


def test_an_arrow_points_at_the_target():
    figure = plot_networks(Graph("AC", directed=[("A", "C")]))
    where = {text.get_text(): np.array(text.get_position()) for text in figure.axes[0].texts}
    ((_, (tip, *_)),) = shapes(figure, 4)
    assert np.linalg.norm(tip - where["C"]) < np.linalg.norm(tip - where["A"])


def test_a_chain_has_no_arrows():
    chain = Graph("XYZ", undirected=[("X", "Y"), ("Y", "Z")])
    assert not list(shapes(plot_networks(chain), 4))
    assert "X -- Y" in summarise(chain)


def test_only_a_tested_difference_is_highlighted():
    graphs = {"a": Graph("XYZ", [("X", "Y"), ("Y", "Z")]), "b": Graph("XYZ", [("X", "Y")])}
    differences = pd.DataFrame({"source": ["Y"], "target": ["X"], "verdict": ["differs"]})
    colours = Counter(
        colour.upper() for colour, _ in shapes(plot_networks(graphs, differences=differences), 2)
    )
    # The highlight is drawn once more in the key, and each title has a rule.
    assert colours == {style.DIFFERING: 3, style.UNSIGNED: 3, style.PALE: 2}


def test_an_edge_that_lowers_its_target_is_blue_and_ends_in_a_bar():
    model = JointGES(engine="builtin").fit(table_t().assign(D=lambda table: -table["D"]), "subtype")
    figure = plot_networks(model, groups=["ctrl"])
    colours = Counter(colour.upper() for colour, _ in shapes(figure, 2))
    # Each is once more in the key.
    assert (colours[style.POSITIVE], colours[style.NEGATIVE], len(list(shapes(figure, 4)))) == (3, 3, 2)


def test_neighbours_that_are_left_out_are_counted():
    star = Graph(range(100), undirected=[(0, leaf) for leaf in range(1, 100)])
    assert "+90" in texts(plot_networks(star, max_nodes=10))


def test_the_heat_map_tells_weak_edges_from_strong_ones():
    a, b, c = np.random.default_rng(0).normal(size=(3, 3000))
    model = JointGES(engine="builtin").fit(pd.DataFrame({"A": a, "B": b + 0.15 * a, "C": 0.3 * c + a}))
    weak, strong = sorted(plot_weights(model).axes[0].collections[0].get_array().ravel())
    assert weak < 0.3 < 0.7 < strong


@pytest.mark.parametrize(("n_nodes", "n_edges"), [(5, 30), (30, 30), (30, 120), (20_000, 40_000)])
def test_labels_do_not_overlap_or_leave_the_picture(n_nodes, n_edges):
    figure = plot_networks(random_graph(n_nodes, n_edges))
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts if text.get_text()]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_large_graph_shows_the_neighbourhood_asked_for():
    path = Graph(range(1000), undirected=[(i, i + 1) for i in range(999)])
    shown = texts(plot_networks(path, around=500))
    assert {text for text in shown if text.isdecimal()} == {"498", "499", "500", "501", "502"}
    assert "5 of 1,000 variables: around 500." in shown
    with pytest.raises(InputError, match="Unknown variable"):
        plot_networks(path, around="TP53")


def test_many_groups_are_cut_to_a_readable_number():
    graphs = {f"g{k}": random_graph(8, 8, k) for k in range(200)}
    assert any("12 of 200 groups" in text for text in texts(plot_networks(graphs)))
    assert "g150" in texts(plot_networks(graphs, groups=["g3", "g150"]))


def test_the_heat_map_has_each_groups_weight(model):
    figure = plot_weights(model)
    where = {text.get_text(): text.get_position() for text in figure.axes[0].texts}
    at = {tuple(np.round(text.get_position(), 6)): text.get_text() for text in figure.axes[0].texts}
    for edge in model.edges_.itertuples():
        cell = round(where[edge.group][0], 6), round(where[f"{edge.source} → {edge.target}"][1], 6)
        assert float(at[cell]) == pytest.approx(edge.weight, rel=0.05)


def test_names_are_not_read_as_mathematics(awkward_model):
    figure = plot_weights(awkward_model)
    figure.savefig(io.BytesIO(), format="png")
    assert AWKWARD_NAMES[2] in canvas.to_svg(figure)


def test_a_result_without_edges_is_drawn():
    noise = table_t()[["subtype", "A", "B"]]
    model = JointGES(penalty=50, engine="builtin").fit(noise, "subtype")
    assert {"A", "B"} <= set(texts(plot_networks(model)))
    assert "No edges." in texts(plot_weights(model))


def test_a_named_stability_path_is_that_edges_own():
    selection = stability_selection(
        JointGES(), table_t(), "subtype", n_subsamples=6, multipliers=[30, 1, 12, 16]
    )
    axes = plot_stability(selection).axes[0]
    paths = selection.paths().sort_values("multiplier").groupby(["source", "target"])["adjacency"]
    expected = {f" {source} — {target}": shares.tolist() for (source, target), shares in paths}
    assert len({tuple(shares) for shares in expected.values()}) > 1
    for text, line in zip(axes.texts, axes.lines[1::2], strict=True):
        assert line.get_ydata().tolist() == expected[text.get_text()]


def test_stability_paths_name_kept_edges():
    selection = stability_selection(JointGES(), table_t(), "subtype", n_subsamples=4)
    assert sorted(texts(plot_stability(selection))) == [" A — C", " B — C", " C — D"]
