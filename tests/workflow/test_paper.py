"""The same drawing gives the same graph, whatever its paper, its surround and its colours."""

import numpy as np
import pytest
from fixtures.drawings import chain
from PIL import Image, ImageDraw, ImageOps

from diagramnet.data.contrast import on_light_paper
from diagramnet.workflow import recognize


def in_viewer(image, colour):
    screen = ImageOps.expand(image, (150, 190), colour)
    ImageDraw.Draw(screen).text((10, 8), "File  Edit  View", "grey", font_size=14)
    return screen


def on_desk(image):
    turned = image.convert("RGBA").rotate(3, Image.Resampling.BICUBIC, expand=True)
    wood = np.random.default_rng(0).normal(60, 8, (500, 900)).astype(np.uint8)
    desk = Image.fromarray(wood).convert("RGB")
    desk.paste(turned, (120, 160), turned)
    return desk


def shaded(image):
    light = np.linspace(1, 0.55, image.height)[:, None, None]
    return Image.fromarray((np.asarray(image) * light).astype(np.uint8))


COLOURS = ("#e53935", "#fdd835", "#43a047", "#29b6f6")
PICTURES = {
    "black viewer": in_viewer(chain(4), "black"),
    "grey viewer": in_viewer(chain(4), "#525659"),
    "blue slide": in_viewer(chain(4, fills=COLOURS), "#203870"),
    "bars at the sides": ImageOps.expand(chain(4), (400, 0), "black"),
    "dark picture on a page": in_viewer(chain(4, "#1e1e1e", "white"), "white"),
    "desk": on_desk(chain(4)),
    "white on transparency": chain(4, None, "white"),
    "pale with fills on transparency": chain(4, None, "#e8e8e8", ["#285aa0"]),
    "black with white fills on transparency": chain(4, None, "black", ["white"]),
    "colourful": chain(4, fills=COLOURS, height=260),
    "gradients": shaded(chain(4, fills=COLOURS, height=260)),
}


@pytest.mark.parametrize(("paper", "ink"), [("white", "black"), ("black", "white")])
def test_blocks_that_cover_most_of_the_picture_are_not_its_paper(paper, ink):
    grey = on_light_paper(chain(4, paper, ink, fills=[ink], text=paper, height=400))
    assert (np.median(grey), grey[5, 5], grey[240, 150]) == (0, 255, 0)


@pytest.mark.parametrize("name", PICTURES)
def test_the_chain_is_read(name):
    diagram = recognize(PICTURES[name], names="none", threads=1)
    assert len(diagram.components) == 4
    assert [(edge.source, edge.target) for edge in diagram.edges] == [(0, 1), (1, 2), (2, 3)]
