"""Token sequences laid out as one sequence, in which each shared prefix stands once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

Tokens = list[int]


@dataclass(frozen=True)
class Tree:
    """A trie in depth-first order, so that the descendants of node `i` are the nodes before `ends[i]`."""

    tokens: torch.Tensor
    depths: torch.Tensor
    ends: torch.Tensor
    paths: list[list[int]]
    """For each of the sequences given, the node of each of its tokens."""

    @staticmethod
    def of(sequences: Sequence[Tokens]) -> "Tree":
        tokens: list[int] = []
        depths: list[int] = []
        ends: list[int] = []
        paths: list[list[int]] = [[] for _ in sequences]
        path: list[int] = []
        for index, shared in _in_order(sequences):
            for node in path[shared:]:
                ends[node] = len(tokens)
            own = sequences[index][shared:]
            paths[index] = path = [*path[:shared], *range(len(tokens), len(tokens) + len(own))]
            tokens += own
            depths += range(shared, len(path))
            ends += [0] * len(own)
        for node in path:
            ends[node] = len(tokens)
        return Tree(torch.tensor(tokens), torch.tensor(depths), torch.tensor(ends), paths)

    def visible(self, device: torch.device) -> torch.Tensor:
        """Whether the node of a row sees the node of a column: only itself and its ancestors."""
        nodes = torch.arange(len(self.tokens), device=device)
        return (nodes <= nodes[:, None]) & (nodes[:, None] < self.ends.to(device))


def attention_mask(visible: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Additive and in the attention's own type, or every layer would keep a converted copy."""
    mask = torch.full(visible.shape, -torch.inf, dtype=dtype, device=visible.device)
    return mask.masked_fill_(visible, 0)[None, None]


def split(sequences: Sequence[Tokens], budget: int, shared_prefix: bool) -> list[list[int]]:
    """Indices of the sequences, in parts that each fit one forward pass of `budget` tokens.

    Nothing is truncated. A tree may pass the budget by a quarter of its longest sequence when that alone
    (nearly) fills it, since otherwise every branch would repeat the long prefix.
    """
    parts: list[list[int]] = []
    size = longest = 0
    for index, shared in _in_order(sequences):
        length = len(sequences[index])
        longest = max(longest, length)
        if shared_prefix:
            size += length - shared
            fits = size <= max(budget, longest * 5 // 4)
        else:
            fits = bool(parts) and (len(parts[-1]) + 1) * longest <= budget
        if parts and fits:
            parts[-1].append(index)
        else:
            parts.append([index])
            size = longest = length
    return parts


def _in_order(sequences: Sequence[Tokens]) -> Iterator[tuple[int, int]]:
    """Each index in sorted order, with the number of tokens that it shares with the one before."""
    previous: Tokens = []
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        pairs = enumerate(zip(previous, sequences[index], strict=False))
        yield index, next((depth for depth, (a, b) in pairs if a != b), len(previous))
        previous = sequences[index]
