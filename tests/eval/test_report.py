from dataclasses import replace

import pytest
from fixtures.diagrams import HOSTILE_NAMES, LOOP, chain
from PIL import Image

from diagramnet.data.diagram import Edge
from diagramnet.data.order import with_unique_names
from diagramnet.eval import report
from diagramnet.eval.score import score_diagrams

FAULTY = replace(LOOP, edges=(Edge(0, 1), Edge(0, 2), Edge(2, 1)))


def test_only_the_worst_are_drawn_but_all_are_listed(monkeypatch):
    monkeypatch.setattr(report, "MAX_DRAWN", 1)
    page = report.render_report(
        score_diagrams({"good": LOOP, "poor": LOOP}, {"good": LOOP, "poor": FAULTY}), {}
    )
    assert "<h2>poor" in page
    assert "<h2>good" not in page
    assert "<td>good" in page


def test_placeholders_give_way_to_the_predicted_names():
    label = with_unique_names(LOOP, [""] * 4)
    assert "PFD → VCO" in report.render_report(score_diagrams({"a": label}, {"a": FAULTY}), {})


def test_an_unreadable_picture_is_named_and_the_diagram_still_drawn(tmp_path):
    (tmp_path / "a.png").write_text("no picture")
    page = report.render_report(score_diagrams({"a": LOOP}, {"a": LOOP}), {"a": tmp_path / "a.png"})
    assert "a.png: not a readable image" in page
    assert page.count("<rect") == 4


@pytest.mark.slow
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
    assert [text.split(" Task 1")[0] for text in page.locator("h2").all_inner_texts()] == [
        title,
        "poor",
        "good",
    ]

    assert page.locator("script, img").count() == 0
    assert page.locator("#d1 svg text").all_text_contents() == HOSTILE_NAMES

    drawn = {
        kind: page.locator(f"#d2 path.{kind}:visible").count() for kind in ("missed", "extra", "reversed")
    }
    assert drawn == {"missed": 2, "extra": 1, "reversed": 1}
    assert "Reversed edge VCO → Loop filter" in page.locator("#d2 li").all_inner_texts()
    decode = "async e => { const i = new Image(); i.src = e.href.baseVal; await i.decode(); return i.width }"
    assert page.locator("#d2 image").evaluate(decode) == 320

    assert page.locator("#d2 path.correct:visible").count() == 0
    page.get_by_label("Show correct edges").check()
    assert page.locator("#d2 path.correct:visible").count() == 1
