"""What every command does around its fit: check the destination, read, report errors, write and print."""

import re
import shlex
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import typer

import pcalg_joint
from pcalg_joint.cli.options import DataOptions, OutputOptions, Transform, names_or_file, split_names
from pcalg_joint.errors import PcalgJointError
from pcalg_joint.output.destination import RESULT_FILES
from pcalg_joint.output.names import chosen_positions
from pcalg_joint.storage.staging import check_destination

_ARGUMENT = re.compile(
    r"`(\w+)`|\b(missing|engine|center|lasso|penalty|prior|na_label|transform)=['\"](\w+)['\"]"
)
_AS_OPTION = {
    "n_jobs": "--jobs",
    "n_chains": "--chains",
    "n_sweeps": "--sweeps",
    "n_subsamples": "--subsamples",
    "random_state": "--seed",
    "max_parents": "--max-parents",
    "max_sweeps": "--max-sweeps",
    "time_limit": "--time-limit",
    "refine=False": "--no-refine",
}


@dataclass
class Job:
    """One run of a command. ``notes`` are what the user has been told, which the report repeats."""

    data: DataOptions
    output: OutputOptions
    notes: list[str] = field(default_factory=list)

    def tell(self, kind: str, message: object) -> None:
        """Print a note or a warning, once."""
        text = in_options(str(message))
        if text not in self.notes:
            self.notes.append(text)
            typer.echo(f"{kind}: {text}", err=True)

    def read(self, keep: Iterable[str] = (), one_scale: bool = False) -> "pcalg_joint.Dataset":
        """The data. ``one_scale`` is for methods that need all groups transformed by one function."""
        data = self.data
        transform = None if data.transform is None else str(data.transform)
        if one_scale and data.transform == Transform.rank_normal:
            transform = "pooled-rank-normal"
            self.tell("Note", "Ranks are taken over all groups together, which keeps them on one scale.")
        dataset = pcalg_joint.read_data(
            data.files,
            data.group,
            samples=data.samples,
            variables=None if data.variables is None else names_or_file(data.variables),
            top=data.top,
            exclude=split_names(data.exclude),
            keep=[*split_names(data.keep), *keep],
            covariates=split_names(data.covariates),
            transform=transform,
            genes_in_rows=data.genes_in_rows,
            sheet=split_names(data.sheet),
            layer=data.layer,
            decimal=data.decimal,
            na_label=None if data.na_label is None else str(data.na_label),
        )
        for note in dataset.notes:
            self.tell("Note", note)
        chosen_positions(split_names(self.output.around), list(dataset.X.columns), "variable")
        return dataset

    def groups(self, dataset: "pcalg_joint.Dataset", targets: dict[Any, list[str]] | None = None) -> Any:
        """The checked groups, adjusted for any covariates."""
        from pcalg_joint.data.checks import check_groups

        missing = str(self.data.missing)
        if dataset.covariates is None:
            return check_groups(dataset.X, dataset.y, missing, targets)
        return pcalg_joint.adjust_covariates(
            dataset.X, dataset.y, covariates=dataset.covariates, missing=missing, targets=targets
        )

    def finish(self, result: Any, settings: dict[str, Any] | None = None, **tables: Any) -> None:
        """Write the result with further settings and tables, and print its summary."""
        from pcalg_joint.output.contents import contents_of

        contents = contents_of(result)
        for note in contents.notes:
            self.tell("Note", note)
        contents.notes = self.notes
        contents.command = shlex.join(["pcalg-joint", *sys.argv[1:]])
        contents.settings |= settings or {}
        contents.tables |= {f"{name}.csv": table for name, table in tables.items() if table is not None}
        output = self.output
        closing = "Nothing was written. Give --out FOLDER for the tables and the report."
        if output.out is not None:
            around = split_names(output.around)
            files = pcalg_joint.write_results(contents, output.out, output.overwrite, around, output.report)
            closing = f"Wrote to {output.out}: {', '.join(file.name for file in files)}"
        typer.echo(f"{pcalg_joint.summarise(contents)}\n\n{closing}")


@contextmanager
def running(data: DataOptions, output: OutputOptions) -> Iterator[Job]:
    """A job whose warnings and errors reach the user as plain messages."""
    job = Job(data, output)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: job.tell("Warning", message)
            if output.out is not None:
                check_destination(output.out, RESULT_FILES, output.overwrite)
            yield job
    except BrokenPipeError:
        raise
    except (PcalgJointError, OSError, MemoryError) as error:
        message = (
            "Out of memory. Choose fewer variables with `top`." if isinstance(error, MemoryError) else error
        )
        typer.echo(f"Error: {in_options(str(message))}", err=True)
        raise typer.Exit(1) from None


def in_options(message: str) -> str:
    """A message about Python's arguments, in the words of the command line."""

    def option(match: re.Match[str]) -> str:
        flag = f"--{(match[1] or match[2]).replace('_', '-')}"
        return flag if match[1] else f"{flag} {match[3]}"

    named = re.sub(rf"`?\b({'|'.join(_AS_OPTION)})\b`?", lambda match: _AS_OPTION[match[1]], message)
    return _ARGUMENT.sub(option, named)
