"""The report on 20,000 variables: its size, and how long it takes to write, open and use. Needs Chromium."""

import tempfile
from pathlib import Path

from benchmarks import workloads
from benchmarks.harness import Scorecard, best_time
from pcalg_joint import JointGES, write_report
from tests.output.browser import Browser

# The action, and then the layout that it makes necessary, in seconds.
TIMED = "const t = performance.now(); {}; document.body.offsetHeight; return (performance.now() - t) / 1e3"
ACTIONS = {
    "choose a variable": "chooseVariable(12345)",
    "sort the edges by name": "document.querySelector('[data-file=\"edges.csv\"] th button').click()",
}


def main() -> None:
    data = workloads.paper(20_000, 2, 500, 6000)
    model = JointGES(engine="builtin", resamples=0, factors=0).fit(data.X, data.y)
    with Scorecard("The report") as card, tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        card.note("rows of edges.csv", len(model.edges_))
        card.note("write it", best_time(lambda: write_report(model, page, overwrite=True), 1, False), "s")
        card.at_most("its size", page.stat().st_size / 1e6, 10, "MB")
        browser = Browser(folder)
        with browser.driver as driver:
            browser.open(page.parent)
            card.at_most("open it", driver.execute_script("return performance.now() / 1e3"), 2, "s")
            for name, script in ACTIONS.items():
                card.at_most(name, driver.execute_script(TIMED.format(script)), 0.3, "s")


if __name__ == "__main__":
    main()
