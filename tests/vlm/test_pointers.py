"""A pointer gives a token the row and column of a place in the picture."""

from dataclasses import replace

import pytest
import torch
from fixtures.models import chain_samples, sharpen

from diagramnet.runtime.errors import UserError
from diagramnet.tasks.prompts import Pointer, Prompt
from diagramnet.tasks.samples import Sample
from diagramnet.vlm.backbone import load_backbone
from diagramnet.vlm.inputs import tree_inputs
from diagramnet.vlm.interface import Query
from diagramnet.vlm.local import LocalModel
from diagramnet.vlm.scoring import score
from diagramnet.vlm.tree import Tree


@pytest.fixture
def samples(tmp_path):
    every = chain_samples(tmp_path, "long", (224, 56), 12, pointers=True)
    return [sample for sample in every if sample.task == "connection"]


@pytest.fixture(params=["tiny_qwen", "tiny_qwen3"])
def qwen(request):
    return request.getfixturevalue(request.param)


def test_a_pointer_and_its_answer_stand_at_the_image_token_under_them(qwen):
    backbone = load_backbone(qwen)
    prefix = backbone.blank  # Two tokens by two.
    prompt = Prompt("connection", "Wires:", "?", pointers=(Pointer("1", 0.75, 0.25),))
    branch = backbone.encoder.branch(prefix, prompt, "2,3")
    inputs = tree_inputs(backbone, [Tree(prefix, [branch])]).tensors
    positions = inputs["position_ids"][:, 0].T
    top_right = positions[inputs["input_ids"][0] == backbone.model.config.image_token_id][1]
    pointing = positions[len(branch.prompt) - len(branch.places) :]
    assert len(pointing) > 4
    assert (pointing[:, 1:] == top_right[1:]).all()
    assert (pointing[:, 0].diff() == 1).all()


def test_decoding_places_answers_as_training_does(qwen, samples):
    model = LocalModel(qwen)
    backbone = model.backbone
    sharpen(backbone.model)
    chosen = []
    backbone.model.lm_head.register_forward_hook(lambda _, inputs, logits: chosen.append(logits[0, -1]))
    sample = samples[10]
    model.answer(sample.picture.load(), [Query(sample.prompt, 4, constrained=False)])
    logits = torch.stack(chosen)
    answer = logits.index_fill(1, torch.tensor(backbone.placeholders), -torch.inf).argmax(1)

    prefix = backbone.encoder.prefix(sample.picture.load())
    branches = [backbone.encoder.branch(prefix, s.prompt)._replace(answer=answer.tolist()) for s in samples]
    scored = score(backbone, backbone.model, [Tree(prefix, branches)]).log_probs
    torch.testing.assert_close(
        scored[10], logits.log_softmax(1)[range(len(answer)), answer], atol=1e-4, rtol=0
    )
    assert not torch.allclose(scored[10], scored[0], atol=1e-3)


def test_a_stored_sample_keeps_its_pointers(samples):
    assert Sample.from_json(samples[0].to_json()) == samples[0]


def test_a_model_that_cannot_place_tokens_refuses(tiny_smolvlm, tiny_qwen, samples):
    for config in (tiny_smolvlm, replace(tiny_qwen, shared_prefix=False)):
        with pytest.raises(UserError, match="needs a Qwen model"):
            LocalModel(config).answer(samples[0].picture.load(), [Query(samples[0].prompt)])
