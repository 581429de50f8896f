import io
import json
import socket
from dataclasses import asdict

import pytest
from PIL import Image

from diagramnet.runtime.errors import UserError
from diagramnet.vlm.served import Chat, Client, Endpoint, Reply
from diagramnet.vlm.server_errors import ServerRefusal

HELLO = Chat(["hello"])


def connect(server, **options):
    return Client(Endpoint("model", server.url, **{"retries": 1, **options}))


def test_sends_pictures_and_text_in_order_and_counts_tokens(scripted_server):
    scripted_server.script("a red square")
    client = connect(scripted_server)
    reply = client.chat(Chat([Image.new("RGB", (8, 6), "red"), "What is it?"], system="Be brief."))
    (request,) = scripted_server.requests
    assert reply == Reply("a red square")
    assert request["messages"][0] == {"role": "system", "content": "Be brief."}
    assert [part["type"] for part in request["messages"][1]["content"]] == ["image_url", "text"]
    assert scripted_server.images_of(request)[0].getpixel((0, 0)) == (255, 0, 0)
    assert (client.usage.calls, client.usage.prompt_tokens, client.usage.completion_tokens) == (1, 10, 3)


def test_a_rerun_costs_nothing_but_another_sample_is_asked(scripted_server):
    scripted_server.script("first", "second")
    connect(scripted_server).chat(HELLO)
    rerun = connect(scripted_server)
    assert rerun.chat(HELLO).text == "first"
    assert (rerun.usage.calls, rerun.usage.cached) == (0, 1)
    assert rerun.chat(Chat(["hello"], sample=1)).text == "second"


def test_concurrency_is_bounded_and_order_kept(scripted_server):
    scripted_server.respond = lambda body: scripted_server.reply(scripted_server.text_of(body), delay=0.03)
    texts = [str(number) for number in range(12)]
    replies = connect(scripted_server, concurrency=3).chat_all([Chat([text]) for text in texts])
    assert [reply.text for reply in replies] == texts
    assert scripted_server.most_at_once <= 3


def test_rate_limits_are_retried_and_failures_not_cached(scripted_server):
    busy = scripted_server.error(429, "slow down")
    scripted_server.script(busy, busy, busy, "at last")
    client = connect(scripted_server)
    assert client.chat(HELLO).problem == "failed"
    assert client.chat(HELLO) == Reply("at last")
    assert (client.usage.calls, client.usage.failed) == (1, 1)


def test_a_time_out_costs_one_reply(scripted_server):
    scripted_server.script(scripted_server.reply("late", delay=0.5))
    reply = connect(scripted_server, timeout=0.05, retries=0).chat(HELLO)
    assert (reply.problem, reply.detail) == ("failed", "Request timed out.")


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda server: server.reply(None, refusal="I can't help with that."), "refused"),
        (lambda server: server.reply("", finish_reason="content_filter"), "refused"),
        (lambda server: server.error(400, "blocked", code="content_filter"), "refused"),
        (lambda server: server.reply(" \n"), "empty"),
        (lambda server: server.reply("[1, 2", finish_reason="length"), "cut off"),
        (lambda server: server.error(400, "the image is too large"), "failed"),
        (lambda server: server.Response(body={"choices": []}), "failed"),
        (lambda server: server.Response(body={"error": "upstream is down"}), "failed"),
        (lambda server: server.Response(body=b'{"choices": [{"mess'), "failed"),
        (lambda server: server.Response(body=b"<html>", headers={"content-type": "text/html"}), "failed"),
    ],
)
def test_bad_replies_are_named(scripted_server, make, problem):
    scripted_server.script(make(scripted_server))
    assert connect(scripted_server).chat(HELLO).problem == problem


