"""Seeded, valid contracts that resemble method figures, for testing the renderer and the check."""

import random
from itertools import pairwise

from .contract import Contract, Guard, Node, Relation

_INPUTS = ("Question", "Image", "Task", "Documents", "Audio clip", "Observation", "Prompt")
_OUTPUTS = ("Answer", "Final plan", "Prediction", "Summary", "Best program")
_OPERATIONS = (
    "Encoder", "Decoder", "Planner", "Retriever", "Reranker", "Verifier", "Tokenizer", "Critic", "Tool call",
    "Cross-attention", "Beam search", "Reward model", "Policy network", "Feature fusion", "Sample candidates",
    "Majority vote", "Self-reflection", "Run unit tests", "Pooling", "Denoising step", "Graph propagation",
    "Projection head", "Rewrite the query", "Score each candidate", "Contrastive loss", "Prune weak branches",
)  # fmt: skip
_DECISIONS = ("Converged?", "Budget reached?", "Tests pass?", "Confidence high enough?", "Needs evidence?")
_STATES = ("Replay buffer", "Episodic memory", "Cache", "Skill library")
_OWNERS = ("Agent", "Backbone", "Search", "Teacher")
_CAPTIONS = ("tokens", "scores", "features", "top K", "draft", "hidden state")


def random_contract(seed: int) -> Contract:
    """8 to 14 nodes: a main path with branches, loops, skips, state and boundaries."""
    rng = random.Random(seed)
    steps = [("operation", label) for label in rng.sample(_OPERATIONS, rng.randint(4, 7))]
    for label in rng.sample(_DECISIONS, rng.randint(1, 2)):
        steps.insert(rng.randint(2, len(steps)), ("decision", label))
    inputs = rng.sample(_INPUTS, 2)
    path = [("input", inputs[0]), *steps, ("output", rng.choice(_OUTPUTS))]
    first, second = rng.sample(_OWNERS, 2)
    cut = rng.randint(3, len(steps))
    owners = [None, *[first] * (cut - 1), *[rng.choice([second, None])] * (len(path) - cut - 1), None]
    nodes = [
        Node.model_validate(
            {
                "id": f"n{index}",
                "type": kind,
                "label": label,
                "owner": owner,
                "mark": rng.choice([None, None, "frozen", "trainable"]) if kind == "operation" else None,
                "predicate": f"test{index}" if kind == "decision" else None,
            }
        )
        for index, ((kind, label), owner) in enumerate(zip(path, owners, strict=True))
    ]
    operations = [node for node in nodes if node.type == "operation"]
    edges: dict[tuple[str, str], Relation] = {}

    def connect(source: Node, target: Node, value: bool = True) -> None:
        guard = Guard(predicate=source.predicate, value=value) if source.predicate else None
        label = rng.choice(_CAPTIONS) if not guard and rng.random() < 0.2 else None
        update = {"kind": "update", "owner": target.owner} if target.type == "state" else {}
        fields = {"source": source.id, "target": target.id, "guard": guard, "label": label}
        edges.setdefault((source.id, target.id), Relation.model_validate(fields | update))

    for node, following in pairwise(nodes):
        value = rng.random() < 0.5
        connect(node, following, value)
        if node.type == "decision":
            connect(node, rng.choice([n for n in (*operations, nodes[-1]) if n != following]), not value)
    for _ in range(rng.randint(1, 3)):
        earlier, later = sorted(rng.sample(operations, 2), key=nodes.index)
        connect(earlier, later)
    for label in rng.sample(_STATES, rng.randint(1, 2)):
        reader, writer = sorted(rng.sample(operations, 2), key=nodes.index)
        nodes.append(Node(id=f"n{len(nodes)}", type="state", label=label, owner=reader.owner or first))
        connect(writer, nodes[-1])
        connect(nodes[-1], reader)
    if rng.random() < 0.5:
        nodes.append(Node(id=f"n{len(nodes)}", type="input", label=inputs[1]))
        connect(nodes[-1], rng.choice(operations))
    return Contract(title=f"Method {seed}", nodes=tuple(nodes), edges=tuple(edges.values()))
