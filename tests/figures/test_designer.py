import json

import pytest
from filelock import FileLock
from PIL import Image

from diagramnet.figures.contract import Design
from diagramnet.figures.learning import designer
from diagramnet.figures.learning.asking import parse_reply
from diagramnet.figures.learning.critic import resolve
from diagramnet.figures.source import read_source
from diagramnet.figures.validator import find_problems, read_contract
from diagramnet.runtime.errors import UserError


@pytest.fixture
def draw(figures, papers, tmp_path):
    return lambda *options, status=0: figures(
        "draw", papers[0], "--out", tmp_path / "run", *options, status=status
    )


def account(tmp_path):
    return json.loads((tmp_path / "run" / "account.json").read_text())


def test_an_unbound_decision_is_repaired_before_it_is_drawn(figures, model, rap, examples, tmp_path):
    good = rap.model_dump(mode="json", include={"title", "nodes", "edges"})
    bad = good | {"edges": [edge for edge in good["edges"] if "skip" not in (edge["label"] or "")]}
    model.server.script(json.dumps(bad), f"Here it is {{fixed}}:\n```json\n{json.dumps(good)}\n```")
    printed = figures("draw", examples / "rap.txt", "--out", tmp_path / "run", *model.options)
    assert "decision 'terminal' has 0 routes guarded by true" in model.server.text_of(
        model.server.requests[1]
    )
    assert "# Conditions and loops" in model.server.requests[0]["messages"][0]["content"]
    assert read_contract(tmp_path / "run/figures/method/contract.json") == rap and "figure.pdf" in printed
    assert account(tmp_path).items() >= {"text_calls": 2, "repairs": 1, "input_tokens": 20}.items()


def test_the_example_that_the_designer_is_shown_is_valid(papers):
    example = parse_reply(Design, designer._CONTRACT_TASK)
    assert find_problems(designer.bind(example, read_source(papers[0]))) == []


def test_a_long_prompt_gets_one_repair(draw, model, prose, tmp_path):
    model.server.script("x" * 12_001, "y" * 12_000)
    draw(*prose)
    assert "12,001 characters" in model.server.text_of(model.server.requests[1])
    assert [body["prompt"] for body in model.requests("image")] == ["y" * 12_000]


def test_a_second_bad_reply_stops_the_run_and_a_rerun_asks_afresh(draw, model, tmp_path):
    model.server.script("no JSON here", model.server.reply("{", finish_reason="length"))
    assert "even after a repair:\n  - cut off" in draw(*model.options, status=2)
    assert len(model.server.requests) == 2 and not (tmp_path / "run" / "figures").exists()
    draw(*model.options)
    assert account(tmp_path)["text_calls"] == len(model.server.requests) == 3


def test_an_image_model_gets_the_compiled_contract(figures, model, examples, tmp_path):
    options = ("--image-model", "painter", "--base-url", model.server.url)
    figures("draw", examples / "rap.json", "--out", tmp_path, *options)
    assert [body["prompt"] for body in model.server.requests] == [figures("compile", examples / "rap.json")]
    assert Image.open(tmp_path / "figures/method/figure.png").size == (60, 40)


def test_the_text_key_is_not_sent_to_another_image_server(draw, model, prose, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    draw(*prose, "--image-base-url", model.server.url.replace("/v1", "/other"))
    assert ["secret" in headers["authorization"] for headers in model.server.request_headers] == [True, False]


def test_server_failures_are_retried_and_counted(draw, model, prose, tmp_path):
    model.server.script(*[model.server.error(500, "busy")] * 4)
    assert "keeps failing" in draw(*prose, status=2)
    draw(*prose)
    assert account(tmp_path).items() >= {"text_calls": 5, "image_calls": 1, "lost_calls": 4}.items()


def test_a_mistyped_model_can_be_corrected_but_a_paid_run_is_frozen(draw, model, prose):
    model.server.script(model.server.error(404, "no such model"))
    assert "does not serve typo" in draw(*prose, "--model", "typo", status=2)
    draw(*prose)
    assert "started with other model" in draw(*prose, "--model", "another", status=2)


def test_a_folder_in_use_is_left_alone(draw, prose, tmp_path):
    with FileLock(tmp_path / "run" / ".lock"):
        assert "another run" in draw(*prose, status=2)
    (tmp_path / "run" / "thesis.tex").touch()
    assert "holds other files" in draw(*prose, status=2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"blocks": []}, "at least 1"),
        ({"blocks": ["p1-b1"] * 4}, "at most 3"),
        ({"blocks": ["p7-b1"]}, "not a block of the paper"),
        ({"region": " "}, "region"),
    ],
)
def test_a_finding_needs_a_region_and_real_passages(papers, change, message):
    finding = {"region": "left", "problem": "reversed", "blocks": ["p1-b1"]} | change
    with pytest.raises(UserError, match=message):
        resolve(json.dumps({"findings": [finding]}), read_source(papers[0]))
