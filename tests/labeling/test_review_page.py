"""The review page in a real browser."""

from dataclasses import replace

import pytest
from PIL import Image
from playwright.sync_api import expect

from diagramnet.data.diagram import Box, Component, Diagram, Edge, Port, Question
from diagramnet.data.labels import read_diagram
from diagramnet.data.native import write_native
from diagramnet.data.order import with_unique_names
from diagramnet.data.splits import write_example
from diagramnet.data.synth import SynthConfig, generate
from diagramnet.labeling.review import Review

expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)>"
PICTURE = Image.new("RGB", (168, 112), "white")
BOXES = {"A": Box(10, 10, 40, 40), "B": Box(70, 10, 100, 40), MARKUP: Box(70, 70, 100, 100)}
ON_A, ON_B, ON_MARKUP, ON_WIRE = (25, 25), (85, 25), (85, 85), (55, 25)


def diagram(confidence):
    components = tuple(Component(name, box, 0.99, "model") for name, box in BOXES.items())
    edge = Edge(0, 1, confidence, ((40, 25), (70, 25)), "model")
    return Diagram(components, (edge,), (Question("fill_in_the_blank", MARKUP, answer="1", author="model"),))


@pytest.fixture(scope="module")
def tab(browser):
    """One for all the tests, since a new one is slow to start."""
    page = browser.new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    return page


@pytest.fixture
def visit(tab, serve, tmp_path):
    """Serves `tmp_path`, and returns the server once the page shows its first diagram."""
    errors = []

    def note(error):
        errors.append(error)

    def go():
        server = serve(tmp_path)
        tab.goto(server.url)
        expect(tab.locator("#blocks li").first).to_be_visible()
        return server

    tab.on("pageerror", note)
    yield go
    tab.remove_listener("pageerror", note)
    assert errors == []


@pytest.fixture
def server(visit, tmp_path):
    for name, confidence in {"unsure": 0.55, "sure": 0.9, "surest": 0.95}.items():
        write_example(tmp_path, name, PICTURE, diagram(confidence))
    return visit()


@pytest.fixture
def page(tab, server):
    return tab


@pytest.fixture
def stored(tab, tmp_path):
    def read(name="unsure"):
        expect(tab.locator("#status")).to_have_text("Saved")
        return read_diagram(tmp_path / "jsons" / f"{name}.json")

    return read


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def on_screen(page, point):
    script = "([x, y]) => new DOMPoint(x, y).matrixTransform(stage.getScreenCTM()).toJSON()"
    found = page.evaluate(script, point)
    return found["x"], found["y"]


def click(page, point):
    page.mouse.click(*on_screen(page, point))


def drag(page, *points):
    for place, button in zip(
        [on_screen(page, p) for p in points], (page.mouse.down, page.mouse.up), strict=True
    ):
        page.mouse.move(*place)
        button()


def ends(label):
    return [(edge.source, edge.target, edge.author) for edge in label.edges]


def accepted(folder):
    return [entry.name for entry in Review(folder).entries if entry.reviewed]


def wait_for(page, title):
    expect(page.locator("#title")).to_have_text(title)
    expect(page.locator("#accept")).to_be_enabled()


def test_correcting_by_keyboard_starts_with_what_is_doubtful(page, stored, tmp_path):
    expect(page.locator("#diagrams span")).to_have_text(["unsure", "sure", "surest"])
    expect(page.locator("#blocks span").last).to_have_text(MARKUP)
    press(page, "Tab")
    expect(page.locator("#origin")).to_have_text("Doubtful: wire 0.55.")
    press(page, "Alt+r", "Escape", "Tab", "ArrowRight", "Shift+ArrowDown", "Alt+e", "Tab", "Tab", "Enter")
    label = stored()
    assert label.components[:2] == (
        Component("A", Box(11, 10, 41, 41), None, "person"),
        diagram(1).components[1],
    )
    assert ends(label) == [(1, 0, "person"), (0, 2, "person")]
    assert label.edges[0].route == ((70, 25), (40, 25))

    press(page, "Delete")
    assert stored().edges == ()
    press(page, "Control+z")
    assert stored() == label
    assert read_diagram(tmp_path / "originals/unsure.json").edges == diagram(0.55).edges


def test_correcting_by_mouse_and_exporting(page, stored):
    click(page, ON_MARKUP)
    drag(page, ON_MARKUP, (95, 80))
    drag(page, (110, 95), (120, 105))
    page.keyboard.down("Shift")
    drag(page, (10, 60), (40, 100))
    click(page, ON_A)
    click(page, (39, 25))  # again, and through a wire
    page.keyboard.up("Shift")
    expect(page.locator("#wires span")).to_have_text(["→ A", "← A"])
    click(page, ON_WIRE)
    page.click("button:text('Two-way')")
    label = stored()
    assert label.boxes[2:] == [(80, 65, 120, 105), (10, 60, 40, 100)]
    assert ends(label) == [(0, 1, "model"), (3, 0, "person"), (0, 3, "person"), (1, 0, "person")]
    with page.expect_download() as download:
        page.select_option("#export", "dot")
    assert download.value.suggested_filename == "unsure.dot"
    assert download.value.path().read_text("utf-8").count("->") == 4


