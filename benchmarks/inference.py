"""Answering all Connection questions of the diagrams: by shared-prefix decoding, and by `generate`."""

from typing import Any

from workload import ANSWER_TOKENS, Measurement, Workload, chat, timed

from diagramnet.runtime import ranks
from diagramnet.tasks.samples import Sample
from diagramnet.vlm.backbone import Backbone, load_backbone
from diagramnet.vlm.interface import Query
from diagramnet.vlm.local import LocalModel


def decode_ours(work: Workload) -> Measurement:
    model = LocalModel(work.model)  # Its start-up check is the warm-up.
    assert model.backbone.shared_prefix
    model.backbone.placeholders.extend(model.backbone.model.generation_config.eos_token_id)  # Never chosen.

    def ask(tree: list[Sample]) -> object:
        assert tree[0].picture
        queries = [Query(sample.prompt, ANSWER_TOKENS, constrained=False) for sample in tree]
        return model.answer(tree[0].picture.load(), queries)

    def run() -> None:
        model._recent.clear()  # Or a second run would skip the vision tower.
        model.map(ask, work.trees, "decoding")

    return timed(work, run)


def decode_baseline(work: Workload, batch_size: int, new_tokens: int = ANSWER_TOKENS) -> Measurement:
    backbone = stock_backbone(work, device=ranks.device())
    backbone.model.to(backbone.device)
    _generate(backbone, work.samples[:1], 1, 2)
    return timed(work, lambda: _generate(backbone, work.samples, batch_size, new_tokens))


def recognize_baseline(work: Workload, batch_size: int) -> Measurement:
    """The paper's way. It is handed the labelled boxes, so neither detection nor naming costs it anything."""
    return decode_baseline(work, batch_size, new_tokens=12)


def stock_backbone(work: Workload, **options: Any) -> Backbone:
    """With transformers' own layers and attention."""
    backbone = load_backbone(work.model, **options)
    ours = backbone.model
    backbone.model = type(ours).from_pretrained(backbone.checkpoint.weights, dtype=ours.dtype)
    backbone.model.generation_config = ours.generation_config
    return backbone


def _generate(backbone: Backbone, samples: list[Sample], batch_size: int, new_tokens: int) -> None:
    processor = backbone.encoder.processor
    pictures = {sample.picture for sample in samples}
    images = {picture: backbone.encoder.resize(picture.load()) for picture in pictures if picture}
    for start in range(0, len(samples), batch_size):
        batch = samples[start : start + batch_size]
        inputs = processor(
            text=processor.apply_chat_template(list(map(chat, batch)), add_generation_prompt=True),
            images=[[images[sample.picture]] for sample in batch],
            padding=True,
            padding_side="left",
            return_tensors="pt",
        ).to(backbone.device)
        tokens = backbone.model.generate(**inputs, min_new_tokens=new_tokens, max_new_tokens=new_tokens)
        processor.batch_decode(tokens[:, -new_tokens:])
