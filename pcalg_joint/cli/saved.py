"""The commands that go on from a saved result, without the data."""

from pathlib import Path
from typing import Annotated

import typer

import pcalg_joint
from pcalg_joint.cli.job import running
from pcalg_joint.cli.options import (
    OutputOptions,
    Overwrite,
    analysis_option,
    number_or_word,
    output_option,
    split_names,
    with_option_groups,
)

Result = Annotated[Path, typer.Argument(help="A results folder, or a saved result.", show_default=False)]
# A run's options can add these to its folder, and the saved result alone cannot make them again.
_TABLES_OF_THE_RUN = ("methods.csv", "contrasts.csv")
_MOST_SHOWN = 30
_USUAL_LEVEL = 0.95


@with_option_groups
def report(result: Result, output: OutputOptions) -> None:
    """Print a saved result's summary, and write its tables, pictures and report again.

    Example: pcalg-joint report results/ --around TP53 --out tp53/
    """
    with running(output) as job:
        from pcalg_joint.output.contents import contents_of
        from pcalg_joint.storage.folders import holds_tables, read_tables

        contents = contents_of(pcalg_joint.load(result))
        if holds_tables(result):
            run = read_tables(result)
            contents.command, contents.settings = run.command, run.settings
            contents.notes = [*run.notes, *contents.notes]
            contents.tables |= {name: run.tables[name] for name in _TABLES_OF_THE_RUN if name in run.tables}
        job.write(contents)


def predict_shift(
    result: Result,
    shift: Annotated[
        list[str],
        analysis_option("A target and its shift, such as TP53=-1.4. Several act together.", "NAME=X"),
    ],
    interval: Annotated[float, analysis_option("The level of the intervals.", "X")] = _USUAL_LEVEL,
    out: Annotated[Path | None, output_option("A CSV file for every variable's shift.", "FILE")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Predict every variable's response to a perturbation, from the result of gies.

    Example: pcalg-joint predict-shift results/ --shift TP53=-1.4 --out tp53.csv
    """
    with running(OutputOptions()):
        from pcalg_joint.storage.staging import staged_file
        from pcalg_joint.storage.tables import save_table

        shifts = _shifts(shift)
        model = pcalg_joint.load(result)
        if not hasattr(model, "predict_shift"):
            raise pcalg_joint.InputError(
                f"{result} is not a result of the command gies, so it predicts no shift."
            )
        table = model.predict_shift(shifts, interval=interval).rename_axis("node").reset_index()
        table = table.sort_values("shift", key=abs, ascending=False, kind="stable")
        closing = "Nothing was written. Give --out FILE for all variables."
        if out is not None:
            with staged_file(out, overwrite) as scratch:
                save_table(table, scratch)
            closing = f"Wrote {out}."
        moved = table[table[["shift", "low", "high"]].any(axis=1)]
        typer.echo(moved.head(_MOST_SHOWN).to_string(index=False, float_format="{:.3g}".format))
        typer.echo(f"\n{len(moved):,} of {len(table):,} variables may change. {closing}")


def _shifts(typed: list[str]) -> dict[str, float | str]:
    shifts: dict[str, float | str] = {}
    for item in split_names(typed):
        name, _, size = item.rpartition("=")
        if not name or name.strip() in shifts:
            raise pcalg_joint.InputError(f"`shift` takes each target once, as in TP53=-1.4, not {item!r}.")
        shifts[name.strip()] = number_or_word(size)
    return shifts
