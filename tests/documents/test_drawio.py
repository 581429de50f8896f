import base64
import zlib
from dataclasses import replace
from html import escape
from urllib.parse import quote

import pytest
from fixtures.diagrams import HOSTILE_NAMES, LOOP
from fixtures.diagrams import chain as named_chain
from fixtures.drawings import chain, read_page
from PIL import PngImagePlugin

from diagramnet.data.diagram import Box, Component, Diagram, Edge, Group, Port
from diagramnet.documents.kinds import page_numbers
from diagramnet.export.formats import FORMATS
from diagramnet.runtime.errors import UserError


def shape(name, x, y, width=80, height=40, style="", label=None, parent="1"):
    label = escape(name if label is None else label)
    return (
        f'<mxCell id="{name}" value="{label}" style="{style}" vertex="1" parent="{parent}">'
        f'<mxGeometry x="{x}" y="{y}" width="{width}" height="{height}" as="geometry"/></mxCell>'
    )


def wire(source, target, label="", style=""):
    """Each end is a shape's name, or a loose point."""
    ends = {"source": source, "target": target}
    glued = " ".join(f'{end}="{at}"' for end, at in ends.items() if isinstance(at, str))
    loose = "".join(
        f'<mxPoint x="{at[0]}" y="{at[1]}" as="{end}Point"/>'
        for end, at in ends.items()
        if isinstance(at, tuple)
    )
    return (
        f'<mxCell id="{source}{target}{label}" value="{label}" style="{style}" edge="1" parent="1" {glued}>'
        f'<mxGeometry relative="1" as="geometry">{loose}</mxGeometry></mxCell>'
    )


def model(*cells):
    layer = '<mxCell id="0"/><mxCell id="1" parent="0"/>'
    return f"<mxGraphModel><root>{layer}{''.join(cells)}</root></mxGraphModel>"


def packed(text):
    return base64.b64encode(zlib.compress(quote(text).encode(), wbits=-15)).decode()


def mxfile(*pages):
    return "<mxfile>" + "".join(f"<diagram>{page}</diagram>" for page in pages) + "</mxfile>"


def wires_of(diagram):
    return sorted(
        (diagram.components[e.source].name, diagram.components[e.target].name) for e in diagram.edges
    )


A, B, C = shape("A", 40, 40), shape("B", 200, 40), shape("C", 200, 160)
PAIR = model(A, B, wire("A", "B"))


@pytest.fixture
def read(tmp_path):
    def first_figure(text, name="a.drawio", encoding="utf-8"):
        path = tmp_path / name
        path.write_text(text, encoding)
        return read_page(path, page_numbers(path)[0])[0]

    return first_figure


@pytest.mark.parametrize(
    "text", [PAIR, mxfile(PAIR), mxfile(packed(PAIR)), "\r\n" + mxfile(f"\n{packed(PAIR)}\n")]
)
@pytest.mark.parametrize(
    ("name", "encoding"), [("a.drawio", "utf-8"), ("a.XML", "utf-16"), ("a.txt", "utf-8-sig")]
)
def test_every_way_to_save_it(read, text, name, encoding):
    figure = read(text, name, encoding)
    assert wires_of(figure.diagram) == [("A", "B")]
    assert figure.diagram.boxes[1] == (200, 40, 280, 80)
    assert figure.image.getpixel((200, 50))[0] < 150 and figure.diagram.size == figure.image.size


def test_pages_are_numbered_and_empty_ones_give_nothing(tmp_path):
    path = tmp_path / "a.drawio"
    path.write_text(mxfile(packed(PAIR), "", model(B, C, wire("C", "B"))))
    found = [[wires_of(figure.diagram) for figure in read_page(path, n)] for n in page_numbers(path)]
    assert found == [[[("A", "B")]], [], [[("C", "B")]]]


@pytest.mark.parametrize(
    ("wires", "expected"),
    [
        ([wire((123, 60), (193, 60))], "AB"),
        ([wire("A", "B", style="startArrow=block;endArrow=none")], "BA"),
        ([wire("A", "B", style="startArrow=classic")], "AB BA"),
        ([wire("A", "B", style="endArrow=none")], "AB"),
        ([wire("A", "B", "x"), wire("A", "B", "y")], "AB AB"),
        ([wire("A", "B"), wire((160, 60), "C")], "AB AC"),
        ([wire("A", "B"), wire("C", (160, 60))], "AB CB"),
        (
            [
                shape("j", 157, 57, 6, 6, "ellipse", ""),
                wire("j", "A", style="endArrow=none"),
                wire("j", "B"),
                wire("j", "C"),
            ],
            "AB AC",
        ),
        ([shape("pin", 194, 54, 12, 12, label=""), wire("A", "pin")], "AB"),
        ([shape("fat", 220, 82, 40, 76, "shape=singleArrow;direction=north", "")], "CB"),
    ],
)
def test_wires(read, wires, expected):
    diagram = read(model(A, B, C, *wires)).diagram
    assert wires_of(diagram) == [tuple(pair) for pair in expected.split()]
    assert len(diagram.components) == 3 and not diagram.ports


def test_frames_become_groups_and_titles_no_components(read):
    figure = read(
        model(
            shape("Chip", 180, 0, 140, 240, "swimlane"),
            shape("B", 20, 40, parent="Chip"),
            C,
            A,
            shape("Figure 1", 0, 300, style="text"),
            shape("hidden", 400, 0).replace("vertex", 'visible="0" vertex'),
            wire("B", "C", "data"),
            wire("Chip", "A"),
        )
    )
    diagram = figure.diagram
    assert [(c.name, c.group) for c in diagram.components] == [("A", ""), ("B", "Chip"), ("C", "Chip")]
    assert diagram.boxes[1] == (200, 40, 280, 80) and [group.name for group in diagram.groups] == ["Chip"]
    assert [edge.label for edge in diagram.edges] == ["data"]
    assert [(port.name, port.direction) for port in diagram.ports] == [("Chip", "in")] and figure.notes