def test_rejected_parameters_are_dropped_or_renamed_once(scripted_server):
    def strict(body):
        if "max_tokens" in body:
            return scripted_server.error(400, "Use 'max_completion_tokens' instead.", param="max_tokens")
        if "temperature" in body:
            return scripted_server.error(400, "'temperature' does not support 0 with this model.")
        return "fine"

    scripted_server.respond = strict
    client = connect(scripted_server)
    assert [client.chat(Chat([text], max_tokens=7)).text for text in "ab"] == ["fine", "fine"]
    assert len(scripted_server.requests) == 4
    assert scripted_server.requests[-1]["max_completion_tokens"] == 7


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (400, [{"error": {"message": "API key expired. Please renew the API key."}}], "needs a key"),
        (400, {"code": "invalid argument", "error": "Incorrect API key provided"}, "needs a key"),
        (400, {"error": {"message": "Your credit balance is too low."}}, "no credit"),
        (
            400,
            {"error": {"message": "Hard limit reached", "code": "billing_hard_limit_reached"}},
            "no credit",
        ),
        (402, {"error": {"message": "This needs more credits, or fewer max_tokens."}}, "no credit"),
        (200, {"error": {"message": "Top up your account", "code": 402}}, "no credit"),
        (429, {"error": {"message": "Check your plan.", "code": "insufficient_quota"}}, "or quota"),
        (429, [{"error": {"message": "Quota of RequestsPerDay used. Please retry in 9s."}}], "or quota"),
        (400, {"error": {"message": "big/model is not a valid model ID"}}, "does not serve"),
    ],
)
def test_what_no_request_can_survive_stops_with_the_servers_reason(scripted_server, status, body, cause):
    scripted_server.respond = lambda _: scripted_server.Response(status, json.dumps(body).encode())
    with pytest.raises(ServerRefusal, match=cause) as error:
        connect(scripted_server, retries=0).chat(HELLO)
    assert f'"{str(error.value).partition(": ")[2]}"' in json.dumps(body)


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (429, "Rate limit reached. Please try again in 20s, or raise it at /account/billing."),
        (429, "Quota exceeded for requests per minute."),
        (403, "Your input was flagged by moderation."),
        (500, "KeyError in quota.py"),
    ],
)
def test_what_may_pass_costs_one_reply(scripted_server, status, message):
    scripted_server.script(scripted_server.error(status, message))
    assert connect(scripted_server, retries=0).chat(HELLO).detail == message


def test_there_is_no_score_after_a_failed_call_or_without_an_answer(scripted_server):
    scripted_server.script("", "fine", scripted_server.Response(body={"choices": []}))
    client = connect(scripted_server, cache=None)
    client.chat(HELLO)
    with pytest.raises(UserError, match="gave an answer: the reply holds no text"):
        client.check_scorable()
    client.chat(HELLO)
    client.check_scorable()
    client.chat(HELLO)
    with pytest.raises(UserError, match=r"1 of the calls .* not a chat completion"):
        client.check_scorable()


def test_the_key_goes_in_the_header_and_nowhere_else(scripted_server, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    scripted_server.script(
        "fine", scripted_server.error(400, "bad sk-secret"), scripted_server.error(401, "wrong sk-secret")
    )
    client = connect(scripted_server, cache=str(tmp_path))
    replies = [client.chat(Chat([text])) for text in "ab"]
    with pytest.raises(UserError, match="OPENAI_API_KEY was not accepted") as error:
        client.chat(HELLO)
    assert scripted_server.request_headers[0]["authorization"] == "Bearer sk-secret"
    cached = [file.read_text() for file in tmp_path.iterdir()]
    assert cached and "sk-secret" not in str([replies, error.value, asdict(client.endpoint), cached])


def test_a_wrong_model_or_address_stops_the_run(scripted_server):
    scripted_server.script(scripted_server.error(404, "no such model"))
    with pytest.raises(UserError, match="does not serve model"):
        connect(scripted_server).chat(HELLO)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="cannot connect"):
            Client(Endpoint("model", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", retries=0)).chat(HELLO)


@pytest.mark.parametrize("url", ["", None, "localhost:8000", "http://me:secret@localhost/v1"])
def test_there_is_no_default_endpoint_and_no_key_in_one(url):
    with pytest.raises(UserError, match="base URL") as error:
        Endpoint("model", url)
    assert "secret" not in str(error.value)


def test_draws_a_picture_once(scripted_server):
    rejection = scripted_server.error(400, "Unknown parameter", param="response_format")
    scripted_server.script(rejection, Image.new("RGB", (5, 4)))
    client = connect(scripted_server)
    picture = client.draw("a figure", size="1024x1024")
    assert Image.open(io.BytesIO(picture.content)).size == (5, 4)
    assert client.draw("a figure", size="1024x1024") == picture
    assert (client.usage.calls, client.usage.cached) == (1, 1)


def test_a_link_is_not_a_picture(scripted_server):
    scripted_server.script(scripted_server.Response(body={"data": [{"url": scripted_server.url}]}))
    assert connect(scripted_server).draw("a figure").problem == "empty"


@pytest.mark.slow
def test_a_real_server_sees_the_picture(real_server):
    client = Client(Endpoint(real_server.model, real_server.url))
    red = Image.new("RGB", (64, 64), "red")
    colour = client.chat(Chat([red, "What colour is this? Answer in one word."], max_tokens=8))
    story = client.chat(Chat(["Tell me a long story."], max_tokens=3))
    assert "red" in colour.text.lower()
    assert story.problem == "cut off"
    assert client.usage.calls == 2 and client.usage.prompt_tokens > 64
