from fixtures.diagrams import HOSTILE_NAMES, LOOP, chain
from PIL import Image

from diagramnet.data.diagram import Box, Component, Diagram, Edge
from diagramnet.export.overlay import BOX_COLOUR, DOUBTFUL_COLOUR, WIRE_COLOUR, draw_overlay

WHITE = (255, 255, 255)


def colours(image, region):
    return {colour for _, colour in image.crop(region).getcolors(10_000)}


def test_boxes_wires_and_doubts_are_drawn_on_a_copy():
    picture = Image.new("RGB", LOOP.size, WHITE)
    overlay = draw_overlay(picture, LOOP)
    assert overlay.getpixel((240, 50)) == BOX_COLOUR
    assert colours(overlay, (270, 70, 271, 120)) == {WIRE_COLOUR}, "a traced route"
    assert WIRE_COLOUR in colours(overlay, (210, 39, 220, 42)), "an edge without a route"
    assert colours(overlay, (50, 80, 51, 120)) == {DOUBTFUL_COLOUR, WHITE}, "a doubtful edge is dashed"
    assert picture.getcolors() == [(320 * 180, WHITE)]


def test_any_name_gets_a_tag():
    diagram = chain([*HOSTILE_NAMES, "two\nlines", "x" * 500, " "])
    overlay = draw_overlay(Image.new("RGB", (1000, 520), WHITE), diagram)
    tagged = [
        BOX_COLOUR in colours(overlay, (box.x1, box.y1 - 12, box.x2, box.y1 - 2)) for box in diagram.boxes
    ]
    assert tagged == [True] * (len(tagged) - 1) + [False]


def test_an_edge_between_boxes_in_one_place():
    twins = Diagram((Component("A", Box(10, 30, 90, 60)),) * 2, (Edge(0, 1, 0.5),))
    assert DOUBTFUL_COLOUR in colours(draw_overlay(Image.new("L", (100, 70), 255), twins), (0, 0, 100, 70))


def test_the_tags_of_a_crowded_picture_suit_its_components():
    diagram = Diagram((Component("Filter", Box(100, 100, 160, 140)),))
    overlay = draw_overlay(Image.new("RGB", (4000, 300), WHITE), diagram)
    assert BOX_COLOUR in colours(overlay, (100, 90, 110, 95))
    assert colours(overlay, (165, 0, 400, 300)) == {WHITE}
