"""A whole selftest runs on two ranks in tests/training/trainers/test_zero3.py."""

import re
from dataclasses import replace

import pytest

from diagramnet.cli.main import main
from diagramnet.data.images import image_size
from diagramnet.data.splits import Example
from diagramnet.training.config.compose import load_config
from diagramnet.training.pipeline.excerpt import take_excerpt
from diagramnet.training.sources import Sources
from diagramnet.vlm.view import View


def verdicts(report):
    return {
        name.strip(): verdict for verdict, name in re.findall(r"^(ok|FAILED) +(.{15})", report, re.MULTILINE)
    }


def test_it_fails_when_a_gpu_was_asked_for_and_none_is_visible(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert main(["selftest", "experiment=smoke", "launcher.gpus=1", f"run.dir={tmp_path}"]) == 1
    report = capsys.readouterr().out
    assert verdicts(report) == {"devices": "FAILED"}
    assert "torch sees none" in report


def test_it_fails_on_data_that_the_run_would_refuse(tmp_path, capsys):
    assert main(["selftest", f"data.root={tmp_path}/nowhere", f"run.dir={tmp_path}"]) == 1
    assert verdicts(capsys.readouterr().out)["data and disk"] == "FAILED"


def test_it_leaves_a_folder_of_the_users_alone(tmp_path, capsys):
    (tmp_path / "selftest" / "work").mkdir(parents=True)
    assert main(["selftest", f"run.dir={tmp_path}"]) == 2
    assert "no selftest wrote" in capsys.readouterr().err
    assert (tmp_path / "selftest" / "work").is_dir()


def test_the_excerpt_holds_the_largest_diagram_and_adds_up_to_the_whole(data_root, tmp_path):
    whole = Sources(load_config([f"data.root={data_root}", "data.synthetic=10"]))
    first = whole.real_train[0]
    small = replace(first.diagram, size=image_size(first.image))
    large = Example("large", first.image, replace(small, size=(5000, 5000)))
    whole.real_train = [*(Example(f"small{n}", first.image, small) for n in range(99)), large]

    excerpt = take_excerpt(whole, View(), tmp_path, size=2, held_out=1)
    names = [example.name for example in excerpt.part.real_train]
    assert "large" in names
    assert len(names) <= 4
    assert sum(map(excerpt.stands_for, names)) == 100
    assert excerpt.stands_for("a synthetic one") == 5


def test_a_slurm_job_is_short_and_has_the_first_trainers_resources(tmp_path, capsys):
    paper = ["experiment=paper", "launcher=slurm", "data.root=data", f"run.dir={tmp_path}", "dry_run=true"]
    for stages, gpus in (("stages=[detector,sft,lora]", 4), ("stages=[lora]", 1)):
        assert main(["selftest", *paper, stages]) == 0
        script = tmp_path / "selftest" / "slurm" / "selftest.sbatch"
        assert capsys.readouterr().out == f"{script}\n"
        assert {f"#SBATCH --gres=gpu:{gpus}", "#SBATCH --time=30"} <= set(script.read_text().splitlines())


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["memory", "mask"])
def test_it_names_the_check_that_a_fault_would_stop(fault, tmp_path, monkeypatch, capsys):
    import torch

    from diagramnet.training.pipeline import selftest

    def run_out_of_memory(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory")

    def wrong_on_trees(backbone, *arguments, score=selftest.score):
        scores = score(backbone, *arguments)
        return replace(scores, log_probs=scores.log_probs - backbone.shared_prefix)

    if fault == "memory":
        monkeypatch.setattr("diagramnet.training.stages.sft.TreeSftTrainer.compute_loss", run_out_of_memory)
    else:
        monkeypatch.setattr(selftest, "score", wrong_on_trees)
    assert main(["selftest", "experiment=smoke", "stages=[sft]", f"run.dir={tmp_path}"]) == 1
    report = capsys.readouterr().out
    assert list(verdicts(report).items())[-1] == ("sft" if fault == "memory" else "shared prefix", "FAILED")
    assert ("model.token_budget" in report) == (fault == "memory")
    assert not (tmp_path / "selftest" / "work").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("slurm")
def test_on_slurm_it_waits_for_its_job_and_passes_on_the_verdict(tmp_path, capsys):
    overrides = ["experiment=smoke", "stages=[sft]", "launcher=slurm", f"run.dir={tmp_path}"]
    assert main(["selftest", *overrides]) == 0
    assert verdicts(capsys.readouterr().out)["sft"] == "ok"

    assert main(["selftest", *overrides, "launcher.setup=[exit 1]"]) == 1
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "ended as failed" in printed.err
