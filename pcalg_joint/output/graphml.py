"""GraphML for Cytoscape and igraph."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pandas as pd

from pcalg_joint.output.destination import staged_file
from pcalg_joint.output.networks import NetworkView, as_networks

_TYPES = {"b": "boolean", "f": "double"}
_ENTITIES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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
    """Write the file a column at a time. networkx's writer takes longer than the fit of many groups does."""
    hidden = ["source", "target", "first", "second", "holders", *([] if networks.differing else ["differs"])]
    attributes = networks.marked.drop(columns=hidden).rename(columns={"weight": "coefficient"})
    nodes = {name: _escaped(name) for name in networks.nodes}
    attributes["group"] = attributes["group"].map({label: _escaped(label) for label in networks.labels})
    source, target = (networks.marked[end].map(nodes) for end in ("source", "target"))
    back = ~attributes["directed"]

    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '<key id="name" for="node" attr.name="name" attr.type="string"/>',
        *(
            f'<key id="{name}" for="edge" attr.name="{name}" attr.type="{_TYPES.get(dtype.kind, "string")}"/>'
            for name, dtype in attributes.dtypes.items()
        ),
        '<graph edgedefault="directed">',
        *(f'<node id="{name}"><data key="name">{name}</data></node>' for name in nodes.values()),
        *_edges(source, target, attributes),
        *_edges(target[back], source[back], attributes[back].drop(columns="coefficient", errors="ignore")),
        "</graph></graphml>\n",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")


def _escaped(name: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", name), _ENTITIES)


def _edges(source: pd.Series, target: pd.Series, attributes: pd.DataFrame) -> Iterator[str]:
    data = "".join(f'<data key="{name}">{{}}</data>' for name in attributes)
    columns = [
        (column.map({True: "true", False: "false"}) if column.dtype.kind == "b" else column).tolist()
        for _, column in attributes.items()
    ]
    return map(
        f'<edge source="{{}}" target="{{}}">{data}</edge>'.format, source.tolist(), target.tolist(), *columns
    )
