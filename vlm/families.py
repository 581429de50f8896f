"""All that is particular to a model family. It imports no torch, as served models need the views too."""

from typing import TYPE_CHECKING, Any

from .view import View

if TYPE_CHECKING:
    from torch import Tensor

    from .encoding import Prefix


class Family:
    name: str
    view: View
    """How its published checkpoints write boxes, and our default pixel budget."""
    trains_on_verl = False

    def fit_processor(self, image_processor: Any, view: View) -> None:
        """Store the pixel budget in the processor too, where servers and verl look for it."""
        raise NotImplementedError

    def positions(self, model: Any, prefix: "Prefix", depths: "Tensor") -> "Tensor":
        """Position ids for one sequence, whose tokens lie at `depths` in a tree that starts with `prefix`."""
        return depths[None]  # [1, tokens]


class Qwen25Vl(Family):
    name = "Qwen2.5-VL"
    view = View("pixels", max_pixels=1280 * 28 * 28, multiple=28)
    trains_on_verl = True

    def fit_processor(self, image_processor: Any, view: View) -> None:
        size = {"shortest_edge": view.multiple**2, "longest_edge": view.max_pixels}
        image_processor.size = type(image_processor.size)(**size)

    def positions(self, model: Any, prefix: "Prefix", depths: "Tensor") -> "Tensor":
        if not prefix.has_image:
            return depths.expand(3, 1, -1)
        # Image tokens have a time, a row and a column. Text goes on from the largest of those.
        within_prefix, _ = model.model.get_rope_index(  # [3, 1, prefix tokens]
            depths.new_tensor([prefix.ids]),
            prefix.token_types["mm_token_type_ids"],
            prefix.pixels["image_grid_thw"],
        )
        last = len(prefix.ids) - 1
        return within_prefix[..., depths.clamp(max=last)] + (depths - last).clamp(min=0)  # [3, 1, tokens]


class SmolVlm(Family):
    name = "SmolVLM"
    view = View("normalized", max_pixels=512 * 512, multiple=512)

    def fit_processor(self, image_processor: Any, view: View) -> None:
        tiles = (view.max_pixels or 0) // view.multiple**2
        image_processor.do_image_splitting = tiles > 1
        image_processor.size = type(image_processor.size)(longest_edge=view.multiple * round(tiles**0.5))


QWEN_2_5_VL = "qwen2_5_vl"
FAMILIES: dict[str, Family] = {QWEN_2_5_VL: Qwen25Vl(), "idefics3": SmolVlm()}
"""By the `model_type` of a checkpoint's config.json."""
