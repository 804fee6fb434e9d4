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
    # The libraries make half a million objects, none of them garbage. A pass over those outlasts a small fit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    app(prog_name="pcalg-joint")
