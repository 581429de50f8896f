"""A new stage is one module and one line of the registry. All else follows from those."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import diagramnet.training

TOY = """
from .stage import Stage


def run(context):
    samples = context.inputs["samples"] / "samples.parquet"
    (context.out / "size.txt").write_text(str(samples.stat().st_size))


STAGE = Stage(run, settings=lambda *_: {}, needs=lambda _: ["samples"], tracked=False)
"""
SESSION = """
from diagramnet.cli.main import main

run = ["experiment=smoke", "run.dir=run", "stages=[toy]"]
main(["--help"])
main(["pipeline", *run, "launcher=slurm", "launcher.stages.toy.cpus=3", "dry_run=true"])
main(["toy", *run])
main(["status", "run"])
"""


@pytest.mark.slow
def test_a_toy_stage_gets_a_command_a_job_and_a_status(tmp_path):
    # The copy of `training` comes first on the path, and the other packages are the real ones.
    training = shutil.copytree(
        Path(diagramnet.training.__file__).parent, tmp_path / "diagramnet" / "training"
    )
    (training / "stages" / "toy.py").write_text(TOY)
    registry = training / "stages" / "__init__.py"
    line = '"toy": Listed("Measure the samples", in_pipeline=True),\n'
    registry.write_text(registry.read_text().replace('"sft": Listed', line + '"sft": Listed'))

    done = subprocess.run([sys.executable, "-c", SESSION], cwd=tmp_path, capture_output=True, text=True)

    assert "toy        Measure the samples" in done.stdout, done.stderr
    assert "--cpus-per-task=3" in (tmp_path / "run" / "slurm" / "toy.sbatch").read_text()
    assert "submit toy --dependency" in (tmp_path / "run" / "slurm" / "submit.sh").read_text()
    assert int((tmp_path / "run" / "toy" / "size.txt").read_text()) > 0
    assert "toy       finished" in done.stdout
