"""All that is particular to a model family. It imports no torch, as served models need the views too."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .view import View

if TYPE_CHECKING:
    from torch import Tensor

    from .encoding import Prefix


class Family:
    name: str
    view: View
    """How its published checkpoints write boxes, and our default pixel budget."""
    pixel_axis = 0
    """Along which the pixels of several images are joined."""
    takes_pointers = False
    trains_on_verl = False

    def fit_processor(self, image_processor: Any, view: View) -> None:
        """Store the pixel budget in the processor too, where servers and verl look for it."""
        raise NotImplementedError

    def speed_up(self, model: Any) -> None:
        """Replace slow parts of a loaded model by others that compute the same."""

    def positions(self, prefix: "Prefix", depths: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Position ids, [..., nodes], of the nodes at `depths` in a tree that starts with `prefix`."""
        return depths

    def kept_features(self, output: Any) -> "Tensor":
        """All that the language model needs of the tower's output for one image."""
        return output.pooler_output[0]  # [image tokens, hidden]

    def tower_output(self, features: Any) -> Any:
        """The inverse, for several images."""
        from transformers.modeling_outputs import BaseModelOutputWithPooling

        return BaseModelOutputWithPooling(pooler_output=features)


class Qwen25Vl(Family):
    name = "Qwen2.5-VL"
    view = View("pixels", max_pixels=1280 * 28 * 28, multiple=28)
    takes_pointers = True
    trains_on_verl = True

    def fit_processor(self, image_processor: Any, view: View) -> None:
        size = {"shortest_edge": view.min_pixels or view.multiple**2, "longest_edge": view.max_pixels}
        image_processor.size = type(image_processor.size)(**size)

    def speed_up(self, model: Any) -> None:
        conv = model.model.visual.patch_embed.proj
        conv.forward = partial(_embed_patches, conv)

    def positions(self, prefix: "Prefix", depths: np.ndarray, places: np.ndarray) -> np.ndarray:
        """A time, a row and a column. They are equal for text, which goes on from the image's largest."""
        if not prefix.has_image:
            return np.stack([depths] * 3)
        rows, columns = prefix.pixels["image_grid_thw"].numpy()[0, 1:] // 2  # Tokens merge 2 by 2 patches.
        start = prefix.token_types["mm_token_type_ids"].numpy().argmax()
        cell = depths - start
        as_text = np.where(cell < 0, depths, depths - rows * columns + max(rows, columns))  # [nodes]
        as_image = start + np.stack([0 * cell, cell // columns, cell % columns])  # [3, nodes]
        positions = np.where((cell >= 0) & (cell < rows * columns), as_image, as_text).astype(np.float32)
        # A pointer keeps its time, and takes the row and column of its place.
        pointing = places[:, 0] >= 0
        positions[1:, pointing] = (start + places[pointing, ::-1] * (rows, columns) - 0.5).T
        return positions  # [3, nodes]


def _embed_patches(conv: Any, patches: "Tensor") -> "Tensor":
    """The kernel covers a whole patch, which makes this a matrix product. Conv3d is far slower at it."""
    from torch.nn.functional import linear

    return linear(patches.flatten(1), conv.weight.flatten(1), conv.bias)  # [patches, hidden]


class Qwen3Vl(Qwen25Vl):
    """Its tower also feeds the first layers of the language model (DeepStack)."""

    name = "Qwen3-VL"
    view = View("thousandths", max_pixels=1280 * 32 * 32, multiple=32)
    trains_on_verl = False

    def kept_features(self, output: Any) -> "Tensor":
        from torch import stack

        levels = [output.pooler_output, *output.deepstack_features]
        return stack([level[0] for level in levels])  # [levels, image tokens, hidden]

    def tower_output(self, features: Any) -> Any:
        from transformers.models.qwen3_vl.modeling_qwen3_vl import BaseModelOutputWithDeepstackFeatures

        levels: Any = list(zip(*features, strict=True))
        return BaseModelOutputWithDeepstackFeatures(pooler_output=levels[0], deepstack_features=levels[1:])


class SmolVlm(Family):
    name = "SmolVLM"
    view = View("normalized", max_pixels=512 * 512, multiple=512)
    pixel_axis = 1  # Tiles, of which images have different numbers.

    def fit_processor(self, image_processor: Any, view: View) -> None:
        tiles = (view.max_pixels or 0) // view.multiple**2
        image_processor.do_image_splitting = tiles > 1
        image_processor.size = type(image_processor.size)(longest_edge=view.multiple * round(tiles**0.5))


QWEN_2_5_VL = "qwen2_5_vl"
FAMILIES: dict[str, Family] = {QWEN_2_5_VL: Qwen25Vl(), "qwen3_vl": Qwen3Vl(), "idefics3": SmolVlm()}
"""By the `model_type` of a checkpoint's config.json."""