def test_labels_between_stacked_wires_name_the_wire_below(read):
    labels = [shape(name, 110, y - 20, 80, 20, "text") for name, y in (("clk", 50), ("rst", 70))]
    diagram = read(model(B, *labels, wire((130, 50), (200, 50)), wire((130, 70), (200, 70)))).diagram
    assert [(port.name, port.route[0][1]) for port in diagram.ports] == [("clk", 50), ("rst", 70)]


def test_bare_texts_are_blocks_where_there_are_no_others(read):
    texts = shape("A", 0, 0, style="text"), shape("B", 200, 0, style="text")
    assert wires_of(read(model(*texts, wire("A", "B"))).diagram) == [("A", "B")]


def test_a_control_loop_has_its_gains_signs_and_ports(read):
    diagram = read(
        model(
            shape("R(s)", 0, 45, 40, 30, "text"),
            shape("sum", 100, 45, 30, 30, "ellipse", ""),
            shape("G", 200, 40, label=r"$$\frac{K}{s(s+\omega_n)}$$"),
            shape("H", 200, 140, style="html=1", label="<b>H</b><sub>1</sub>(s)"),
            shape("minus", 90, 75, 20, 20, "text", "-"),
            wire("R(s)", "sum"),
            wire("sum", "G"),
            wire("G", (380, 60), "C(s)"),
            wire((330, 60), "H"),
            wire("H", "sum", style="edgeStyle=orthogonalEdgeStyle;entryX=0.5;entryY=1"),
        ).replace("<mxGraphModel", '<mxGraphModel math="1"')
    ).diagram
    assert [(c.kind, c.gain) for c in diagram.components] == [
        ("sum", ""),
        ("block", "K/(s*(s+omega_n))"),
        ("block", "H_1"),
    ]
    assert [(edge.source, edge.target, edge.sign) for edge in diagram.edges] == [
        (0, 1, 1),
        (1, 2, 1),
        (2, 0, -1),
    ]
    assert [(p.name, p.direction, p.component) for p in diagram.ports] == [
        ("R(s)", "in", 0),
        ("C(s)", "out", 1),
    ]


@pytest.mark.parametrize("diagram", [LOOP, named_chain(HOSTILE_NAMES)])
def test_our_export_reads_back(read, diagram):
    back = read(FORMATS["drawio"].render(diagram, "title")).diagram
    assert [c.name for c in back.components] == [c.name for c in diagram.components]
    assert wires_of(back) == wires_of(diagram)


def test_our_export_keeps_what_the_diagram_says_until_a_label_is_edited(read):
    diagram = Diagram(
        (
            Component("Sum", Box(100, 30, 140, 70), kind="sum", group="Loop"),
            Component("Plant", Box(200, 25, 300, 75), kind="block", text="1/s", gain="1/s", group="Loop"),
        ),
        (Edge(0, 1, label="e"), Edge(1, 0, sign=-1)),
        ports=(Port("R", "in", 0), Port("", "out", 1)),
        groups=(Group("Loop", Box(90, 0, 310, 100)),),
    )
    text = FORMATS["drawio"].render(diagram, "title")
    back = read(text).diagram
    assert [replace(c, box=None) for c in back.components] == [
        replace(c, box=None) for c in diagram.components
    ]
    assert [replace(wire, route=()) for wire in back.edges + back.ports] == [*diagram.edges, *diagram.ports]
    assert read(text.replace('label="Plant"', 'label="K"')).diagram.components[1].gain == "K"


@pytest.mark.parametrize("zoom", [1, 2])
def test_a_png_that_carries_its_file_gives_that_graph_in_its_own_pixels(tmp_path, zoom):
    cells = [shape(name, 500 + 160 * i, -90, 100, 60) for i, name in enumerate("XYZ")]
    notes = PngImagePlugin.PngInfo()
    notes.add_text("mxfile", quote(mxfile(packed(model(*cells, wire("Z", "X"))))))
    picture = chain(3)
    picture.resize((picture.width * zoom, picture.height * zoom)).save(tmp_path / "a.png", pnginfo=notes)
    [figure] = read_page(tmp_path / "a.png", None)
    assert figure.is_the_file and wires_of(figure.diagram) == [("Z", "X")]
    assert figure.diagram.boxes[2] == pytest.approx([zoom * side for side in (350, 40, 450, 100)], abs=5)


def test_an_svg_that_carries_its_file(read):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="240" height="40" content="{}"/>'
    assert wires_of(read(svg.format(escape(mxfile(PAIR))), "a.svg").diagram) == [("A", "B")]
    damaged = read(svg.format(escape(mxfile("not base 64"))), "a.svg")
    assert damaged.diagram is None and "damaged" in damaged.notes[0]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: PAIR[:-20], "not readable XML"),
        (lambda: mxfile("AAAA////"), "damaged"),
        (
            lambda: mxfile(base64.b64encode(zlib.compress(bytes(60_000_000), wbits=-15)).decode()),
            "limit of 50 MB",
        ),
        (lambda: model(*(shape(f"n{i}", i, 0) for i in range(5001))), "limit of 5,000"),
        (lambda: model(shape("A", 1e12, 0)), "from the page's corner"),
        (lambda: model(shape("A", "1,5", 0)), "not a number"),
    ],
)
def test_faulty_and_huge_files_are_refused(read, make, message):
    with pytest.raises(UserError, match=message):
        read(make())
