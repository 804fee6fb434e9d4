"""The ``pcalg-joint`` command. Heavy libraries are imported only once a command runs."""

import io
import sys

from pcalg_joint.cli.commands import app


def main() -> None:
    """Run the command line."""
    # A name that the terminal cannot show must not end the run.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="pcalg-joint")
