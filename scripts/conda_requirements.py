"""Print what pyproject.toml requires for development, under conda-forge's names."""

import re
import tomllib
from pathlib import Path

CONDA_NAMES = {"build": "python-build", "matplotlib": "matplotlib-base"}

config = tomllib.loads(Path(__file__).parents[1].joinpath("pyproject.toml").read_text())
project = config["project"]
# rpy2 is left out, because conda's would bring a second R with it.
extras = [needs for extra, needs in project["optional-dependencies"].items() if extra != "r"]
for requirements in [config["build-system"]["requires"], ["editables"], project["dependencies"], *extras]:
    for requirement in requirements:
        name, bounds = re.split(r"(?=[<>=!~\[]|$)", requirement, maxsplit=1)
        if name != project["name"]:
            print(CONDA_NAMES.get(name, name) + bounds)
