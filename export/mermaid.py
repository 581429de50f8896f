"""A Mermaid flowchart."""

import re

from ..data.diagram import Diagram
from .wires import is_doubtful

# Mermaid reads HTML, Markdown, formulas and icons in a quoted label, and `direction LR` anywhere on a line.
_MARKUP = re.compile(r"""[!"#$%&'*:;<>@\[\\\]^_`{|}~ﬂ¶]|^[-+]|[.)](?= )|(?<=direction)\s""")


def to_mermaid(diagram: Diagram, title: str) -> str:
    lines = [f'n{i}["{_escaped(c.shown_name)}"]' for i, c in enumerate(diagram.components, 1)]
    lines += [
        f"n{edge.source + 1} {'-.->' if is_doubtful(edge) else '-->'} n{edge.target + 1}"
        for edge in diagram.edges
    ]
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in lines)


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: f"#{ord(match[0])};", text)
