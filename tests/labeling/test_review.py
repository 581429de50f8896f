import json
import threading
from dataclasses import replace
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

from diagramnet.data.diagram import Box, Component, Diagram, Edge, Question
from diagramnet.data.labels import read_diagram
from diagramnet.data.native import write_native
from diagramnet.data.order import with_unique_names
from diagramnet.data.splits import write_example
from diagramnet.data.synth import SynthConfig, generate
from diagramnet.labeling.review import Review
from diagramnet.labeling.server import ReviewServer

MARKUP = "<img src=x onerror=alert(1)>"
PICTURE, _ = generate(0, SynthConfig(style="simple"))
BOXES = {"A": Box(10, 10, 40, 40), "B": Box(70, 10, 100, 40), MARKUP: Box(70, 70, 100, 100)}


def diagram(confidence):
    components = tuple(Component(name, box, 0.99, "model") for name, box in BOXES.items())
    edge = Edge(0, 1, confidence, ((40, 25), (70, 25)), "model")
    return Diagram(components, (edge,), (Question("fill_in_the_blank", MARKUP, answer="1", author="model"),))


@pytest.fixture
def server(tmp_path):
    write_example(tmp_path, "sure", PICTURE, diagram(0.95))
    write_example(tmp_path, "unsure", PICTURE, diagram(0.55))
    with ReviewServer(Review(tmp_path)) as running:
        threading.Thread(target=running.serve_forever, args=(0.05,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def page(browser, server):
    errors = []
    with browser.new_page() as opened:
        opened.on("pageerror", errors.append)
        opened.goto(server.url)
        expect(opened.locator("#stage rect")).to_have_count(3, timeout=30_000)
        yield opened
    assert errors == []


@pytest.fixture
def stored(page, tmp_path):
    def read():
        expect(page.locator("#status")).to_have_text("Saved", timeout=30_000)
        return read_diagram(tmp_path / "jsons/unsure.json")

    return read


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def drag(page, start, end):
    stage = page.locator("#stage").bounding_box()
    scale = stage["width"] / PICTURE.width
    for (x, y), button in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(stage["x"] + x * scale, stage["y"] + y * scale)
        button()


def ends(label):
    return [(edge.source, edge.target, edge.author) for edge in label.edges]


def test_correcting_by_keyboard(page, stored, tmp_path):
    expect(page.locator("#diagrams span")).to_have_text(["unsure", "sure"])
    expect(page.locator("#stage text").last).to_have_text(MARKUP)
    press(page, "j", "ArrowRight", "Shift+ArrowDown", "Enter")
    page.keyboard.type("Loop filter")
    press(page, "Enter", "e", "j", "j", "Enter", "k", "r")
    label = stored()
    assert label.components[:2] == (
        Component("Loop filter", Box(11, 10, 41, 41), None, "person"),
        diagram(1).components[1],
    )
    assert ends(label) == [(0, 2, "person"), (1, 0, "person")]
    assert label.edges[1].route == ((70, 25), (40, 25))

    press(page, "Delete")
    assert ends(stored()) == [(0, 2, "person")]
    press(page, "Control+z", "a")
    expect(page.locator("#title")).to_have_text("sure", timeout=30_000)
    assert stored() == label
    assert [(entry.name, entry.reviewed) for entry in Review(tmp_path).entries] == [
        ("sure", False),
        ("unsure", True),
    ]
    assert read_diagram(tmp_path / "originals/unsure.json").edges == diagram(0.55).edges


def test_correcting_by_mouse(page, stored):
    drag(page, (85, 85), (95, 80))
    drag(page, (110, 95), (120, 105))
    drag(page, (10, 60), (40, 100))
    page.click("text=Connect")
    drag(page, (25, 25), (25, 25))
    page.click("button:text('Two-way')")
    drag(page, (55, 25), (55, 25))
    page.click("button:text-is('Delete')")
    page.fill("[name=answer]", "2")
    drag(page, (25, 80), (25, 80))
    page.fill("#name", "B")
    drag(page, (85, 25), (85, 25))
    label = stored()
    assert [component.name for component in label.components] == ["A", "B", MARKUP, "B2"]
    assert label.boxes[2:] == [(80, 65, 120, 105), (10, 60, 40, 100)]
    assert ends(label) == [(3, 0, "person"), (0, 3, "person")]
    assert (label.questions[0].answer, label.questions[0].author) == ("2", "person")


def test_a_change_made_elsewhere_is_kept_and_the_page_says_so(page, tmp_path):
    write_native(tmp_path / "jsons/unsure.json", replace(diagram(0.55), edges=()))
    press(page, "j", "ArrowRight", "n")
    expect(page.locator("#error")).to_contain_text("changed elsewhere", timeout=30_000)
    expect(page.locator("#status")).to_have_text("Not saved")
    expect(page.locator("#title")).to_have_text("unsure")
    assert read_diagram(tmp_path / "jsons/unsure.json").edges == ()


def test_only_our_page_can_write_and_only_sound_labels(server, tmp_path):
    before = (tmp_path / "jsons/unsure.json").read_bytes()
    edit = server.review.read(server.review.entries[0])

    def put(token=server.token, **headers):
        connection = HTTPConnection(*server.server_address)
        connection.request("PUT", f"/{token}/labels/0", json.dumps(edit), headers)
        return connection.getresponse().status

    edit["label"]["edges"] = []
    assert server.server_address[0] == "127.0.0.1"
    assert [put("wrong"), put(Origin="http://other.invalid"), put(Host="other.invalid")] == [403] * 3
    edit["label"]["edges"] = [{"source": "A", "target": "nowhere"}]
    assert put() == 422
    assert (tmp_path / "jsons/unsure.json").read_bytes() == before
    edit["label"]["edges"] = []
    assert [put(), put()] == [200, 409]


def test_placeholders_are_shown_with_the_names_in_the_picture(tmp_path):
    image, truth = generate(0, SynthConfig(style="clean", families=("pll",)))
    write_example(
        tmp_path, "a", image, with_unique_names(truth, [""] * len(truth.components)), form="contest"
    )
    review = Review(tmp_path)
    shown = {component["name"] for component in review.read(review.entries[0])["label"]["components"]}
    assert len(shown & {component.name for component in truth.components}) >= 3
