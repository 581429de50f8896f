"""Tables 2 and 3 and the blank control, with a server that knows the labels."""

import json
import re
from dataclasses import replace

import pytest

from diagramnet.cli.main import main
from diagramnet.data.splits import read_split, write_example
from diagramnet.tasks import prompts
from diagramnet.tasks.frame import BoxFrame


@pytest.fixture
def diagram(data_root):
    """The one diagram of the split `test`. Its first component is a sink."""
    example = read_split(data_root / "val")[0]
    edges = tuple(edge for edge in example.diagram.edges if edge.source != 0)
    return write_example(
        data_root / "test", "one", example.image, replace(example.diagram, edges=edges)
    ).diagram


@pytest.fixture
def evaluate(data_root, diagram, scripted_server, tmp_path, capsys):
    def run(*arguments):
        served = [
            "eval.model=oracle",
            f"eval.base_url={scripted_server.url}",
            "eval.split=test",
            "tracking=disabled",
        ]
        assert main(["eval", f"data.root={data_root}", f"run.dir={tmp_path}/run", *served, *arguments]) == 0
        output = capsys.readouterr().out
        header, _, *rows = (re.split(r"\s*\|\s*", line) for line in output.splitlines() if "|" in line)
        return [dict(zip(header, row, strict=True)) for row in rows], output

    return run


def right_answer(diagram, prompt):
    """End to end it gives no wires, so that the other modes have something to gain."""
    outputs = [prompts.connection_target(diagram.targets(i)) for i in range(len(diagram.components))]
    if source := re.search(r"from component (\d+)$", prompt):
        return outputs[int(source[1]) - 1]
    if "one line for each component" in prompt:
        return "\n".join(f"{number}: {targets}" for number, targets in enumerate(outputs, 1))
    if "JSON list" in prompt:
        write = BoxFrame(diagram.size).write
        return json.dumps(
            [{"name": c.name, "box": json.loads(write(c.box)), "outputs": []} for c in diagram.components]
        )
    return prompts.qa_target(diagram.questions[0])


def test_one_sweep_compares_the_workflow_with_both_baselines(evaluate, diagram, scripted_server):
    scripted_server.respond = lambda body: right_answer(diagram, scripted_server.text_of(body))
    (end_to_end, *others), _ = evaluate("--multirun", "eval.mode=end_to_end,one_pass,workflow")
    assert (end_to_end["S1"], end_to_end["Task 1 gain"]) == ("1.000", "-")
    assert [(row["Mode"], row["Overall"]) for row in others] == [("one_pass", "1.000"), ("workflow", "1.000")]
    assert others[1]["Task 1 gain"] == f"{1 / float(end_to_end['Task 1']):.1f}x"


def test_an_unparsable_answer_is_counted_and_is_wrong_even_for_a_sink(evaluate, diagram, scripted_server):
    scripted_server.respond = lambda _: "I would rather not say."
    [row], _ = evaluate()
    unusable, asked = row["Unusable answers"].split(" of ")
    assert (row["S2"], row["S3"], unusable) == ("0.000", "0.000", asked)


def test_the_blank_control_shows_nothing_of_the_diagram(evaluate, diagram, scripted_server, tmp_path):
    scripted_server.respond = lambda body: right_answer(diagram, scripted_server.text_of(body))
    _, output = evaluate("eval.blank=true")
    assert "images blanked" in output
    for request in scripted_server.requests:
        [image] = scripted_server.images_of(request)
        darkest_red, _ = image.convert("RGB").getchannel("R").getextrema()
        assert darkest_red > 128  # The marks are red, and the ink was black.
    assert not (tmp_path / "run" / "scores.json").exists()
