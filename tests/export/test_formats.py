"""Each format is read back by the program that it is written for."""

import re
import shutil
import subprocess
import tarfile
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import networkx
import pytest
from fixtures.diagrams import HOSTILE_NAMES, LOOP, chain
from fixtures.systems import unity_loop

from diagramnet.data.diagram import Box, Diagram, Edge, Group, Port
from diagramnet.data.labels import read_diagram
from diagramnet.export.formats import FORMATS

MARKDOWN = ["2) Run", "www.example.com", "WWW.a.org", "https://a.org", "a@b.org", "3.", "---", "> a", "=="]
HOSTILE = chain([*HOSTILE_NAMES, *MARKDOWN, "two\nlines\0"])
SHOWN = [*HOSTILE_NAMES, *MARKDOWN, "two lines"]
TITLE = '1 "图" <a>\n\\'


def says_everything(text):
    """A loop with a second wire to its plant, and `text` wherever a user's text can stand."""
    loop = unity_loop("K/s")
    return replace(
        loop,
        components=(loop.components[0], replace(loop.components[1], caption=text, group=text)),
        edges=(replace(loop.edges[0], label=text), loop.edges[1], Edge(0, 1, label="b")),
        ports=(*loop.ports, Port(text, "in", 0, sign=-1)),
        groups=(Group(text, Box(150, 0, 220, 80)),),
    )


def render(name, diagram):
    return FORMATS[name].render(diagram, TITLE)


@pytest.mark.parametrize("name", ["json", "contest"])
def test_json_formats(name, tmp_path):
    (tmp_path / "a.json").write_text(render(name, HOSTILE), "utf-8")
    assert read_diagram(tmp_path / "a.json") == HOSTILE


@pytest.mark.parametrize("name", FORMATS)
def test_a_diagram_without_components(name):
    assert render(name, Diagram()).endswith("\n")


def test_files_tell_an_unanswered_component_from_one_with_no_outputs(tmp_path):
    gap = replace(LOOP, components=(replace(LOOP.components[0], unanswered=True), *LOOP.components[1:]))
    (tmp_path / "a.json").write_text(render("json", gap), "utf-8")
    assert read_diagram(tmp_path / "a.json") == gap
    for graph in (networkx.parse_graphml(render("graphml", gap)), gap.to_networkx()):
        assert networkx.get_node_attributes(graph, "unanswered") == {"PFD": True}
    for name in ("dot", "mermaid", "drawio", "verilog"):
        assert render(name, gap).count("(outputs unknown") == 1


def test_graphviz_draws_names_as_text():
    import pygraphviz

    graph = pygraphviz.AGraph(string=render("dot", HOSTILE))
    drawing = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    assert [text.text for text in drawing.findall(".//{*}text")] == SHOWN
    assert graph.edges() == [(f"n{i}", f"n{i + 1}") for i in range(1, len(SHOWN))]
    loop = pygraphviz.AGraph(string=render("dot", LOOP))
    assert [edge for edge in loop.edges() if edge.attr["style"] == "dashed"] == [("n4", "n1")]


@pytest.mark.parametrize("text", HOSTILE_NAMES[:5])
def test_graphviz_draws_signs_labels_ports_and_groups(text):
    import pygraphviz

    graph = pygraphviz.AGraph(string=render("dot", says_everything(text)))
    drawing = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    drawn = [element.text for element in drawing.findall(".//{*}text")]
    assert sorted(drawn) == sorted(["+", "Plant", "R(s)", "C(s)", "−", "−", "b", text, text, text])


def test_graphml_keeps_parallel_wires_and_readings():
    graph = networkx.parse_graphml(render("graphml", says_everything("a\0")))
    assert [(*ends, data) for *ends, data in graph.edges(data=True)] == [
        ("+", "Plant", {"label": "a "}),
        ("+", "Plant", {"label": "b"}),
        ("Plant", "+", {"sign": -1}),
    ]
    assert (graph.nodes["Plant"]["gain"], graph.nodes["Plant"]["ports_out"]) == ("K/s", '["C(s)"]')
    assert says_everything("a").to_networkx().edges["+", "Plant"]["wires"] == 2


def test_drawio_marks_roles_and_signs():
    file = ElementTree.fromstring(render("drawio", says_everything("<a>")))
    styles = "".join(cell.get("style", "") for cell in file.iter("mxCell"))
    assert [styles.count(key) for key in ("role=port", "role=group", "kind=sum", "sign=-1")] == [3, 1, 1, 2]
    assert file.find(".//object").attrib == {
        "id": "n2",
        "label": "Plant",
        "name": "Plant",
        "text": "K/s",
        "caption": "<a>",
        "gain": "K/s",
    }


def test_networkx_reads_graphml():
    assert list(networkx.parse_graphml(render("graphml", HOSTILE))) == SHOWN
    graph = networkx.parse_graphml(render("graphml", LOOP))
    assert set(graph.edges) == set(LOOP.to_networkx().edges)
    assert graph.nodes["VCO"] == {"label": "VCO", "x1": 240, "y1": 20, "x2": 300, "y2": 60}
    assert graph.edges["÷N", "PFD"]["confidence"] == 0.55


