"""From samples to the trees of a training step, and from those to its forward passes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from ...runtime.errors import UserError
from ...tasks.prompts import Task
from ...tasks.samples import Sample
from ...vlm.backbone import Backbone
from ...vlm.encoding import Branch, Prefix
from ...vlm.tree import Tree, pack

# A file of questions shares no image, so it is cut into trees of about a diagram's weight.
_TEXT_SAMPLES_IN_A_TREE = 8


@dataclass(frozen=True)
class WeightedAnswer:
    task: Task
    branch: Branch
    weight: float
    """Its factor in the loss: a task's weight in SFT, and that times the advantage in GRPO."""
    sampled_log_probs: Sequence[float] = ()
    """Of its tokens, if a sampler other than the policy itself drew them."""


@dataclass(frozen=True)
class MicroBatch:
    """One forward and backward pass. An idle one counts for nothing, and keeps a rank in step."""

    trees: list[Tree]
    answers: list[WeightedAnswer]
    """One for each of the trees' branches in turn."""
    idle: bool = False


def micro_batches(
    backbone: Backbone, prefixes: Sequence[Prefix], answers: Sequence[Sequence[WeightedAnswer]]
) -> list[MicroBatch]:
    """`answers` has a list for each prefix."""
    trees = [Tree(prefix, [one.branch for one in own]) for prefix, own in zip(prefixes, answers, strict=True)]
    return [
        MicroBatch(batch.trees, [answers[tree][index] for tree, index in batch.sources])
        for batch in pack(trees, backbone.token_budget, backbone.shared_prefix)
    ]


def idle_batch(backbone: Backbone) -> MicroBatch:
    prefix = backbone.encoder.prefix(None)
    branch = Branch([*prefix.ids, backbone.encoder.end], [backbone.encoder.end])
    return MicroBatch([Tree(prefix, [branch])], [WeightedAnswer("qa", branch, 0.0)], idle=True)


def group_by_picture(samples: Sequence[Sample]) -> list[list[Sample]]:
    """One tree for each picture, in order of first appearance."""
    trees: dict[object, list[Sample]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for sample in samples:
        text_tree = (sample.diagram, seen[sample.diagram] // _TEXT_SAMPLES_IN_A_TREE)
        trees[sample.picture or text_tree].append(sample)
        seen[sample.diagram] += sample.picture is None
    return list(trees.values())


def check_lengths(backbone: Backbone, samples: Sequence[Sample], new_tokens: int = 0) -> None:
    """Name a sample that is too long for the model before training starts, as nothing is ever truncated."""
    encoder = backbone.encoder
    limit = backbone.context_length
    # A token is at least a byte, so few samples need tokenising; the factor covers other shapes of image.
    side = int((backbone.checkpoint.view.max_pixels or 1024**2) ** 0.5)
    safe = limit - new_tokens - 2 * len(encoder.prefix(Image.new("RGB", (side, side))).ids) - 32
    for sample in samples:
        if len((sample.prompt.text + sample.target).encode()) > safe:
            prefix = encoder.prefix(sample.picture and sample.picture.load())
            branch = encoder.branch(prefix, sample.prompt, sample.target)
            length = len(branch.prompt) + (new_tokens or len(branch.answer))
            if length > limit:
                raise UserError(
                    f"Sample {sample.id} has {length} tokens with its image and answer, and the model reads "
                    f"at most {limit}. Shorten or remove it, or lower model.max_pixels."
                )
