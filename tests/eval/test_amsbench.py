import json
from collections import Counter

import pytest

from diagramnet.cli.main import main
from diagramnet.data.synth import SynthConfig, generate
from diagramnet.eval.amsbench import read_cases, sample_cases
from diagramnet.runtime.errors import UserError


def write_task(folder, levels, **changes):
    generate(0, SynthConfig(style="simple"))[0].save(folder / "1.png")
    row = {"image_path": "/home/author/imgs/1.png", "options": ["A. M1", "B. M2"], "groundtruth": "B"}
    rows = [row | {"question": f"Case {i}?", "level": level} | changes for i, level in enumerate(levels)]
    (folder / "task.json").write_text(json.dumps(rows))
    return folder / "task.json"


def test_the_sample_is_thirty_cases_in_the_ratio_7_2_1(tmp_path):
    cases = read_cases(write_task(tmp_path, ["Easy", "medium", "HARD"] * 40))
    sample = sample_cases(cases)
    assert Counter(case.level for case in set(sample)) == {"easy": 21, "medium": 6, "hard": 3}
    assert sample == sample_cases(cases, 324964) != sample_cases(cases, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groundtruth": None}, "`groundtruth` is missing"),
        ({"level": "Tricky"}, "not Easy, Medium or Hard"),
        ({"image_path": "2.png"}, "--images"),
    ],
)
def test_a_faulty_file_names_its_field(tmp_path, changes, message):
    with pytest.raises(UserError, match=f"question 1: .*{message}"):
        read_cases(write_task(tmp_path, ["Easy"], **changes))


def ask(tmp_path, server, task):
    replies = {"Case 0": "Answer: B", "Case 1": "Answer: A", "Case 2": "Hard to say."}
    server.respond = lambda body: next(text for key, text in replies.items() if key in server.text_of(body))
    path = write_task(tmp_path, ["Easy", "Easy", "Hard"])
    return main(["amsbench", f"--{task}", str(path), "--model", "m", "--base-url", server.url, "--json"])


@pytest.mark.parametrize(("task", "pictures"), [("tqa", 0), ("identification", 1)])
def test_the_command_scores_a_served_model(tmp_path, scripted_server, capsys, task, pictures):
    assert ask(tmp_path, scripted_server, task) == 0
    levels = {"easy": {"cases": 2, "right": 1}, "hard": {"cases": 1, "right": 0}}
    expected = {"cases": 3, "accuracy": 1 / 3, "chance": 0.5, "unanswered": 1, "levels": levels}
    assert json.loads(capsys.readouterr().out) == {task: expected}
    assert {len(scripted_server.images_of(body)) for body in scripted_server.requests} == {pictures}


@pytest.mark.parametrize("failing", ["Case", "Case 1"])
def test_there_is_no_score_when_calls_failed(tmp_path, scripted_server, capsys, failing):
    server = scripted_server
    server.respond = lambda body: (
        server.error(400, "broken") if failing in server.text_of(body) else "Answer: B"
    )
    path = write_task(tmp_path, ["Easy", "Easy"])
    assert main(["amsbench", "--tqa", str(path), "--model", "m", "--base-url", server.url]) == 2
    printed = capsys.readouterr()
    assert "failed: broken" in printed.err and not printed.out
