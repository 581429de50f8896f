"""The relation contract: what a figure must show, and which passages of the paper say so."""

from typing import Annotated, Literal

from pydantic import Field

from ..data.schema import Version
from ..runtime.versions import FORMAT_VERSION
from .records import Keyword, Line, StrictRecord, Text
from .source import PaperText, Passage

DEFAULT_SCOPE = "method overview"
MAX_NODES = 40
MAX_EDGES = 80

NodeName = Annotated[str, Field(min_length=1, max_length=80), Line]
Caption = Annotated[str, Field(max_length=80), Line]
NodeType = Literal["input", "operation", "decision", "state", "output"]
EdgeKind = Literal["flow", "update", "init"]
Mark = Literal["frozen", "trainable"]


class Node(StrictRecord):
    id: NodeName
    type: Annotated[NodeType, Keyword]
    label: NodeName
    owner: NodeName | None = None
    """The boundary that the node is drawn inside."""
    mark: Annotated[Mark | None, Keyword] = None
    predicate: NodeName | None = None
    """The Boolean that a decision tests."""
    evidence: tuple[NodeName, ...] = ()


class Guard(StrictRecord):
    predicate: NodeName
    value: bool

    @property
    def word(self) -> str:
        return "true" if self.value else "false"


class Relation(StrictRecord):
    """A directed edge. An `update` changes state or weights; an `init` builds state once, beforehand."""

    source: NodeName
    target: NodeName
    kind: Annotated[EdgeKind, Keyword] = "flow"
    label: Caption | None = None
    guard: Guard | None = None
    owner: NodeName | None = None
    """Whose state an update changes."""
    evidence: tuple[NodeName, ...] = ()

    @property
    def ends(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def caption(self) -> str:
        """The words beside the arrow. Colour is never the only sign of an update."""
        words, kind = self.label or "", {"flow": "", "update": "update", "init": "build once"}[self.kind]
        if kind not in words.lower():
            words = f"{words} ({kind})" if words else kind
        return ": ".join(filter(None, [self.guard.word if self.guard else "", words]))


class Design(StrictRecord):
    """The part of a contract that a designer writes."""

    title: Annotated[str, Field(max_length=200), Line] = ""
    nodes: tuple[Node, ...] = Field(min_length=1, max_length=MAX_NODES)
    edges: tuple[Relation, ...] = Field(max_length=MAX_EDGES)


class SourceIdentity(StrictRecord):
    name: Text
    sha256: Text


class Contract(Design):
    format_version: Version = FORMAT_VERSION
    scope: Annotated[str, Field(min_length=1), Line] = DEFAULT_SCOPE
    source: SourceIdentity | None = None
    evidence: tuple[Passage, ...] = ()

    @property
    def by_id(self) -> dict[str, Node]:
        return {node.id: node for node in self.nodes}

    @property
    def owners(self) -> list[str]:
        return list(dict.fromkeys(node.owner for node in self.nodes if node.owner))

    def describe(self, edge: Relation) -> str:
        nodes = self.by_id
        arrow = f"{nodes[edge.source].label} → {nodes[edge.target].label}"
        return f"{arrow} [{edge.guard.word}]" if edge.guard else arrow


def bind(design: Design, source: PaperText, scope: str = DEFAULT_SCOPE) -> Contract:
    """Tie a design to its paper. Passages, pages and hashes are copied here, so no model can invent one."""
    cited = {block for item in (*design.nodes, *design.edges) for block in item.evidence}
    return Contract(
        title=design.title,
        nodes=design.nodes,
        edges=design.edges,
        scope=scope,
        source=SourceIdentity(name=source.name, sha256=source.sha256),
        evidence=tuple(block for block in source.blocks if block.id in cited),
    )
