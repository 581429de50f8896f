"""GraphML, with each box and confidence as attributes."""

import io
from typing import Any

from ..data.diagram import Box, Diagram


def to_graphml(diagram: Diagram, title: str) -> str:
    import networkx

    graph = diagram.to_networkx()
    graph.name = title
    for name, attributes in graph.nodes(data=True):
        corners = dict(zip(Box._fields, map(float, attributes["box"]), strict=True))
        _keep_scalars(attributes, label=name, **corners)
    for *_, attributes in graph.edges(data=True):
        _keep_scalars(attributes)
    content = io.BytesIO()
    networkx.write_graphml_xml(graph, content, named_key_ids=True)
    return content.getvalue().decode()


def _keep_scalars(attributes: dict[str, Any], **leading: object) -> None:
    """GraphML has no null and no lists."""
    scalars = {key: value for key, value in attributes.items() if not isinstance(value, tuple | None)}
    attributes.clear()
    attributes.update(leading | scalars)
