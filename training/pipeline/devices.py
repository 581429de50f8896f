"""Stops a run that asked for GPUs and has none, as torch would go on with the CPU."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable

from ...runtime.errors import UserError
from ..config.run import Config


def require_gpus(stages: Iterable[str], config: Config) -> None:
    """Every rank calls this before it joins the others, which it could not do on another kind of device."""
    asking = [stage for stage in stages if _wants_gpu(stage, config)]
    if not asking:
        return
    import torch

    ranks_here = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    visible = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if visible >= ranks_here:
        return
    if visible:
        raise UserError(f"{ranks_here} ranks on this machine need a GPU each, but torch sees {visible}.")
    asked = config.launcher.resources_of(asking[0]).gpus
    build = f"is built for CUDA {torch.version.cuda}" if torch.version.cuda else "is built without CUDA"
    shown = os.environ.get("CUDA_VISIBLE_DEVICES")
    raise UserError(
        f"{asking[0]} asks for {asked} GPU(s), but torch sees none.\n"
        f"  torch {torch.__version__} {build}.\n"
        f"  {_describe_driver()}\n"
        f"  CUDA_VISIBLE_DEVICES is {'not set' if shown is None else repr(shown)}.\n"
        "If the driver's CUDA is older than torch's, install a CUDA 12 build of torch (docs/cluster.md). "
        "To run on the CPU, add resources=cpu launcher.gpus=0."
    )


def _wants_gpu(stage: str, config: Config) -> bool:
    runs_no_model = stage == "eval" and (config.eval.base_url or config.eval.mode == "tracer")
    return stage != "synth" and not runs_no_model and bool(config.launcher.resources_of(stage).gpus)


def _describe_driver() -> str:
    if shutil.which("nvidia-smi") is None:
        return "No NVIDIA driver was found: nvidia-smi is not on PATH."
    answer = subprocess.run(["nvidia-smi"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    versions = re.search(r"Driver Version: (\S+)\s+CUDA Version: (\S+)", answer.stdout)
    if versions is None:
        return f"nvidia-smi says: {answer.stdout.strip()}"
    return f"The NVIDIA driver is {versions[1]}, for CUDA up to {versions[2]}."
