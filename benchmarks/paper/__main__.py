"""Regenerate the paper's Figures 2, 3 and 4, and test the claims of its section 5."""

from pathlib import Path

import typer

from benchmarks.paper import interventions, overlap, recovery


def main(out: Path = Path("docs/images"), seeds: int = 10, orders: int = 1000) -> None:
    """The paper itself has 100 seeds and 10,000 orders. Section 5's test takes ten times the seeds."""
    out.mkdir(parents=True, exist_ok=True)
    results = recovery.measure(seeds)
    for number, private in ((2, 30), (3, 60)):
        recovery.draw(results, private).savefig(out / f"paper_figure_{number}.png", dpi=90)
    print("Mean SHD", recovery.table(results).round(1), sep="\n")

    constants = overlap.measure(seeds, orders)
    overlap.draw(constants).savefig(out / "paper_figure_4.png", dpi=90)
    print("Mean c_t", constants.round(2), sep="\n")

    errors = interventions.measure(10 * seeds)
    print(errors.groupby(level=0, sort=False).mean().round(2).to_string())
    print(interventions.verdicts(errors).round(2).to_string())


if __name__ == "__main__":
    typer.run(main)
