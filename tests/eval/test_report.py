from dataclasses import replace

import pytest
from fixtures.diagrams import HOSTILE_NAMES, LOOP, chain
from PIL import ExifTags, Image
from playwright.sync_api import expect

from diagramnet.data.diagram import Edge, Port, Question
from diagramnet.data.order import with_unique_names
from diagramnet.eval import report
from diagramnet.eval.score import score_diagrams
from diagramnet.runtime.errors import UserError

FAULTY = replace(LOOP, edges=(Edge(0, 1), Edge(0, 2), Edge(2, 1)))
DECODE = "async e => { const i = new Image(); i.src = e.href.baseVal; await i.decode(); return i.width }"


def first_page(scores, images):
    return report.Report(scores, images).render(1)


def copies(count):
    labels = {f"copy{number}": LOOP for number in range(count)}
    return score_diagrams(labels, labels)


def test_a_rerun_leaves_no_stale_page_and_replaces_no_foreign_one(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "PAGE_SIZE", 1)
    report.write_report(tmp_path, copies(3), {})
    (tmp_path / "report-pages/4.html").write_text("mine")
    report.write_report(tmp_path, copies(2), {})
    assert sorted(path.name for path in tmp_path.glob("report-pages/*")) == ["2.html", "4.html"]
    with pytest.raises(UserError, match=r"4\.html: not a page of a score report"):
        report.write_report(tmp_path, copies(4), {})
    assert (tmp_path / "report-pages/4.html").read_text() == "mine"


def test_a_file_name_that_is_not_utf8_is_reported(tmp_path):
    labels = {"r\udce9gul": LOOP}
    assert "<h2>r\\udce9gul" in report.write_report(tmp_path, score_diagrams(labels, labels), {}).read_text(
        "utf-8"
    )


def test_placeholders_give_way_to_the_predicted_names():
    label = with_unique_names(LOOP, [""] * 4)
    assert "PFD → VCO" in first_page(score_diagrams({"a": label}, {"a": FAULTY}), {})


def test_an_unreadable_picture_is_named_and_the_diagram_still_drawn(tmp_path):
    (tmp_path / "a.png").write_text("no picture")
    page = first_page(score_diagrams({"a": LOOP}, {"a": LOOP}), {"a": tmp_path / "a.png"})
    assert "a.png: not a readable image" in page
    assert page.count("<rect") == 4


def test_report_in_a_browser(browser, tmp_path):
    Image.new("RGB", LOOP.size, "grey").save(tmp_path / "loop.png")
    hostile, title = chain(HOSTILE_NAMES), '"><script>alert(1)</script>'
    labels = {"good": LOOP, "poor": LOOP, title: hostile}
    predictions = {"good": LOOP, "poor": FAULTY, title: replace(hostile, edges=())}
    path = report.write_report(tmp_path, score_diagrams(labels, predictions), {"poor": tmp_path / "loop.png"})

    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not complaints
    assert [text.split(" Task 1")[0] for text in page.locator("h2").all_text_contents()] == [
        title,
        "poor",
        "good",
    ]

    assert page.locator("script, img").count() == 1
    assert page.locator("#d1 svg text").all_text_contents() == HOSTILE_NAMES

    page.locator("#d2").scroll_into_view_if_needed()
    for kind, count in {"missed": 2, "extra": 1, "reversed": 1, "correct": 0}.items():
        expect(page.locator(f"#d2 path.{kind}:visible")).to_have_count(count)
    assert page.locator("#d2 image").evaluate(DECODE) == 320
    page.get_by_label("Show correct edges").check()
    expect(page.locator("#d2 path.correct:visible")).to_have_count(1)


def test_each_fault_lights_its_marks_and_questions_are_whole(browser, tmp_path):
    question = Question("multiple_choice", "Which block, " * 9 + "of all?", ("A. PFD", "B. VCO"), "B")
    scores = score_diagrams({"a": replace(LOOP, questions=(question,))}, {"a": FAULTY})
    with browser.new_page() as page:
        page.goto(report.write_report(tmp_path, scores, {}).as_uri())
        lit = page.locator(".lit title")
        page.get_by_text("Reversed edge VCO → Loop filter").hover()
        expect(lit).to_have_text(["Loop filter", "VCO", "reversed: VCO → Loop filter"])
        page.get_by_text("−0.100 Wrong connections ÷N: its outputs lack PFD").click()
        page.mouse.move(0, 0)
        expect(lit).to_have_text(["÷N", "missed: VCO → ÷N", "missed: ÷N → PFD"])
        expect(page.locator("#causes")).to_contain_text("0.400 to “wrong connections” (4)")
        expect(page.locator(".answers p")).to_have_text([question.text, *question.options])


def test_misread_texts_signs_and_ports_are_listed_and_lit(browser, tmp_path):
    def reading(text, **changes):
        return replace(
            LOOP, components=(replace(LOOP.components[0], text=text), *LOOP.components[1:]), **changes
        )

    label = reading("PFD", ports=(Port("", "out", 2),))
    prediction = reading("PED", edges=(*LOOP.edges[:3], Edge(3, 0, sign=-1)))
    with browser.new_page() as page:
        page.goto(report.write_report(tmp_path, score_diagrams({"a": label}, {"a": prediction}), {}).as_uri())
        expect(page.locator("#meaning")).to_contain_text("Text0.000 of 1")
        expect(page.locator(".misread li")).to_have_text(
            ["Wrong text PFD read as PED", "Extra minus sign ÷N → PFD", "Missed port VCO → (output)"]
        )
        page.get_by_text("Missed port").hover()
        expect(page.locator(".spot:visible")).to_have_attribute("x", "240")


def test_every_diagram_is_reachable_and_only_its_page_is_loaded(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "PAGE_SIZE", 2)
    Image.new("RGB", LOOP.size).save(tmp_path / "plain.png")
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    Image.new("RGB", LOOP.size[::-1]).save(tmp_path / "turned.webp", exif=turned)
    images = {"copy4": tmp_path / "plain.png", "copy5": tmp_path / "turned.webp"}
    with browser.new_page() as page:
        page.goto(report.write_report(tmp_path, copies(6), images).as_uri())
        assert page.locator("image").count() == 0
        page.click("summary")
        page.fill("#find", "Y5")
        expect(page.locator("#table a:visible")).to_have_text(["copy5"])
        page.click("#table a:visible")
        expect(page.locator(":target h2")).to_contain_text("copy5")
        assert [image.evaluate(DECODE) for image in page.locator("image").all()] == [320, 320]
        page.click("[rel=prev]")
        expect(page.locator("h2").first).to_contain_text("copy2")
