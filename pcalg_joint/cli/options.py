"""The options that commands share, declared once as dataclasses.

A setting that is left out is None here and is not passed on: its default and its check are Python's.
"""

import csv
import dataclasses
import inspect
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer


def _panel(title: str) -> Callable[..., Any]:
    def option(help: str, metavar: str | None = None, *names: str) -> Any:
        return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=title)

    return option


data_option, model_option = _panel("Data"), _panel("Model")
analysis_option, run_option, output_option = _panel("Analysis"), _panel("Running"), _panel("Output")

Names = list[str] | None
Jobs = Annotated[int | None, run_option("Workers; -1 for one per core. Results do not depend on it.", "N")]
Scheduler = Annotated[str | None, run_option("A Dask scheduler to send the work to.", "ADDRESS")]
Overwrite = Annotated[bool, output_option("Replace an earlier result there.", None, "--overwrite")]


def _switch(help: str, name: str) -> Any:
    return model_option(help, None, f"--{name}/--no-{name}")


@dataclass
class DataOptions:
    """Where the data are, and which part of them to use."""

    files: Annotated[
        list[Path],
        typer.Argument(
            help="CSV, TSV, .gz, xlsx, Parquet, h5ad or a 10x folder: one table, or one per group.",
            show_default=False,
        ),
    ]
    group: Annotated[str | None, data_option("The column of groups, here or in the sheet.", "COLUMN")] = None
    samples: Annotated[Path | None, data_option("A sample sheet, matched by sample ID.", "FILE")] = None
    groups: Annotated[Names, data_option("Use only these groups.", "FILE|A,B")] = None
    variables: Annotated[str | None, data_option("Use only these variables.", "FILE|A,B")] = None
    top: Annotated[int | None, data_option("Use the N variables that vary most within groups.", "N")] = None
    exclude: Annotated[Names, data_option("Leave out columns, variables, samples or groups.", "FILE|A,B")] = (
        None
    )
    keep: Annotated[Names, data_option("Variables to keep in any case.", "A,B")] = None
    covariates: Annotated[Names, data_option("Columns to adjust for, such as batch.", "A,B")] = None
    subject: Annotated[
        str | None, data_option("The patient, donor or animal. By default an ID that repeats.", "COLUMN")
    ] = None
    library_size: Annotated[
        str | None, data_option("Each row's total counts. By default measured on all genes.", "COLUMN")
    ] = None
    transform: Annotated[str | None, data_option("log, log1p or rank-normal, of every variable.", "NAME")] = (
        None
    )
    genes_in_rows: Annotated[
        bool, data_option("Variables are rows. A sample sheet shows this by itself.", None, "--genes-in-rows")
    ] = False
    sheet: Annotated[Names, data_option("A workbook's sheet, or one per group.", "A,B")] = None
    layer: Annotated[str | None, data_option("The layer of an h5ad file, in place of X.", "NAME")] = None
    decimal: Annotated[str | None, data_option("The decimal mark, if the values leave doubt.", ".|,")] = None
    na_label: Annotated[str | None, data_option("What a group label such as NA means.", "group|missing")] = (
        None
    )


@dataclass
class SearchOptions:
    """The search for the graph."""

    penalty: Annotated[
        str | None, model_option("Log-likelihood per edge: auto, bic or a number.", "VALUE")
    ] = None
    refine: Annotated[bool | None, _switch("Improve the search's result by reordering.", "refine")] = None
    restarts: Annotated[int | None, model_option("Further reorderings, from perturbed orders.", "N")] = None
    revise: Annotated[bool | None, _switch("Revise the graph under the learned prior.", "revise")] = None
    knowledge: Annotated[Path | None, model_option("Required and forbidden edges, tiers.", "FILE")] = None
    regulators: Annotated[str | None, model_option("Only these may be parents.", "FILE|A,B")] = None
    engine: Annotated[str | None, model_option("auto, builtin or pcalg. The result is the same.", "NAME")] = (
        None
    )


@dataclass
class LassoOptions:
    """The step from the union to each group's graph."""

    lasso: Annotated[str | None, model_option("informed, cv (the paper's) or a penalty.", "VALUE")] = None
    member: Annotated[str | None, model_option("The lasso's DAG: canonical or sparsest.", "NAME")] = None


