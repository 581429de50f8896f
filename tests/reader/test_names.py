import re

import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from diagramnet.data.diagram import Box
from diagramnet.data.synth import SynthConfig, generate
from diagramnet.reader import read_lines, read_names

BLOCK = Box(100, 80, 260, 180)
NODE = Box(150, 100, 210, 160)


class Sketch:
    def __init__(self):
        self.image = Image.new("RGB", (400, 260), "white")
        self.pen = ImageDraw.Draw(self.image)
        self.line(0, 130, 400, 130)

    def line(self, *points):
        self.pen.line(points, "black", 2)
        return self

    def block(self, fill="white"):
        self.pen.rectangle(BLOCK, fill, "black", 2)
        return self

    def circle(self):
        self.pen.ellipse(NODE, "white", "black", 2)
        return self

    def triangle(self):
        self.pen.polygon([150, 100, 210, 130, 150, 160], "white", "black", 2)
        return self

    def text(self, text, x=180, y=130, size=24, colour="black"):
        self.pen.text((x, y), text, colour, ImageFont.load_default(size), anchor="mm", align="center")
        return self


@pytest.mark.parametrize(
    ("name", "box", "draw"),
    [
        ("Phase Detector", BLOCK, lambda s: s.block().text("Phase\nDetector")),
        ("ADC", BLOCK, lambda s: s.block("navy").text("ADC", colour="white")),
        ("Demodulator", BLOCK, lambda s: s.block().text("Demodulator", x=176, size=26)),
        ("K/(s+1)", BLOCK, lambda s: s.block().text("K", y=110).line(150, 130, 210, 130).text("s+1", y=148)),
        ("z^-1", BLOCK, lambda s: s.block().text("z", size=36).text("-1", x=200, y=120, size=20)),
        ("Sum", NODE, lambda s: s.circle().text("error", y=85, size=18)),
        ("Sum", NODE, lambda s: s.circle().line(180, 100, 180, 160).line(150, 130, 210, 130)),
        ("Mixer", NODE, lambda s: s.circle().line(159, 109, 201, 151).line(159, 151, 201, 109)),
        ("Gain", NODE, lambda s: s.triangle()),
        ("Gain", NODE, lambda s: s.triangle().text("20 dB", y=85, size=18)),
        ("LNA", NODE, lambda s: s.triangle().text("LNA", y=85, size=18)),
        ("Quantizer", BLOCK, lambda s: s.block().line(150, 160, 180, 160, 180, 100, 210, 100)),
        ("Block", BLOCK, lambda s: s.block()),
    ],
)
def test_names(name, box, draw):
    image = draw(Sketch()).image
    assert read_names(image, [box]) == read_names(ImageOps.invert(image), [box]) == [name]


@pytest.mark.parametrize(("bar", "gap"), [(16, 6), (22, 9), (30, 12)])
def test_a_division_sign_is_kept(bar, gap):
    sketch = Sketch().block().text("M", x=200, size=36).line(150 - bar / 2, 130, 150 + bar / 2, 130)
    for y in (130.5 - gap, 130.5 + gap):
        sketch.pen.circle((150, y), 1.6, "black")
    assert read_names(sketch.image, [BLOCK]) == ["÷M"]


@pytest.mark.parametrize("angle", [90, 270])
def test_text_that_runs_up_or_down_the_page(angle):
    image = Sketch().block().text("Decoder").image.crop((50, 0, 310, 260)).rotate(angle)
    assert read_names(image, [Box(80, 50, 180, 210)]) == ["Decoder"]


def test_boxes_at_or_past_the_edge_and_without_area():
    boxes = [Box(0, 0, 400, 260), Box(390, 250, 450, 300), Box(500, 500, 600, 600), Box(5, 5, 5, 5)]
    assert read_names(Sketch().image, boxes) == ["Block"] * 4


def test_most_synthetic_names_are_read():
    def plain(name):
        return re.sub(r"\W|_?\d+$", "", name).casefold()

    verdicts = []
    for seed in range(1000, 1010):
        image, diagram = generate(seed, SynthConfig(style="clean"))
        read = zip(read_names(image, diagram.boxes), diagram.components, strict=True)
        verdicts += [plain(name) == plain(component.name) for name, component in read]
    assert sum(verdicts) / len(verdicts) > 0.85


def test_every_line_of_a_picture():
    lines = read_lines(Sketch().block().text("Encoder").text("Figure title", y=30).image)
    assert [text for text, _ in lines] == ["Figure title", "Encoder"]
    assert lines[1][1].center == pytest.approx(BLOCK.center, abs=6)
