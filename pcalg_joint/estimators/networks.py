"""Where the pickles of version 0.1.0 look for these classes."""

from pcalg_joint.graphs.networks import Networks, SquareTables

__all__ = ["Networks", "SquareTables"]
