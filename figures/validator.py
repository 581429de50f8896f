"""Checks on a contract's declared structure. Whether a passage supports an edge is left to a reader."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import networkx

from .contract import Contract, Node, Relation
from .records import RuleError, digest, one_line, read_record
from .source import MAX_BLOCK_CHARACTERS, PaperText


def find_problems(contract: Contract, source: PaperText | None = None, scope: str | None = None) -> list[str]:
    """Every broken rule. Given a paper or a scope, the contract must also have been written for it."""
    problems = [*_applicability(contract, source, scope), *_evidence(contract)]
    if unresolved := list(_identities(contract)):
        return problems + unresolved  # The other checks would only report echoes of these.
    nodes = contract.by_id
    for node in contract.nodes:
        incoming = [edge for edge in contract.edges if edge.target == node.id]
        outgoing = [edge for edge in contract.edges if edge.source == node.id]
        problems += (f"{node.type} '{node.id}' {text}" for text in _node_rules(node, incoming, outgoing))
    for edge in contract.edges:
        problems += (
            f"{_name(edge)} {text}" for text in _edge_rules(edge, *map(nodes.__getitem__, edge.ends))
        )
    return [*problems, *_reachability(contract)]


def validate(
    contract: Contract, source: PaperText | None = None, scope: str | None = None, subject: str = "Contract"
) -> Contract:
    if problems := find_problems(contract, source, scope):
        raise RuleError(f"{subject} is invalid", problems)
    return contract


def read_contract(path: Path, source: PaperText | None = None, scope: str | None = None) -> Contract:
    return validate(read_record(Contract, path), source, scope, str(path))


def _name(edge: Relation) -> str:
    return f"edge '{edge.source}' -> '{edge.target}'"


def _repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count > 1]


def _applicability(contract: Contract, source: PaperText | None, scope: str | None) -> Iterator[str]:
    if scope is not None and contract.scope != one_line(scope):
        yield f"it was written for the scope '{contract.scope}', not '{scope}'"
    if source is None:
        return
    if contract.source is None or contract.source.sha256 != source.sha256:
        yield f"it is not bound to the text of '{source.name}'"
        return
    blocks = source.by_id
    for span in contract.evidence:
        block = blocks.get(span.id)
        if block is None or block.page != span.page or span.text not in block.text:
            yield f"evidence '{span.id}' is not a passage of that block on page {span.page} of the paper"


def _evidence(contract: Contract) -> Iterator[str]:
    for block in _repeated(span.id for span in contract.evidence):
        yield f"evidence '{block}' is listed twice"
    for span in contract.evidence:
        if span.sha256 != digest(span.text):
            yield f"evidence '{span.id}' does not match its hash"
        if span.page < 1 or not 0 < len(span.text) <= MAX_BLOCK_CHARACTERS:
            yield f"evidence '{span.id}' needs a page and 1 to {MAX_BLOCK_CHARACTERS} characters of text"
    if contract.evidence and contract.source is None:
        yield "it has evidence but names no source"
    known = {span.id for span in contract.evidence}
    citing = [(f"node '{node.id}'", node.evidence) for node in contract.nodes]
    citing += [(_name(edge), edge.evidence) for edge in contract.edges]
    for name, cited in citing:
        yield from (f"{name} cites the unknown block '{block}'" for block in cited if block not in known)
    if contract.source:
        yield from (f"{_name(edge)} cites no evidence" for edge in contract.edges if not edge.evidence)


def _identities(contract: Contract) -> Iterator[str]:
    for node in _repeated(node.id for node in contract.nodes):
        yield f"two nodes have the id '{node}'"
    for label in _repeated(node.label.casefold() for node in contract.nodes):
        yield f"two nodes have the label '{label}', so a reader cannot tell them apart"
    for edge in _repeated(map(_name, contract.edges)):
        yield f"{edge} is listed twice"
    nodes = contract.by_id
    for edge in contract.edges:
        yield from (
            f"{_name(edge)} ends at the unknown node '{end}'" for end in edge.ends if end not in nodes
        )
        if edge.source == edge.target:
            yield f"{_name(edge)} loops with no condition; route it through a decision or a state"


def _node_rules(node: Node, incoming: list[Relation], outgoing: list[Relation]) -> Iterator[str]:
    if node.mark and node.type not in ("operation", "state"):
        yield f"is marked {node.mark}, which only an operation or a state can be"
    if node.predicate and node.type != "decision":
        yield "has a predicate, which only a decision can have"
    if node.type == "input" and incoming:
        yield "has an incoming edge; make it an operation or a state"
    if node.type == "output" and outgoing:
        yield "has an outgoing edge; make it an operation or a state"
    if node.type == "decision":
        if not node.predicate:
            yield "names no predicate"
        for word in ("true", "false"):
            count = sum(edge.guard is not None and edge.guard.word == word for edge in outgoing)
            if count != 1:
                yield f"has {count} routes guarded by {word}, and needs exactly one"
    if node.type == "state":
        if not node.owner:
            yield "has no owner"
        if node.mark != "frozen" and not any(edge.kind == "update" for edge in incoming):
            yield "has no writer; add an update edge, or mark it frozen"
        if not outgoing:
            yield "has no reader"


def _edge_rules(edge: Relation, source: Node, target: Node) -> Iterator[str]:
    if source.type == "decision" and edge.guard is None:
        yield "leaves a decision with no guard"
    elif edge.guard and source.type != "decision":
        yield "has a guard but does not leave a decision"
    elif edge.guard and source.predicate and edge.guard.predicate != source.predicate:
        yield f"is guarded by '{edge.guard.predicate}', but its decision tests '{source.predicate}'"
    if edge.kind == "update":
        if target.mark == "frozen":
            yield "updates something frozen"
        elif target.type != "state" and target.mark != "trainable":
            yield "updates something that is neither a state nor trainable"
        if edge.owner is None:
            yield "is an update and must name the owner of its target"
        elif edge.owner != target.owner:
            yield f"updates on behalf of '{edge.owner}', but its target's owner is {target.owner!r}"
    elif edge.owner:
        yield "names an owner, which only an update does"
    if edge.kind == "init" and target.type != "state":
        yield "initialises something that is not a state"
    if edge.kind == "flow" and target.type == "state":
        yield "writes to a state, so its kind must be update or init"


def _reachability(contract: Contract) -> Iterator[str]:
    inputs = {node.id for node in contract.nodes if node.type == "input"}
    outputs = {node.id for node in contract.nodes if node.type == "output"}
    if not inputs or not outputs:
        yield "it needs at least one input node and one output node"
        return
    graph = networkx.DiGraph(edge.ends for edge in contract.edges)
    graph.add_nodes_from(contract.by_id)
    given = inputs | {node.id for node in contract.nodes if node.type == "state" and node.mark == "frozen"}
    reached = given.union(*(networkx.descendants(graph, node) for node in given))
    useful = outputs.union(*(networkx.ancestors(graph, node) for node in outputs))
    for node in contract.nodes:
        if node.id not in reached:
            yield f"{node.type} '{node.id}' cannot be reached from an input"
        elif node.id not in useful:
            yield f"{node.type} '{node.id}' leads to no output"
