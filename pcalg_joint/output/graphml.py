"""GraphML for Cytoscape and igraph."""

import html
import re
from collections.abc import Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pcalg_joint.output.destination import staged_file
from pcalg_joint.output.networks import SHARING, NetworkView, as_networks
from pcalg_joint.output.templates import TEMPLATES

_TYPES = {"b": "boolean", "f": "double", "O": "string"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# A parser would turn these into spaces.
_WHITESPACE = str.maketrans({"\t": "&#9;", "\n": "&#10;", "\r": "&#13;"})


def write_graphml(result: Any, path: str | PathLike[str], overwrite: bool = False) -> None:
    """Write the networks as one GraphML file, with an edge for each group that has it.

    An edge whose direction is not identified goes both ways, and has ``directed`` false. The weight is called
    ``coefficient``, because igraph takes ``weight`` for a length and fails on negative ones.

    Parameters
    ----------
    result : fitted estimator, result of `stability_selection` or `compare_groups`, Graph, or dict of Graph
    path : path
    overwrite : bool
        Whether a file that is already there may be replaced.
    """
    with staged_file(path, overwrite) as scratch:
        save_graphml(as_networks(result), scratch)


def save_graphml(networks: NetworkView, path: Path) -> None:
    """Fill in a template: networkx's writer alone can take half as long as the fit."""
    nodes = _escaped(networks.nodes)
    data = {
        "group": _escaped(networks.labels)[networks.group],
        "directed": networks.directed,
        "sharing": np.array(SHARING, object)[networks.sharing],
        **{"coefficient" if key == "weight" else key: values for key, values in networks.numbers.items()},
        **({"differs": networks.differs} if networks.differing else {}),
    }
    back = ~networks.directed
    back_data = {key: values[back] for key, values in data.items() if key != "coefficient"}
    pieces = TEMPLATES.get_template("networks.graphml").generate(
        keys={key: _TYPES[values.dtype.kind] for key, values in data.items()},
        nodes=nodes,
        edges=chain(_edges(nodes[networks.ends], data), _edges(nodes[networks.ends[back, ::-1]], back_data)),
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def _escaped(names: list[str]) -> np.ndarray:
    return np.array(
        [html.escape(_NOT_XML.sub("\ufffd", name)).translate(_WHITESPACE) for name in names], object
    )


def _edges(ends: np.ndarray, data: dict[str, np.ndarray]) -> Iterator[tuple[str, str, Any]]:
    columns = [np.where(own, "true", "false") if own.dtype == bool else own for own in data.values()]
    for source, target, *values in zip(*(column.tolist() for column in (*ends.T, *columns)), strict=True):
        yield source, target, zip(data, values, strict=True)
