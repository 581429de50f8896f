"""Served models that think before they answer."""

import pytest

from diagramnet.vlm.served import Chat, Client, Endpoint, Reply
from diagramnet.vlm.token_limit import THINKING_TOKENS

PROMPT_TOKENS = 10


@pytest.fixture
def client(scripted_server):
    return Client(Endpoint("model", scripted_server.url, retries=0))


def limits(server):
    return [request["max_tokens"] for request in server.requests]


def serve_thinker(server, needs, fits=10**6, too_long="", cut_off=None):
    def respond(body):
        if body["max_tokens"] > fits:
            return server.error(400, too_long.format(context=fits + PROMPT_TOKENS, asked=body["max_tokens"]))
        if body["max_tokens"] < needs:
            return cut_off or server.reply("", finish_reason="length")
        return "It leads to the mixer.</think>2"

    server.respond = respond


@pytest.mark.parametrize(
    "content",
    [
        "<think>Answer: LNA?\nNo.</think>\n\nMixer",
        "The template opened this.</think>Mixer",
        "<think>One.</think><THINK>Two.</THINK> Mixer",
        "Mixer <thinking>On second thoughts",
        "[THINK]Hm.[/THINK]Mixer",
        "◁think▷Hm.◁/think▷Mixer",
        "<think>Hm.</think><answer><|begin_of_box|>Mixer<|end_of_box|></answer>",
        [{"type": "text", "text": "Mi"}, {"type": "text", "text": "xer"}],
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
            {"type": "text", "text": "Mixer"},
        ],
        [{"type": "reasoning", "text": "Hm."}, "Mixer"],
    ],
)
def test_only_the_answer_is_read(scripted_server, client, content):
    scripted_server.script(scripted_server.reply(content))
    assert client.chat(Chat(["Name it."])) == Reply("Mixer")


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("<think>Answer: A, or perhaps", "empty"),
        ([{"type": "refusal", "refusal": "No."}], "refused"),
        ([{"type": "text", "text": 3}], "failed"),
    ],
)
def test_thinking_alone_is_no_answer(scripted_server, client, content, problem):
    scripted_server.script(scripted_server.reply(content))
    reply = client.chat(Chat(["Name it."]))
    assert (reply.text, reply.problem) == ("", problem)


def test_a_tag_that_json_quotes_stays(scripted_server, client):
    scripted_server.script('<think>Hm.</think>{"label": "strips <think> and </think>"}')
    assert client.chat(Chat(["Draw it."])).text == '{"label": "strips <think> and </think>"}'


@pytest.mark.parametrize(
    "make",
    [
        lambda server: server.reply(None, finish_reason="length"),
        lambda server: server.reply("<think>The wire from", finish_reason="length"),
        lambda server: server.reply("<think>Short.</think>1,", finish_reason="length"),
        lambda server: server.error(
            400, "Could not finish, as max_tokens or model output limit was reached."
        ),
    ],
)
def test_thinking_gets_room_and_later_requests_get_it_at_once(scripted_server, client, make):
    serve_thinker(scripted_server, 900, cut_off=make(scripted_server))
    assert [client.chat(Chat([text], max_tokens=40)).text for text in "ab"] == ["2", "2"]
    assert limits(scripted_server) == [40, 40 + THINKING_TOKENS, 40 + THINKING_TOKENS]


def test_unmarked_thinking_gets_room_where_a_whole_reply_is_needed(scripted_server, client):
    prose = scripted_server.reply("Okay, so I need to look at the", finish_reason="length")
    serve_thinker(scripted_server, 900, cut_off=prose)
    assert client.chat(Chat(["a"], max_tokens=40)).problem == "cut off"
    assert client.chat(Chat(["b"], max_tokens=40, whole=True)).text == "2"


def test_a_model_that_does_not_think_keeps_the_callers_limit(scripted_server, client):
    scripted_server.script("0", scripted_server.reply("It is a long way to the", finish_reason="length"))
    problems = [client.chat(Chat([text], max_tokens=40, whole=True)).problem for text in "ab"]
    assert (problems, limits(scripted_server)) == ([None, "cut off"], [40, 40])


@pytest.mark.parametrize(("needs", "fits"), [(41, 100), (300, 4000), (5500, 6000), (15000, 16000)])
@pytest.mark.parametrize(
    "too_long",
    [
        "The maximum context length is {context} tokens, but you asked for {asked}.",
        "max_tokens is too large.",
        "Bad value of max_tokens.",
        "Bad request.",
    ],
)
def test_the_room_shrinks_to_the_context(scripted_server, client, needs, fits, too_long):
    serve_thinker(scripted_server, needs, fits, too_long)
    assert client.chat(Chat(["a"], max_tokens=40)).text == "2"
    first = len(scripted_server.requests)
    assert first == 3 if "context" in too_long else first <= 11
    assert client.chat(Chat(["b"], max_tokens=40)).text == "2"
    assert (len(scripted_server.requests), client.usage.failed) == (first + 1, 0)


def test_the_callers_own_limit_shrinks_too(scripted_server, client):
    serve_thinker(scripted_server, 100, 3000, "This exceeds the context window.")
    assert client.chat(Chat(["a"], max_tokens=4096)).text == "2"


@pytest.mark.parametrize(("fits", "problem"), [(10**6, "cut off"), (3000, "cut off"), (0, "failed")])
def test_the_search_ends(scripted_server, client, fits, problem):
    serve_thinker(scripted_server, 10**6, fits, "This exceeds the context window.")
    assert client.chat(Chat(["a"])).problem == problem
    assert len(scripted_server.requests) <= 10
