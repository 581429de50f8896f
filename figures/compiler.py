"""Turn a contract into a self-contained prompt for an image model."""

import json

from .contract import Contract, Node, Relation
from .validator import validate

MAX_PROMPT_CHARACTERS = 12_000

_SHAPES = {
    "input": "a pill",
    "operation": "a rounded box",
    "decision": "a hexagon",
    "state": "a cylinder",
    "output": "a pill with a heavy outline",
}
_RULES = """\
Draw the listed arrows and no others. Each starts on its own source, has one head, which touches its target, \
and never merges with another. Print an arrow's caption beside it, near its source. Print only the quoted \
text, spelt exactly: the source references are for auditing and do not appear in the figure. Use a white \
background, flat pale fills, and dark sans-serif text that is legible at the width of a page."""


def compile_prompt(contract: Contract) -> str:
    validate(contract)
    lines = [
        f"Draw a scientific method figure. Scope: {contract.scope}. Subject: {contract.title or 'below'}."
    ]
    lines += ["", "Nodes:", *(f"- {_node(node)}" for node in contract.nodes)]
    if contract.owners:
        lines += ["", "Ownership boundaries, each a titled frame around exactly these nodes:"]
        for owner in contract.owners:
            members = ", ".join(_quoted(node.label) for node in contract.nodes if node.owner == owner)
            lines.append(f"- {_quoted(owner)}: {members}")
    lines += ["", "Arrows:", *(f"- {_arrow(contract, edge)}" for edge in contract.edges)]
    return "\n".join([*lines, "", _RULES, ""])


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _node(node: Node) -> str:
    mark = f", tagged {_quoted(node.mark)}" if node.mark else ""
    return f"{_quoted(node.label)}: {node.type}, drawn as {_SHAPES[node.type]}{mark}"


def _arrow(contract: Contract, edge: Relation) -> str:
    source, target = (_quoted(contract.by_id[end].label) for end in edge.ends)
    parts = [f"{source} -> {target}"]
    if edge.guard:
        parts.append(f"taken only when {source} is {edge.guard.word}")
    if edge.kind == "update":
        parts.append(f"an update to state owned by {_quoted(edge.owner or '')}, drawn in orange")
    if edge.caption:
        parts.append(f"caption {_quoted(edge.caption)}")
    references = [f"{span.id}, page {span.page}" for span in contract.evidence if span.id in edge.evidence]
    return "; ".join(parts) + (f" (source: {'; '.join(references)})" if references else "")
