"""Chains of quick commands on a real SLURM."""

import time

import pytest
from fixtures.slurm import output_of, wait_until

from diagramnet.conf.cluster import JobResources, LauncherConfig
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.tracking import Tracker
from diagramnet.slurm.jobs import Job
from diagramnet.slurm.queue import log_path, queue_states
from diagramnet.slurm.submit import submit
from diagramnet.slurm.warning import warn_in_time

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("slurm")]

LAUNCHER = LauncherConfig(name="slurm", time="30")
AWKWARD = """it's a "b" #c $HOME; d"""


def final_states(jobs):
    ids = [job.job_id for job in jobs]
    wait_until(lambda: not any(state.active for state in queue_states(ids).values()), "the jobs to end")
    return [queue_states(ids)[job_id].name for job_id in ids]


def test_a_failed_stage_cancels_all_that_wait_for_it_and_gets_its_arguments_intact(tmp_path):
    run_dir = tmp_path / AWKWARD
    chain = [
        Job("detector", ["--version"], folder=tmp_path),
        Job("sft", ["status", AWKWARD]),
        Job("mine", ["--version"], after=["sft"]),
        Job("eval", ["--version"], after=["detector", "mine"]),
    ]
    jobs = submit(chain, LAUNCHER, run_dir, dry_run=False)

    assert final_states(jobs) == ["COMPLETED", "FAILED", "CANCELLED", "CANCELLED"]
    assert f"{AWKWARD} is not a run folder" in log_path(run_dir, jobs[1].job_id).read_text()


def test_a_job_whose_saves_turn_out_slow_is_warned_early(tmp_path):
    step = "trap 'touch warned; exit' USR2; touch ready; while true; do sleep 1; done"
    options = ["--parsable", "--time=30", f"--chdir={tmp_path}"]
    job_id = output_of("sbatch", *options, f'--wrap=srun bash -c "{step}"')
    wait_until((tmp_path / "ready").exists, "the job to start")
    started = time.time() - 1
    Tracker(tmp_path).log({"seconds_per_step": 100, "seconds_per_save": 800})

    warn_in_time(job_id, tmp_path, started)
    wait_until((tmp_path / "warned").exists, "the warning", seconds=60)


def test_a_refused_job_withdraws_the_others(tmp_path):
    launcher = LauncherConfig(
        name="slurm", sbatch={"hold": ""}, stages={"mine": JobResources(partition="none")}
    )
    with pytest.raises(UserError, match="invalid partition"):
        submit([Job("sft", ["--version"]), Job("mine", ["--version"], ["sft"])], launcher, tmp_path, False)
    assert output_of("squeue", "--noheader") == ""


def test_a_second_launch_is_refused_while_the_first_is_queued(tmp_path):
    held, chain = LauncherConfig(name="slurm", sbatch={"hold": ""}), [Job("sft", ["--version"])]
    (first,) = submit(chain, held, tmp_path, dry_run=False)
    with pytest.raises(UserError, match=f"scancel {first.job_id}"):
        submit(chain, held, tmp_path, dry_run=False)

    output_of("scancel", first.job_id)
    assert final_states(submit(chain, LAUNCHER, tmp_path, dry_run=False)) == ["COMPLETED"]
