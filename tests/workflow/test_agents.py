import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from PIL import Image, ImageDraw

from diagramnet.data.diagram import Box, Component, Diagram, Edge, Question
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.runs import RunFolder, StageRecord
from diagramnet.tasks.config import PromptConfig
from diagramnet.vlm.checkpoint import write_manifest
from diagramnet.vlm.served import Endpoint
from diagramnet.vlm.served_model import ServedModel
from diagramnet.vlm.view import View
from diagramnet.workflow import Options, Workflow, build_workflow, open_workflow
from diagramnet.workflow.answer_log import AnswerLog
from diagramnet.workflow.api import describe_problems
from diagramnet.workflow.perception import VlmNamer
from diagramnet.workflow.reasoning import HybridReasoning, VlmReasoning

IMAGE = Image.new("RGB", (300, 100), "white")
CHAIN = [
    Component(name, Box(10 + 100 * i, 30, 70 + 100 * i, 70)) for i, name in enumerate(["PFD", "LPF", "VCO"])
]
CHOICE = Question("multiple_choice", "Which block oscillates?", ("A. LPF", "B. VCO"))
BLANK = Question("fill_in_the_blank", "The output is at ____ MHz.")


@pytest.fixture
def model(scripted_server):
    return ServedModel(Endpoint("model", scripted_server.url, retries=0, concurrency=1))


def pairs(result):
    return [(edge.source, edge.target) for edge in result.diagram.edges]


def answering(model, **options):
    """A workflow whose only calls to the model are for questions."""
    chain = SimpleNamespace(connect=lambda image, diagram, log: [Edge(0, 1), Edge(1, 2)])
    return replace(build_workflow(model, **options), reasoning=chain)


def test_each_agent_can_be_replaced():
    workflow = Workflow(
        SimpleNamespace(perceive=lambda image, log: Diagram((CHAIN[0], replace(CHAIN[1], name="PFD")))),
        SimpleNamespace(connect=lambda image, diagram, log: [Edge(1, 0)]),
        SimpleNamespace(answer=lambda image, diagram, log: [replace(diagram.questions[0], answer="B")]),
    )
    diagram = workflow.run(IMAGE, [CHOICE]).diagram
    assert list(diagram.to_networkx().edges) == [("PFD2", "PFD1")]
    assert (diagram.questions[0].answer, diagram.size) == ("B", (300, 100))


@pytest.mark.parametrize("marks", [False, True])
def test_one_question_for_each_component_in_row_major_order(scripted_server, model, marks):
    scripted_server.script("2", "3", "0")
    result = build_workflow(model, "vlm", marks=marks).run(IMAGE, components=CHAIN[::-1])
    assert [component.name for component in result.diagram.components] == ["PFD", "LPF", "VCO"]
    assert (pairs(result), result.asked, result.problems) == ([(0, 1), (1, 2)], 3, ())
    shown = scripted_server.images_of(scripted_server.requests[0])[0]
    assert (shown.tobytes() != IMAGE.tobytes()) == marks


@pytest.mark.parametrize("kind", ["run", "model folder"])
def test_a_model_is_asked_as_it_was_trained(scripted_server, tmp_path, kind):
    prompts = {"neighbours": True}
    if kind == "run":
        (run := RunFolder(tmp_path)).create()
        run.write_record("sft", StageRecord("finished", "key", {}, {}, {"prompts": prompts}))
    else:
        (tmp_path / "config.json").write_text("{}")
        write_manifest(tmp_path, View(), PromptConfig(**prompts))
    scripted_server.script("2", "3", "0")
    options = Options(tmp_path, scripted_server.url, concurrency=1, cache=False)
    open_workflow(options).run(IMAGE, components=CHAIN)
    assert scripted_server.text_of(scripted_server.requests[1]).endswith(" 2 (nearest right 3 left 1)")


def test_an_unusable_answer_is_reported_and_is_not_no_connections(scripted_server, model):
    scripted_server.script("It feeds the filter.", scripted_server.reply("1", finish_reason="length"), "0")
    scripted_server.script("Answer: B")
    result = build_workflow(model, "vlm").run(IMAGE, [CHOICE], CHAIN)
    assert (pairs(result), result.unanswered) == ([], {0, 1})
    assert [component.unanswered for component in result.diagram.components] == [True, True, False]
    first, second = describe_problems(result)
    assert "outputs of PFD: unparsable" in first and "outputs of LPF: cut off" in second
    assert "nothing" not in scripted_server.text_of(scripted_server.requests[-1])


def test_the_one_pass_baseline(scripted_server, model):
    scripted_server.script("1: 2\n2: 3\n3: 1")
    result = build_workflow(model, "one_pass").run(IMAGE, components=CHAIN)
    assert (pairs(result), result.asked) == ([(0, 1), (1, 2), (2, 0)], 1)


