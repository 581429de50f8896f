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

from diagramnet.data.diagram import Diagram, Edge
from diagramnet.data.labels import read_diagram
from diagramnet.export.formats import FORMATS

HOSTILE = chain([*HOSTILE_NAMES, "two\nlines\0"])
SHOWN = [*HOSTILE_NAMES, "two lines"]
TITLE = '1 "图" <a>\n\\'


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
def test_mermaid_draws_names_as_text(page_with):
    page = page_with("mermaid@13.0.0", "dist/mermaid.min.js")
    draw = "async text => { document.body.innerHTML = (await mermaid.render('graph', text)).svg }"
    page.evaluate(draw, render("mermaid", replace(HOSTILE, edges=(*HOSTILE.edges, Edge(5, 0, 0.5)))))
    drawn = page.locator(".node").all_text_contents()  # wrapped lines come back without their space
    assert {text.replace(" ", "") for text in drawn} == {name.replace(" ", "") for name in SHOWN}
    assert page.locator(".node :is(img, script, strong, em, a, i, math, li)").count() == 0
    assert page.locator(".edge").count() == len(HOSTILE.edges) + 1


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
