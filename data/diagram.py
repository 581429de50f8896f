"""The records that every part of the product exchanges. Coordinates are pixels of the upright image."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import networkx

Point = tuple[float, float]
Author = Literal["model", "person"]
QuestionKind = Literal["multiple_choice", "fill_in_the_blank"]
ComponentKind = Literal["sum", "product", "gain", "block", "symbol"]
Direction = Literal["in", "out"]


class Box(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def width(self) -> float:
        return self.x2 - self.x1

    @property
    def height(self) -> float:
        return self.y2 - self.y1

    @property
    def center(self) -> Point:
        return (self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2

    @staticmethod
    def around(center: Point, width: float, height: float) -> "Box":
        x, y = center
        return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @staticmethod
    def bounding(points: Iterable[Point]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))

    @staticmethod
    def enclosing(boxes: Iterable["Box"]) -> "Box":
        x1, y1, x2, y2 = zip(*boxes, strict=True)
        return Box(min(x1), min(y1), max(x2), max(y2))

    def grown(self, margin: float) -> "Box":
        return Box(self.x1 - margin, self.y1 - margin, self.x2 + margin, self.y2 + margin)

    def moved(self, dx: float, dy: float) -> "Box":
        return Box(self.x1 + dx, self.y1 + dy, self.x2 + dx, self.y2 + dy)

    def clipped(self, width: float, height: float) -> "Box":
        return Box(max(self.x1, 0), max(self.y1, 0), min(self.x2, width), min(self.y2, height))

    def overlaps(self, other: "Box") -> bool:
        return self.x1 < other.x2 and other.x1 < self.x2 and self.y1 < other.y2 and other.y1 < self.y2

    def scaled(self, x_factor: float, y_factor: float) -> "Box":
        return Box(self.x1 * x_factor, self.y1 * y_factor, self.x2 * x_factor, self.y2 * y_factor)


@dataclass(frozen=True, slots=True)
class Component:
    name: str
    box: Box
    confidence: float | None = None
    author: Author | None = None
    unanswered: bool = False
    """A model gave no usable answer for its outputs, so it may have more than the edges say."""
    kind: ComponentKind | None = None
    text: str = ""
    """What stands inside it, without pin labels. Maths is plain: `K/(s(s+2))`, `G_1(s)`, `z^-1`."""
    caption: str = ""
    """The name printed beside it."""
    gain: str = ""
    """Its transfer function as an expression, if one is printed: `K/(s*(s+2))`, `G_1`."""
    text_confidence: float | None = None
    group: str = ""
    """The name of the frame around it."""
    kind_confidence: float | None = None

    @property
    def shown_name(self) -> str:
        """For drawings, in which an unanswered component would pass for one with no outputs."""
        return f"{self.name} (outputs unknown)" if self.unanswered else self.name


@dataclass(frozen=True, slots=True)
class Edge:
    """A wire between two indices into `Diagram.components`. Two wires with the same ends are two edges."""

    source: int
    target: int
    confidence: float | None = None
    route: tuple[Point, ...] = ()
    author: Author | None = None
    sign: int = 1
    """-1 into a minus input of a sum."""
    label: str = ""
    """The signal's name."""
    sign_confidence: float | None = None
    """The chance that `sign` is right, whichever it is."""


@dataclass(frozen=True, slots=True)
class Port:
    """A signal that enters or leaves the diagram. One that reaches two components is two ports."""

    name: str
    direction: Direction
    component: int
    """An index into `Diagram.components`."""
    sign: int = 1
    confidence: float | None = None
    sign_confidence: float | None = None
    route: tuple[Point, ...] = ()
    """The wire, in the direction of the signal."""
    author: Author | None = None


@dataclass(frozen=True, slots=True)
class Group:
    """A frame drawn around some components."""

    name: str
    box: Box


@dataclass(frozen=True, slots=True)
class Question:
    """`options` are written as the contest writes them ("A. ..."); their `answer` is the letter."""

    kind: QuestionKind
    text: str
    options: tuple[str, ...] = ()
    answer: str = ""
    reasoning: str = ""
    author: Author | None = None


@dataclass(frozen=True, slots=True)
class Diagram:
    components: tuple[Component, ...] = ()
    edges: tuple[Edge, ...] = ()
    questions: tuple[Question, ...] = ()
    size: tuple[int, int] | None = None
    """Width and height of the image, where known."""
    ports: tuple[Port, ...] = ()
    groups: tuple[Group, ...] = ()

    @property
    def boxes(self) -> list[Box]:
        return [component.box for component in self.components]

    @property
    def is_wired(self) -> bool:
        """Whether a missing edge means "not connected". Not so for boxes alone, or a graph with gaps."""
        has_gaps = any(component.unanswered for component in self.components)
        return not has_gaps and (bool(self.edges) or len(self.components) < 2)

    def targets(self, source: int) -> list[int]:
        """This walks all edges. For every component's targets, take `all_targets`."""
        return sorted({edge.target for edge in self.edges if edge.source == source})

    def all_targets(self) -> list[list[int]]:
        """For each component, those that it drives, once each and in order."""
        targets: list[set[int]] = [set() for _ in self.components]
        for edge in self.edges:
            targets[edge.source].add(edge.target)
        return [sorted(driven) for driven in targets]

    def to_networkx(self, parallel: bool = False) -> "networkx.DiGraph":
        """A graph whose nodes are the component names, which are unique in a diagram.

        With `parallel` it is a `MultiDiGraph`. Otherwise one edge stands for all wires with the same ends,
        and its `wires` counts them if there are several.
        """
        import networkx

        graph: Any = networkx.MultiDiGraph() if parallel else networkx.DiGraph()
        for component in self.components:
            said = _set_fields(component, "unanswered kind text caption gain text_confidence group")
            graph.add_node(component.name, box=tuple(component.box), confidence=component.confidence, **said)
        for port in self.ports:
            node = graph.nodes[self.components[port.component].name]
            node.setdefault(f"ports_{port.direction}", []).append("-" * (port.sign < 0) + port.name)
        for edge in self.edges:
            ends = (self.components[edge.source].name, self.components[edge.target].name)
            if not parallel and graph.has_edge(*ends):
                graph.edges[ends]["wires"] = graph.edges[ends].get("wires", 1) + 1
                continue
            said = _set_fields(edge, "label") | ({"sign": -1} if edge.sign < 0 else {})
            graph.add_edge(*ends, confidence=edge.confidence, route=edge.route, **said)
        return graph


def _set_fields(record: Component | Edge, names: str) -> dict[str, Any]:
    values = {name: getattr(record, name) for name in names.split()}
    return {name: value for name, value in values.items() if value or isinstance(value, float)}
