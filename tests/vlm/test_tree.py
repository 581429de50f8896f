import torch
from hypothesis import given
from hypothesis import strategies as st

from diagramnet.vlm.tree import Tree, split

sequence_lists = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=8), min_size=1, max_size=10)


@given(sequence_lists)
def test_each_prefix_stands_once_and_sees_exactly_its_own_path(sequences):
    tree = Tree.of(sequences)
    visible = tree.visible(torch.device("cpu"))
    assert len(tree.tokens) == len({tuple(s[: n + 1]) for s in sequences for n in range(len(s))})
    for sequence, path in zip(sequences, tree.paths, strict=True):
        assert tree.tokens[path].tolist() == sequence
        assert tree.depths[path].tolist() == list(range(len(sequence)))
        for depth, node in enumerate(path):
            assert visible[node].nonzero()[:, 0].tolist() == path[: depth + 1]


@given(sequence_lists, st.integers(10, 30), st.booleans())
def test_parts_hold_every_sequence_once_within_the_budget(sequences, budget, shared_prefix):
    parts = split(sequences, budget, shared_prefix)
    assert sorted(index for part in parts for index in part) == list(range(len(sequences)))
    for part in parts:
        own = [sequences[index] for index in part]
        assert (len(Tree.of(own).tokens) if shared_prefix else len(own) * max(map(len, own))) <= budget


def test_a_prefix_longer_than_the_budget_is_still_shared():
    sequences = [[0] * 100 + [branch] for branch in range(20)]
    assert split(sequences, 50, shared_prefix=True) == [list(range(20))]
