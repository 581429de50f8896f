import os

import pytest
from PIL import Image

from diagramnet.data.diagram import Box
from diagramnet.runtime.errors import UserError
from diagramnet.tasks.answers import parse_box
from diagramnet.tasks.config import PromptConfig
from diagramnet.tasks.prompts import Pointer, Prompt, listing_prompt
from diagramnet.vlm.checkpoint import write_manifest
from diagramnet.vlm.interface import GREEDY, Query, Sampling
from diagramnet.vlm.served import Endpoint
from diagramnet.vlm.served_model import open_served
from diagramnet.vlm.view import View


def opened(server, name):
    return open_served(Endpoint(str(name), server.url, retries=0, cache=None))


def request_of(server, model, sampling=GREEDY, adapter=None):
    server.script("PFD")
    assert model.answer(Image.new("RGB", (300, 100)), [Query(listing_prompt())], sampling, adapter) == [
        ["PFD"]
    ]
    return server.requests[-1]


@pytest.mark.parametrize("name", ["Qwen/Qwen2.5-VL-3B-Instruct", "qwen2.5vl:7b", "alias", "tuned"])
def test_qwen_2_5_speaks_pixels_of_the_picture_that_it_is_sent(scripted_server, name):
    scripted_server.models = [{"id": "alias", "root": "/m/Qwen2_5-VL"}, {"id": "tuned", "parent": "alias"}]
    model, _ = opened(scripted_server, name)
    request = request_of(scripted_server, model, Sampling(temperature=0.7))
    frame = model.view.frame((300, 100))
    assert (frame.format, frame.resized) == ("pixels", (308, 112))
    assert scripted_server.images_of(request)[0].size == frame.resized
    assert (request["repetition_penalty"], request["top_k"]) == (1, -1)


def test_qwen_3_speaks_corners_in_thousandths(scripted_server):
    frame = opened(scripted_server, "Qwen/Qwen3-VL-4B-Instruct")[0].view.frame((200, 100))
    assert frame.write(Box(20, 20, 100, 50)) == "[100,200,500,500]"
    assert frame.to_original(parse_box("[100,200,500,500]", frame.format)) == (20, 20, 100, 50)


def test_pointers_are_refused(scripted_server):
    prompt = Prompt("connection", "", "", pointers=(Pointer("1", 0.5, 0.5),))
    with pytest.raises(UserError, match="no server can"):
        opened(scripted_server, "gpt")[0].answer(None, [Query(prompt)])


def test_another_model_gets_only_the_standard_parameters(scripted_server):
    model, _ = opened(scripted_server, "gpt")
    assert model.view.box_format == "normalized"
    assert request_of(scripted_server, model).keys() == {"model", "messages", "max_tokens", "temperature"}


def test_a_server_that_rejects_the_penalty_is_asked_without_it(scripted_server):
    rejection = {"detail": "Unexpected fields in the request: {'repetition_penalty'}"}
    scripted_server.script(scripted_server.Response(422, rejection))
    request = request_of(scripted_server, opened(scripted_server, "Qwen2.5-VL")[0])
    assert "repetition_penalty" not in request and request["frequency_penalty"] == 0


@pytest.mark.parametrize(
    ("listed", "used"),
    [
        ({"id": "qa", "parent": "base"}, "qa"),
        ({"id": "pll_QA", "parent": "base"}, "pll_QA"),
        ({"id": "mine", "parent": "base", "root": "/gone/adapters/qa"}, "mine"),
        ({"id": "base:qa"}, "base:qa"),
        ({"id": "qa", "parent": "other"}, "base"),
        ({"id": "someone/legal-qa"}, "base"),
    ],
)
def test_an_adapter_serves_its_task_alone(scripted_server, listed, used):
    scripted_server.models = [{"id": "base"}, listed]
    model, _ = opened(scripted_server, "base")
    assert request_of(scripted_server, model, adapter="qa")["model"] == used
    assert request_of(scripted_server, model, adapter="connection")["model"] == "base"


def test_a_folder_of_adapters_needs_them_loaded_and_says_how_to_ask(scripted_server, tmp_path):
    base = tmp_path / "grpo"
    base.mkdir()
    write_manifest(tmp_path / "lora", View("pixels"), PromptConfig(neighbours=True), str(base), ("qa",))
    scripted_server.models = [{"id": "served", "root": str(base)}]
    with pytest.raises(UserError, match="--lora-modules qa="):
        opened(scripted_server, tmp_path / "lora")
    scripted_server.models += [{"id": "qa", "parent": "served", "root": str(tmp_path / "lora/adapters/qa")}]
    for name in (tmp_path / "lora", "served"):
        model, prompts = opened(scripted_server, name)
        assert (model.view.box_format, prompts.neighbours) == ("pixels", True)
        assert [request_of(scripted_server, model, adapter=a)["model"] for a in ("qa", None)] == [
            "qa",
            "served",
        ]


def test_other_weights_under_the_same_name_do_not_get_the_cached_replies(scripted_server, tmp_path):
    def calls():
        model, _ = open_served(Endpoint("mine", scripted_server.url))
        model.answer(None, [Query(listing_prompt())])
        return model.client.usage.calls

    scripted_server.respond = lambda body: "PFD"
    (tmp_path / "model.safetensors").touch()
    for root in ("someone/first", str(tmp_path)):
        scripted_server.models = [{"id": "mine", "root": root}]
        assert (calls(), calls()) == (1, 0)
    os.utime(tmp_path / "model.safetensors", (1, 1))
    assert calls() == 1
