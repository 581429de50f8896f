"""`recognize` and `ask` as users run them, with the shipped weights."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from skimage import data as photographs

from diagramnet.cli.main import main
from diagramnet.data.contest import to_contest
from diagramnet.data.diagram import Diagram, Question
from diagramnet.data.labels import read_diagram
from diagramnet.data.synth import SynthConfig, generate
from diagramnet.eval.score import score_diagrams
from diagramnet.runtime.atomic import write_json
from diagramnet.workflow import recognize

IMAGE, LABEL = generate(3, SynthConfig(style="clean", families=("pll",), max_components=7))
NAME = "Charge Pump"
QUESTION = Question("multiple_choice", "What is this?", ("A. A filter", "B. A PLL"), answer="B")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    IMAGE.save("pll.png")
    return tmp_path


@pytest.fixture
def run(capsys):
    def call(*arguments):
        status = main([*map(str, arguments), "--threads", "1"])
        return status, *capsys.readouterr()

    return call


def names_in(folder):
    return sorted(file.name for file in folder.iterdir())


def test_the_table_lists_components_and_their_outputs(run):
    status, out, _ = run("recognize", "pll.png")
    assert status == 0
    assert f"pll.png: {len(LABEL.components)} components" in out
    assert out.count(NAME) > 1


def test_files_in_several_formats_with_an_overlay(run, folder):
    status, out, err = run("recognize", "pll.png", "--out", "out", "--format", "contest,dot", "--overlay")
    assert (status, out, err) == (0, "", "wrote 1 diagram to out\n")
    assert names_in(folder / "out") == ["pll.dot", "pll.json", "pll.overlay.png"]
    scores = score_diagrams({"pll": LABEL}, {"pll": read_diagram(folder / "out/pll.json")})
    assert scores.per_image["pll"].task1 > 0.8


def test_a_format_without_a_folder_goes_to_stdout(run):
    _, out, _ = run("recognize", "pll.png", "--format", "json", "--no-names")
    assert [row["name"] for row in json.loads(out)["components"]][:2] == ["C1", "C2"]


def test_bad_files_are_skipped_and_equal_stems_kept_apart(run, folder):
    (folder / "in/deeper").mkdir(parents=True)
    IMAGE.save("in/a.PNG")
    IMAGE.save("in/deeper/a.webp")
    (folder / "in/broken.jpg").write_text("not a picture")
    (folder / "in/broken.pdf").write_text("not a document")
    (folder / "in/.DS_Store").write_text("")
    Image.new("1", (10_000, 9_000)).save("in/huge.png")
    status, _, err = run("recognize", "in", "missing.png", "--out", "in/out", "--no-names")
    assert status == 1
    assert names_in(folder / "in/out") == ["a-2.json", "a.json"]
    for name in "broken.jpg", "broken.pdf", "huge.png", "missing.png":
        assert any(line.startswith("skipped") and name in line for line in err.splitlines())


def test_labels_are_not_overwritten_unasked(run, folder):
    write_json(folder / "jsons/pll.json", to_contest(LABEL))
    labels = (folder / "jsons/pll.json").read_bytes()
    status, _, err = run("recognize", "pll.png", "--out", "jsons", "--no-names")
    assert (status, (folder / "jsons/pll.json").read_bytes()) == (1, labels)
    assert "--overwrite" in err
    assert run("recognize", "pll.png", "--out", "jsons", "--no-names", "--overwrite")[0] == 0


def test_a_photo_or_a_blank_page_has_no_components(run):
    Image.new("RGB", (800, 1100), "white").save("blank.png")
    Image.new("RGB", (800, 1100), "white").save("blank.pdf")
    Image.fromarray(photographs.astronaut()).save("astronaut.jpg")
    Image.fromarray(photographs.coins()).save("coins.jpg")
    status, out, err = run("recognize", "blank.png", "blank.pdf", "astronaut.jpg", "coins.jpg")
    assert (status, (out + err).count("no components found")) == (0, 4)


def test_diagrams_are_found_on_each_page_of_a_pdf(run, folder):
    figure = IMAGE.copy()
    figure.thumbnail((900, 500))
    pages = [Image.new("RGB", (1240, 1754), "white") for _ in range(2)]
    pages[0].paste(Image.fromarray(photographs.astronaut()), (300, 300))
    pages[1].paste(figure, (150, 150))
    pages[1].paste(figure, (150, 1000))
    pages[0].save("paper.pdf", save_all=True, append_images=pages[1:], resolution=150)
    assert run("recognize", "paper.pdf", "--out", "out", "--no-names")[0] == 0
    assert names_in(folder / "out") == ["paper-p2-2.json", "paper-p2-2.png", "paper-p2.json", "paper-p2.png"]
    found = read_diagram(folder / "out/paper-p2.json", Image.open("out/paper-p2.png").size)
    assert len(found.components) == len(LABEL.components)


def test_questions_stay_unanswered_without_a_model(run, folder):
    write_json(folder / "questions/pll.json", to_contest(Diagram(questions=(QUESTION,))))
    status, out, err = run("recognize", "pll.png", "--questions", "questions", "--format", "contest")
    assert (status, json.loads(out)["task2"][0]["answer"]) == (0, "")
    assert "no model is configured" in err
    status, out, err = run("ask", "pll.png", "What is this?")
    assert (status, out) == (1, "") and "no model is configured" in err


def test_ask_gives_the_model_the_graph_and_prints_the_bare_answer(run, scripted_server):
    scripted_server.script("It has a VCO in a loop.\nAnswer: B. A PLL")
    served = "--model", "any", "--base-url", scripted_server.url
    status, out, err = run("ask", "pll.png", "What is this? A. A filter B. A PLL", *served)
    assert (status, out) == (0, "B\n")
    assert f"{NAME} ->" in scripted_server.text_of(scripted_server.requests[0])
    assert "1 calls" in err


def test_gaps_in_a_models_graph_show_in_the_table_and_the_status(run, scripted_server):
    scripted_server.respond = lambda body: "0" if scripted_server.text_of(body).endswith(" 1") else "Sorry."
    status, out, err = run("recognize", "pll.png", "--model", "any", "--base-url", scripted_server.url)
    count = len(LABEL.components)
    assert (status, out.count("(no usable answer)")) == (1, count - 1)
    assert f"{count - 1} of the model's {count} answers were unusable" in err


def test_no_file_hides_a_gap(run, scripted_server, folder):
    scripted_server.respond = lambda body: "Sorry."
    flags = "--model", "any", "--base-url", scripted_server.url, "--no-names"
    assert run("recognize", "pll.png", *flags, "--reasoner", "end_to_end", "--out", "out")[0] == 1
    assert names_in(folder / "out") == []
    _, out, _ = run("recognize", "pll.png", *flags, "--format", "contest")
    assert json.loads(out)["task1"][0]["Component"] == "C1 (outputs unknown)"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--reasoner", "vlm"], "needs a vision-language model"),
        (["--base-url", "http://127.0.0.1/v1"], "needs --model"),
        (["--detector", "missing.onnx"], "missing.onnx"),
        (["--tracer", "pll.png"], "not an ONNX model"),
        (["--questions", "."], "pll.json"),
        (["--model", "no-such-run"], "no-such-run"),
    ],
)
def test_a_bad_choice_is_named(run, flags, message):
    status, _, err = run("recognize", "pll.png", *flags)
    assert status == 2 and message in err


def test_python_takes_a_path_bytes_an_image_or_an_array(folder):
    sources = "pll.png", (folder / "pll.png").read_bytes(), IMAGE, np.asarray(IMAGE)
    diagram, *others = (recognize(source, threads=1) for source in sources)
    assert others == [diagram] * 3
    assert NAME in diagram.to_networkx()


def test_two_processes_write_what_one_does_and_none_imports_torch(run, folder):
    (folder / "in").mkdir()
    for number in range(12):
        shutil.copy("pll.png", f"in/{number}.png")
    script = (
        "import sys; from diagramnet.cli.main import main;"
        "status = main('recognize in --out many --threads 2 --no-names'.split());"
        "sys.exit(status or main(['recognize', 'pll.png']) or 'torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    run("recognize", "pll.png", "--out", "one", "--no-names")
    written = [file.read_bytes() for file in (folder / "many").iterdir()]
    assert written == [(folder / "one/pll.json").read_bytes()] * 12
