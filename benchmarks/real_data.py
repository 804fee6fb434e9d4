"""The real data sets, which the project may not redistribute."""

import os
from pathlib import Path

import numpy as np
import pandas as pd


def read_real(name: str) -> tuple[pd.DataFrame, np.ndarray] | None:
    """The variables and groups of "ovarian", "sachs" or "chamber", or None without $PCALG_JOINT_DATA."""
    folder = os.environ.get("PCALG_JOINT_DATA")
    if not folder:
        print(f"  Skipping the {name} data: set PCALG_JOINT_DATA to the folder that holds {name}/data.csv")
        return None
    table = pd.read_csv(next((Path(folder) / name).glob("data.csv*")))
    return table.iloc[:, 1:], table.iloc[:, 0].to_numpy()


def read_subtilis() -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """The B. subtilis arrays and the curated edges, or None without $PCALG_JOINT_DATA."""
    if not (folder := os.environ.get("PCALG_JOINT_DATA")):
        print("  Skipping the subtilis data: set PCALG_JOINT_DATA to the folder that holds subtilis/")
        return None
    place = Path(folder) / "subtilis"
    return pd.read_csv(place / "data.csv.gz", index_col=0), pd.read_csv(place / "truth.csv")
