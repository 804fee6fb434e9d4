"""The manual's links lead somewhere, and the README's example runs as printed."""

import re
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def links(page):
    """Each local link's file and anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    """The headings, spelt as GitHub links them."""
    headings = re.findall(r"^#+ (.+)$", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(ROOT)}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert len(PAGES) > 1
    assert not broken


def test_every_page_is_linked_from_another():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert {page.resolve() for page in PAGES} - linked <= {(ROOT / "README.md").resolve()}


@pytest.mark.filterwarnings("error")
def test_the_readme_example_shows_whole_edges_at_80_columns(tmp_path, monkeypatch, capsys):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", readme, flags=re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    # pandas' setting in a terminal: it drops the columns that do not fit.
    with pd.option_context("display.max_columns", 0):
        exec(example, {})
    printed = capsys.readouterr().out
    header, *rows = printed.splitlines()
    assert header.split() == ["source", "target", "group", "weight"]
    assert any({"flavanoids", "total_phenols"} <= set(row.split()) for row in rows)
    assert "..." not in printed
    assert max(map(len, rows)) <= 80
    assert {path.name for path in tmp_path.iterdir()} == {"networks.png", "report.html"}
