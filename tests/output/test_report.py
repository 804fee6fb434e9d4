"""The report in Chromium, against the CSV files beside it."""

import base64
import io
import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from pypdf import PdfReader

from pcalg_joint import (
    GIES,
    Dataset,
    Graph,
    JointGES,
    compare_groups,
    read_edges,
    stability_selection,
    summarise,
    write_report,
    write_results,
)
from pcalg_joint.output import style
from tests.files.samples import AWKWARD_LABELS, AWKWARD_NAMES, table_t

LABELS = ("cd3cd28", "cd3cd28_icam2", "pma")
EDGES, TESTS = '[data-file="edges.csv"]', '[data-file="differences.csv"]'
# For each panel: each neighbour's name, and its edge's weight, colour, dashes, width and head.
PANELS = """[...e.querySelectorAll(".pair")].map((pair) => [
  pair.nextSibling.querySelector("title").textContent,
  pair.querySelector(".weight")?.textContent,
  ...["", "-dasharray", "-width"].map((part) => pair.querySelector(".line")?.getAttribute(`stroke${part}`)),
  Boolean(pair.querySelector(".head")),
])"""


def number(text):
    return float(text.replace("\u2212", "-"))


def of(table, name):
    return table[(table["source"] == name) | (table["target"] == name)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """X5 is a hub, and X5 -> X6 differs. X20 -> X21 is strongest, and negative. X59 stands alone."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(450, 60))
    X[:, 5] += 0.8 * X[:, 0] - 0.8 * X[:, 1]
    X[:, 6] += np.repeat([0.9, 0.9, 0], 150) * X[:, 5]
    X[:, 7:12] += [0.2, -0.3, 0.5, -0.7, 0.9] * X[:, [5]]
    X[:, 21] -= 1.6 * X[:, 20]
    X[:, 23:58:2] += rng.uniform(0.2, 0.9, 18) * X[:, 22:57:2]
    X = pd.DataFrame(X).add_prefix("X")
    comparison = compare_groups(JointGES(engine="builtin"), X, np.repeat(LABELS, 150), n_subsamples=4)
    folder = tmp_path_factory.mktemp("comparison")
    write_results(comparison, folder)
    return folder


@pytest.fixture(scope="module")
def edges(folder):
    return read_edges(folder / "edges.csv")


@pytest.fixture
def page(browser, folder):
    return browser.open(folder)


def test_the_page_loads_nothing(page, folder):
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []
    assert set(re.findall(r"https?://[^\s\"']+", (folder / "report.html").read_text("utf-8"))) == {
        "http://www.w3.org/2000/svg"
    }


def test_the_conclusion_comes_first(page, folder):
    tests = read_edges(folder / "differences.csv")
    assert (tests["verdict"] == "differs").sum() == 1
    first = page.each("main p")[0]
    assert first.startswith(
        f"1 of {len(tests)} edges was shown to differ between cd3cd28, cd3cd28_icam2 and pma"
    )
    assert re.fullmatch("Shown to differ: X[56] . X[56].", page.find("#differing").text)
    assert "only here" not in page.find("main").text


def test_only_tested_differences_are_marked(page):
    marked = page.each("#network .pair:has(.differs) title")
    assert [sorted(name.split()[::2]) for name in marked] == [["X5", "X6"]]


def test_every_column_is_explained(page):
    page.each("details", "e.open = true")
    page.find("#run").click()
    assert all(page.each("details", "e.querySelectorAll('th').length"))
    assert all(page.each("#conclusion th, details th", "e.querySelector('small').textContent"))


def test_a_whole_neighbourhood_is_drawn_in_each_group(page, edges):
    page.type("#finder", "X5")
    panels = page.each("#neighbourhood .panels svg", PANELS)
    assert page.each("#neighbourhood .panels svg", "e.ariaLabel") == list(LABELS)
    for label, panel in zip(LABELS, panels, strict=True):
        own = of(edges[edges["group"] == label], "X5")
        drawn = {name: rest for name, *rest in panel if rest[0]}
        assert len(drawn) == len(own) > 5
        for edge in own.itertuples():
            weight, colour, dashes, _, has_head = drawn[edge.target if edge.source == "X5" else edge.source]
            assert number(weight) == pytest.approx(edge.weight, rel=0.05)
            assert colour == (style.POSITIVE if edge.weight > 0 else style.NEGATIVE)
            assert (dashes is None, has_head) == (edge.probability >= style.CONFIDENT, edge.directed)
        assert float(drawn["X11"][3]) > float(drawn["X8"][3])


def test_a_click_moves_to_a_neighbour(page):
    page.click("#neighbourhood .variable", "X11")
    assert page.find("#neighbourhood .finding").text.startswith("X11 has 1 neighbour")
    assert page.each("#neighbourhood .panels svg:first-child .more") == ["+7"]


def test_the_overview_counts_the_neighbours_that_it_leaves_out(browser, tmp_path):
    write_report(
        Graph(range(100), undirected=[(0, leaf) for leaf in range(1, 100)]), tmp_path / "report.html"
    )
    page = browser.open(tmp_path)
    assert page.each("#network .more") == [f"+{99 - len(page.each('#network .pair'))}"]
    assert len(page.each("#neighbourhood .pair")) == 99


def test_one_edge_stands_side_by_side_with_its_intervals(page, folder):
    page.click(f"{TESTS} td button", "X21")
    intervals = of(read_edges(folder / "intervals.csv"), "X21")
    shown = page.each("#edge .estimate", "[...e.querySelectorAll('text')].map((text) => text.textContent)")
    assert [row[0] for row in shown] == list(LABELS)
    numbers = [[*map(number, re.findall(r"[\u2212\d.]+", row[2]))] for row in shown]
    np.testing.assert_allclose(numbers, intervals[["weight", "low", "high"]], rtol=0.05)
    ends = page.each("#edge .interval", "[e.x1.baseVal.value, e.x2.baseVal.value]")
    assert np.corrcoef(np.ravel(ends), intervals[["low", "high"]].to_numpy().ravel())[0, 1] > 0.9999


def test_filters_match_exactly_and_downloads_follow_them(page, edges):
    page.type(EDGES, "X5")
    page.choose(EDGES, "group", "cd3cd28")
    expected = of(edges[edges["group"] == "cd3cd28"], "X5").sort_values("weight", ignore_index=True)
    assert sorted(row[:3] for row in page.rows(EDGES)) == sorted(expected.iloc[:, :3].to_numpy().tolist())
    saved = read_edges(page.download(EDGES, "Download CSV")).sort_values("weight", ignore_index=True)
    pd.testing.assert_frame_equal(saved, expected, check_dtype=False, rtol=1e-5)


@pytest.mark.parametrize(("within", "where"), [("#finder", "#explore"), (EDGES, EDGES)])
def test_a_variable_without_edges_is_told_from_an_unknown_one(page, within, where):
    page.type(within, "X59")
    assert "X59 was measured" in page.find(where).text
    page.type(within, "TP53")
    assert "\u201cTP53\u201d is not among the 60 variables" in page.find(where).text
    assert "was measured" not in page.find(where).text


def test_weights_sort_by_size_from_the_top(page, edges):
    page.click(f"{EDGES} button", "Next")
    page.click(f"{EDGES} th button", "weight")
    strongest = edges["weight"].sort_values(key=abs, ascending=False)[:15]
    assert strongest.iloc[0] < 0
    np.testing.assert_allclose([number(row[3]) for row in page.rows(EDGES)], strongest, rtol=0.01)


def test_pictures_can_be_downloaded(page):
    texts = {text.text for text in ElementTree.parse(page.download("#neighbourhood", "Download SVG")).iter()}
    assert {*LABELS, "X5", "X11", "positive (raises)"} <= texts
    assert imread(page.download("#network", "Download PNG"))[..., :3].std() > 0.05


def test_a_phone_shrinks_no_label_and_keeps_names_in_view(browser, folder):
    page = browser.open(folder, 390)
    assert page.each("html", "e.scrollWidth") == [390]
    assert min(page.each("svg text:not(:empty)", "e.getBoundingClientRect().height")) >= 11
    (moved,) = page.each(f"{TESTS} .scroll", "(e.scrollLeft = 1e4, e.scrollLeft)")
    boxes = page.each(f"{TESTS} tbody tr:first-child td.variable", "e.getBoundingClientRect()")
    assert moved > 390
    assert 0 <= boxes[0]["left"] < boxes[0]["right"] <= boxes[1]["left"] + 1 < boxes[1]["right"] < 240


def test_a_print_has_every_row_and_column(page, folder, edges):
    pages = PdfReader(io.BytesIO(base64.b64decode(page.driver.print_page()))).pages
    text = "".join("".join(one.extract_text().replace("\u200b", "").split()) for one in pages)
    tests = read_edges(folder / "differences.csv")
    assert len(edges) > 50
    assert all(f"{row.source}{row.target}{row.group}" in text for row in edges.itertuples())
    assert all(name in text for name in tests)
    assert all(
        f"{high:#.3g}".replace("-", "\u2212") in text for high in tests["high_pma"] if abs(high) > 0.01
    )


def test_twenty_thousand_variables_make_a_small_page(browser, tmp_path):
    names = [f"GENE{i}" for i in range(20_000)]
    chain = Graph.from_indices(names, np.column_stack([np.arange(19_999), np.arange(1, 20_000)]))
    write_report({"a": chain, "b": chain}, tmp_path / "report.html")
    page = browser.open(tmp_path)
    page.type("#finder", "GENE19998")
    assert set(page.each("#neighbourhood .variable title")) == set(names[-3:])
    assert page.find(f"{EDGES} output").text == "Rows 1 to 15 of 39,998."
    assert len(page.each("*", "0")) < 3000
    assert (tmp_path / "report.html").stat().st_size < 2e6


def test_names_stay_text(browser, awkward_model, tmp_path):
    write_results(awkward_model, tmp_path)
    page = browser.open(tmp_path)
    assert {name for row in page.rows(EDGES) for name in row[:2]} == set(AWKWARD_NAMES)
    assert {row[2] for row in page.rows(EDGES)} == set(AWKWARD_LABELS)
    assert set(page.each("#network .variable title")) == set(AWKWARD_NAMES)
    assert page.each("img, b") == []
    saved = page.download(EDGES, "Download CSV")
    assert '"=A1"' not in saved.read_text("utf-8")
    assert set(read_edges(saved)["source"]) == set(read_edges(tmp_path / "edges.csv")["source"])


def test_a_result_without_edges_says_so(browser, tmp_path):
    write_report(
        JointGES(engine="builtin").fit(table_t()[["subtype", "A", "B"]], "subtype"), tmp_path / "report.html"
    )
    page = browser.open(tmp_path)
    assert page.each("main p")[0] == "No edge was found among the 2 variables."
    assert page.rows(EDGES) == []


def test_stability_paths_are_the_chosen_variables(browser, tmp_path):
    selection = stability_selection(JointGES(engine="builtin"), table_t(), "subtype", n_subsamples=4)
    write_results(selection, tmp_path, around="D")
    page = browser.open(tmp_path)
    assert "more than 60% of 4 subsamples" in page.each("main p")[0]
    assert len(page.each("#stability polyline")) == len(of(read_edges(tmp_path / "frequencies.csv"), "D"))


@pytest.mark.filterwarnings("ignore")
def test_a_variable_that_was_left_out_is_explained(browser, tmp_path):
    write_results(JointGES(engine="builtin").fit(table_t().assign(FLAT=1.0), "subtype"), tmp_path)
    page = browser.open(tmp_path)
    page.type("#finder", "FLAT")
    assert "FLAT is in the data, but could not be used" in page.find("#unknown").text
    assert "FLAT" in page.find("#notes").text


@pytest.mark.parametrize("width", [390, 720, 1200])
def test_long_names_do_not_overlap_in_the_overview(browser, tmp_path, width):
    names = [f"AFFX-HUMISGF3A/M97935_{i}_at" for i in range(60)]
    write_report(Graph(names, [(names[i // 20], names[i]) for i in range(1, 60)]), tmp_path / "report.html")
    boxes = browser.open(tmp_path, width).each("#network .variable rect", "e.getBoundingClientRect()")
    for a, b in combinations(boxes, 2):
        assert (
            max(
                a["left"] - b["right"], b["left"] - a["right"], a["top"] - b["bottom"], b["top"] - a["bottom"]
            )
            > 0
        )


def test_hidden_factors_are_described(browser, tmp_path):
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame({"batch": np.tile(["a", "b"], 100), "age": rng.normal(size=200)})
    X = pd.DataFrame(rng.normal(size=(200, 40)) + np.outer(sheet["batch"] == "a", np.linspace(1, 3, 40)))
    data = Dataset(X.add_prefix("G"), pd.Series(np.repeat(["x", "y"], 100)), None, (), annotations=sheet)
    model = JointGES(engine="builtin").fit(data)
    write_results(model, tmp_path)
    page = browser.open(tmp_path)
    ((name, share, leading, goes_with),) = page.rows('[data-file="hidden_factors.csv"]')
    assert float(share) == pytest.approx(model.result_.factors.shares[name], abs=0.01)
    assert leading.split(", ")[0] == model.loadings_[name].abs().idxmax()
    assert re.fullmatch(r"batch \(9\d%\)", goes_with)
    assert "Factor 1 goes with batch" in page.find("#conclusion").text
    assert leading in summarise(model)
    np.testing.assert_allclose(read_edges(tmp_path / "factor_scores.csv")[name], model.factors_[name])


def test_variables_and_the_whole_network_are_tested(page, folder):
    tests = read_edges(folder / "variable_tests.csv")
    assert tests.loc[tests["verdict"] == "differs", "node"].tolist() == ["X6"]
    assert "at a false discovery rate of 5%" in page.each("main p")[0]
    assert "Taken as a whole, the networks differ" in page.each("main p")[0]
    assert "1 variable was shown to be regulated differently: X6." in page.each("main p")
    page.type("#finder", "X6")
    assert "to its regulators was shown to differ" in page.find("#neighbourhood .finding").text


def test_an_open_edge_names_the_samples_that_it_needs(page, folder):
    tests = read_edges(folder / "differences.csv")
    edge = tests[
        np.isfinite(tests["samples_needed"]) & tests["source"].isin([f"X{j}" for j in range(20, 58)])
    ].iloc[0]
    page.type("#finder", edge["source"])
    assert f"about {edge['samples_needed']:,.0f} samples in all" in page.find("#edge .finding").text


def test_a_screen_shows_its_targets_its_check_and_each_edge_once(browser, tmp_path):
    """A chain of seven genes, each knocked down by 2, but for G3, whose guide fails."""
    names, guide = [f"G{j}" for j in range(7)], np.repeat(np.arange(-1, 7), 400)
    X = np.random.default_rng(0).normal(size=(len(guide), 7))
    for gene in range(7):
        X[:, gene] += 0.7 * X[:, gene - 1] * (gene > 0) - 2 * (guide == gene) * (gene != 3)
    labels = np.array([*names, "NT"])[guide]
    model = GIES("labels", control="NT", engine="builtin").fit(pd.DataFrame(X, columns=names), labels)
    write_results(model, tmp_path)
    page = browser.open(tmp_path)
    assert len(page.rows(EDGES)) == len(read_edges(tmp_path / "edges.csv")) == 6
    effects = {row[1]: number(row[5]) for row in page.rows('[data-file="target_effects.csv"]')}
    assert effects == pytest.approx({name: -2 * (name != "G3") for name in names}, abs=0.3)
    conclusion = page.find("#conclusion").text
    assert "Of the 7 named targets, 6 were clearly affected and 1 was" in conclusion
    network, unchanged, typical = read_edges(tmp_path / "held_out_check.csv")["error"]
    assert f"were better than simple guesses. Its error was {network:#.2g}" in conclusion
    assert f"{unchanged:#.2g} for no change and {typical:#.2g} for the mean response" in conclusion


def test_a_plain_fit_shows_intervals_and_its_doubt(browser, model, tmp_path):
    write_results(model, tmp_path, around="D")
    page = browser.open(tmp_path)
    (sure,) = of(read_edges(tmp_path / "edges.csv"), "D")["direction_probability"].unique()
    assert f"C to D has probability {sure:.2f}" in page.find("#edge .finding").text
    assert len(page.each("#edge .interval")) == 2
    assert (
        f"agree on about {model.result_.support.agreement:.0%} of the edges" in page.find("#conclusion").text
    )
    assert len(read_edges(tmp_path / "probabilities.csv")) == len(model.edge_probabilities())
