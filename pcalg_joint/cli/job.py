"""What every command does around its fit: check the destination, read, report errors, write and print."""

import re
import shlex
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import typer

import pcalg_joint
from pcalg_joint.cli.options import DataOptions, OutputOptions, given, names_or_file, split_names
from pcalg_joint.errors import PcalgJointError
from pcalg_joint.output.destination import RESULT_FILES
from pcalg_joint.output.names import chosen_positions
from pcalg_joint.storage.staging import check_destination

if TYPE_CHECKING:
    from pcalg_joint.output.contents import Contents

_ARGUMENT = re.compile(
    r"`(\w+)`|\b(missing|engine|center|lasso|member|penalty|prior|na_label|transform|layer|targets|control)="
    r"['\"](\w+)['\"]|\b(factors|resamples)=(\d+)"
    r"|\b(refine|revise|counts|replicates|outliers|rank_screen)=(True|False)"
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
}


@dataclass
class Job:
    """One run of a command. ``warnings`` are those that the user has seen, which the report repeats."""

    output: OutputOptions
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: object) -> None:
        """Print a warning, once."""
        text = in_options(str(message))
        if text not in self.warnings:
            self.warnings.append(text)
            typer.echo(f"Warning: {text}", err=True)

    def read(
        self, data: DataOptions, counts: bool | None, keep: Iterable[str] = (), one_scale: bool = False
    ) -> "pcalg_joint.Dataset":
        """The data. ``one_scale`` is for methods that need all groups transformed by one function."""
        options = given(**vars(data), counts=counts)
        for name in options.keys() & {"groups", "exclude", "covariates", "sheet"}:
            options[name] = split_names(options[name])
        options["keep"] = [*split_names(data.keep), *keep]
        if data.variables is not None:
            options["variables"] = names_or_file(data.variables)
        notes = []
        if one_scale and data.transform == "rank-normal":
            options["transform"] = "pooled-rank-normal"
            notes.append("Ranks are taken over all groups together, which keeps them on one scale.")
        dataset = pcalg_joint.read_data(options.pop("files"), **options)
        chosen_positions(split_names(self.output.around), list(dataset.X.columns), "variable")
        return replace(dataset, notes=(*dataset.notes, *notes))

    def finish(self, result: Any, settings: dict[str, Any] | None = None, **tables: Any) -> None:
        """Write a new result with further settings and tables, and print its summary."""
        from pcalg_joint.output.contents import contents_of

        contents = contents_of(result)
        contents.command = shlex.join(["pcalg-joint", *sys.argv[1:]])
        contents.settings |= settings or {}
        contents.tables |= {f"{name}.csv": table for name, table in given(**tables).items()}
        self.write(contents)

    def write(self, contents: "Contents") -> None:
        """Write the folder, if one is wanted, and print the summary."""
        contents.notes = list(dict.fromkeys([*map(in_options, contents.notes), *self.warnings]))
        output = self.output
        closing = "Nothing was written. Give --out FOLDER for the tables and the report."
        if output.out is not None:
            around = split_names(output.around)
            files = pcalg_joint.write_results(contents, output.out, output.overwrite, around, output.report)
            closing = f"Wrote to {output.out}: {', '.join(file.name for file in files)}"
        typer.echo(f"{pcalg_joint.summarise(contents)}\n\n{closing}")


@contextmanager
def running(output: OutputOptions) -> Iterator[Job]:
    """A job whose warnings and errors reach the user as plain messages."""
    job = Job(output)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: job.warn(message)
            if output.out is not None:
                check_destination(output.out, RESULT_FILES, output.overwrite)
            yield job
    except BrokenPipeError:
        raise
    except (PcalgJointError, OSError, MemoryError) as error:
        is_bare = isinstance(error, MemoryError) and not isinstance(error, PcalgJointError)
        message = "Out of memory. Choose fewer variables with `top`." if is_bare else str(error)
        typer.echo(f"Error: {in_options(message)}", err=True)
        raise typer.Exit(1) from None


def in_options(message: str) -> str:
    """A message about Python's arguments, in the words of the command line."""

    def option(match: re.Match[str]) -> str:
        name, *values = filter(None, match.groups())
        flag = name.replace("_", "-")
        if values in (["True"], ["False"]):
            return f"--{flag}" if values == ["True"] else f"--no-{flag}"
        return " ".join([f"--{flag}", *values])

    named = re.sub(rf"`?\b({'|'.join(_AS_OPTION)})\b`?", lambda match: _AS_OPTION[match[1]], message)
    return _ARGUMENT.sub(option, named)