def test_the_end_to_end_baseline(scripted_server, model):
    right = {"name": "VCO", "box": [500, 300, 200, 400], "outputs": []}
    left = {"name": "LPF", "box": [100, 300, 200, 400], "outputs": ["VCO"]}
    scripted_server.script(json.dumps([right, left]), "I see a diagram.")
    workflow = build_workflow(model, "end_to_end")
    result = workflow.run(IMAGE)
    assert result.diagram.components[0].box == pytest.approx((30, 30, 90, 70))
    assert pairs(result) == [(0, 1)]
    assert workflow.run(IMAGE.resize((30, 10))).unanswered == {None}


@pytest.mark.parametrize(("reply", "expected"), [("1", [(0, 1), (1, 0)]), ("no idea", [(0, 1), (1, 2)])])
def test_hybrid_asks_only_where_the_tracer_is_unsure(scripted_server, model, reply, expected):
    candidates = [Edge(0, 1, 0.99), Edge(1, 0, 0.4), Edge(1, 2, 0.6), Edge(2, 0, 0.02)]
    tracing = SimpleNamespace(tracer=SimpleNamespace(candidates=lambda image, boxes: candidates))
    scripted_server.script(reply)
    workflow = replace(
        build_workflow(), reasoning=HybridReasoning(VlmReasoning(model, PromptConfig(), tracing))
    )
    assert pairs(workflow.run(IMAGE, components=CHAIN)) == expected
    (request,) = scripted_server.requests
    assert scripted_server.text_of(request).endswith("component 2")


def test_a_model_names_crops_and_ocr_fills_its_gaps(scripted_server, model):
    scripted_server.script('"Charge\nPump"', scripted_server.reply("", refusal="no"))
    log = AnswerLog()
    names = VlmNamer(model)(IMAGE, [CHAIN[0].box, CHAIN[1].box], log)
    assert names == ["Charge Pump", "Block"]
    assert [(problem.task, problem.index) for problem in log.problems] == [("name", 1)]
    assert scripted_server.images_of(scripted_server.requests[1])[0].size == (100, 80)


def test_questions_come_with_the_graph_and_get_bare_answers(scripted_server, model):
    scripted_server.script("It is the oscillator.\nAnswer: B. VCO", "**Answer:** $2400\\,\\mathrm{MHz}$.")
    choice, blank = answering(model).run(IMAGE, [CHOICE, BLANK], CHAIN).diagram.questions
    assert (choice.answer, choice.reasoning, blank.answer) == ("B", "It is the oscillator.", "2400")
    assert "LPF -> VCO" in scripted_server.text_of(scripted_server.requests[0])


def test_the_majority_of_usable_votes_wins(scripted_server, model):
    scripted_server.script("Answer: A", "Answer: b", "Hmm, hard to say.", "Answer: Z", "Answer: B")
    result = answering(model, votes=5).run(IMAGE, [CHOICE], CHAIN)
    assert (result.diagram.questions[0].answer, result.asked, len(result.problems)) == ("B", 5, 2)
    assert all(request["temperature"] > 0 for request in scripted_server.requests)


def test_rambling_is_asked_again_and_then_left_empty(scripted_server, model):
    scripted_server.script("Let me think.", "Well, now.", "B", "I cannot tell.")
    result = answering(model).run(IMAGE, [CHOICE, BLANK], CHAIN)
    assert [question.answer for question in result.diagram.questions] == ["B", ""]
    assert all("question 2" in line for line in describe_problems(result))


def test_with_no_model_even_given_answers_are_emptied():
    labelled = replace(CHOICE, answer="B", reasoning="From the label.")
    assert answering(None).run(IMAGE, [labelled], CHAIN).diagram.questions == (CHOICE,)
    with pytest.raises(UserError, match="--reasoner hybrid needs"):
        build_workflow(None, "hybrid")


def test_a_local_model_gives_usable_answers_even_untrained(tiny_qwen):
    from diagramnet.vlm.local import LocalModel

    offered = Question("fill_in_the_blank", 'The loop is ____ (answer "open" or "closed").')
    workflow = build_workflow(LocalModel(tiny_qwen), "vlm", marks=True, reason=False, votes=3)
    result = workflow.run(IMAGE, [CHOICE, offered], CHAIN)
    assert (result.asked, result.problems) == (3 + 2 * 3, ())
    assert result.diagram.questions[0].answer in ("A", "B")
    assert result.diagram.questions[1].answer in ("open", "closed")


@pytest.mark.slow
def test_a_real_server_names_a_block_and_is_asked_once(real_server):
    image, block = IMAGE.copy(), CHAIN[1]
    ImageDraw.Draw(image).rectangle(block.box, outline="black")
    ImageDraw.Draw(image).text(block.box.center, "PWM", "black", anchor="mm", font_size=20)
    served = ServedModel(Endpoint(real_server.model, real_server.url))
    log = AnswerLog()
    names = [VlmNamer(served)(image, [block.box], log) for _ in range(2)]
    assert names[0] == names[1] and "pwm" in names[0][0].lower()
    assert (log.problems, served.client.usage.calls, served.client.usage.cached) == ([], 1, 1)