def test_drawio_keeps_the_layout():
    cells = {cell.get("id"): cell for cell in ElementTree.fromstring(render("drawio", LOOP)).iter("mxCell")}
    scale = 50 / 40
    box = [float(cells["n3"][0].get(key)) / scale for key in ("x", "y", "width", "height")]
    assert box == [240, 20, 60, 40]
    wire = cells["e3"]
    assert (wire.get("source"), wire.get("target")) == ("n3", "n4")
    assert "exitX=0.500;exitY=1.000;entryX=1.000;entryY=0.500" in wire.get("style")
    assert [(float(p.get("x")) / scale, float(p.get("y")) / scale) for p in wire.iter("mxPoint")] == [
        (270, 130)
    ]


def test_drawio_names_are_plain_text():
    vertices = ElementTree.fromstring(render("drawio", HOSTILE)).findall(".//mxCell[@vertex]")
    assert [vertex.get("value") for vertex in vertices] == SHOWN
    assert all("html=0" in vertex.get("style") for vertex in vertices)


@pytest.fixture
def simulate(require, tmp_path):
    require(shutil.which("iverilog"), "Icarus Verilog (iverilog) is not installed")

    def run(source):
        (tmp_path / "a.v").write_text("`default_nettype none\n" + source, "utf-8")
        command = "iverilog -g2001 -Wall a.v && vvp a.out"
        result = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


def test_icarus_compiles_any_names(simulate):
    source = render("verilog", HOSTILE)
    assert simulate(source) == ""
    assert len(re.findall("^module ", source, re.MULTILINE)) == len(SHOWN) + 1
    assert simulate(render("verilog", Diagram())) == ""


def test_a_signal_reaches_the_targets_of_its_block(simulate):
    fan_out = replace(LOOP, edges=(*LOOP.edges, Edge(2, 0)))
    bench = """module bench;
      diagram_pll pll ();
      initial begin
        force pll.u_VCO.out = 1;
        #1 $display("%b%b%b", pll.u_N.in_VCO, pll.u_PFD.in_VCO, pll.u_PFD.in_N);
      end
    endmodule"""
    assert simulate(FORMATS["verilog"].render(fan_out, "pll") + bench) == "11z\n"


def test_a_signal_enters_and_leaves_by_its_port(simulate):
    bench = """module bench;
      wire c;
      diagram_a a (.i_R_s(1'b1), .i_module(1'b0), .o_C_s(c));
      initial begin
        force a.u_Plant.out = 1;
        force a.w_module = 0;
        #1 $display("%b%b%b%b", a.u_block.in_R_s, c, a.u_Plant.in_block1, a.u_Plant.in_block2);
      end
    endmodule"""
    assert simulate(FORMATS["verilog"].render(says_everything("module"), "a") + bench) == "110z\n"


@pytest.fixture
def page_with(browser, require, tmp_path):
    """A blank page that has loaded one script of an npm package."""
    require(shutil.which("npm"), "npm is not installed")

    def load(package, script, settings=""):
        subprocess.run(["npm", "pack", "--silent", package], cwd=tmp_path, check=True)
        with tarfile.open(next(tmp_path.glob("*.tgz"))) as archive:
            code = archive.extractfile(f"package/{script}").read().decode()
        page = browser.new_page()
        page.add_script_tag(content=settings + code)
        return page

    return load


@pytest.mark.slow
@pytest.mark.parametrize("version", ["11.4.1", "13.0.0"])
def test_mermaid_draws_names_as_text(page_with, version):
    page = page_with(f"mermaid@{version}", "dist/mermaid.min.js")
    draw = "async text => { document.body.innerHTML = (await mermaid.render('graph', text)).svg }"
    page.evaluate(draw, render("mermaid", replace(HOSTILE, edges=(*HOSTILE.edges, Edge(5, 0, 0.5)))))
    drawn = page.locator(".node").all_text_contents()  # wrapped lines come back without their space
    assert {text.replace(" ", "") for text in drawn} == {name.replace(" ", "") for name in SHOWN}
    assert page.locator(".node :is(img, script, strong, em, a, i, math, li)").count() == 0
    assert page.locator(".edge, .flowchart-link").count() >= len(HOSTILE.edges) + 1
    for text in ("1. a|b", "www.a.org <b>"):
        page.evaluate(draw, render("mermaid", says_everything(text)))
        drawn = "".join(page.locator("svg > g").all_text_contents()).replace(" ", "")
        assert (drawn.count(text.replace(" ", "")), drawn.count("−")) == (3, 2)


@pytest.mark.slow
def test_the_engine_of_drawio_opens_the_file(page_with):
    page = page_with(
        "mxgraph@4.2.2", "javascript/mxClient.min.js", "mxLoadResources = mxLoadStylesheets = false;"
    )
    draw = """text => {
        const graph = new mxGraph(document.body), file = mxUtils.parseXml(text);
        new mxCodec(file).decode(file.querySelector("mxGraphModel"), graph.getModel());
        const edges = graph.getChildEdges(graph.getDefaultParent());
        return edges.map(edge => [edge.source.value, edge.target.value]);
    }"""
    assert page.evaluate(draw, render("drawio", HOSTILE)) == [list(ends) for ends in pairwise(SHOWN)]
    assert page.locator("text:visible").all_text_contents() == SHOWN
