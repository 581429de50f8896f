"""Answering all Connection questions of each diagram: by shared-prefix decoding, and by `generate`."""

from workload import ANSWER_TOKENS, Measurement, Stopwatch, Workload, chat

from diagramnet.runtime import ranks
from diagramnet.tasks.samples import Sample
from diagramnet.vlm.backbone import Backbone, load_backbone
from diagramnet.vlm.interface import Query
from diagramnet.vlm.local import LocalModel


def decode_ours(work: Workload) -> Measurement:
    model = LocalModel(work.model)  # Its start-up check is the warm-up.
    assert model.backbone.shared_prefix
    model.backbone.placeholders.extend(model.backbone.model.generation_config.eos_token_id)  # Never chosen.
    watch = Stopwatch()
    for tree in work.trees:
        assert tree[0].picture
        model.answer(
            tree[0].picture.load(), [Query(s.prompt, ANSWER_TOKENS, constrained=False) for s in tree]
        )
    return watch.read()


def decode_baseline(work: Workload, batch_size: int, new_tokens: int = ANSWER_TOKENS) -> Measurement:
    backbone = load_backbone(work.model, device=ranks.device())
    backbone.model.to(backbone.device)
    _generate(backbone, work.trees[0][:1], 1, 2)
    watch = Stopwatch()
    for tree in work.trees:
        _generate(backbone, tree, batch_size, new_tokens)
    return watch.read()


def recognize_baseline(work: Workload, batch_size: int) -> Measurement:
    """The paper's way. It is handed the labelled boxes, so neither detection nor naming costs it anything."""
    return decode_baseline(work, batch_size, new_tokens=12)


def _generate(backbone: Backbone, tree: list[Sample], batch_size: int, new_tokens: int) -> None:
    assert tree[0].picture
    processor, image = backbone.encoder.processor, backbone.encoder.resize(tree[0].picture.load())
    for start in range(0, len(tree), batch_size):
        chats = [chat(sample) for sample in tree[start : start + batch_size]]
        inputs = processor(
            text=processor.apply_chat_template(chats, add_generation_prompt=True),
            images=[[image]] * len(chats),
            padding=True,
            padding_side="left",
            return_tensors="pt",
        ).to(backbone.device)
        tokens = backbone.model.generate(**inputs, min_new_tokens=new_tokens, max_new_tokens=new_tokens)
        processor.batch_decode(tokens[:, -new_tokens:])
