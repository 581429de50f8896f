import json
import os
from dataclasses import replace

import pytest
from fixtures.diagrams import LOOP
from PIL import Image

from diagramnet.cli.main import main
from diagramnet.data.contest import to_contest
from diagramnet.data.native import write_native
from diagramnet.data.splits import write_example
from diagramnet.labeling.store import LabelStore
from diagramnet.runtime.atomic import write_json


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        write_example(tmp_path / "val", name, Image.new("RGB", LOOP.size, "white"), LOOP, form="contest")
    write_json(tmp_path / "out/a.json", to_contest(LOOP))
    write_native(tmp_path / "out/b.JSON", LOOP)
    (tmp_path / "out/.DS_Store").write_bytes(b"\0")


@pytest.mark.parametrize(
    "paths", [["val", "out"], ["val/jsons", "out"], ["val/jsons/a.json", "out/b.JSON"], ["out", "val"]]
)
def test_json_is_all_that_is_printed(paths, capsys):
    assert main(["score", *paths, "--json"]) == 0
    printed = capsys.readouterr()
    scores = json.loads(printed.out)
    assert [scores[key] for key in ("S1", "S2", "S3", "task1_score", "task2_score", "final_score")] == [1] * 6
    assert not printed.err


def test_out_writes_the_report_with_pictures(tmp_path, capsys):
    assert main(["score", "val/jsons", "out", "--out", "report"]) == 0
    assert "Task 1          1.0000" in capsys.readouterr().out
    assert json.loads((tmp_path / "report/results.json").read_bytes())["per_image"]["b.json"]["S3"] == 1
    assert (tmp_path / "report/report.html").read_text("utf-8").count("data:image/webp") == 2


def test_likely_mistakes_are_noted(tmp_path, capsys):
    (tmp_path / "out/b.JSON").rename(tmp_path / "out/c.json")
    content = to_contest(LOOP)
    content["task1"][1]["Connection"]["input"] = ["PFD", "pfd"]
    (tmp_path / "out/a.json").write_text(json.dumps(content))
    assert main(["score", "val", "out"]) == 0
    missing, unlabelled, inputs, strays = capsys.readouterr().err.splitlines()
    assert missing == "Labels with no prediction, scored 0: b"
    assert unlabelled == "Predictions with no label, ignored: c"
    assert "lists inputs" in inputs
    assert strays == "Predictions that connect to names they do not define: a"


def test_every_malformed_file_is_named_and_no_score_is_given(tmp_path, capsys):
    (tmp_path / "out/a.json").write_text('{"task1": [{"Component": "A"}]}')
    (tmp_path / "val/jsons/b.json").write_text("{")
    assert main(["score", "val", "out"]) == 2
    printed = capsys.readouterr()
    assert "out/a.json: task1[0].Pos: Field required" in printed.err
    assert "b.json: not valid JSON" in printed.err
    assert not printed.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["val", "typo"], "typo: no such folder"),
        (["val/images", "out"], "no .json labels"),
        (["val", "val/images"], "no prediction has the name of a label"),
        (["val/jsons", "."], "no prediction has the name of a label"),
        (["val", "out", "--out", "val/jsons"], "holds the labels"),
        (["val", "out", "--out", "out/a.json"], "out/a.json: File exists"),
    ],
)
def test_wrong_paths(arguments, message, capsys):
    assert main(["score", *arguments]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("results.json", '{"per_image": {}, "final_score": {"task1_score": 0.5}}'),
        ("summary.json", "[1]"),
        ("report.html", "<title>My report</title>"),
    ],
)
def test_only_its_own_files_are_replaced_and_they_are_no_predictions(tmp_path, capsys, name, content):
    for _ in range(2):
        assert main(["score", "val", "out", "--out", "out"]) == 0
    assert "no label" not in capsys.readouterr().err
    (tmp_path / "out" / name).write_text(content)
    assert main(["score", "val", "out", "--out", "out"]) == 2
    assert (tmp_path / "out" / name).read_text() == content


@pytest.mark.parametrize(
    ("labelled", "predicted"),
    [(os.fsdecode(b"r\xe9gul"),) * 2, ("Régul", "re\u0301gul"), ("m" * 250,) * 2],
    ids=["latin-1", "case and accent", "long"],
)
def test_any_file_name_is_scored(tmp_path, capsys, labelled, predicted):
    write_example(tmp_path / "val", labelled, Image.new("RGB", LOOP.size, "white"), LOOP)
    write_native(tmp_path / f"out/{predicted}.json", LOOP)
    assert main(["score", "val", "out", "--out", "report"]) == 0
    assert (
        json.loads((tmp_path / "report/results.json").read_bytes())["per_image"][f"{labelled}.json"]["S3"]
        == 1
    )
    assert main(["stats", "val"]) == 0


def test_a_models_label_is_noted_until_it_is_reviewed(tmp_path, capsys):
    components = tuple(replace(component, author="model") for component in LOOP.components)
    write_native(tmp_path / "val/jsons/a.json", replace(LOOP, components=components))
    assert main(["score", "val", "out"]) == 0
    assert capsys.readouterr().err == "Labels that a model made and nobody has reviewed: a\n"
    LabelStore(tmp_path / "val").note("a", reviewed=True)
    assert main(["score", "val", "out"]) == 0
    assert not capsys.readouterr().err
