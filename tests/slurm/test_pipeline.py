"""`diagramnet pipeline launcher=slurm`, as users type it."""

import json
import shlex
from types import SimpleNamespace

import pytest
from fixtures.slurm import output_of, wait_until
from fixtures.wandb_runs import offline_runs

from diagramnet.cli.main import main
from diagramnet.runtime.tracking import read_metrics
from diagramnet.slurm.queue import log_path, queue_states, recorded_jobs
from diagramnet.training.config.compose import load_config

SFT_STEPS = 60
SITE = """\
name: slurm
account: chips
gpus: 8
setup: [module load cuda]
stages: {sft: {gpu_type: a40}}
"""


def test_a_dry_run_of_the_paper_follows_the_site_and_needs_no_data_or_model(tmp_path):
    (tmp_path / "launcher").mkdir()
    (tmp_path / "launcher" / "site.yaml").write_text(SITE)
    run, data = tmp_path / "a run", tmp_path / """Ann's "data" set"""
    overrides = ["experiment=paper", "launcher=site", f"run.dir={run}", f"data.root={data}", "dry_run=true"]
    assert main(["pipeline", *overrides, "--config-dir", str(tmp_path)]) == 0

    scripts = {path.stem: path.read_text() for path in (run / "slurm").iterdir()}
    for stage, request in {"sft": "gpu:a40:8", "grpo": "gpu:8", "lora": "gpu:1"}.items():
        assert f"#SBATCH --gres={request}\n" in scripts[stage]
    assert 'submit sft --dependency="afterok:$(< synth.id)"\n' in scripts["submit"]
    words = shlex.split(scripts["sft"].splitlines()[-1])
    stage, *arguments, _, config_dir = words[words.index("--") + 1 :]
    config = load_config(arguments, tmp_path)
    assert (stage, config_dir) == ("sft", str(tmp_path))
    assert (config.run.dir, config.data.root, config.dry_run) == (run, data, False)


def test_a_sweep_gives_each_run_its_own_chain(tmp_path):
    overrides = ["launcher=slurm", "dry_run=true", f"run.dir={tmp_path}", "sft.learning_rate=1e-5,2e-5"]
    assert main(["pipeline", "--multirun", *overrides]) == 0

    first, second = (path.read_text() for path in sorted(tmp_path.glob("*/slurm/sft.sbatch")))
    assert "learning_rate=1e-05" in first and "learning_rate=2e-05" in second


def test_missing_data_stops_the_launch_before_any_script_is_written(tmp_path, capsys):
    assert (
        main(["pipeline", "launcher=slurm", f"run.dir={tmp_path}", f"data.root={tmp_path / 'nowhere'}"]) == 2
    )
    assert "nowhere" in capsys.readouterr().err
    assert not (tmp_path / "slurm").exists()


@pytest.fixture(scope="module")
def smoke(slurm, tmp_path_factory):
    run = tmp_path_factory.mktemp("cluster") / "Ann's run"
    overrides = ["experiment=smoke", f"run.dir={run}", f"sft.max_steps={SFT_STEPS}"]
    assert main(["pipeline", *overrides, "launcher=slurm"]) == 0
    jobs = recorded_jobs(run)

    def active(*ids):
        return any(state.active for state in queue_states(ids).values())

    wait_until(lambda: read_metrics(run / "sft") or not active(jobs["sft"]), "SFT's first step")
    # What SLURM sends as the time limit nears.
    output_of("scancel", "--signal=USR2", jobs["sft"])
    wait_until(lambda: len(offline_runs_of(run, "sft")) == 2 or not active(jobs["sft"]), "the requeue")
    second_launch = main(["sft", *overrides, "sft.learning_rate=1", "run.overwrite=true"])
    wait_until(lambda: not active(*jobs.values()), "the last job", seconds=1800)
    logs = {stage: log_path(run, job_id) for stage, job_id in jobs.items()}
    states = {stage: queue_states([job_id])[job_id].name for stage, job_id in jobs.items()}
    failures = [logs[stage].read_text() for stage, state in states.items() if state == "FAILED"]
    assert set(states.values()) == {"COMPLETED"}, "\n".join(failures)
    return SimpleNamespace(run=run, jobs=jobs, logs=logs, second_launch=second_launch)


def offline_runs_of(run, stage):
    return [found for found in offline_runs(run) if found.name == stage]


@pytest.mark.slow
def test_the_pipeline_finishes_with_a_requeue_that_repeats_no_step(smoke):
    assert list(json.loads((smoke.run / "scores.json").read_bytes())) == [
        "base",
        "sft",
        "grpo",
        "lora",
        "blank",
    ]
    assert "Restarts=1" in output_of("scontrol", "show", "job", smoke.jobs["sft"])
    steps = [row["step"] for row in read_metrics(smoke.run / "sft") if "loss" in row]
    assert steps == list(range(1, SFT_STEPS + 1))


@pytest.mark.slow
def test_a_second_launch_cannot_touch_a_stage_that_is_running(smoke):
    assert smoke.second_launch == 2
    assert json.loads((smoke.run / "sft" / "stage.json").read_bytes())["settings"]["sft"]["learning_rate"] < 1


@pytest.mark.slow
def test_wandb_holds_one_group_and_one_run_for_each_stage(smoke):
    runs = offline_runs(smoke.run)
    stages = {"detector", "sft", "mine", "grpo", "lora", "eval"}
    assert len({run.group for run in runs}) == 1
    assert {run.name for run in runs} == stages
    assert len({run.id for run in runs}) == len(stages) == len(runs) - 1
    assert all(run.config["sft"]["max_steps"] == SFT_STEPS for run in runs)

    logged = {run.name: run.logged for run in runs}
    assert logged["sft"] >= {"loss", "loss/connection", "loss/qa", "samples_per_second"}
    assert logged["grpo"] >= {"reward/connection/f1", "reward/connection/format", "no_signal/connection"}
    assert logged["grpo"] >= {"completions", "samples_per_second"}
    assert logged["eval"] >= {"scores", "lora/S3"}
    assert any("loss" in name for name in logged["detector"])
    assert not list(smoke.run.glob("wandb/**/*.png"))


@pytest.mark.slow
def test_status_shows_stages_jobs_metrics_and_logs(smoke, capsys):
    assert main(["status", str(smoke.run)]) == 0
    heading, metrics, log = capsys.readouterr().out.partition("\nsft ")[2].splitlines()[:3]
    assert heading.split() == ["finished", "job", f"{smoke.jobs['sft']}:", "completed"]
    assert f"step={SFT_STEPS}" in metrics and "loss=" in metrics
    assert log.strip() == str(smoke.logs["sft"])
