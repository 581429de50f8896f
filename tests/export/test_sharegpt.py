import json
import os
from dataclasses import replace

from PIL import Image

from diagramnet.cli.main import main
from diagramnet.data.diagram import Question
from diagramnet.data.splits import read_split, write_example
from diagramnet.data.synth import SynthConfig, generate, write_split

SIMPLE = SynthConfig(style="simple")


def test_every_sample_has_one_tag_for_its_one_picture(tmp_path):
    image, diagram = generate(0, SIMPLE)
    question = Question("fill_in_the_blank", "What is in <image>?", answer="2", reasoning="Count.")
    write_example(tmp_path / "split", "a", image, replace(diagram, questions=(question,)))
    command = ["export", "sharegpt", str(tmp_path / "split"), "--out", str(tmp_path / "out")]
    assert main(command) == 0
    info = json.loads((tmp_path / "out/dataset_info.json").read_bytes())["diagramnet"]
    rows = json.loads((tmp_path / "out" / info["file_name"]).read_bytes())
    assert len(rows) == 2 * len(diagram.components) + 2
    for row in rows:
        human, gpt = row[info["columns"]["messages"]]
        assert (human["from"], gpt["from"], human["value"].count("<image>")) == ("human", "gpt", 1)
        assert [Image.open(tmp_path / "out" / path).tobytes() for path in row["images"]] == [image.tobytes()]
    assert rows[-1]["conversations"][1]["value"] == "Count.\nAnswer: 2"
    assert main(command) == 2


def test_a_file_name_that_is_not_utf_8(tmp_path):
    name = os.fsdecode(b"r\xe9gul")
    write_example(tmp_path / "split", name, *generate(0, SIMPLE))
    assert main(["export", "sharegpt", str(tmp_path / "split"), "--out", str(tmp_path / "out")]) == 0
    rows = json.loads((tmp_path / "out/diagramnet.json").read_text("utf-8"))
    assert "r\\xe9gul" in rows[0]["id"]


def test_contest_labels_keep_the_graph(tmp_path):
    write_split(tmp_path / "split", [0], SIMPLE)
    assert main(["export", "contest", str(tmp_path / "split"), "--out", str(tmp_path / "out")]) == 0
    assert "task1" in json.loads((tmp_path / "out/jsons/synth_000000.json").read_bytes())
    graphs = [read_split(tmp_path / name)[0].diagram.to_networkx() for name in ("split", "out")]
    assert list(graphs[0].edges) == list(graphs[1].edges)