def test_typing_names_the_selection_and_is_unsaved_until_it_is_saved(page, stored, tmp_path):
    wait_for(page, "unsure")
    click(page, ON_A)
    page.keyboard.type("an amp")
    expect(page.locator("#status")).to_have_text("Unsaved")
    press(page, "Enter")
    click(page, ON_WIRE)
    page.keyboard.type("data")
    click(page, ON_B)
    page.keyboard.type("abandoned")
    press(page, "Escape")
    label = stored()
    assert [component.name for component in label.components] == ["an amp", "B", MARKUP]
    assert label.edges[0].label == "data"
    assert accepted(tmp_path) == []


def test_a_taken_name_is_numbered_aloud(page, stored):
    click(page, ON_A)
    press(page, "B", "Enter")
    expect(page.locator("#notice")).to_have_text("Another block is called B, so this one is called B2.")
    assert stored().components[0].name == "B2"


def test_a_double_click_or_a_held_key_accepts_one_diagram(page, tmp_path):
    page.click("#accept")
    wait_for(page, "sure")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "p")
    wait_for(page, "unsure")
    assert accepted(tmp_path) == ["unsure"]
    assert read_diagram(tmp_path / "jsons/unsure.json").edges[0] == replace(
        diagram(1).edges[0], confidence=None
    )

    page.keyboard.down("a")
    wait_for(page, "sure")
    page.keyboard.down("a")
    page.keyboard.up("a")
    press(page, "p")
    wait_for(page, "unsure")
    assert accepted(tmp_path) == ["unsure"]
    page.click("#reopen")
    expect(page.locator("#progress")).to_have_text("0 of 3 reviewed")


def test_accepting_stores_the_names_that_were_read(tab, visit, stored, tmp_path):
    image, truth = generate(0, SynthConfig(style="clean", families=("pll",)))
    write_example(tmp_path, "a", image, with_unique_names(truth, [""] * len(truth.boxes)), form="contest")
    visit()
    shown = tab.locator("#blocks span").all_text_contents()
    assert len(set(shown) & {component.name for component in truth.components}) >= 3
    tab.click("#accept")
    expect(tab.locator("#progress")).to_have_text("1 of 1 reviewed")
    assert [component.name for component in stored("a").components] == shown


def test_an_outdated_tab_can_neither_accept_nor_save(page, stored, tmp_path):
    path = tmp_path / "jsons/unsure.json"
    write_native(path, replace(diagram(0.55), edges=()))
    page.click("#accept")
    expect(page.locator("#error")).to_contain_text("changed elsewhere")
    assert accepted(tmp_path) == []
    press(page, "Tab", "Alt+r", "PageDown")
    expect(page.locator("#status")).to_have_text("Not saved")
    wait_for(page, "unsure")
    assert read_diagram(path).edges == ()

    page.click("#reload")
    expect(page.locator("#marks .edge")).to_have_count(0)
    page.click("#undo")
    assert ends(stored()) == [(1, 0, "person")]


def test_undo_outlasts_a_turn_of_the_page(page, stored):
    press(page, "Tab", "Delete", "n")
    wait_for(page, "sure")
    press(page, "p")
    wait_for(page, "unsure")
    press(page, "Control+z")
    assert stored().edges == diagram(0.55).edges
    press(page, "Control+Shift+z")
    assert stored().edges == ()


def test_a_tab_outlives_a_restart_that_reorders_the_list(page, server, serve, stored, tmp_path):
    server.stop()
    press(page, "Tab", "Alt+r")
    expect(page.locator("#status")).to_have_text("Not saved")
    write_native(tmp_path / "jsons/sure.json", diagram(0.1))
    assert serve(tmp_path).url == server.url
    assert ends(stored()) == [(1, 0, "person")]
    assert stored("sure").edges == diagram(0.1).edges
    expect(page.locator("#error")).to_be_hidden()


def test_zooming_and_panning_keep_the_place_and_change_nothing(page, stored):
    x, y = map(round, on_screen(page, ON_B))
    before = page.locator("#stage").get_attribute("viewBox")
    page.mouse.move(x, y)
    page.mouse.wheel(0, -400)
    expect(page.locator("#stage")).not_to_have_attribute("viewBox", before)
    assert on_screen(page, ON_B) == pytest.approx((x, y), abs=2)
    page.mouse.down()
    page.mouse.move(x + 90, y + 40, steps=2)
    page.mouse.up()
    assert on_screen(page, ON_B) == pytest.approx((x + 90, y + 40), abs=2)
    assert stored().components == diagram(1).components

    page.mouse.move(0, 0)
    expect(page.locator("#marks text:visible")).to_have_count(0)
    page.mouse.move(*on_screen(page, ON_B))
    expect(page.locator("#marks text:visible")).to_have_text(["B"])
    click(page, ON_B)
    expect(page.locator("#marks .edge polyline").last).to_have_css("stroke-width", "3.5px")
    expect(page.locator("#marks .far")).to_have_text([MARKUP])


