"""Files that commit c856c9f wrote. The run keeps its records and manifests, but no weights."""

import json
import shutil
from pathlib import Path

import pytest

from diagramnet.data.labels import read_diagram
from diagramnet.figures.learning.outcome import read_outcome, skills_at
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.runs import RunFolder, open_run
from diagramnet.training.config.compose import load_config, override
from diagramnet.training.pipeline.run import check
from diagramnet.training.sources import Sources
from diagramnet.vlm.checkpoint import read_checkpoint
from diagramnet.vlm.config import ModelConfig

RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(RELEASED / "run", tmp_path / "run")


def unfinished(run, *overrides):
    config = load_config(["experiment=smoke", override("run.dir", run), "eval.main=true", *overrides])
    steps = check("pipeline", config, Sources(config))
    return [step.stage for step in steps if not step.is_done(RunFolder(run))]


def test_a_finished_run_is_still_finished(run):
    assert unfinished(run) == []
    assert unfinished(run, "lora.rank=4", "run.overwrite=true") == ["lora", "eval"]


def test_a_run_from_before_a_setting_counts_as_having_left_it_off(run):
    with pytest.raises(UserError, match=r"prompts\.neighbours was false, now true"):
        unfinished(run, "prompts.neighbours=true")


def test_a_run_that_changed_a_setting_that_is_now_fixed_is_not_taken_for_todays(run):
    path = run / "sft" / "stage.json"
    record = json.loads(path.read_text())
    record["settings"]["sft"]["warmup"] = 0.5
    path.write_text(json.dumps(record | {"key": "another"}))
    with pytest.raises(UserError, match=r"sft\.warmup was 0\.5"):
        unfinished(run)


def test_a_run_and_its_model_folder_open(run):
    assert open_run(run).model == run / "sft" / "model"  # No later phase scored better.
    checkpoint = read_checkpoint(ModelConfig(str(run / "lora" / "model")))
    assert checkpoint.weights == str(run / "grpo" / "model")
    assert set(checkpoint.adapters) == {"listing", "localization", "connection", "qa"}
    assert (checkpoint.view.max_pixels, checkpoint.prompts.graph) == (12544, False)


def test_a_graph_opens_whole():
    stored = json.loads((RELEASED / "graph.json").read_bytes())
    diagram = read_diagram(RELEASED / "graph.json")
    assert list(diagram.to_networkx().edges) == [(edge["source"], edge["target"]) for edge in stored["edges"]]
    assert [question.answer for question in diagram.questions] == [q["answer"] for q in stored["questions"]]


def test_a_skill_archive_opens():
    parent, *candidates = skills_at(RELEASED / "skill_archive")
    assert parent.id == read_outcome(RELEASED / "skill_archive").parent
    assert "Lesson 2" in candidates[1].files["rules.md"]
