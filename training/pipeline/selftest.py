"""`diagramnet selftest`: does briefly all that a run will do, and says what the run will need."""

import logging
import math
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import torch
import torch.distributed as dist
from rich.filesize import decimal

from ...data.text import markdown_table
from ...runtime import ranks
from ...runtime.errors import UserError
from ...runtime.runs import PHASES
from ...runtime.tracking import Tracker
from ...tasks.prompts import TASKS
from ...vlm.backbone import compute_dtype, load_backbone
from ...vlm.scoring import fall_back_if_wrong, score
from ...vlm.tree import Tree
from ...vlm.view import View
from ..config.run import Config
from ..sources import Sources
from ..stages import load_stage
from ..stages.base import base_view
from ..stages.stage import StageContext
from ..trainers.distributed import free_unused_models
from ..trainers.job import TrainingJob
from ..verl.train import verl_python
from .devices import require_gpus
from .disk import disk_needs
from .excerpt import Excerpt, take_excerpt, workload
from .plan import stages_of
from .rehearsal import Rehearsal
from .run import check, run_command
from .selftest_folder import REPORT_FILE, claim_folder

logger = logging.getLogger(__name__)

# Evaluation comes before the detector, or it would look through the barely trained one.
_REHEARSED = ("sft", "mine", "grpo", "lora", "eval", "detector")
_SMALLEST_EXCERPT = 16
_HELD_OUT_ON_EACH_RANK = 2
_COMPARED_SAMPLES = 4


class _Failed(Exception):
    """A check has failed, and the report says so."""


@dataclass
class _Checklist:
    show: Callable[[str], None]
    path: Path | None = None
    rows: dict[str, list[str]] = field(default_factory=dict)

    def say(self, text: str, on_any_rank: bool = False) -> None:
        if ranks.is_main() or on_any_rank:
            self.show(text)
            if self.path:
                with self.path.open("a", encoding="utf-8") as file:
                    file.write(text + "\n")

    @contextmanager
    def check(self, name: str) -> Iterator[Callable[[str], None]]:
        """Yield a function that reports success. A rank that fails says so itself, and waits for none."""
        try:
            yield lambda found: self.say(f"ok       {name:<15}{found}")
        except Exception as error:
            if not isinstance(error, UserError):
                logger.exception("%s failed", name)
            reason = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
            if isinstance(error, torch.OutOfMemoryError):
                reason += "\nLower model.token_budget or model.max_pixels, or shard over more GPUs."
            rank = f"rank {ranks.rank()}: " if ranks.world_size() > 1 else ""
            self.say(f"FAILED   {name:<15}{rank}{reason}", on_any_rank=True)
            raise _Failed from error


def selftest(config: Config, show: Callable[[str], None]) -> bool:
    """Whether the run would succeed. Under torchrun every rank calls this. It stops at the first failure."""
    folder = claim_folder(config.run.dir)
    report = _Checklist(show, folder.path / REPORT_FILE)
    with ExitStack() as stack:
        if ranks.is_main():
            stack.enter_context(folder.lock("selftest"))
            (folder.path / REPORT_FILE).unlink(missing_ok=True)
            for name in ("work", *PHASES):
                folder.clear(name)
            stack.callback(shutil.rmtree, folder.path / "work", ignore_errors=True)
        try:
            _check_all(config, folder.path, report)
        except _Failed:
            return False
    titles = ["Stage", "Hours", "GPU memory", "Host memory", "Disk at most", "Disk kept"]
    table = markdown_table(titles, ([stage, *cells] for stage, cells in report.rows.items()))
    report.say(
        f"\n{table}\n\nEvery check passed. Memory is the measured peak of a rank; the rest is projected."
    )
    return True


def _check_all(config: Config, folder: Path, report: _Checklist) -> None:
    stages = stages_of("pipeline", config)
    with report.check("devices") as passed:
        require_gpus(stages, config)
        passed(_try_devices(config))
    with report.check("collectives") as passed:
        passed(_try_collectives(config))
    with report.check("data and disk") as passed:
        sources = Sources(config)
        # On SLURM a launch is checked by one process, and each stage gets ranks of its own.
        launching = ranks.alone if config.launcher.name == "slurm" else ranks.on_main
        steps = launching(lambda: check("pipeline", config, sources))
        has_model = any(step.stage == "base" for step in steps)
        excerpt = _excerpt(sources, folder / "work", has_model)
        job = _base_job(excerpt) if has_model else None
        needs = disk_needs(stages, config)
        passed(f"{len(sources.real_train)} real and {config.data.synthetic} synthetic diagrams")
    if job and config.model.shared_prefix:
        with report.check("shared prefix") as passed:
            passed(_compare_with_plain_loss(excerpt, job))
    rehearsal = Rehearsal(excerpt, job, folder)
    for stage in (stage for stage in _REHEARSED if stage in stages):
        with report.check(stage) as passed:
            if stage == "eval" and config.eval.base_url:
                report.say(f"not run  {stage:<15}it would call {config.eval.base_url}")
            elif stage == "grpo" and config.grpo.backend == "verl":
                report.say(f"not run  {stage:<15}{ranks.on_main(lambda: _try_verl_environment(config))}")
            else:
                _forget_peak_memory()
                projection = getattr(rehearsal, stage)()
                need = needs.get(stage)
                disk = [decimal(need.peak), decimal(need.kept)] if need else ["-", "-"]
                report.rows[stage] = [f"{projection.seconds / 3600:.2f}", *_peak_memory(), *disk]
                passed(projection.basis)


