import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from diagramnet.data.diagram import Box
from diagramnet.data.synth import generate
from diagramnet.tracer.infer import Tracer

WEST, EAST, NORTH, SOUTH = (
    Box(40, 260, 160, 340),
    Box(640, 260, 760, 340),
    Box(340, 40, 460, 120),
    Box(340, 480, 460, 560),
)
BOXES = [WEST, EAST, NORTH, SOUTH]


@pytest.fixture(scope="module")
def tracer():
    return Tracer(threads=1)


def drawn(*wires, dots=()):
    """Four blocks, and wires with an arrowhead at their last point."""
    image = Image.new("RGB", (800, 600), "white")
    pen = ImageDraw.Draw(image)
    for box in BOXES:
        pen.rectangle(box, outline="black", width=3)
    for wire in wires:
        pen.line(wire, fill="black", width=3)
        tip = np.array(wire[-1])
        back = (wire[-2] - tip) / np.linalg.norm(wire[-2] - tip)
        side = back[::-1] * [8, -8]
        pen.polygon([tuple(tip), tuple(tip + 20 * back + side), tuple(tip + 20 * back - side)], fill="black")
    for dot in dots:
        pen.circle(dot, 7, fill="black")
    return image


def pairs(edges):
    return {(edge.source, edge.target) for edge in edges}


ACROSS, DOWN = [(160, 300), (640, 300)], [(400, 120), (400, 480)]


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        pytest.param(drawn(), set(), id="no wires"),
        pytest.param(drawn(ACROSS), {(0, 1)}, id="forward"),
        pytest.param(drawn(ACROSS[::-1]), {(1, 0)}, id="backward"),
        pytest.param(drawn(ACROSS, ACROSS[::-1]), {(0, 1), (1, 0)}, id="two-way"),
        pytest.param(drawn(ACROSS, DOWN), {(0, 1), (2, 3)}, id="crossing"),
        pytest.param(
            drawn(ACROSS, [(400, 300), (400, 480)], dots=[(400, 300)]), {(0, 1), (0, 3)}, id="fan-out"
        ),
        pytest.param(drawn([(160, 280), (340, 100)]), {(0, 2)}, id="diagonal"),
        pytest.param(ImageOps.invert(drawn(ACROSS, DOWN)), {(0, 1), (2, 3)}, id="dark"),
        pytest.param(drawn(ACROSS).point(lambda level: 190 + level // 5), {(0, 1)}, id="faint"),
    ],
)
def test_reads_the_edges_that_a_person_would(tracer, image, expected):
    assert pairs(tracer.trace(image, BOXES)) == expected


def test_route_follows_the_wire_in_the_original_pixels(tracer):
    wire = [(100, 260), (100, 80), (340, 80)]
    (edge,) = tracer.trace(ImageOps.scale(drawn(wire), 3), [box.scaled(3, 3) for box in BOXES])
    assert edge.confidence > 0.8
    np.testing.assert_allclose(np.array(edge.route) / 3, wire, atol=6)


@pytest.mark.parametrize("seed", range(12))
def test_any_boxes_on_any_picture_give_valid_edges(tracer, seed):
    random = np.random.default_rng(seed)
    width, height = random.integers(2, 120, 2)
    pixels = np.where(random.random((height, width)) < random.choice([0, 0.01, 0.3]), 0, 255).astype(np.uint8)
    corners = np.sort(random.random((random.integers(0, 7), 2, 2)) * [width, height], axis=1)
    boxes = [Box(*corner.ravel()) for corner in corners]
    for edge in tracer.candidates(Image.fromarray(pixels).convert("RGB"), boxes):
        assert edge.source != edge.target
        assert max(edge.source, edge.target) < len(boxes)
        assert 0 < edge.confidence <= 1


def test_unseen_synthetic_diagrams_are_mostly_right(tracer):
    found, labelled, shared = 0, 0, 0
    for image, diagram in map(generate, range(900_000, 900_015)):
        traced, true = pairs(tracer.trace(image, diagram.boxes)), pairs(diagram.edges)
        found, labelled, shared = found + len(traced), labelled + len(true), shared + len(traced & true)
    assert 2 * shared / (found + labelled) > 0.93
