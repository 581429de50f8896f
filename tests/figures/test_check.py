import json
from dataclasses import replace
from itertools import pairwise

import pytest
from PIL import Image

from diagramnet.data.diagram import Box, Edge
from diagramnet.figures.check import check
from diagramnet.figures.reading import FigureReading, read_guards
from diagramnet.figures.render.layout import lay_out
from diagramnet.figures.render.paint import paint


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
        result = check(FigureReading(tuple(names.values()), seen), rap)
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
    assert "node read as    Extension (for Expansion)" in str(checked(rename={"expansion": "Extension"})[0])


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


def test_a_guard_is_found_where_ocr_joins_it_to_a_title():
    edges = [Edge(0, 1, route=((-5, -50), (-5, 50))), Edge(0, 2, route=((125, -50), (125, 50)))]
    assert read_guards(edges, [("Teacher true", Box(0, 0, 120, 12))]) == {(0, 1): None, (0, 2): True}


def test_the_shortcut_is_read_back_from_the_pixels(figures, rap, examples, tmp_path):
    figures("draw", examples / "rap.json", "--out", tmp_path, "--format", "png")
    assert "14 of 14 required edges are correct" in figures(
        "check", tmp_path / "rap.png", examples / "rap.json"
    )

    layout = lay_out(rap)
    routes = {edge: route for edge, route in layout.routes.items() if edge.ends != ("terminal", "backup")}
    routes |= {edge: route[::-1] for edge, route in routes.items() if edge.ends == ("tree", "selection")}
    captions = {edge: box for edge, box in layout.captions.items() if edge in routes}
    paint(rap, replace(layout, routes=routes, captions=captions)).savefig(tmp_path / "bad.jpg", dpi=130)
    result = json.loads(figures("check", tmp_path / "bad.jpg", examples / "rap.json", "--json", status=1))
    faults = {(e["source"], e["target"]): e["status"] for e in result["edges"] if e["status"] != "correct"}
    assert faults == {("terminal", "backup"): "missing", ("tree", "selection"): "reversed"}


def test_the_check_judges_a_selection_and_labels_a_transfer(figures, model, papers, skill, tmp_path):
    """Only the skill with Lesson 2 draws the step that the references require."""

    def design(lesson):
        labels = ["Task", "Solver", *["Verifier"] * (lesson == 2), "Answer"]
        types = {"Task": "input", "Answer": "output"}
        return {
            "nodes": [{"id": name, "label": name, "type": types.get(name, "operation")} for name in labels],
            "edges": [{"source": a, "target": b, "evidence": ["p1-b1"]} for a, b in pairwise(labels)],
        }

    model.design = lambda body: design(2 * ("Lesson 2" in body["messages"][0]["content"]))
    (tmp_path / "draft.json").write_text(json.dumps(design(2)))
    for paper in papers:
        paper.with_suffix(".json").write_text(figures("bind", tmp_path / "draft.json", paper))
    references = [paper.with_suffix(".json") for paper in papers]
    adapted, run = tmp_path / "adapt", tmp_path / "transfer"
    judge = ("--judge", "check", "--references", *references[1:3])
    assert "is accepted" in figures(
        "adapt", *papers[:3], "--skill", skill, "--out", adapted, *judge, *model.options
    )
    assert not model.requests("judge") and "winner in 0 of 2 pairs" in figures("analyze", "--runs", adapted)

    skills = ("--skills", skill, adapted / "skill.json")
    figures("transfer", papers[3], *skills, "--repetitions", 1, "--out", run, *model.options)
    figures("assess", run, "--check", references[3], "--out", tmp_path / "labels.csv")
    assert "2 of 2 figures are model-labelled" in figures("analyze", tmp_path / "labels.csv")
    assert json.loads(figures("analyze", tmp_path / "labels.csv", "--json")) == {
        "S0": {"macro": 33.33, "passes_gate": False},
        "S1": {"macro": 100, "passes_gate": True},
    }


def test_a_blank_picture_shows_nothing(figures, examples, tmp_path):
    Image.new("RGB", (300, 200), "white").save(tmp_path / "blank.png")
    assert "0 of 14 required" in figures("check", tmp_path / "blank.png", examples / "rap.json", status=1)
