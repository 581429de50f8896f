import io

import pytest
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle
from PIL import Image, ImageFilter

from diagramnet.cli.diagram_table import print_table
from diagramnet.workflow import build_workflow


class Drawing:
    def __init__(self):
        self.figure = Figure((8, 3), dpi=100)
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, 800), ylim=(300, 0))
        self.axes.axis("off")

    def text(self, text, x, y, size=17):
        self.axes.text(x, y, text, size=size, ha="center", va="center")

    def block(self, text, x, y, width=150, fill="white"):
        self.axes.add_patch(Rectangle((x - width / 2, y - 42), width, 84, fc=fill, ec="black", lw=1.4))
        self.text(text, x, y)

    def wire(self, *points):
        self.axes.plot(*zip(*points[:-1], strict=True), color="black", lw=1.4)
        arrow = {"arrowstyle": "-|>", "color": "black", "lw": 1.4, "shrinkA": 0, "shrinkB": 0}
        self.axes.annotate("", points[-1], points[-2], size=16, arrowprops=arrow)

    def image(self):
        file = io.BytesIO()
        self.figure.savefig(file, format="png")
        return Image.open(file).convert("RGB")


def control_loop(feedback="−"):
    drawing = Drawing()
    drawing.axes.add_patch(Circle((170, 100), 22, fc="white", ec="black", lw=1.4))
    drawing.block(r"$\dfrac{K}{s(s+2)}$", 430, 100)
    drawing.block("$H(s)$", 430, 230)
    drawing.wire((60, 100), (148, 100))
    drawing.wire((192, 100), (355, 100))
    drawing.wire((505, 100), (730, 100))
    drawing.wire((620, 100), (620, 230), (505, 230))
    drawing.wire((355, 230), (170, 230), (170, 122))
    drawing.text("$R(s)$", 70, 78)
    drawing.text("$E(s)$", 270, 78)
    drawing.text("$C(s)$", 710, 78)
    drawing.text("Plant", 430, 40)
    drawing.text("+", 135, 80, 13)
    drawing.text(feedback, 150, 138, 13)
    return drawing.image()


@pytest.fixture(scope="module")
def workflow():
    return build_workflow(threads=1)


def test_a_control_loop_is_read_whole(workflow):
    result = workflow.run(control_loop())
    diagram = result.diagram
    said = {c.name: (c.kind, c.gain, c.caption) for c in diagram.components}
    assert said == {
        "Sum": ("sum", "", ""),
        "K/(s(s+2))": ("block", "K/(s*(s+2))", "Plant"),
        "H(s)": ("block", "H", ""),
    }
    names = [component.name for component in diagram.components]
    assert {(names[e.source], names[e.target], e.sign, e.label) for e in diagram.edges} == {
        ("Sum", "K/(s(s+2))", 1, "E(s)"),
        ("K/(s(s+2))", "H(s)", 1, ""),
        ("H(s)", "Sum", -1, ""),
    }
    assert [(p.name, p.direction, names[p.component], p.sign) for p in diagram.ports] == [
        ("R(s)", "in", "Sum", 1),
        ("C(s)", "out", "K/(s(s+2))", 1),
    ]
    table = io.StringIO()
    print_table("loop", result, table)
    assert "Sum (minus)" in table.getvalue()
    assert "Inputs: R(s) to Sum" in table.getvalue()


def test_positive_feedback_has_no_minus(workflow):
    assert [edge.sign for edge in workflow.run(control_loop("+")).diagram.edges] == [1, 1, 1]


def test_blurred_text_is_marked_as_doubtful(workflow):
    image = control_loop()
    inside = (362, 64, 498, 136)
    image.paste(image.crop(inside).filter(ImageFilter.GaussianBlur(4)), inside)
    result = workflow.run(image)
    plant = next(c for c in result.diagram.components if c.caption == "Plant")
    assert not plant.gain or plant.text_confidence < 0.5


def test_parallel_wires_are_two_edges(workflow):
    drawing = Drawing()
    drawing.block("Master", 200, 150)
    drawing.block("Slave", 550, 150)
    for y in (128, 172):
        drawing.wire((275, y), (475, y))
    edges = workflow.run(drawing.image()).diagram.edges
    assert [(edge.source, edge.target) for edge in edges] == [(0, 1), (0, 1)]
    assert sorted(edge.route[-1][1] for edge in edges) == pytest.approx([128, 172], abs=4)


def test_a_fraction_bar_that_spans_its_block(workflow):
    drawing = Drawing()
    drawing.block("Source", 150, 150, fill="wheat")
    drawing.block("", 400, 150, width=136, fill="wheat")
    drawing.block("Sink", 650, 150, fill="wheat")
    drawing.text("25", 400, 131)
    drawing.text("$s^2+4s+25$", 400, 169, 15)
    drawing.wire((225, 150), (332, 150))
    drawing.wire((332, 150), (575, 150))
    diagram = workflow.run(drawing.image()).diagram
    assert [component.name for component in diagram.components] == ["Source", "25/(s^2+4s+25)", "Sink"]
    assert [(edge.source, edge.target) for edge in diagram.edges] == [(0, 1), (1, 2)]


def test_given_components_keep_their_names(workflow):
    image = control_loop()
    given = build_workflow(names="none", threads=1).run(image).diagram.components
    assert not any(component.kind for component in given)
    read = workflow.run(image, components=given).diagram.components
    assert [component.name for component in read] == ["C1", "C2", "C3"]
    assert {component.gain for component in read} == {"", "H", "K/(s*(s+2))"}
