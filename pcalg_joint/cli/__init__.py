"""The ``pcalg-joint`` command. Heavy libraries are imported only once a command runs."""

import io
import os
import sys

from pcalg_joint.cli.commands import app


def main() -> None:
    """Run the command line."""
    # Arrow's own allocator reserves a gigabyte of addresses, which a cluster's `ulimit -v` counts.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # A name that the terminal cannot show must not end the run.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="pcalg-joint")
