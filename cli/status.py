"""`diagramnet status`: a run's stages, jobs, latest metrics and logs."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from ..slurm.status import StageStatus, run_status

_HEADLINE = ("step", "epoch", "loss", "reward", "S3", "final_score")
_MOST_METRICS = 6


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="diagramnet status", description="Show a run's stages, jobs, latest metrics and logs."
    )
    parser.add_argument("run_dir", type=Path, metavar="RUN_DIR")
    parser.add_argument("--json", action="store_true", help="print JSON, with every metric")
    options = parser.parse_args(argv)
    stages = run_status(options.run_dir)
    if options.json:
        print(json.dumps([asdict(stage) for stage in stages], indent=2, default=str))
    else:
        print("\n".join(line for stage in stages for line in _lines(stage)) or "No stage has started.")
    return 0


def _lines(stage: StageStatus) -> list[str]:
    job = f"job {stage.job_id}: {stage.job_state or 'left the queue'}" if stage.job_id else ""
    lines = [f"{stage.stage:<10}{stage.progress:<13}{job}".rstrip()]
    values = {name: value for name, value in stage.metrics.items() if value is not None}
    names = sorted(values, key=lambda name: name.rpartition("/")[2] not in _HEADLINE)[:_MOST_METRICS]
    if names:
        lines.append(" " * 10 + "  ".join(f"{name}={values[name]:.6g}" for name in names))
    if stage.log:
        lines.append(f"{'':<10}{stage.log}")
    return lines
