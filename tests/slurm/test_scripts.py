import json
import shlex

import pytest
from submitit.slurm.slurm import SlurmJobEnvironment

from diagramnet.conf.cluster import JobResources, LauncherConfig
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.tracking import Tracker
from diagramnet.slurm.jobs import Job, seconds_of
from diagramnet.slurm.launch import check_model
from diagramnet.slurm.status import run_status
from diagramnet.slurm.submit import submit
from diagramnet.slurm.supervisor import stage_command

SITE = LauncherConfig(
    name="slurm",
    account="chips",
    partition="gpu",
    qos="long",
    nodes=2,
    gpus=4,
    gpu_type="a100",
    cpus=8,
    memory_gb=60,
    time="1-00",
    setup=["module load cuda"],
    sbatch={"mail-type": "FAIL", "exclusive": ""},
    stages={"detector": JobResources(gpus=1, gpu_type="a40", time="90")},
)
JOBS = [
    Job("detector", ["detector"]),
    Job("sft", ["sft"], ranked=True),
    Job("eval", ["eval"], ["detector", "sft"]),
]


def options_of(script):
    words = [shlex.split(line)[1] for line in script.read_text().splitlines() if line.startswith("#SBATCH")]
    return dict(word.removeprefix("--").partition("=")[::2] for word in words)


def test_a_dry_run_gives_each_stage_its_own_resources_and_needs_no_slurm(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    detector, sft, _ = submit(JOBS, SITE, tmp_path, dry_run=True)

    assert detector.job_id is None
    shared = {"account": "chips", "partition": "gpu", "qos": "long", "mail-type": "FAIL", "exclusive": ""}
    large = {"nodes": "2", "gres": "gpu:a100:4", "cpus-per-task": "32", "mem": "240G", "time": "1-00"}
    small = {"nodes": "1", "gres": "gpu:a40:1", "cpus-per-task": "8", "mem": "60G", "time": "90"}
    assert options_of(sft.script).items() >= (shared | large).items()
    assert options_of(detector.script).items() >= (shared | small).items()
    assert "\nmodule load cuda\n" in sft.script.read_text()
    assert "--ranks=4" in sft.script.read_text()


def test_without_slurm_the_error_points_to_a_dry_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UserError, match="dry_run=true"):
        submit(JOBS, SITE, tmp_path, dry_run=False)


def test_nodes_meet_at_the_first_host(monkeypatch):
    allocation = {"JOB_ID": "71234", "JOB_NUM_NODES": "2", "NODEID": "1", "JOB_NODELIST": "gpu[07-08]"}
    for name, value in allocation.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    command = stage_command(["sft", "a=b c"], 4, SlurmJobEnvironment())

    assert {"--nnodes=2", "--node-rank=1", "--master-addr=gpu07", "--nproc-per-node=4"} <= set(command)
    assert command[-2:] == ["sft", "a=b c"]


@pytest.mark.parametrize(
    ("time", "seconds"),
    [
        ("90", 5400),
        ("10:30", 630),
        ("12:00:01", 43201),
        ("2-00", 172800),
        ("1-2:30", 95400),
        ("1-0:0:5", 86405),
    ],
)
def test_time_limits_are_read_as_sbatch_reads_them(time, seconds):
    assert seconds_of(time) == seconds


@pytest.mark.parametrize(
    ("time", "message"), [("4h", "must look like"), ("5", "warning_seconds"), ("43200", "quotes")]
)
def test_an_unusable_time_limit_is_refused(tmp_path, time, message):
    with pytest.raises(UserError, match=message):
        submit(JOBS, LauncherConfig(name="slurm", time=time), tmp_path, dry_run=True)


def test_the_warning_leaves_time_for_the_slowest_step_and_save_that_were_measured(tmp_path):
    job = Job("lora", ["lora"], folder=tmp_path / "lora", rehearsed_in=tmp_path)

    def warning(**settings):
        (submitted,) = submit([job], LauncherConfig(name="slurm", **settings), tmp_path, dry_run=True)
        watched = f"--watch={job.folder}" in submitted.script.read_text()
        return options_of(submitted.script)["signal"], watched

    assert warning(time="12:00:00") == ("USR2@1200", True)
    assert warning(time="15") == ("USR2@300", True)
    for metrics in ({"qa/seconds_per_step": 200}, {"qa/seconds_per_step": 50}, {"qa/seconds_per_save": 700}):
        Tracker(tmp_path).log(metrics)
    assert warning(time="12:00:00") == ("USR2@1860", True)
    assert warning(time="12:00:00", warning_seconds=400) == ("USR2@400", False)
    with pytest.raises(UserError, match="below 1860"):
        warning(time="30")


def test_offline_nodes_need_every_shard_of_the_model_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(UserError, match="hf download maker/model"):
        check_model("maker/model", SITE)

    repository, commit = tmp_path / "models--maker--model", "0" * 40
    snapshot = repository / "snapshots" / commit
    snapshot.mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    index = {"weight_map": {"a": "first.safetensors", "b": "second.safetensors"}}
    (snapshot / "model.safetensors.index.json").write_text(json.dumps(index))
    for name in ("config.json", "tokenizer_config.json", "first.safetensors"):
        (snapshot / name).touch()
    with pytest.raises(UserError, match="not wholly"):
        check_model("maker/model", SITE)
    with pytest.raises(UserError, match=r"lacks second\.safetensors"):
        check_model(str(snapshot), SITE)

    (snapshot / "second.safetensors").touch()
    check_model("maker/model", SITE)


def test_status_works_where_slurm_does_not_answer(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    submit(JOBS, SITE, tmp_path, dry_run=True)
    (tmp_path / "slurm" / "sft.id").write_text("7\n")

    states = {row.stage: row.job_state for row in run_status(tmp_path)}
    assert states == {"detector": None, "sft": "unknown (squeue failed)", "eval": None}
