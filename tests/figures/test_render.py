from itertools import combinations, product
from xml.etree import ElementTree

import pypdfium2
import pytest
from PIL import Image

from diagramnet.data.diagram import Box
from diagramnet.figures.contract import Contract
from diagramnet.figures.render import render
from diagramnet.figures.render.layout import lay_out
from diagramnet.figures.render.placement import stretches
from diagramnet.figures.synthetic import random_contract
from diagramnet.figures.validator import read_contract

HOSTILE = ["<script>alert(1)</script>", '"]; a -> b [x="', "$x_1$ \\N &amp;", "<<b>bold</b>>"]


def svg_text(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def touches(box, point):
    return Box.enclosing([box.grown(0.01), (*point, *point)]) == box.grown(0.01)


@pytest.mark.parametrize("name", ["rag", "rap", *range(8)])
def test_a_layout_has_only_one_reading(examples, name):
    contract = read_contract(examples / f"{name}.json") if isinstance(name, str) else random_contract(name)
    layout = lay_out(contract)
    solids = [*layout.nodes.values(), *layout.captions.values(), *layout.titles.values()]
    assert not any(a.overlaps(b) for a, b in combinations(solids, 2))
    assert not any(a.overlaps(b) for a, b in combinations(layout.boundaries.values(), 2))
    for node, (owner, frame) in product(contract.nodes, layout.boundaries.items()):
        box = layout.nodes[node.id]
        assert Box.enclosing([frame, box]) == frame if node.owner == owner else not frame.overlaps(box)
    for edge in contract.edges:
        route = layout.routes[edge]
        assert touches(layout.nodes[edge.source], route[0]) and touches(layout.nodes[edge.target], route[-1])
        assert (edge in layout.captions) == bool(edge.caption)
        others = [box for box in solids if box not in (layout.nodes[end] for end in edge.ends)]
        assert not any(wire.overlaps(box) for wire, box in product(stretches(route), others))
    for first, second in combinations(layout.routes.values(), 2):
        for a, b in product(stretches(first), stretches(second)):
            meet, cross = a.grown(2).overlaps(b.grown(2)), a.overlaps(b)
            assert cross or not meet


def test_rap_is_drawn_in_four_formats_with_its_shortcut(figures, examples, tmp_path):
    figures("draw", examples / "rap.json", "--out", tmp_path)
    svg = " ".join(svg_text((tmp_path / "rap.svg").read_bytes()))
    pdf = " ".join(pypdfium2.PdfDocument(tmp_path / "rap.pdf")[0].get_textpage().get_text_bounded().split())
    for words in ("true: skip expansion and simulation", "One language model", "frozen", "update Q"):
        assert words in svg and words in pdf
    assert Image.open(tmp_path / "rap.png").width > 2000
    cells = {cell.get("id"): cell for cell in ElementTree.parse(tmp_path / "rap.drawio").iter("mxCell")}

    def text(id):
        return cells[id].get("value").replace("\n", " ")

    wires = {
        (text(c.get("source")), text(id), text(c.get("target"))) for id, c in cells.items() if c.get("edge")
    }
    assert (
        "Selected leaf already terminal?",
        "true: skip expansion and simulation",
        "Back-propagation",
    ) in wires
    assert text(cells["node1"].get("parent")) == "Tree search"


@pytest.fixture
def hostile():
    first, second, caption, owner = HOSTILE
    nodes = [{"id": first, "type": "input", "label": f"{first}\x00", "owner": owner}]
    nodes += [{"id": second, "type": "output", "label": second}]
    return Contract(nodes=nodes, edges=[{"source": first, "target": second, "label": caption}], title=first)


def test_text_stays_text(hostile):
    drawn = render(hostile, ["svg", "drawio"])
    assert sorted(svg_text(drawn["svg"])) == sorted(HOSTILE)
    cells = [cell for cell in ElementTree.fromstring(drawn["drawio"]).iter("mxCell") if cell.get("value")]
    assert sorted(cell.get("value") for cell in cells) == sorted(HOSTILE)
    assert all("html=0" in cell.get("style") and "whiteSpace" not in cell.get("style") for cell in cells)


def test_drawing_again_is_harmless_but_an_edited_file_is_kept(figures, hostile, tmp_path):
    (tmp_path / "a.json").write_text(hostile.model_dump_json())
    command = ("draw", tmp_path / "a.json", "--out", tmp_path)
    figures(*command)
    figures(*command)
    (tmp_path / "a.drawio").write_text("an afternoon's edits")
    assert "--force" in figures(*command, status=2)
    assert (tmp_path / "a.drawio").read_text() == "an afternoon's edits"
    figures(*command, "--force")
    assert "<mxfile" in (tmp_path / "a.drawio").read_text()
