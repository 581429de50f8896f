import base64
import io
import json
import random

import pytest
from PIL import Image
from playwright.sync_api import expect

from diagramnet.figures.assessment.keys import Key
from diagramnet.figures.assessment.labels import read_assessments
from diagramnet.figures.records import read_record

HOSTILE = "</script><img src=x onerror=alert(1)> {{ 7 * 7 }}"
BY_HEIGHT = {("S0", ("cannot_judge",) * 2), ("S1", ("correct",) * 2)}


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


@pytest.fixture
def page(browser, run):
    errors = []
    with browser.new_page() as opened:
        opened.on("pageerror", errors.append)
        opened.on("dialog", lambda dialog: dialog.accept())
        opened.goto(run.with_name("page.html").as_uri())
        yield opened
    assert errors == []


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return path


def answer_by_height(page):
    """Everything is correct in the pictures of S1, and cannot be judged in those of S0."""
    for rank, form in enumerate(page.locator("form").all(), 1):
        picture = base64.b64decode(form.locator("img").get_attribute("src").partition(",")[2])
        label = "correct" if Image.open(io.BytesIO(picture)).height == 41 else "cannot_judge"
        for choice in form.locator(f"[value={label}], [value=no], [type=radio][value='4']").all():
            choice.dispatch_event("click")
        form.locator("[name=unsupported]").fill("0")
        form.locator("[name=rank]").select_option(str(rank))


def credited(figures, run, answers):
    labels = answers.with_suffix(".csv")
    figures("assess", run, "--answers", answers, "--out", labels, "--force")
    return {(unit.skill, unit.labels) for unit in read_assessments(labels) if unit.labelled_by}


def rebuild(figures, run):
    items = run.with_name("items.csv")
    figures("assess", run, "--propositions", items, "--out", run.with_name("page.html"), "--force")


def reverse_the_next_shuffle(monkeypatch, key):
    cells = list(read_record(Key, key).figures.values())
    monkeypatch.setattr(random.SystemRandom, "sample", lambda *_: cells[::-1])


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

    answer_by_height(page)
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


def test_answers_to_another_shuffle_are_refused(figures, page, run, tmp_path, monkeypatch):
    answer_by_height(page)
    answers = save(page, tmp_path / "answers.json")
    (key,) = run.glob("keys/*.json")
    reverse_the_next_shuffle(monkeypatch, key)
    key.unlink()
    rebuild(figures, run)
    assert key.name in figures("assess", run, "--answers", answers, "--out", tmp_path / "a.csv", status=2)
    page.reload()
    page.set_input_files("#load", answers)
    expect(page.locator("#notice")).to_contain_text("not loaded: they belong to another page")
    assert page.locator("form input:checked").count() == 0


def test_correcting_a_proposition_keeps_the_other_answers(figures, page, run, tmp_path):
    answer_by_height(page)
    page.locator("[name=issue0]").first.check()
    answers = save(page, tmp_path / "answers.json")
    (tmp_path / "items.csv").write_text("paper,relation,proposition\nalpha,1,B\nalpha,2,Corrected\n")
    rebuild(figures, run)

    page.reload()
    expect(page.locator("h3 small")).to_have_text(["1 to answer"] * 3)
    expect(page.locator("#notice")).to_contain_text("Your answers are kept")
    page.evaluate("localStorage.clear()")
    page.reload()
    page.set_input_files("#load", answers)
    expect(page.locator("h3 small")).to_have_text(["1 to answer"] * 3)
    for choice in page.locator("[name=label1][value=omitted]").all():
        choice.dispatch_event("click")
    assert credited(figures, run, save(page, answers)) == {
        ("S0", ("cannot_judge", "omitted")),
        ("S1", ("correct", "omitted")),
    }


def test_the_first_release_keys_and_answers_open_whatever_their_shuffle(figures, page, run, tmp_path):
    answer_by_height(page)
    given = json.loads(save(page, tmp_path / "answers.json").read_text())
    key = json.loads(next(run.glob("keys/*.json")).read_text())
    del key["pictures"]
    for record in (key, given):
        record["figures"] = dict(zip(record["figures"], reversed(record["figures"].values()), strict=True))
    (run / "keys" / f"{'f' * 16}.json").write_text(json.dumps(key))
    old = tmp_path / "old.json"
    old.write_text(json.dumps(given | {"package": "f" * 16}))
    assert credited(figures, run, old) == BY_HEIGHT

    rebuild(figures, run)
    page.evaluate("localStorage.clear()")
    page.reload()
    page.set_input_files("#load", old)
    expect(page.locator("#status")).to_have_text("3 of 3 figures complete")
    assert credited(figures, run, save(page, tmp_path / "new.json")) == BY_HEIGHT


def test_scrolling_changes_no_count_and_keeps_the_figure_in_view(page):
    page.set_viewport_size({"width": 1000, "height": 400})
    expect(page.locator("#instructions")).to_contain_text("It does not show the relation")
    form = page.locator("form").first
    count = form.locator("[name=unsupported]")
    count.fill("2")
    count.hover()
    before = page.evaluate("scrollY")
    page.mouse.wheel(0, 150)
    page.wait_for_function("before => scrollY >= before + 149", arg=before)
    expect(count).to_have_value("2")
    header = page.locator("header").bounding_box()
    assert form.locator("fieldset").first.bounding_box()["y"] < header["height"]
    assert header["height"] < form.locator("img").bounding_box()["y"] < 200

    count.fill("1.5")
    expect(form.locator("h3 small")).to_have_text("the count must be a whole number")
