"""The order and the identifiers of a diagram's components."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from statistics import median

from .diagram import Box, Diagram

_PLACEHOLDER = re.compile(r"C\d+")
# The centres in one row span at most this share of the typical box's height.
_ROW_SPAN = 0.6


def row_major_order(boxes: Sequence[Box]) -> list[int]:
    """Indices of `boxes`, row by row from the top, and from the left within a row.

    Rows are cut at the widest vertical gaps, so a box a little above or below its neighbours stays with them.
    """
    if not boxes:
        return []
    levels = [box.center[1] for box in boxes]
    span = _ROW_SPAN * median(abs(box.height) for box in boxes)
    order: list[int] = []
    pending = [sorted(range(len(boxes)), key=levels.__getitem__)]
    while pending:
        group = pending.pop()
        if levels[group[-1]] - levels[group[0]] <= span:
            order += sorted(group, key=lambda i: (boxes[i].center, boxes[i]))
        else:
            cut = max(range(1, len(group)), key=lambda k: levels[group[k]] - levels[group[k - 1]])
            pending += [group[cut:], group[:cut]]
    return order


def reindex(diagram: Diagram, order: Sequence[int]) -> Diagram:
    """The diagram with the components at `order`, in that order, and their edges and ports."""
    moved = {old: new for new, old in enumerate(order)}
    edges = [
        replace(edge, source=moved[edge.source], target=moved[edge.target])
        for edge in diagram.edges
        if edge.source in moved and edge.target in moved
    ]
    edges.sort(key=lambda edge: (edge.source, edge.target))
    ports = [
        replace(port, component=moved[port.component]) for port in diagram.ports if port.component in moved
    ]
    components = tuple(diagram.components[i] for i in order)
    return replace(diagram, components=components, edges=tuple(edges), ports=tuple(ports))


def in_row_major_order(diagram: Diagram) -> Diagram:
    return reindex(diagram, row_major_order(diagram.boxes))


def unique_names(names: Sequence[str]) -> list[str]:
    """Number repeated names: `Sum1` after a letter, else `LPF2_1` or `G(s)_1`. The others are kept.

    An empty name becomes `Block`; if all are empty they become the placeholders `C1`, `C2`, ...
    """
    names = [name.strip() for name in names]
    if not any(names):
        return [f"C{number}" for number in range(1, len(names) + 1)]
    names = [name or "Block" for name in names]
    numbers = {name: count(1) for name, uses in Counter(names).items() if uses > 1}
    taken = set(names)
    unique = []
    for name in names:
        if name in numbers:
            prefix = name if name[-1].isalpha() else f"{name}_"
            name = next(new for number in numbers[name] if (new := f"{prefix}{number}") not in taken)
            taken.add(name)
        unique.append(name)
    return unique


def with_unique_names(diagram: Diagram, names: Sequence[str] | None = None) -> Diagram:
    """The diagram with `names`, or else its own, made unique."""
    if names is None:
        names = [component.name for component in diagram.components]
    pairs = zip(diagram.components, unique_names(names), strict=True)
    return replace(diagram, components=tuple(replace(component, name=name) for component, name in pairs))


def has_placeholder_names(diagram: Diagram) -> bool:
    """Whether every component is called `C1`, `C2`, ... instead of what the picture says."""
    return bool(diagram.components) and all(_PLACEHOLDER.fullmatch(c.name) for c in diagram.components)