def test_marks_stay_legible_on_a_dark_picture_and_joined_to_a_moved_box(tab, visit, tmp_path):
    write_example(tmp_path, "dark", Image.new("RGB", PICTURE.size, "navy"), diagram(1))
    visit()
    expect(tab.locator("#picture")).to_have_css("filter", "grayscale(1) invert(1)")
    click(tab, ON_B)
    drag(tab, ON_B, (125, 25))
    expect(tab.locator("#marks .edge .reach")).to_have_attribute("points", "40,25,70,25,110,25")


def test_hidden_marks_say_so_and_an_input_method_fires_no_shortcut(page, stored, tmp_path):
    wait_for(page, "unsure")
    page.dispatch_event("#stage", "keydown", {"key": "a", "isComposing": True})
    page.dispatch_event("#stage", "keydown", {"key": "a", "keyCode": 229})
    press(page, "h")
    expect(page.locator("#mode")).to_contain_text("The marks are hidden")
    expect(page.locator("#marks")).to_be_hidden()
    press(page, "h")

    click(page, ON_A)
    press(page, "Enter")
    input_method = page.context.new_cdp_session(page)
    input_method.send("Input.imeSetComposition", {"text": "lv", "selectionStart": 2, "selectionEnd": 2})
    input_method.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    )
    input_method.send("Input.insertText", {"text": "滤波器"})
    expect(page.locator("#name")).to_be_focused()
    press(page, "Enter")
    assert stored().components[0].name == "滤波器"
    assert accepted(tmp_path) == []


def test_questions_are_added_rendered_and_checked(page, stored, tmp_path):
    page.click("text=Questions (")
    expect(page.locator(".wording")).to_have_text(MARKUP)
    press(page, "Escape", "h")
    expect(page.locator("#marks")).to_be_visible()
    page.click("#add-question")
    card = page.locator("#questions fieldset").last
    assert card.bounding_box()["width"] > 500
    card.locator("[name=question]").fill(r"Which is $\frac{1}{s}\text{<b>}$?")
    card.locator("[name=options]").fill("A delay\nAn integrator")
    card.locator("[name=answer]").fill("C")
    page.click("#accept")
    expect(card.locator(".fault")).to_have_text("The answer must be the letter of an option: A, B.")
    expect(page.locator("#notice")).to_contain_text("Not accepted. Question 2")
    expect(card.locator(".wording mfrac")).to_be_visible()
    expect(card.locator(".wording mtext")).to_have_text("<b>")
    card.get_by_role("button", name="B. An integrator").click()
    added = stored().questions[1]
    assert (added.kind, added.options, added.answer) == (
        "multiple_choice",
        ("A. A delay", "B. An integrator"),
        "B",
    )
    assert accepted(tmp_path) == []


def test_the_transfer_function_follows_text_kind_signs_and_ports(tab, visit, stored, tmp_path):
    misread = Component("9/s", BOXES["B"], kind="block", text="9/s", gain="9/s", text_confidence=0.2)
    loop = Diagram(
        (Component("Sum", BOXES["A"], kind="symbol"), misread),
        (Edge(0, 1, route=((40, 25), (70, 25))), Edge(1, 0, route=((85, 40), (85, 60), (25, 60), (25, 40)))),
        ports=(Port("R", "in", 0),),
    )
    write_example(tmp_path, "loop", PICTURE, loop)
    visit()
    click(tab, ON_A)
    tab.select_option("#kind", "sum")
    click(tab, ON_B)
    press(tab, "ArrowDown", "Alt+o", "Y", "Enter")
    expect(tab.locator("#unsolved")).to_contain_text("the text of '9/s' may not be")

    click(tab, ON_B)
    tab.keyboard.type("K/s\n")
    expect(tab.locator("#gain")).to_have_value("K/s")
    expect(tab.locator("#transfers mfrac")).to_contain_text("−")
    click(tab, (55, 60))
    tab.select_option("#sign", "-1")
    expect(tab.locator("#transfers > div")).to_have_attribute("title", "K/(s + K)")
    label = stored("loop")
    assert label.components[1] == Component(
        "K/s", Box(70, 11, 100, 41), None, "person", kind="block", text="K/s", gain="K/s"
    )
    assert (label.edges[1].sign, label.ports[1]) == (-1, Port("Y", "out", 1, author="person"))

    click(tab, ON_B)
    tab.fill("#gain", "2*K/s")
    press(tab, "Enter")
    expect(tab.locator("#transfers > div")).to_have_attribute("title", "2*K/(s + 2*K)")
