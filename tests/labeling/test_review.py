"""The review command and its server. The page's own tests are in test_review_page.py."""

import json
from http.client import HTTPConnection

import pytest
from fixtures.diagrams import LOOP
from PIL import Image

from diagramnet.cli.main import main
from diagramnet.data.labels import read_diagram
from diagramnet.data.native import write_native
from diagramnet.data.splits import write_example
from diagramnet.data.synth import SynthConfig, generate
from diagramnet.labeling.edits import LabelEdit
from diagramnet.labeling.maths import text_parts
from diagramnet.labeling.review import Review
from diagramnet.labeling.server import ReviewServer

BLANK = Image.new("RGB", LOOP.size, "white")


@pytest.fixture
def reviewed(monkeypatch):
    """Runs `diagramnet review ...` until it would serve, and returns what it would."""

    def run(*arguments):
        served = []
        monkeypatch.setattr(ReviewServer, "serve_forever", lambda server: served.append(server.review))
        assert main(["review", *map(str, arguments), "--no-browser"]) == 0
        return served[0]

    return run


def without_edges(review):
    content = review.read(review.entries[0])
    content["label"]["edges"] = []
    return LabelEdit.model_validate(content)


@pytest.mark.parametrize("name", ["pll.png", "pll.pdf"])
def test_a_picture_or_pdf_is_recognised_and_a_rerun_keeps_the_corrections(reviewed, tmp_path, name):
    generate(1864, SynthConfig(style="clean", families=("pll",)))[0].save(tmp_path / name)
    write_example(tmp_path / "out", "other", BLANK, LOOP)
    review = reviewed(tmp_path / name, "--out", tmp_path / "out")
    (entry,) = review.entries
    assert review.read(entry)["label"]["edges"]
    review.save(entry, without_edges(review))
    again = reviewed(tmp_path / name, "--out", tmp_path / "out")
    assert [again.read(entry)["label"]["edges"] for entry in again.entries] == [[]]


def test_what_recognize_wrote_is_corrected_in_place(reviewed, tmp_path, capsys):
    generate(0, SynthConfig(style="simple"))[0].save(tmp_path / "a.png")
    assert main(["recognize", str(tmp_path / "a.png"), "--out", str(tmp_path / "out")]) == 0
    review = reviewed(tmp_path / "out")
    review.accept(review.entries[0], without_edges(review))
    assert read_diagram(tmp_path / "out/a.json").edges == ()
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["a.json"]

    (tmp_path / "moved").mkdir()
    (tmp_path / "a.png").rename(tmp_path / "moved/a.png")
    assert main(["review", str(tmp_path / "out")]) == 2
    assert "a.json: its picture was not found" in capsys.readouterr().err
    assert reviewed(tmp_path / "out", "--images", tmp_path / "moved").entries[0].reviewed


def test_a_first_release_note_stays_reviewed_until_the_picture_changes(tmp_path):
    picture = write_example(tmp_path, "a", BLANK, LOOP, form="contest").image
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.json").write_text('{"version": 1, "reviewed": true, "questions_written": false}')
    review = Review(tmp_path)
    assert review.entries[0].reviewed
    Image.new("RGB", LOOP.size, "grey").save(picture)
    assert not Review(tmp_path).entries[0].reviewed
    shown = review.read(review.entries[0])
    assert not shown["reviewed"] and "picture has changed" in shown["notice"]

    before = (tmp_path / "jsons/a.json").read_bytes()
    review.accept(review.entries[0], LabelEdit.model_validate(shown))
    assert Review(tmp_path).entries[0].reviewed
    assert (tmp_path / "jsons/a.json").read_bytes() == before


def test_only_our_page_can_write_and_only_sound_labels(serve, tmp_path):
    write_example(tmp_path, "a", BLANK, LOOP)
    server = serve(tmp_path)
    (entry,) = server.review.entries
    before = (tmp_path / "jsons/a.json").read_bytes()
    edit = server.review.read(entry)

    def put(token=server.token, **headers):
        connection = HTTPConnection(*server.server_address)
        connection.request("PUT", f"/{token}/labels/{entry.id}", json.dumps(edit), headers)
        return connection.getresponse().status

    edit["label"]["edges"] = []
    assert server.server_address[0] == "127.0.0.1"
    assert [put("wrong"), put(Origin="http://other.invalid"), put(Host="other.invalid")] == [403] * 3
    edit["label"]["edges"] = [{"source": "PFD", "target": "nowhere"}]
    assert put() == 422
    assert (tmp_path / "jsons/a.json").read_bytes() == before
    edit["label"]["edges"] = []
    assert [put(), put()] == [200, 200]  # as after a lost reply
    edit["label"]["questions"] = []
    assert put() == 409


def test_a_second_server_on_one_folder_gets_an_address_of_its_own(serve, tmp_path):
    BLANK.save(tmp_path / "a.png")
    write_native(tmp_path / "a.json", LOOP)
    first = serve(tmp_path)
    second = serve(tmp_path)
    assert first.server_port != second.server_port and first.token != second.token


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"Is $\frac{1}{s}$ or \(z^{-1}\) meant?", ["Is ", "math", " or ", "math", " meant?"]),
        (r"A. \; H(s)=\dfrac{s}{s + A K}", ["A. ", "math"]),
        (r"$$t_p=____\,\mathrm{s}$$", ["", "math", ""]),
        (r"Open the file C:\temp", [r"Open the file C:\temp"]),
        (r"$\left(x^$ is broken", ["", r"$\left(x^$", " is broken"]),
    ],
)
def test_formulas_are_found_and_broken_ones_stay_text(text, expected):
    assert [part if isinstance(part, str) else part["tag"] for part in text_parts(text)] == expected


def test_a_formula_holds_no_link():
    assert "example" not in json.dumps(text_parts(r"$\href{https://example.invalid}{x}$"))
