import json
import shutil
from dataclasses import replace

import pytest
from fixtures.models import QUESTION, chain_samples, sharpen, stock_inputs

from diagramnet.data.diagram import Question
from diagramnet.runtime.errors import UserError
from diagramnet.tasks.prompts import Prompt, qa_prompt
from diagramnet.vlm.choosing import Request
from diagramnet.vlm.decoding import Inquiry, decode
from diagramnet.vlm.interface import Query, Sampling
from diagramnet.vlm.local import LocalModel


def load(config, **settings):
    model = LocalModel(replace(config, **settings))
    sharpen(model.backbone.model)
    return model


def ask(model, tree, sampling=None, constrained=False):
    # Answers end at different steps, so that branches are dropped from the cache on the way.
    queries = [Query(sample.prompt, 4 + 2 * i, constrained) for i, sample in enumerate(tree)]
    return model.answer(tree[0].picture and tree[0].picture.load(), queries, sampling or Sampling())


@pytest.mark.parametrize("family", ["tiny_qwen", "tiny_qwen3", "tiny_smolvlm", "tiny_llava"])
def test_greedy_answers_equal_those_of_generate_one_by_one(family, request, tiny_trees):
    model = load(request.getfixturevalue(family))
    backbone = model.backbone
    assert backbone.shared_prefix == (family != "tiny_llava")
    for tree in tiny_trees:
        expected = []
        for i, sample in enumerate(tree):
            inputs = stock_inputs(backbone, sample, answered=False).to(backbone.device)
            tokens = backbone.model.generate(
                **inputs, max_new_tokens=4 + 2 * i, do_sample=False, suppress_tokens=backbone.placeholders
            )
            expected.append([backbone.encoder.answer_text(tokens[0, inputs["input_ids"].shape[1] :])])
        assert ask(model, tree) == expected


@pytest.mark.parametrize("settings", [{"token_budget": 40}, {"shared_prefix": False}], ids=str)
def test_samples_do_not_depend_on_how_they_are_batched(tiny_model, tiny_trees, settings):
    sampling = Sampling(temperature=0.7, top_p=0.9, count=3, seed=5)
    answers = ask(load(tiny_model), tiny_trees[1], sampling)
    assert len({text for group in answers for text in group}) > len(answers)
    assert ask(load(tiny_model, **settings), tiny_trees[1], sampling) == answers


def test_diagrams_that_are_decoded_together_get_the_answers_that_they_get_alone(tiny_model, tiny_trees):
    model, rows = load(tiny_model), []

    def ask_twice(number):
        tree = tiny_trees[number % 3]
        return ask(model, tree, Sampling(0.7, count=3, seed=number)), ask(model, tree[:number])

    alone = [ask_twice(number) for number in range(1, 7)]
    model.backbone.model.lm_head.register_forward_hook(lambda _, inputs, logits: rows.append(len(logits)))
    assert model.map(ask_twice, range(1, 7), "asking") == alone
    assert max(rows) > 1


def test_an_error_for_one_diagram_ends_the_batch(tiny_qwen):
    model = LocalModel(tiny_qwen)

    def ask_why(times):
        return model.answer(None, [Query(Prompt("qa", "", "why " * (4 // times * 10_000 + 1)), 2)])

    with pytest.raises(ZeroDivisionError):
        model.map(ask_why, [5, 0, 5], "asking")
    with pytest.raises(UserError, match="reads at most"):
        model.map(ask_why, [5, 1, 5], "asking")


def test_connection_answers_name_only_other_components(tiny_model, tmp_path):
    tree = [s for s in chain_samples(tmp_path, "long", (400, 90), 12) if s.task == "connection"]
    queries = [Query(sample.prompt, 40) for sample in tree]
    groups = LocalModel(tiny_model).answer(tree[0].picture.load(), queries, Sampling(1.0, count=4))
    for sample, group in zip(tree, groups, strict=True):
        for named in (text.split(",") for text in group):
            assert set(named) <= set(sample.prompt.choices)
            assert len(set(named)) == len(named)
    assert any("," in text for group in groups for text in group)


def test_answers_to_questions_keep_to_their_form(tiny_model):
    questions = [QUESTION, Question("fill_in_the_blank", "What is the gain?")]
    queries = [Query(qa_prompt(question, reason=False), 12) for question in questions]
    choices, blanks = LocalModel(tiny_model).answer(None, queries, Sampling(1.0, count=16))
    assert set(choices) == {"Answer: A", "Answer: B"}
    assert all(text.startswith("Answer:") for text in blanks)


def test_image_placeholders_are_never_sampled(tiny_model):
    backbone = LocalModel(tiny_model).backbone

    def favour_placeholders(module, inputs, logits):
        logits[..., backbone.placeholders] += 100

    backbone.model.lm_head.register_forward_hook(favour_placeholders)
    request = Request(backbone.encoder.branch(backbone.blank, Prompt("qa", "", "?")), 4)
    [[answers]] = decode(backbone, [Inquiry(backbone.blank, [request])], Sampling(1.0, count=4))
    assert backbone.model.config.image_token_id in backbone.placeholders
    assert not {token for answer in answers for token in answer} & set(backbone.placeholders)


@pytest.mark.parametrize("shared_prefix", [True, False])
def test_a_checkpoints_own_sampling_settings_are_ignored(tiny_qwen, tiny_trees, tmp_path, shared_prefix):
    folder = shutil.copytree(tiny_qwen.name, tmp_path / "model")
    habits = {"do_sample": True, "top_k": 1, "repetition_penalty": 5.0}
    (folder / "generation_config.json").write_text(json.dumps(habits))
    sampling = Sampling(1.0, count=4)
    answers = ask(load(tiny_qwen, name=str(folder), shared_prefix=shared_prefix), tiny_trees[2], sampling)
    assert answers == ask(load(tiny_qwen), tiny_trees[2], sampling)
    assert len(set(answers[0])) > 1


def test_an_image_is_encoded_once_for_all_its_questions(tiny_qwen, tiny_trees):
    model, calls = load(tiny_qwen, token_budget=40), []
    model.backbone.model.model.visual.register_forward_hook(lambda *_: calls.append(1))
    first = ask(model, tiny_trees[0])
    assert ask(model, tiny_trees[0]) == first
    assert len(calls) == 1


def test_a_prompt_beyond_the_context_is_refused(tiny_qwen):
    with pytest.raises(UserError, match="reads at most 32768"):
        LocalModel(tiny_qwen).answer(None, [Query(Prompt("qa", "", "why " * 40_000))])
