"""The little that prefix sharing must know about a model family."""

from typing import Any, Protocol

import torch

from .encoding import Root
from .view import View


class Family(Protocol):
    def fit_processor(self, image_processor: Any, view: View) -> None:
        """Store the pixel budget in the processor too, where servers and verl look for it."""
        ...

    def positions(self, model: Any, root: Root, depths: torch.Tensor) -> torch.Tensor:
        """Position ids for one sequence, whose tokens lie at `depths` in a tree that starts with `root`."""
        ...


class Qwen25Vl:
    def fit_processor(self, image_processor: Any, view: View) -> None:
        size = {"shortest_edge": view.multiple**2, "longest_edge": view.max_pixels}
        image_processor.size = type(image_processor.size)(**size)

    def positions(self, model: Any, root: Root, depths: torch.Tensor) -> torch.Tensor:
        if not root.has_image:
            return depths.expand(3, 1, -1)
        # Image tokens have a time, a row and a column. Text goes on from the largest of those.
        within_root, _ = model.model.get_rope_index(
            torch.tensor([root.ids]), root.token_types["mm_token_type_ids"], root.pixels["image_grid_thw"]
        )
        last = len(root.ids) - 1
        return within_root[..., depths.clamp(max=last)] + (depths - last).clamp(min=0)


class SmolVlm:
    def fit_processor(self, image_processor: Any, view: View) -> None:
        tiles = (view.max_pixels or 0) // view.multiple**2
        image_processor.do_image_splitting = tiles > 1
        image_processor.size = type(image_processor.size)(longest_edge=view.multiple * round(tiles**0.5))

    def positions(self, model: Any, root: Root, depths: torch.Tensor) -> torch.Tensor:
        return depths[None]


FAMILIES: dict[str, Family] = {"qwen2_5_vl": Qwen25Vl(), "idefics3": SmolVlm()}
"""By the `model_type` of a checkpoint's config.json."""