def _try_devices(config: Config) -> str:
    dtype = compute_dtype(config.model)
    ones = torch.ones(64, 64, dtype=dtype, device=ranks.device())
    if not (ones @ ones).eq(64).all():
        raise UserError(f"{ranks.device()} multiplies matrices wrongly")
    name = "CPU"
    if torch.cuda.is_available():
        device = torch.cuda.get_device_properties(ranks.device())
        name = f"{device.name} with {decimal(device.total_memory)}"
    names = ranks.gather(name)
    counted = ", ".join(f"{names.count(name)} x {name}" for name in dict.fromkeys(names))
    return f"{counted}; torch {torch.__version__}; {dtype}"


def _try_collectives(config: Config) -> str:
    """The four that DeepSpeed and plain data parallelism use, on numbers whose result is known."""
    size = ranks.world_size()
    if size == 1 and not config.deepspeed.enabled:
        return "one rank uses none"
    ranks.connect()
    numbers = torch.arange(1.0, size + 1, device=ranks.device())  # One for each rank.
    own = numbers[ranks.rank(), None]
    reduced = own.clone()
    dist.all_reduce(reduced)
    gathered = torch.empty_like(numbers)
    dist.all_gather_single(gathered, own)
    scattered = torch.empty_like(own)
    dist.reduce_scatter_single(scattered, numbers.clone())
    broadcast = own.clone()
    dist.broadcast(broadcast, src=0)
    results = {
        "all-reduce": (reduced, numbers.sum()),
        "all-gather": (gathered, numbers),
        "reduce-scatter": (scattered, size * own),
        "broadcast": (broadcast, numbers[0]),
    }
    for name, (result, expected) in results.items():
        if not result.eq(expected).all():
            raise UserError(f"{name} gave {result.tolist()} in place of {expected.tolist()}")
    return f"{', '.join(results)} on {size} rank(s) with {dist.get_backend()}"


def _excerpt(sources: Sources, folder: Path, has_model: bool) -> Excerpt:
    config = sources.config
    trainers = (config.sft, config.grpo, config.lora)
    in_a_step = ranks.world_size() * max(one.diagrams_per_device * one.accumulation for one in trainers)
    view = base_view(config.model) if has_model else View()
    size = max(_SMALLEST_EXCERPT, 2 * in_a_step)
    return take_excerpt(sources, view, folder, size, _HELD_OUT_ON_EACH_RANK * ranks.world_size())


def _base_job(excerpt: Excerpt) -> TrainingJob:
    """Every trainer is tried on the base model, which has the shape of those that come after it."""
    config = excerpt.part.config
    inputs = {name: run_command(name, config, excerpt.part) for name in load_stage("sft").needs(config)}
    return TrainingJob.of(StageContext(config, excerpt.part, inputs, config.run.dir, Tracker()))


@torch.no_grad()
def _compare_with_plain_loss(excerpt: Excerpt, job: TrainingJob) -> str:
    backbone = load_backbone(job.model, device=ranks.device())
    if not backbone.shared_prefix:
        return "this model's family takes the plain path"
    model = backbone.model.to(backbone.device).eval()
    tree = workload(excerpt, job.samples, TASKS).largest[0]
    samples = tree[:: math.ceil(len(tree) / _COMPARED_SAMPLES)]
    prefix = backbone.encoder.prefix(tree[0].picture and tree[0].picture.load())
    branches = [backbone.encoder.branch(prefix, sample.prompt, sample.target) for sample in samples]
    scores = score(backbone, model, [Tree(prefix, branches)])
    shared = scores.log_probs[scores.mask.bool()]  # [answer tokens]
    apart = replace(backbone, shared_prefix=False)
    plain = torch.cat([score(apart, model, [Tree(prefix, [branch])]).log_probs[0] for branch in branches])
    gap = float((shared - plain).abs().mean())
    found = f"loss {-shared.mean():.4f}, plain {-plain.mean():.4f}; a token's differs by {gap:.2g}"
    fall_back_if_wrong(backbone, gap)
    if not backbone.shared_prefix:
        raise UserError(f"{found}. model.shared_prefix=false is right, but many times slower.")
    return found


def _try_verl_environment(config: Config) -> str:
    program = "import torch, verl, vllm; assert torch.cuda.is_available(), 'its torch sees no GPU'"
    answer = subprocess.run([verl_python(config.verl), "-P", "-c", program], capture_output=True, text=True)
    if answer.returncode != 0:
        cause = answer.stderr.strip().rpartition("\n")[2]
        raise UserError(f"verl's environment cannot train: {cause}. It needs the `gpu` extra, and CUDA 13.")
    return "verl's environment imports vLLM and sees a GPU, but no step of verl is tried"


def _forget_peak_memory() -> None:
    free_unused_models()
    if torch.cuda.is_available():
        torch.cuda.reset_peak_memory_stats(ranks.device())


def _peak_memory() -> Sequence[str]:
    """Of the GPU in this stage, and of the process so far, each on the rank where it is highest."""
    import resource

    gpu = torch.cuda.max_memory_allocated(ranks.device()) if torch.cuda.is_available() else 0
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    peaks = (max(sizes) for sizes in zip(*ranks.gather((gpu, host)), strict=True))
    return [decimal(peak) if peak else "-" for peak in peaks]
