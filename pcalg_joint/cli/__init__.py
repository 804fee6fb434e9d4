"""The ``pcalg-joint`` command. Heavy libraries are imported only once a command runs."""

import atexit
import gc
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
    # Loading and unloading the libraries is most of a small job, and collecting their objects finds nothing.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    app(prog_name="pcalg-joint")
