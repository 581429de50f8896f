import json
from dataclasses import replace

import pytest

from diagramnet.cli.main import main
from diagramnet.data.labels import read_diagram
from diagramnet.data.native import write_native
from diagramnet.data.splits import read_split
from diagramnet.data.synth import SynthConfig, generate
from diagramnet.labeling.store import LabelStore

CLEAN = SynthConfig(style="clean", families=("power",))
QUESTION = {
    "question": "Why?",
    "options": ["A. x", "B. y"],
    "reasoning": ["1. So.", "2. Thus."],
    "answer": "B",
}


def picture(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    generate(seed, CLEAN)[0].save(path)


@pytest.fixture
def annotate(tmp_path):
    def run(*flags, source=tmp_path / "in"):
        return main(["annotate", str(source), "--out", str(tmp_path / "split"), "--no-names", *flags])

    picture(tmp_path / "in" / "a.png")
    return run


def test_labels_are_marked_as_the_models_and_a_rerun_keeps_corrections(tmp_path, annotate, capsys):
    assert annotate() == 0
    (example,) = read_split(tmp_path / "split")
    labels = [*example.diagram.components, *example.diagram.edges]
    assert example.diagram.edges
    assert all(label.author == "model" and label.confidence for label in labels)

    label = tmp_path / "split/jsons/a.json"
    write_native(label, replace(example.diagram, edges=()))
    picture(tmp_path / "in" / "0" / "a.jpg", 1)
    picture(tmp_path / "in" / "again.png")
    (tmp_path / "in" / "broken.png").write_text("no picture")
    assert annotate() == 1
    assert "broken.png: not a readable image" in capsys.readouterr().err
    assert [example.name for example in read_split(tmp_path / "split")] == ["a", "a-2"]
    assert read_diagram(label).edges == ()


def test_a_splits_own_images_are_labelled_in_place(tmp_path, annotate):
    picture(tmp_path / "split/images/b.png")
    assert annotate(source=tmp_path / "split/images") == 0
    assert [example.name for example in read_split(tmp_path / "split")] == ["b"]


def test_a_label_is_reviewed_only_with_its_own_picture(tmp_path, annotate, capsys):
    store = LabelStore(tmp_path / "split")
    images = tmp_path / "split/images"
    annotate()
    store.note("a", reviewed=True)
    picture(images / "a.png", 1)
    assert annotate(source=images) == 1
    assert "has changed since it was labelled" in capsys.readouterr().err
    assert not store.notes("a").reviewed

    store.note("a", reviewed=True)
    store.label_path("a").unlink()
    assert annotate(source=images) == 0
    assert not store.notes("a").reviewed


def test_questions_are_written_once_and_bad_ones_are_dropped(tmp_path, annotate, scripted_server, capsys):
    flags = "--questions", "2", "--model", "m", "--base-url", scripted_server.url, "--no-cache"
    reply = json.dumps({"questions": [QUESTION | {"answer": "F"}, QUESTION]})
    scripted_server.script("I would rather not.", f"```json\n{reply}\n```")
    assert annotate(*flags) == 1
    assert "no questions written" in capsys.readouterr().err
    assert annotate(*flags) == 0
    label = tmp_path / "split/jsons/a.json"
    (question,) = read_diagram(label).questions
    assert (question.answer, question.reasoning, question.author) == ("B", "1. So.\n2. Thus.", "model")

    write_native(label, replace(read_diagram(label), questions=()))
    assert annotate(*flags) == 0
    assert len(scripted_server.requests) == 2


def test_a_graph_with_gaps_is_not_written(tmp_path, annotate, scripted_server):
    scripted_server.respond = lambda body: "Hard to say."
    assert annotate("--model", "m", "--base-url", scripted_server.url) == 1
    assert not (tmp_path / "split/jsons").exists()


def test_questions_need_a_served_model(annotate, capsys):
    assert annotate("--questions", "2") == 2
    assert "--base-url" in capsys.readouterr().err
