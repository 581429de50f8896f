import numpy as np
import pytest
from PIL import Image, ImageOps
from skimage import data

from diagramnet.data.synth import generate
from diagramnet.documents.photographs import is_photograph


@pytest.mark.parametrize("name", ["astronaut", "coffee", "coins", "grass", "gravel"])
def test_photographs(name):
    assert is_photograph(Image.fromarray(getattr(data, name)()))


@pytest.mark.parametrize("seed", range(8))
def test_a_diagram_is_none_even_on_dark_or_unevenly_lit_paper(seed):
    image, _ = generate(seed)
    grey = np.asarray(image.convert("L"))
    lit = grey * np.linspace(0.45, 0.9, image.width) + np.random.default_rng(0).normal(0, 4, grey.shape)
    snapshot = Image.fromarray(lit.clip(0, 255).astype(np.uint8))
    assert not any(map(is_photograph, [image, ImageOps.invert(image), snapshot, image.resize((1, 1))]))
