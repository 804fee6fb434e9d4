"""The options that commands share, declared once as dataclasses."""

import csv
import dataclasses
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

Transform = StrEnum("Transform", {"log": "log", "log1p": "log1p", "rank_normal": "rank-normal"})
Missing = StrEnum("Missing", ["error", "drop"])
NaLabel = StrEnum("NaLabel", ["group", "missing"])
Engine = StrEnum("Engine", ["auto", "builtin", "pcalg"])
Member = StrEnum("Member", ["canonical", "sparsest"])
Center = StrEnum("Center", ["condition", "pooled"])
Prior = StrEnum("Prior", ["learned", "poisson", "complexity"])
Support = StrEnum("Support", ["separate", "common", "identical"])


def _panel(title: str) -> Callable[..., Any]:
    def option(help: str, metavar: str | None = None, *names: str) -> Any:
        return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=title)

    return option


data_option, model_option = _panel("Data"), _panel("Model")
analysis_option, run_option, output_option = _panel("Analysis"), _panel("Running"), _panel("Output")

Jobs = Annotated[int | None, run_option("Workers; -1 for one per core. Results do not depend on it.", "N")]
Scheduler = Annotated[str | None, run_option("A Dask scheduler to send the work to.", "ADDRESS")]
Order = Annotated[
    str | None, model_option("JESC: all variables, causes first. By default from jointGES.", "FILE|A,B")
]
Targets = Annotated[Path | None, model_option("A table with the columns condition and target.", "FILE")]


@dataclass
class DataOptions:
    """Where the data are, and which part of them to use."""

    files: Annotated[
        list[Path],
        typer.Argument(
            help="CSV, TSV, .gz, xlsx, Parquet or h5ad: one table, or one per group.", show_default=False
        ),
    ]
    group: Annotated[str | None, data_option("The column of groups, in the data or the sheet.", "COLUMN")] = (
        None
    )
    samples: Annotated[Path | None, data_option("A sample sheet, matched by sample ID.", "FILE")] = None
    variables: Annotated[str | None, data_option("Use only these variables.", "FILE|A,B")] = None
    top: Annotated[int | None, data_option("Use the N variables that vary most within groups.", "N")] = None
    exclude: Annotated[
        list[str] | None, data_option("Columns, variables or samples to leave out.", "A,B")
    ] = None
    keep: Annotated[list[str] | None, data_option("Variables to keep in any case.", "A,B")] = None
    covariates: Annotated[list[str] | None, data_option("Columns to adjust for, such as batch.", "A,B")] = (
        None
    )
    transform: Annotated[Transform | None, data_option("Transform every variable first.")] = None
    missing: Annotated[Missing, data_option("What to do about rows with missing values.")] = Missing.error
    genes_in_rows: Annotated[
        bool, data_option("Variables are rows. A sample sheet shows this by itself.", None, "--genes-in-rows")
    ] = False
    sheet: Annotated[list[str] | None, data_option("A workbook's sheet, or one per group.", "A,B")] = None
    layer: Annotated[str | None, data_option("The layer of an h5ad file, in place of X.", "NAME")] = None
    decimal: Annotated[str | None, data_option("The decimal mark, if the values leave doubt.", ".|,")] = None
    na_label: Annotated[NaLabel | None, data_option("What a group label such as NA means.")] = None


@dataclass
class SearchOptions:
    """The search for the graph."""

    penalty: Annotated[str, model_option("Log-likelihood per edge: auto, bic or a number.", "VALUE")] = "auto"
    refine: Annotated[bool, model_option("Improve the search's result by reordering.")] = True
    restarts: Annotated[int, model_option("Further reorderings, from perturbed orders.", "N")] = 0
    knowledge: Annotated[Path | None, model_option("Required and forbidden edges, tiers.", "FILE")] = None
    engine: Annotated[Engine, model_option("Where the search runs. Results do not depend on it.")] = (
        Engine.auto
    )


@dataclass
class LassoOptions:
    """The step from the union to each group's graph."""

    lasso: Annotated[str, model_option("informed, cv (the paper's) or a fixed penalty.", "VALUE")] = (
        "informed"
    )
    member: Annotated[Member, model_option("Which DAG of the class the lasso starts from.")] = (
        Member.canonical
    )


@dataclass
class PosteriorOptions:
    """JESC's prior and sampler. Those left out take the estimator's defaults."""

    prior: Annotated[Prior | None, model_option("On parent sets. poisson is the authors' program's.")] = None
    coupling: Annotated[str | None, model_option("Between groups: auto or a number (c2).", "VALUE")] = None
    support: Annotated[Support | None, model_option("Whether the groups share one graph.")] = None
    alpha: Annotated[float | None, model_option("The power of the likelihood.", "X")] = None
    gamma: Annotated[str | None, model_option("The weights' prior precision: auto or a number.", "VALUE")] = (
        None
    )
    nu0: Annotated[float | None, model_option("The variances' prior degrees of freedom.", "X")] = None
    c1: Annotated[float | None, model_option("The strength of the complexity prior.", "X")] = None
    chains: Annotated[int | None, model_option("Chains per variable.", "N")] = None
    sweeps: Annotated[int | None, model_option("A fixed length. By default, until converged.", "N")] = None
    max_sweeps: Annotated[int | None, model_option("The bound on that default length.", "N")] = None


@dataclass
class FitOptions:
    """What every estimator takes."""

    max_parents: Annotated[int | None, model_option("The most parents a variable may have.", "N")] = None
    time_limit: Annotated[
        float | None, run_option("Stop with an error if a fit takes longer.", "SECONDS")
    ] = None
    seed: Annotated[int, run_option("Seeds everything random.", "N")] = 0


@dataclass
class OutputOptions:
    """Where the result goes."""

    out: Annotated[Path | None, output_option("The folder for the tables and report.html.", "FOLDER")] = None
    overwrite: Annotated[bool, output_option("Replace an earlier result there.", None, "--overwrite")] = False
    report: Annotated[bool, output_option("Draw the pictures and write report.html.")] = True
    around: Annotated[list[str] | None, output_option("Draw these variables' neighbourhood.", "A,B")] = None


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


def split_names(values: list[str] | None) -> list[str]:
    """The names in repeated or comma-separated options. Double quotes protect a comma inside a name."""
    return [name.strip() for row in csv.reader(values or [], skipinitialspace=True) for name in row if name]


def names_or_file(value: str) -> list[str] | Path:
    """A list typed in place, or the path of a file that holds one."""
    return split_names([value]) if "," in value and not os.path.exists(value) else Path(value)


def number_or_word(value: str) -> float | str:
    """The value of a setting that takes either."""
    try:
        return float(value)
    except ValueError:
        return value
