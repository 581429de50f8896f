import pytest

from diagramnet.data.diagram import Box, Edge
from diagramnet.figures.check import check
from diagramnet.figures.reading import Reading, read_guards


@pytest.fixture
def checked(rap):
    """Checks a perfect reading of RAP, after some arrows are dropped and others added."""
    index = {node.id: number for number, node in enumerate(rap.nodes)}

    def run(drop=(), add=None, rename=None):
        arrows = {edge.ends: edge.guard and edge.guard.value for edge in rap.edges if edge.ends not in drop}
        names = {node.id: f"{node.label} {node.mark or ''}" for node in rap.nodes} | (rename or {})
        seen = {
            (index[source], index[target]): value
            for (source, target), value in (arrows | (add or {})).items()
        }
        result = check(Reading(tuple(names.values()), seen), rap)
        return result, {edge.ends: status for edge, status in result.edges.items() if status != "correct"}

    return run


def test_a_true_picture_passes_despite_misread_letters(checked):
    result, _ = checked(rename={"backup": "back propagatlon", "agent": "Agent prompt * frozen"})
    assert result.passed and result.score == 1 and result.to_json()["labelled_by"] == "model"


def test_each_kind_of_departure_is_told_apart(checked):
    result, faults = checked(
        drop=[("terminal", "backup"), ("backup", "tree")],
        add={
            ("tree", "backup"): None,
            ("expansion", "selection"): None,
            ("budget", "trace"): False,
            ("budget", "selection"): None,
        },
    )
    assert faults == {
        ("terminal", "backup"): "missing",
        ("backup", "tree"): "reversed",
        ("budget", "trace"): "wrong_guard",
        ("budget", "selection"): "unread_guard",
    }
    assert result.extra == (("Expansion", "Selection (UCT)"),) and result.score == 10 / 15
    assert "missing         Selected leaf already terminal? → Back-propagation [true]" in str(result)


def test_a_node_with_other_words_is_not_taken_for_the_required_one(checked):
    result, faults = checked(rename={"trace": "Reward"})
    assert result.missing_nodes == ("trace",) and faults == {("budget", "trace"): "missing"}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("true: skip", True),
        ("False", False),
        ("Yes", True),
        ("no: retry", False),
        ("notes", None),
        ("no grad", None),
    ],
)
def test_a_guard_belongs_to_the_nearest_arrow(text, value):
    edges = [Edge(0, 1, route=((0, 0), (200, 0))), Edge(0, 2, route=((0, 40), (100, 40), (100, 200)))]
    captions = [(text, Box(105, 100, 150, 112)), ("true", Box(400, 400, 430, 412))]
    assert read_guards(edges, captions) == {(0, 1): None, (0, 2): value}
