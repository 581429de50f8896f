import pytest
from fixtures.diagrams import LOOP, chain
from hypothesis import given
from hypothesis import strategies as st

from diagramnet.data.diagram import Box, Diagram, Edge
from diagramnet.data.order import (
    has_placeholder_names,
    in_row_major_order,
    reindex,
    row_major_order,
    unique_names,
)


@given(st.lists(st.floats(-10, 10), min_size=12, max_size=12), st.permutations(range(12)))
def test_uneven_rows_keep_their_order(offsets, shuffle):
    corners = [(100 * (i % 4), 70 * (i // 4) + offset) for i, offset in enumerate(offsets)]
    boxes = [Box(x, y, x + 60, y + 40) for x, y in corners]
    order = row_major_order([boxes[i] for i in shuffle])
    assert [shuffle[i] for i in order] == list(range(12))


def test_a_tall_block_does_not_join_two_rows():
    top = [Box(100, 0, 140, 30), Box(200, 2, 240, 32)]
    bottom = [Box(100, 100, 140, 130), Box(200, 98, 240, 128)]
    assert row_major_order([*bottom, Box(0, 0, 40, 130), *top]) == [3, 4, 2, 0, 1]


def test_a_staircase_is_not_one_row():
    order = row_major_order([Box(900 - 100 * i, 15 * i, 960 - 100 * i, 15 * i + 40) for i in range(9)])
    assert order.index(0) < order.index(4) < order.index(8)


def test_reindexing_keeps_edges_on_their_components():
    assert in_row_major_order(reindex(LOOP, [2, 0, 3, 1])) == LOOP
    assert reindex(chain("ABC"), [2, 1]).edges == (Edge(1, 0),)
    assert in_row_major_order(Diagram()) == Diagram()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Sum", "VCO", "Sum "], ["Sum1", "VCO", "Sum2"]),
        (["Sum", "Sum", "Sum1"], ["Sum2", "Sum3", "Sum1"]),
        (["8", "8"], ["8_1", "8_2"]),
        (["", ""], ["C1", "C2"]),
        (["", "VCO"], ["Block", "VCO"]),
    ],
)
def test_unique_names(names, expected):
    assert unique_names(names) == expected


def test_a_number_does_not_join_a_formula():
    assert unique_names(["1/(z-1)"] * 2) == ["1/(z-1)_1", "1/(z-1)_2"]


@given(st.lists(st.text("a1_ ", max_size=3)))
def test_names_come_out_unique_and_then_stay(names):
    unique = unique_names(names)
    assert len(set(unique)) == len(names)
    assert unique_names(unique) == unique


def test_placeholders():
    assert has_placeholder_names(chain(["C2", "C10"]))
    assert not has_placeholder_names(chain(["C1", "R1"]))
    assert not has_placeholder_names(Diagram())
