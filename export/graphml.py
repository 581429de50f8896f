"""GraphML, with boxes, confidences and what the diagram says as attributes."""

import io
import json
from typing import Any

from ..data.diagram import Box, Diagram


def to_graphml(diagram: Diagram, title: str) -> str:
    import networkx

    has_parallel_wires = sum(map(len, diagram.all_targets())) < len(diagram.edges)
    graph: Any = diagram.to_networkx(has_parallel_wires)
    graph.name = title
    for name, attributes in graph.nodes(data=True):
        corners = dict(zip(Box._fields, map(float, attributes["box"]), strict=True))
        for key in {"ports_in", "ports_out"} & attributes.keys():
            attributes[key] = json.dumps(attributes[key], ensure_ascii=False)
        _keep_scalars(attributes, label=name, **corners)
    for *_, attributes in graph.edges(data=True):
        _keep_scalars(attributes)
    if has_parallel_wires:  # the keys become the edges' ids, which must differ across the file
        edges = list(graph.edges(data=True))
        graph.clear_edges()
        graph.add_edges_from(
            (source, target, f"e{i}", data) for i, (source, target, data) in enumerate(edges, 1)
        )
    content = io.BytesIO()
    networkx.write_graphml_xml(graph, content, named_key_ids=True)
    return content.getvalue().decode()


def _keep_scalars(attributes: dict[str, Any], **leading: object) -> None:
    """GraphML has no null and no lists."""
    scalars = {key: value for key, value in attributes.items() if not isinstance(value, tuple | None)}
    attributes.clear()
    attributes.update(leading | scalars)
