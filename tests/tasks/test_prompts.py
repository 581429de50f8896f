import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagramnet.data.diagram import Box, Component, Diagram, Edge, Question
from diagramnet.data.geometry import iou_matrix
from diagramnet.tasks import answers, prompts
from diagramnet.tasks.answers import Unparsable
from diagramnet.tasks.config import PromptConfig
from diagramnet.tasks.frame import BoxFrame

FRAME = BoxFrame((800, 400))
CHOICE = prompts.qa_prompt(Question("multiple_choice", "Which?", ("A. x", "B. y", "C. z")))
BLANK = prompts.qa_prompt(Question("fill_in_the_blank", "How many?"))


def connection(count, source=0):
    return prompts.connection_prompts([Box(i, 0, i + 1, 1) for i in range(count)], FRAME)[source]


def test_a_diagrams_connection_prompts_differ_only_at_the_end():
    asked = prompts.connection_prompts([Box(0, 0, 80, 40), Box(400, 200, 800, 400)], FRAME)
    assert {prompt.shared for prompt in asked} == {asked[0].shared}
    assert "1[0,0,100,100]\n2[500,500,500,500]\n" in asked[0].shared
    assert [prompt.own for prompt in asked] == [" 1", " 2"]


def test_neighbours_are_the_nearest_in_line_on_each_side():
    corners = [(0, 0), (130, 50), (200, 0), (0, 100)]
    boxes = [Box(x, y, x + 20, y + 20) for x, y in corners]
    asked = prompts.connection_prompts(boxes, FRAME, PromptConfig(neighbours=True))
    assert asked[0].own == " 1 (nearest right 3 below 4)"
    assert asked[2].own == " 3 (nearest left 1 below 2)"
    assert prompts.connection_prompts(boxes[:1], FRAME, PromptConfig(neighbours=True))[0].own == " 1"


@pytest.mark.parametrize(
    ("frame", "written"),
    [(FRAME, "[125,250,250,500]"), (BoxFrame((800, 400), "pixels", (400, 100)), "[50,25,150,75]")],
)
def test_boxes_are_converted_at_the_models_edge(frame, written):
    box = Box(100, 100, 300, 300)
    assert prompts.localization_target(box, frame) == written
    assert iou_matrix([frame.to_original(answers.parse_box(written, frame.format))], [box]) == pytest.approx(
        1
    )


def test_a_box_thinner_than_a_unit_stays_parsable():
    assert answers.parse_box(BoxFrame((4000, 4000)).write(Box(8, 8, 9, 9)), "normalized").width == 1


@pytest.mark.parametrize(
    ("text", "targets"), [("0", []), ("2,12", [1, 11]), (" [12, 2].\n", [1, 11]), ("```\n3\n```", [2])]
)
def test_connection_answers(text, targets):
    assert answers.parse_connection(text, connection(12)) == targets


@pytest.mark.parametrize("text", ["", "none", "1", "13", "2,2", "0,2", "2,", "2\n3", "2 or 3", "It feeds 2"])
def test_a_malformed_connection_answer_is_never_an_empty_one(text):
    with pytest.raises(Unparsable):
        answers.parse_connection(text, connection(12))


@given(st.integers(1, 25), st.randoms())
def test_constrained_decoding_always_ends_in_a_valid_answer(count, rng):
    prompt, written = connection(count, rng.randrange(count)), ""
    while piece := rng.choice(prompt.continuations(written)):
        written += piece[0]
    assert all(target < count for target in answers.parse_connection(written, prompt))


@given(st.sets(st.integers(1, 24)))
def test_constrained_decoding_can_reach_every_target(targets):
    prompt, text = connection(25), prompts.connection_target(targets)
    for end in range(len(text) + 1):
        assert text[end : end + 1] in {piece[:1] for piece in prompt.continuations(text[:end])}


def test_reasoning_is_free_and_the_letter_is_not():
    assert CHOICE.continuations("Since A feeds B") is None
    assert CHOICE.continuations("So.\nAnswer:") == [" A", " B", " C"]
    assert CHOICE.continuations("So.\nAnswer: B") == [prompts.STOP]
    assert BLANK.continuations("Answer:") is None


