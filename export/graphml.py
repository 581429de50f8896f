"""GraphML, with each box and confidence as attributes."""

import io

from ..data.diagram import Box, Diagram


def to_graphml(diagram: Diagram, title: str) -> str:
    import networkx

    names = [component.name for component in diagram.components]
    graph = networkx.DiGraph(name=title)
    for component in diagram.components:
        corners = dict(zip(Box._fields, map(float, component.box), strict=True))
        graph.add_node(component.name, label=component.name, **corners, **_confidence(component.confidence))
        if component.unanswered:
            graph.nodes[component.name]["unanswered"] = True
    for edge in diagram.edges:
        graph.add_edge(names[edge.source], names[edge.target], **_confidence(edge.confidence))
    content = io.BytesIO()
    networkx.write_graphml(graph, content, named_key_ids=True)
    return content.getvalue().decode()


def _confidence(value: float | None) -> dict[str, float]:
    """GraphML has no null."""
    return {} if value is None else {"confidence": float(value)}
