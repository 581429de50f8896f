import json
import re
import shutil
from collections import Counter
from dataclasses import replace

import pytest

from diagramnet.data.native import write_native
from diagramnet.data.order import reindex, with_unique_names
from diagramnet.data.splits import read_split
from diagramnet.runtime.errors import UserError
from diagramnet.training import names
from diagramnet.training.config.compose import load_config, override
from diagramnet.training.sources import Sources
from diagramnet.training.stages.samples import build_dataset, load_samples, save_dataset
from diagramnet.vlm.view import View


def sources_of(root, *overrides):
    return Sources(load_config([override("data.root", root), f"run.dir={root.parent / 'run'}", *overrides]))


def build(sources):
    return build_dataset(sources.config, sources, View())


def test_real_synthetic_and_a_users_questions_are_mixed(data_root, tmp_path):
    (tmp_path / "q.csv").write_text("Question,A,B,Answer\nWhich locks a phase?,PLL,ADC,A\n")
    settings = ["data.synthetic=2", f"data.questions=[{tmp_path}/q.csv]", "data.per_diagram.localization=1"]
    dataset = build(sources_of(data_root, *settings))
    counts = Counter(zip(dataset["source"], dataset["task"], strict=True))
    assert [counts["real", "localization"], counts["synthetic", "listing"], counts["questions", "qa"]] == [
        3,
        2,
        1,
    ]
    assert len(set(dataset["id"])) == len(dataset)


def test_a_question_needs_an_answer(data_root, tmp_path):
    (tmp_path / "q.csv").write_text("Question,Answer\nHow many?,2\nAnd now?,\n")
    with pytest.raises(UserError, match=r"q\.csv: question 2 has no answer"):
        build(sources_of(data_root, "data.synthetic=0", f"data.questions=[{tmp_path}/q.csv]"))


def test_placeholders_are_read_from_the_picture_once_and_reach_no_sample(data_root, monkeypatch):
    example = read_split(data_root / "train")[0]
    count = len(example.diagram.components)
    shuffled = reindex(replace(example.diagram, questions=()), range(count)[::-1])
    write_native(
        data_root / "train" / "jsons" / f"{example.name}.json", with_unique_names(shuffled, [""] * count)
    )

    dataset = build(sources_of(data_root, "data.synthetic=0"))
    own = "".join(row["sample"] for row in dataset if row["id"].startswith(example.name))
    assert not re.search(r"\bC\d\b", own)
    assert any(component.name in own for component in example.diagram.components)

    monkeypatch.setattr(names, "read_names", lambda *_: pytest.fail("the names were not cached"))
    assert build(sources_of(data_root, "data.synthetic=0"))[:] == dataset[:]


def test_data_that_has_moved_is_the_same_data(data_root, tmp_path):
    before = sources_of(data_root, "data.synthetic=0")
    save_dataset(build(before), tmp_path)
    description = before.describe(before.real_train, 0)

    after = sources_of(shutil.move(data_root, tmp_path / "moved"), "data.synthetic=0")
    assert after.describe(after.real_train, 0) == description
    assert all(sample.picture.path.exists() for sample in load_samples(tmp_path, after.real_train))


def test_no_synthetic_training_diagram_equals_a_validation_one(tmp_path):
    sources = Sources(load_config([f"run.dir={tmp_path}", "synth.style=simple", "data.synthetic_val=1"]))
    twin, other = sources.synthetic("train", 2)
    shutil.copy(sources.val()[0].image, twin.image)
    assert sources.train(2) == [other]


def test_transcribed_text_names_the_components_and_gives_questions(data_root, monkeypatch):
    example = read_split(data_root / "train")[0]
    label = with_unique_names(replace(example.diagram, questions=()), [""] * len(example.diagram.boxes))
    write_native(data_root / "train" / "jsons" / f"{example.name}.json", label)
    parts = [
        {"id": c.name, "box": c.box, "kind": "block", "text": f"Stage {c.name[1]}"} for c in label.components
    ]
    line = {"stem": example.name, "components": parts, "edges": [], "ports": []}
    (data_root / "train" / "readings.jsonl").write_text(json.dumps(line))
    monkeypatch.setattr(names, "read_names", lambda *_: pytest.fail("the transcription was not used"))

    dataset = build(sources_of(data_root, "data.synthetic=0", "data.generated_questions=3"))
    own = {
        row["id"].partition("/")[2]: row["sample"] for row in dataset if row["id"].startswith(example.name)
    }
    assert "Stage 1" in own["listing/0"]
    assert {"qa/0", "qa/1", "qa/2"} <= own.keys()
    assert "Stage 1 -> " in own["qa/0"]