def test_without_reasoning_the_answer_opens_with_its_mark():
    prompt = prompts.qa_prompt(Question("fill_in_the_blank", "How many?"), reason=False)
    assert [prompt.continuations(text) for text in ("", "Answer", "Answer:")] == [["Answer:"], [":"], None]


@pytest.mark.parametrize(
    ("prompt", "text", "expected"),
    [
        (CHOICE, "Because.\nAnswer: B", ("Because.", "B")),
        (CHOICE, "**Answer:** (b)", ("", "B")),
        (CHOICE, "因此\n答案：C. z", ("因此", "C")),
        (BLANK, "Answer: \\frac{1}{2}\n", ("", "\\frac{1}{2}")),
    ],
)
def test_qa_answers(prompt, text, expected):
    assert answers.parse_qa(text, prompt) == expected


@pytest.mark.parametrize(
    "text", ["B", "Answer:", "Answer: D", "Answer: A or B", "Answer: A\nAnswer: B", "Answer: A\nor maybe B"]
)
def test_malformed_qa_answers(text):
    with pytest.raises(Unparsable):
        answers.parse_qa(text, CHOICE)


def test_the_whole_graph_needs_a_line_for_every_component():
    assert answers.parse_whole_graph("2: 0\n1: 2,3\n3: 1", 3) == [Edge(0, 1), Edge(0, 2), Edge(2, 0)]
    for text in ("1: 2\n2: 0", "1: 2\n1: 3\n3: 0", "1: 4\n2: 0\n3: 0"):
        with pytest.raises(Unparsable):
            answers.parse_whole_graph(text, 3)


def test_end_to_end_answers():
    text = """```json
    [{"name": "PFD", "box": [0, 0, 100, 100], "outputs": ["VCO", "Vout"]},
     {"name": "VCO", "box": [500, 500, 100, 100], "outputs": []}]```"""
    diagram = answers.parse_end_to_end(text, FRAME)
    assert diagram.boxes == [Box(0, 0, 80, 40), Box(400, 200, 480, 240)]
    assert diagram.edges == (Edge(0, 1),)
    for broken in ("", "{}", "[1]", text[:-20], text.replace("100, 100", "100, 0")):
        with pytest.raises(Unparsable):
            answers.parse_end_to_end(broken, FRAME)


def test_a_question_can_list_the_tracers_wires():
    boxes = [Box(x, 0, x + 50, 50) for x in (0, 100, 200)]
    traced = [Edge(0, 2, 0.31), Edge(0, 1, 0.97)]
    first, second, _ = prompts.connection_prompts(boxes, FRAME, PromptConfig(candidates=True), traced)
    assert (first.own, first.suggestion) == (" 1 (traced 2=97% 3=31%, so 2; ok if right)", "2")
    assert (second.own, second.suggestion) == (" 2 (traced, so 0; ok if right)", "0")
    assert [prompts.connection_target(truth, first.suggestion) for truth in ([1], [1, 2])] == ["ok", "2,3"]
    assert answers.parse_connection("ok", first) == [1]
    assert (first.continuations("ok"), first.continuations("2,")) == ([""], ["3"])
    with pytest.raises(Unparsable):
        answers.parse_connection("2,ok", first)


def test_a_question_points_at_the_first_component_that_it_names():
    parts = (
        Component("A", Box(0, 0, 20, 20)),
        Component("ADC", Box(60, 0, 100, 20)),
        Component("ADC 2", Box(0, 40, 20, 60)),
    )
    asked = prompts.qa_prompt(Question("fill_in_the_blank", "Does ADC 2 feed A?"))
    pointing = prompts.pointing_at_names(asked, Diagram(parts, size=(100, 100)))
    assert (pointing.text, pointing.pointers) == (asked.text, (("ADC 2", 0.1, 0.5),))
    assert prompts.pointing_at_names(asked, Diagram(size=(100, 100))) == asked
