"""The report on 20,000 variables: its size, and how long it takes to write, open and use. Needs Chromium."""

import tempfile
from pathlib import Path

from benchmarks import workloads
from benchmarks.harness import CPU_CLOCK, Scorecard, best_time
from pcalg_joint import JointGES, write_report
from tests.output.browser import Browser

ACTIONS = {
    "choose a variable": "chooseVariable(12345)",
    "sort the edges by name": "document.querySelector('[data-file=\"edges.csv\"] th button').click()",
}


def busy_time(browser: Browser, script: str = "") -> float:
    """The seconds that the page has worked, once it has run a script and laid itself out again."""
    browser.driver.execute_script(f"{script}; return document.body.offsetHeight")
    metrics = browser.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def main() -> None:
    data = workloads.paper(20_000, 2, 500, 6000)
    model = JointGES(engine="builtin").fit(data.X, data.y)
    with Scorecard("The report") as card, tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        card.note("rows of edges.csv", len(model.edges_))
        card.note("write it", best_time(lambda: write_report(model, page, overwrite=True), 1, False), "s")
        card.at_most("its size", page.stat().st_size / 1e6, 10, "MB")
        browser = Browser(folder)
        with browser.driver as driver:
            clock = {"timeDomain": "threadTicks" if CPU_CLOCK else "timeTicks"}
            driver.execute_cdp_cmd("Performance.enable", clock)
            card.at_most("open it", busy_time(browser.open(page.parent)), 2, "s")
            for name, script in ACTIONS.items():
                before = busy_time(browser)
                card.at_most(name, busy_time(browser, script) - before, 0.3, "s")


if __name__ == "__main__":
    main()
