"""The report in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from pcalg_joint import write_report
from tests.files.samples import AWKWARD_LABELS, AWKWARD_NAMES

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
# Uses the page as a reader would, and leaves what it saw in the title.
READER = """<script>
addEventListener("load", () => {
  const table = document.querySelector('[data-file="edges.csv"]');
  const cells = (row) => [...row.cells].map((cell) => cell.textContent);
  const rows = () => [...table.querySelectorAll("tbody tr")].map(cells);
  const seen = { all: rows() };
  [...table.querySelectorAll("th button")].find((button) => button.textContent === "weight").click();
  seen.sorted = rows();
  const input = table.querySelector("input");
  input.value = "=a1 '01";
  input.dispatchEvent(new Event("input"));
  seen.found = rows();
  seen.count = table.querySelector("output").value;
  seen.pictures = [...document.images].map((image) => image.naturalWidth);
  seen.requests = performance.getEntriesByType("resource").length;
  document.title = JSON.stringify(seen);
});
</script>"""


@pytest.fixture(scope="module")
def seen(awkward_model, tmp_path_factory):
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Chromium on PATH")
    folder = tmp_path_factory.mktemp("report")
    page = folder / "report.html"
    write_report(awkward_model, page)
    with page.open("a") as file:
        file.write(READER)
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def test_names_are_plain_text(seen):
    assert {name for row in seen["all"] for name in row[:2]} == set(AWKWARD_NAMES)
    assert {row[2] for row in seen["all"]} == set(AWKWARD_LABELS)


def test_both_pictures_show_and_nothing_is_fetched(seen):
    assert [width > 0 for width in seen["pictures"]] == [True, True]
    assert seen["requests"] == 0


def test_the_table_sorts_and_searches(seen):
    assert seen["sorted"] == sorted(seen["all"], key=lambda row: float(row[3]))
    assert [row[:3] for row in seen["found"]] == [["=A1", AWKWARD_NAMES[2], "'01"]]
    assert seen["count"] == "1 of 6 rows"
