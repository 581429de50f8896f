"""Samples grouped into trees, which are the unit of a training step."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from PIL import Image

from ..runtime.errors import UserError
from ..tasks.samples import Sample
from ..vlm.backbone import Backbone

# A file of questions shares no image, so it is cut into trees of about a diagram's weight.
_TEXT_SAMPLES_IN_A_TREE = 8


def grow_forest(samples: Sequence[Sample]) -> list[list[Sample]]:
    """One tree for each picture, in order of first appearance."""
    trees: dict[object, list[Sample]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for sample in samples:
        trees[sample.picture or (sample.diagram, seen[sample.diagram] // _TEXT_SAMPLES_IN_A_TREE)].append(
            sample
        )
        seen[sample.diagram] += sample.picture is None
    return list(trees.values())


def check_lengths(backbone: Backbone, samples: Sequence[Sample], new_tokens: int = 0) -> None:
    """Name a sample that is too long for the model before training starts, as nothing is ever truncated."""
    encoder, limit = backbone.encoder, backbone.context_length
    # A token is at least a byte, so few samples need tokenising; the factor covers other shapes of image.
    side = int((backbone.checkpoint.view.max_pixels or 1024**2) ** 0.5)
    safe = limit - new_tokens - 2 * len(encoder.root(Image.new("RGB", (side, side))).ids) - 32
    for sample in samples:
        if len((sample.prompt.text + sample.target).encode()) > safe:
            root = encoder.root(sample.picture and sample.picture.load())
            answer = new_tokens or len(encoder.answers([sample.target])[0])
            length = len(encoder.prompts(root, [sample.prompt.text])[0]) + answer
            if length > limit:
                raise UserError(
                    f"Sample {sample.id} has {length} tokens with its image and answer, and the model reads "
                    f"at most {limit}. Shorten or remove it, or lower model.max_pixels."
                )
