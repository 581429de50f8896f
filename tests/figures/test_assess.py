import base64
import io
import json

import pytest
from PIL import Image

from diagramnet.figures.assessment.labels import read_assessments

HOSTILE = "</script><img src=x onerror=alert(1)> {{ 7 * 7 }}"


@pytest.fixture
def run(figures, model, prose, papers, skill, tmp_path):
    """Two skills on one paper, twice. S1 draws the taller pictures, and one design fails."""
    papers[0].write_text(f"A method.\n\n{HOSTILE}")
    (tmp_path / "second").mkdir()
    (tmp_path / "second" / "rules.md").write_text("Lesson 1")
    model.server.script("", "")
    figures("transfer", papers[0], "--skills", skill, tmp_path / "second", "--out", tmp_path / "run", *prose)
    (tmp_path / "items.csv").write_text(
        f"paper,relation,proposition,blocks\nalpha,1,{HOSTILE},p1-b2\nalpha,2,B,\n"
    )
    figures(
        "assess", tmp_path / "run", "--propositions", tmp_path / "items.csv", "--out", tmp_path / "page.html"
    )
    return tmp_path / "run"


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return path


def test_answers_go_from_the_page_to_the_analysis(figures, browser, run, tmp_path):
    page, events = browser.new_page(), []
    page.on("pageerror", lambda error: events.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request))
    page.goto((tmp_path / "page.html").as_uri())
    assert page.inner_text("aside").count(HOSTILE) == 1 and HOSTILE in page.inner_text("legend")
    assert not any(secret in page.inner_html("section") for secret in ("-S0-", "-S1-", "Lesson", "height 4"))
    page.click("legend a")
    assert HOSTILE in page.inner_text(".cited")
    collect = ("assess", run, "--answers", tmp_path / "answers.json", "--out", tmp_path / "labels.csv")
    save(page, tmp_path / "answers.json")
    assert "Figure 1 lacks relation 1, relation 2, central_error" in figures(*collect, status=2)

    for rank, form in enumerate(page.locator("form").all(), 1):
        picture = base64.b64decode(form.locator("img").get_attribute("src").partition(",")[2])
        label = "correct" if Image.open(io.BytesIO(picture)).height == 41 else "cannot_judge"
        for choice in form.locator(f"[value={label}], [value=no], [type=radio][value='4']").all():
            choice.dispatch_event("click")
        form.locator("[name=unsupported]").fill("0")
        form.locator("[name=rank]").select_option(str(rank))
    page.reload()
    assert page.inner_text("#status") == "3 of 3 figures complete"
    save(page, tmp_path / "answers.json")
    figures(*collect)
    units = read_assessments(tmp_path / "labels.csv")
    drawn = [unit for unit in units if unit.labelled_by]
    assert all(unit.labels == ({"S0": "cannot_judge", "S1": "correct"}[unit.skill],) * 2 for unit in drawn)
    assert [unit.labels for unit in units if not unit.labelled_by] == [("omitted", "omitted")]
    assert len(drawn) == 3 and set(drawn[0].ratings.values()) == {4}

    page.evaluate("localStorage.clear()")
    page.reload()
    page.set_input_files("#load", tmp_path / "answers.json")
    page.get_by_text("3 of 3 figures complete").wait_for()
    page.locator("[name=issue1]").first.check()
    save(page, tmp_path / "answers.json")
    figures(*collect, "--force")
    assert "proposition 2 of alpha is flagged" in figures("analyze", tmp_path / "labels.csv", status=2)
    assert events == []


def test_the_page_can_be_rebuilt_but_refuses_foreign_answers_and_changed_figures(figures, run, tmp_path):
    build = ("assess", run, "--propositions", tmp_path / "items.csv", "--out", tmp_path / "page.html")
    figures(*build)
    (tmp_path / "answers.json").write_text(
        json.dumps({"package": "0" * 16, "labelled_by": "model", "figures": {}})
    )
    collect = ("assess", run, "--answers", tmp_path / "answers.json", "--out", tmp_path / "labels.csv")
    assert "another run" in figures(*collect, status=2)
    Image.new("RGB", (9, 9)).save(next(run.glob("figures/*/figure.png")))
    assert "changed since it was drawn" in figures(*build, status=2)