@dataclass
class ScreenOptions:
    """What the conditions of an experiment target."""

    targets: Annotated[
        str | None,
        model_option(
            "A table of condition and target; labels, if they name the targets; or unknown.", "FILE|WORD"
        ),
    ] = None
    control: Annotated[Names, model_option("The unperturbed conditions.", "A,B")] = None
    center: Annotated[
        str | None, model_option("auto; or for hard interventions, condition or pooled (pcalg's).", "NAME")
    ] = None


@dataclass
class PosteriorOptions:
    """JESC's order, prior and sampler."""

    order: Annotated[
        str | None, model_option("JESC: all variables, causes first. By default from jointGES.", "FILE|A,B")
    ] = None
    prior: Annotated[str | None, model_option("On parent sets: learned, poisson or complexity.", "NAME")] = (
        None
    )
    coupling: Annotated[str | None, model_option("Between groups: auto or a number (c2).", "VALUE")] = None
    support: Annotated[str | None, model_option("The graphs: separate, common or identical.", "NAME")] = None
    alpha: Annotated[float | None, model_option("The power of the likelihood.", "X")] = None
    gamma: Annotated[str | None, model_option("The weights' prior precision, or auto.", "VALUE")] = None
    nu0: Annotated[float | None, model_option("The variances' prior degrees of freedom.", "X")] = None
    c1: Annotated[float | None, model_option("The strength of the complexity prior.", "X")] = None
    chains: Annotated[int | None, model_option("Chains per variable.", "N")] = None
    sweeps: Annotated[int | None, model_option("A fixed length. By default, until converged.", "N")] = None
    max_sweeps: Annotated[int | None, model_option("The bound on that default length.", "N")] = None


@dataclass
class FitOptions:
    """What every estimator takes. The data decide a switch that is left out."""

    factors: Annotated[str | None, model_option("Hidden factors to allow for: auto, 0, 1...", "N")] = None
    counts: Annotated[bool | None, _switch("Model the values as sequencing counts.", "counts")] = None
    missing: Annotated[str | None, model_option("Missing values: estimate, drop or error.", "NAME")] = None
    replicates: Annotated[bool | None, _switch("Allow for replicates without labels.", "replicates")] = None
    outliers: Annotated[bool | None, _switch("Set aside broken samples and stray values.", "outliers")] = None
    rank_screen: Annotated[
        bool | None, _switch("Leave out pairs that only extreme values join.", "rank-screen")
    ] = None
    resamples: Annotated[
        str | None, model_option("Refits that give the probabilities: auto, or 0 for none.", "N")
    ] = None
    max_parents: Annotated[int | None, model_option("The most parents a variable may have.", "N")] = None
    time_limit: Annotated[float | None, run_option("Stop if a fit takes longer.", "SECONDS")] = None
    seed: Annotated[int | None, run_option("Seeds everything random.", "N")] = None


@dataclass
class OutputOptions:
    """Where the result goes."""

    out: Annotated[Path | None, output_option("For the tables, report and saved result.", "FOLDER")] = None
    overwrite: Overwrite = False
    report: Annotated[bool, output_option("Draw the pictures and write report.html.")] = True
    around: Annotated[Names, output_option("Draw these variables' neighbourhood.", "A,B")] = None


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of each dataclass parameter as parameters of the command itself."""
    groups: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            flat += inspect.signature(groups[name]).parameters.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def regrouped(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(
                **{field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            )
        command(**values)

    signature = inspect.Signature([parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat])
    regrouped.__signature__ = signature  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regrouped


def given(**settings: Any) -> dict[str, Any]:
    """The settings that the user did not leave out."""
    return {name: value for name, value in settings.items() if value is not None}


def split_names(values: list[str] | None) -> list[str]:
    """The names in repeated or comma-separated options. Double quotes protect a comma inside a name."""
    return [name.strip() for row in csv.reader(values or [], skipinitialspace=True) for name in row if name]


def names_or_file(value: str) -> list[str] | Path:
    """A list typed in place, or the path of a file that holds one."""
    is_file = os.path.exists(value) or ("," not in value and re.search(r"\.(txt|[ct]sv|xlsx|gz)$", value))
    return Path(value) if is_file else split_names([value])


def number_or_word(value: str) -> float | str:
    """The value of a setting that takes either."""
    try:
        return int(value) if value.isdecimal() else float(value)
    except ValueError:
        return value
