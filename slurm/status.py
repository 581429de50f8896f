"""Where each stage of a run stands: its record, its job, its latest metrics and its log."""

from dataclasses import dataclass
from pathlib import Path

from ..runtime.errors import UserError
from ..runtime.runs import RECORD_FILE, RunFolder, is_run
from ..runtime.tracking import read_metrics
from ..training.stages import STAGES
from .queue import JobState, job_folder, log_path, queue_states, recorded_jobs


@dataclass(frozen=True)
class StageStatus:
    stage: str
    progress: str
    job_id: str | None
    job_state: str | None
    """None once SLURM has forgotten the job."""
    metrics: dict[str, float | None]
    """The latest value of each."""
    log: Path | None


def run_status(run_dir: Path) -> list[StageStatus]:
    if not is_run(run_dir) and not job_folder(run_dir).is_dir():
        raise UserError(f"{run_dir} is not a run folder")
    run, jobs = RunFolder(run_dir), recorded_jobs(run_dir)
    try:
        states = queue_states(list(jobs.values()))
    except UserError:  # The run folder still has much to say when SLURM does not answer.
        states = dict.fromkeys(jobs.values(), JobState("unknown", "squeue failed"))
    stages = {path.parent.name for path in run_dir.glob(f"[!.]*/{RECORD_FILE}")}
    stages |= {path.stem for path in job_folder(run_dir).glob("*.sbatch")}
    rows = []
    for stage in [name for name in STAGES if name in stages] + sorted(stages.difference(STAGES)):
        job_id = jobs.get(stage)
        state = str(states[job_id]) if job_id in states else None
        metrics = {name: value for row in read_metrics(run_dir / stage) for name, value in row.items()}
        metrics.pop("time", None)
        log = log_path(run_dir, job_id) if job_id else None
        rows.append(StageStatus(stage, _progress(run, stage), job_id, state, metrics, log))
    return rows


def _progress(run: RunFolder, stage: str) -> str:
    record = run.record(stage)
    if record is None:
        return "not started"
    return "out of date" if record.status == "finished" and not run.finished(stage) else record.status
