import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagramnet.vlm.backbone import load_backbone
from diagramnet.vlm.encoding import Branch, Prefix
from diagramnet.vlm.inputs import tree_inputs
from diagramnet.vlm.tree import Tree, pack

PREFIX = Prefix([7, 8], "")
sequence_lists = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=8), min_size=1, max_size=10)
forests = st.lists(sequence_lists, min_size=1, max_size=4)


def tree_of(sequences, prefix=PREFIX):
    return Tree(prefix, [Branch(prefix.ids + sequence, []) for sequence in sequences])


@pytest.fixture(scope="module")
def backbone(tiny_smolvlm):
    return load_backbone(tiny_smolvlm)


@given(sequence_lists)
def test_each_prefix_stands_once(sequences):
    distinct = {tuple(s[: n + 1]) for s in sequences for n in range(len(s))}
    assert len(tree_of(sequences).trie.tokens) == len(PREFIX.ids) + len(distinct)


@given(forests)
def test_the_node_that_predicts_an_answer_sees_exactly_its_own_prompt(backbone, forest):
    trees = list(map(tree_of, forest))
    inputs = tree_inputs(backbone, trees)
    kept = inputs.tensors["logits_to_keep"]
    branches = [branch for tree in trees for branch in tree.branches]
    for branch, [logit_row] in zip(branches, inputs.logit_rows, strict=True):
        row, column = divmod(logit_row, kept)
        seen = inputs.visible[row, column - kept]
        positions, tokens = (
            inputs.tensors[name][row, seen].tolist() for name in ("position_ids", "input_ids")
        )
        assert sorted(zip(positions, tokens, strict=True)) == list(enumerate(branch.prompt))


def test_equal_tokens_that_point_at_different_places_stay_apart():
    branches = [Branch([*PREFIX.ids, 1], [], [place]) for place in [(0.1, 0.1), (0.9, 0.1), (0.1, 0.1)]]
    assert Tree(PREFIX, branches).trie.paths == [[2], [3], [2]]


@given(forests, st.integers(13, 60), st.booleans())
def test_batches_hold_every_branch_once_within_the_budget(forest, budget, shared_prefix):
    trees = list(map(tree_of, forest))
    batches = pack(trees, budget, shared_prefix)
    every = [(number, index) for number, tree in enumerate(trees) for index in range(len(tree.branches))]
    assert sorted(source for batch in batches for source in batch.sources) == every
    for batch in batches:
        branches = [branch for tree in batch.trees for branch in tree.branches]
        assert branches == [trees[number].branches[index] for number, index in batch.sources]
        rows = [tree.trie.tokens for tree in batch.trees] if shared_prefix else [b.inputs for b in branches]
        assert len(rows) * max(map(len, rows)) <= budget


def test_small_trees_share_a_pass():
    assert len(pack([tree_of([[0, 1], [0, 2]])] * 4, 20, shared_prefix=True)) == 1


def test_a_prefix_longer_than_the_budget_is_still_shared():
    tree = tree_of([[branch] for branch in range(20)], Prefix([0] * 100, ""))
    assert len(pack([tree], 50, shared_prefix=True)) == 1
