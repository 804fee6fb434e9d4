"""The ``pcalg-joint`` command. Heavy libraries are imported only once a command runs."""

import atexit
import gc
import io
import sys

from pcalg_joint.cli.commands import app


def main() -> None:
    """Run the command line."""
    # A name that the terminal cannot show must not end the run.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # The libraries make half a million objects, none of them garbage. A pass over those outlasts a small fit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    app(prog_name="pcalg-joint")
