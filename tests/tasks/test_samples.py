from dataclasses import replace

import pytest
from PIL import Image

from diagramnet.data.diagram import Box, Component, Diagram, Edge, Question
from diagramnet.data.splits import Example
from diagramnet.tasks.config import PromptConfig
from diagramnet.tasks.frame import BoxFrame
from diagramnet.tasks.samples import Sample, diagram_samples, question_samples

QUESTION = Question("multiple_choice", "What follows the PFD?", ("A. VCO", "B. LPF"), "A", "See the arrow.")
DIAGRAM = Diagram(
    (Component("PFD", Box(10, 10, 40, 40)), Component("VCO", Box(60, 10, 90, 40))), (Edge(0, 1),), (QUESTION,)
)


@pytest.fixture
def example(tmp_path):
    Image.new("RGB", (100, 50), "white").save(tmp_path / "pll.png")
    return Example("pll", tmp_path / "pll.png", DIAGRAM)


def test_a_diagram_gives_all_four_tasks(example):
    assert {sample.id: sample.target for sample in diagram_samples(example, BoxFrame((100, 50)))} == {
        "pll/listing/0": "PFD\nVCO",
        "pll/localization/0": "[100,200,300,600]",
        "pll/localization/1": "[600,200,300,600]",
        "pll/connection/0": "2",
        "pll/connection/1": "0",
        "pll/qa/0": "See the arrow.\nAnswer: A",
    }


@pytest.mark.parametrize(
    "change",
    [{"edges": ()}, {"components": (DIAGRAM.components[0], replace(DIAGRAM.components[1], unanswered=True))}],
)
def test_a_label_that_is_not_wired_teaches_no_wires(example, change):
    samples = diagram_samples(replace(example, diagram=replace(DIAGRAM, **change)), BoxFrame((100, 50)))
    assert {sample.task for sample in samples} == {"listing", "localization", "qa"}
    assert "->" not in samples[-1].prompt.text


def test_only_connection_sees_the_marks_and_the_boxes_and_it_sees_no_name(example):
    for sample in diagram_samples(example, BoxFrame((100, 50)), PromptConfig(marks=True)):
        is_connection = sample.task == "connection"
        assert (len(sample.picture.load().getcolors()) > 1) == is_connection
        assert ("[600,200,300,600]" in sample.prompt.text) == is_connection
        assert not (is_connection and "VCO" in sample.prompt.text)
        assert Sample.from_json(sample.to_json()) == sample


def test_a_question_may_be_given_the_graph(example):
    given, alone = (
        diagram_samples(example, BoxFrame((100, 50)), PromptConfig(graph=graph))[-1]
        for graph in (True, False)
    )
    assert "PFD -> VCO" in given.prompt.shared
    assert alone.prompt.shared == ""


def test_steps_are_asked_for_only_where_the_target_has_them():
    with_steps, without = question_samples("file", [QUESTION, replace(QUESTION, reasoning="")])
    assert "step by step" in with_steps.prompt.text
    assert "step by step" not in without.prompt.text
    assert (without.target, without.picture) == ("Answer: A", None)
