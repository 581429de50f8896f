import json

import pytest

from diagramnet.runtime.atomic import write_json
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.runs import RunFolder, StageRecord, open_run
from diagramnet.runtime.versions import write_versioned


def finish(run, stage, key, status="finished", **inputs):
    run.create()
    run.write_record(stage, StageRecord(status, key, {}, inputs, {"prompts": {"marks": True}}))


def test_a_run_offers_its_latest_finished_model_and_how_to_prompt_it(tmp_path):
    run = RunFolder(tmp_path)
    finish(run, "sft", "a")
    finish(run, "grpo", "b", sft="a")
    finish(run, "lora", "c", "started", grpo="b")
    trained = open_run(tmp_path)
    assert (trained.model, trained.detector, trained.prompts["marks"]) == (
        tmp_path / "grpo" / "model",
        None,
        True,
    )


def test_replacing_a_stage_outdates_all_that_was_built_on_it(tmp_path):
    run = RunFolder(tmp_path)
    finish(run, "grpo", "b", sft="a")
    finish(run, "lora", "c", grpo="b")
    finish(run, "sft", "new")
    assert open_run(tmp_path).model == tmp_path / "sft" / "model"


def test_a_run_with_nothing_trained_says_so(tmp_path):
    finish(RunFolder(tmp_path), "sft", "a", "started")
    with pytest.raises(UserError, match="no stage of this run has finished"):
        open_run(tmp_path)


def test_a_stage_has_one_holder_and_other_stages_stay_free(tmp_path):
    run = RunFolder(tmp_path)
    with run.lock("sft"), run.lock("detector"), pytest.raises(UserError, match="another launch"):
        run.lock("sft").__enter__()


@pytest.mark.parametrize(
    ("content", "message"), [(json.dumps({"format_version": 99}), "newer release"), ("{", "not a readable")]
)
def test_a_newer_or_damaged_run_is_left_alone(tmp_path, content, message):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(UserError, match=message):
        RunFolder(tmp_path).create()
    assert (tmp_path / "run.json").read_text() == content


@pytest.fixture
def three_phases(tmp_path):
    run = RunFolder(tmp_path)
    finish(run, "sft", "a")
    finish(run, "grpo", "b", sft="a")
    finish(run, "lora", "c", grpo="b")
    return run


@pytest.mark.parametrize(("split", "expected"), [(None, "sft"), ("val", "sft"), ("public", "lora")])
def test_a_run_stands_for_its_best_phase_but_is_never_chosen_on_a_test_split(three_phases, split, expected):
    run = three_phases
    merits = {"base": 0.9, "sft": 0.8, "grpo": 0.7, "lora": 0.8, "blank": 0.9}
    write_json(run.path / "scores.json", {name: {"final_score": merit} for name, merit in merits.items()})
    settings = {"eval": {"split": split, "blank": False}}
    inputs = {"sft": "a", "grpo": "b", "lora": "c"}
    run.write_record("eval", StageRecord("finished", "d", settings, inputs, {"data": {"val_split": "val"}}))
    assert open_run(run.path).model == run.path / expected / "model"


@pytest.mark.parametrize(
    ("grpo", "lora", "expected"), [(0.4, 0.6, "sft"), (0.6, 0.4, "grpo"), (0.6, 0.6, "lora")]
)
def test_without_scores_a_phase_counts_only_if_its_own_validation_rose(three_phases, grpo, lora, expected):
    run = three_phases
    write_versioned(run.path / "grpo" / "validation.json", {"start": 0.5, "best": grpo})
    write_versioned(run.path / "lora" / "qa" / "validation.json", {"start": 0.5, "best": lora})
    assert open_run(run.path).model == run.path / expected / "model"
