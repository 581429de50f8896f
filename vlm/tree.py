"""An image's samples laid out as one sequence, in which each shared prefix stands once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .encoding import NOWHERE, Branch, Node, Prefix

# A row that would be emptier than this starts a narrower batch.
_LEAST_FILL = 0.6


@dataclass(frozen=True)
class Trie:
    """In depth-first order, so that the descendants of node `i` are the nodes before `ends[i]`."""

    tokens: np.ndarray  # [nodes]
    places: np.ndarray  # [nodes, 2]
    depths: np.ndarray  # [nodes]
    ends: np.ndarray  # [nodes]
    paths: list[list[int]]
    """For each of the sequences given, the node of each of its tokens."""

    @staticmethod
    def of(trunk: Sequence[int], sequences: Sequence[list[Node]]) -> "Trie":
        """Every sequence goes on from the tokens of `trunk`."""
        nodes: list[Node] = [(token, NOWHERE) for token in trunk]
        depths = list(range(len(trunk)))
        ends: dict[int, int] = {}
        paths: list[list[int]] = [[] for _ in sequences]
        path: list[int] = []
        for index, shared in _in_order(sequences):
            ends |= dict.fromkeys(path[shared:], len(nodes))
            own = sequences[index][shared:]
            path = [*path[:shared], *range(len(nodes), len(nodes) + len(own))]
            paths[index] = path
            nodes += own
            depths += range(len(trunk) + shared, len(trunk) + len(path))
        tokens, places = zip(*nodes, strict=True)
        last = [ends.get(node, len(nodes)) for node in range(len(nodes))]
        return Trie(np.array(tokens), np.array(places), np.array(depths), np.array(last), paths)


@dataclass(frozen=True)
class Tree:
    """Prompts about one image, or about none, with any answers."""

    prefix: Prefix
    branches: Sequence[Branch]

    @cached_property
    def sequences(self) -> list[list[Node]]:
        return [branch.nodes(after=len(self.prefix.ids)) for branch in self.branches]

    @cached_property
    def trie(self) -> Trie:
        return Trie.of(self.prefix.ids, self.sequences)

    def predictors(self) -> list[list[int]]:
        """For each branch, the nodes whose logits give its answer's tokens: the first, if it has none yet."""
        counts = (max(len(branch.answer), 1) for branch in self.branches)
        return [path[-count:] for path, count in zip(self.trie.paths, counts, strict=True)]


@dataclass(frozen=True)
class Batch:
    """Trees that go through the model together, one in each row."""

    trees: list[Tree]
    sources: list[tuple[int, int]]
    """For each of their branches in turn, its tree and its place among those given to `pack`."""


def pack(trees: Sequence[Tree], budget: int, shared_prefix: bool) -> list[Batch]:
    """Forward passes of at most `budget` tokens, padding included. A larger tree is split."""
    parts = [
        (size, number, indices)
        for number, tree in enumerate(trees)
        for size, indices in _split(tree, budget, shared_prefix)
    ]
    batches: list[Batch] = []
    width = 0
    for size, number, indices in sorted(parts, reverse=True):
        has_room = batches and (len(batches[-1].trees) + 1) * width <= budget
        if not (shared_prefix and has_room and size >= _LEAST_FILL * width):
            batches.append(Batch([], []))
            width = size
        batches[-1].trees.append(Tree(trees[number].prefix, [trees[number].branches[i] for i in indices]))
        batches[-1].sources.extend((number, index) for index in indices)
    return batches


def _split(tree: Tree, budget: int, shared_prefix: bool) -> list[tuple[int, list[int]]]:
    """The tree's branches in parts that each fit the budget, with each part's tokens.

    Nothing is truncated. A part may pass the budget by a quarter of its longest branch when that alone
    (nearly) fills it, since otherwise every branch would repeat the long prefix.
    """
    parts: list[tuple[int, list[int]]] = []
    longest = 0
    for index, shared in _in_order(tree.sequences):
        own = len(tree.sequences[index])
        length = len(tree.prefix.ids) + own
        longest = max(longest, length)
        size, indices = parts[-1] if parts else (0, [])
        size = size + own - shared if shared_prefix else (len(indices) + 1) * longest
        if parts and size <= max(budget, longest * 5 // 4):
            parts[-1] = (size, [*indices, index])
        else:
            parts.append((length, [index]))
            longest = length
    return parts


def _in_order(sequences: Sequence[list[Node]]) -> Iterator[tuple[int, int]]:
    """Each index in sorted order, with the number of tokens that it shares with the one before."""
    previous: list[Node] = []
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        pairs = enumerate(zip(previous, sequences[index], strict=False))
        yield index, next((depth for depth, (a, b) in pairs if a != b), len(previous))
        previous = sequences[index]
