"""Runs each stage briefly on an excerpt of the data, and projects how long the whole would take."""

import math
import random
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from statistics import median

from torch.nn.modules.module import register_module_forward_pre_hook
from torch.optim.optimizer import register_optimizer_step_post_hook

from ...conf.cluster import CheckpointConfig
from ...rewards.compound import reward
from ...runtime import ranks
from ...runtime.errors import UserError
from ...runtime.preemption import Preempted
from ...runtime.runs import PHASES, RunFolder
from ...runtime.tracking import Tracker
from ...tasks.prompts import TASKS, Task
from ..config.run import Config
from ..config.trainers import TrainConfig
from ..stages.grpo import train_grpo
from ..stages.lora import train_lora
from ..stages.sft import train_sft
from ..trainers.job import TrainingJob
from .excerpt import Excerpt, Workload, workload
from .run import run_command

# The first step warms the device up, the second is timed, and the third follows the resume.
_TIMED_STEP = 2
_LAST_STEP = 3
_MINED_ON_A_CPU = 4
_MINED_ON_A_GPU = 16  # Fewer would not fill its batches.


@dataclass(frozen=True)
class Projection:
    seconds: float
    """For the whole stage."""
    basis: str
    """What was run, and how long it took."""


@dataclass(frozen=True)
class Rehearsal:
    excerpt: Excerpt
    job: TrainingJob | None
    """The base model with the excerpt's samples, if the run has a language model."""
    folder: Path
    """Each trainer's metrics stay in folder/STAGE."""

    @property
    def config(self) -> Config:
        """Of the whole run."""
        return self.excerpt.whole.config

    def sft(self) -> Projection:
        settings = self.config.sft
        return self._train("sft", train_sft, settings, self._workload(_weighted_tasks(settings)))

    def lora(self) -> Projection:
        settings = self.config.lora
        tasks = settings.tasks or _weighted_tasks(settings)
        projections = {
            task: self._train("lora", train_lora, replace(settings, tasks=[task]), work)
            for task in tasks
            if (work := self._workload([task])).trees
        }
        basis = "; ".join(f"{task}: {projection.basis}" for task, projection in projections.items())
        return Projection(sum(projection.seconds for projection in projections.values()), basis)

    def grpo(self) -> Projection:
        mine = self.config.mine
        work = self._workload([task for task, share in mine.shares.items() if share])
        trees = min(work.trees, mine.diagrams or work.trees, mine.max_samples or work.trees)
        typical = work.typical
        if mine.max_samples:
            hard = math.ceil(mine.max_samples / max(1, trees))
            typical = [random.Random(0).sample(tree, min(hard, len(tree))) for tree in typical]
        # An untrained model may earn equal rewards, and the backward pass must be tried all the same.
        settings = replace(self.config.grpo, skip_no_signal=False, no_signal_patience=0)
        train = partial(train_grpo, reward=partial(reward, weights=self.config.reward))
        return self._train("grpo", train, settings, Workload(typical, work.largest, trees))

    def mine(self) -> Projection:
        config = self.excerpt.part.config
        work = self._workload([task for task, share in config.mine.shares.items() if share])
        on_a_rank = _MINED_ON_A_CPU if ranks.device() == "cpu" else _MINED_ON_A_GPU
        tried = min(len({tree[0].diagram for tree in work.typical}), on_a_rank * ranks.world_size())
        seconds = self._infer("mine", replace(config, mine=replace(config.mine, diagrams=tried)))
        return self._per_diagram("mine", seconds, tried, min(work.trees, config.mine.diagrams or work.trees))

    def eval(self) -> Projection:
        config = self.excerpt.part.config
        own_models = not config.eval.model and config.eval.mode != "tracer"
        phases = config.eval.phases or ["base", *(phase for phase in PHASES if phase in config.stages)]
        base_alone = replace(config.eval, phases=["base"] if own_models else None, main=False)
        seconds = self._infer("eval", replace(config, eval=base_alone))
        diagrams = len(self.excerpt.whole.real_eval) or self.config.data.synthetic_val
        tried = len(self.excerpt.part.evaluation())
        rows = len(phases) + 1 if own_models else 1  # The best phase is also shown blank pictures.
        return self._per_diagram("eval", seconds, tried, diagrams * rows)

    def detector(self) -> Projection:
        part = self.excerpt.part
        whole = self.excerpt.whole
        settings = self.config.detector
        diagrams = len(part.real_train) + part.mixed_in(part.config.detector.synthetic)
        epochs = math.ceil(_LAST_STEP / math.ceil(diagrams / settings.batch_size))
        brief = replace(part.config.detector, epochs=epochs, plain_epochs=0)
        times: list[float] = []
        with register_optimizer_step_post_hook(lambda *_: times.append(time.monotonic())):
            self._run("detector", replace(part.config, detector=brief))
        step = median(later - earlier for earlier, later in pairwise(ranks.gather(times)[0]))
        diagrams = len(whole.real_train) + whole.mixed_in(settings.synthetic)
        steps = settings.epochs * math.ceil(diagrams / settings.batch_size)
        return Projection(steps * step, f"{steps} steps of {step:.3g} s")

    def _workload(self, tasks: Sequence[Task]) -> Workload:
        assert self.job
        return workload(self.excerpt, self.job.samples, tasks)

    def _train(
        self, stage: str, train: Callable[..., Path], settings: TrainConfig, work: Workload
    ) -> Projection:
        """Two steps on typical diagrams and a save. Then a resume, which steps on the largest ones.

        In that order, the optimiser's state is in memory beside the largest diagrams, as it will be.
        """
        assert self.job
        on_a_rank = settings.diagrams_per_device * settings.accumulation
        in_a_step = on_a_rank * ranks.world_size()
        log = _StopAfterTimedStep(self.folder / stage)
        job = replace(
            self.job,
            out=self.excerpt.part.config.run.dir / "trainer",
            tracker=log,
            deepspeed=self.config.deepspeed.in_stage(stage),
            checkpoint=CheckpointConfig(every_minutes=1e9),
        )
        brief = replace(settings, max_steps=_LAST_STEP, log_steps=1, validations=0, stop_at_loss=None)
        with suppress(Preempted):
            train(brief, replace(job, samples=list(chain(*work.typical[: _TIMED_STEP * in_a_step]))))
        brief = replace(brief, validations=min(1, settings.validations))
        train(brief, replace(job, samples=list(chain(*work.largest[:in_a_step]))))
        ranks.on_main(lambda: RunFolder(job.out.parent).clear(job.out.name))

        losses = log.values("loss")
        if [step for step, _ in losses] != list(range(1, _LAST_STEP + 1)):
            raise UserError(f"training did not resume from its checkpoint: it logged (step, loss) {losses}")
        if not all(math.isfinite(value) for _, value in losses + log.values("grad_norm")):
            raise UserError(f"a loss or a gradient is not finite: see {self.folder / stage}")
        step = dict(log.values("seconds_per_step"))[_TIMED_STEP]
        save = dict(log.values("seconds_per_save"))[_TIMED_STEP]
        in_an_epoch = math.ceil(work.trees / (on_a_rank * self._ranks_of(stage)))
        steps = settings.max_steps if settings.max_steps > 0 else math.ceil(settings.epochs * in_an_epoch)
        schedule = self.config.checkpoint
        saves = min(steps, steps * step // max(step, 60 * schedule.every_minutes))
        saves = max(saves, steps // schedule.every_steps) if schedule.every_steps else saves
        basis = f"{steps} steps of {step:.3g} s, {saves:.0f} saves of {save:.3g} s"
        return Projection(steps * step + saves * save, basis)

    def _infer(self, stage: str, config: Config) -> float:
        """The stage's seconds from its first forward pass on, which leaves out loading the model."""
        started = time.monotonic()

        def note_start(*_: object) -> None:
            nonlocal started
            started = time.monotonic()
            hook.remove()

        with register_module_forward_pre_hook(note_start) as hook:
            self._run(stage, config)
        return time.monotonic() - started

    def _per_diagram(self, stage: str, seconds: float, tried: int, diagrams: int) -> Projection:
        each = seconds / math.ceil(tried / ranks.world_size())
        return Projection(
            each * math.ceil(diagrams / self._ranks_of(stage)), f"{diagrams} diagrams of {each:.3g} s"
        )

    def _run(self, stage: str, config: Config) -> None:
        run_command(stage, config, self.excerpt.part)

    def _ranks_of(self, stage: str) -> int:
        if self.config.launcher.name == "local":
            return ranks.world_size()
        resources = self.config.launcher.resources_of(stage)
        return (resources.nodes or 1) * (resources.gpus or 1)


def _weighted_tasks(settings: TrainConfig) -> list[Task]:
    return [task for task in TASKS if settings.task_weights.get(task, 1) > 0]


class _StopAfterTimedStep(Tracker):
    """Keeps the metrics on every rank, and sends the signal with which SLURM asks for a save."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        super().__init__(folder if ranks.is_main() else None)
        self._logged: list[tuple[Mapping[str, float], int]] = []

    def log(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        super().log(metrics, step)
        self._logged.append((metrics, step or 0))
        if len(self._logged) == 1:  # Training stops at the end of the next step.
            signal.raise_signal(signal.SIGTERM)

    def values(self, metric: str) -> list[tuple[int, float]]:
        """With their steps. LoRA puts its task before a metric's name."""
        names = {metric, *(f"{task}/{metric}" for task in TASKS)}
        return [(step, row[name]) for row, step in self._logged for name in names & row.keys()]
