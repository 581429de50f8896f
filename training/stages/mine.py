"""The `mine` stage: try the model on its training samples, and keep the hard ones with the reasons why."""

import hashlib
import json
import math
import random
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from ...data.images import load_image
from ...data.order import in_row_major_order
from ...data.splits import Example
from ...rewards.compound import RewardWeights, meaning, reward
from ...runtime import ranks
from ...runtime.atomic import write_json, write_text
from ...runtime.errors import UserError
from ...runtime.tracking import Tracker
from ...tasks.answers import Unparsable, parse_connection
from ...tasks.prompts import CONFIRMED, TASKS
from ...tasks.samples import Sample
from ...vlm.interface import Query, Sampling
from ...vlm.local import LocalModel
from ..config.run import Config, MineConfig
from ..difficulty import Reasons, ambiguity, density
from ..sources import Sources
from .base import latest_model
from .samples import stored_samples
from .stage import Settings, Stage, StageContext, section

HARD_FILE = "hard.jsonl"
_PASSING_IOU = 0.5
# Connection samples with this many outputs or more count as one kind.
_MANY_OUTPUTS = 3


@dataclass(frozen=True)
class Attempts:
    """How K sampled answers to one prompt fared."""

    count: int
    passed: int
    distinct: int
    spread: float
    """The standard deviation of their rewards. At 0, GRPO would learn nothing from them."""

    @staticmethod
    def of(sample: Sample, answers: Sequence[str], weights: RewardWeights) -> "Attempts":
        by_text = {text: reward(sample, text, weights) for text in set(answers)}
        rewards = [by_text[answer] for answer in answers]
        least = _PASSING_IOU if sample.task == "localization" else 1.0
        return Attempts(
            count=len(answers),
            passed=sum(parts["accuracy"] >= least for parts in rewards),
            distinct=len({_meaning_or_none(sample, text) for text in by_text}),
            spread=round(float(np.std([parts["total"] for parts in rewards])), 6),
        )

    def reasons(self) -> Reasons:
        if self.passed == self.count:
            return {}
        seen = f"{self.passed} of {self.count} attempts passed, with {self.distinct} distinct answers"
        return {"instability" if self.passed else "low_pass_at_k": seen}


@dataclass(frozen=True)
class Examined:
    sample: Sample
    attempts: Attempts
    reasons: Reasons


def run(context: StageContext) -> None:
    config = context.config
    examples = {example.name: example for example in context.sources.train(config.data.synthetic)}
    model = LocalModel(latest_model(context))
    mine(config, model, stored_samples(context), examples, context.out, context.tracker)


def settings(config: Config, _: Sources) -> Settings:
    shaping = section(config, "mine") | section(config, "reward")
    shaping["mine"] |= {"temperature": config.grpo.temperature, "max_new_tokens": config.grpo.max_new_tokens}
    return shaping


def mine(
    config: Config,
    model: LocalModel,
    samples: Sequence[Sample],
    examples: Mapping[str, Example],
    out: Path,
    tracker: Tracker,
) -> None:
    """Write `out/hard.jsonl`. Answers are kept as they come, so a stopped run goes on where it was."""
    wanted = (sample for sample in samples if config.mine.shares.get(sample.task))
    groups = [list(group) for _, group in groupby(wanted, lambda sample: sample.diagram)]
    random.Random(config.mine.seed).shuffle(groups)
    groups = groups[: config.mine.diagrams]

    def judge(group: list[Sample]) -> list[Examined]:
        answers = _answers(model, group, config, out / "answers")
        example = examples.get(group[0].diagram)
        by_component = _component_reasons(example, model, config.mine) if example else []
        verdicts = []
        for sample in group:
            attempts = Attempts.of(sample, answers[sample.id], config.reward)
            verdicts.append(
                Examined(sample, attempts, attempts.reasons() | _reasons_for(sample, by_component))
            )
        return verdicts

    verdicts = [verdict for group in model.map(judge, groups, "mining") for verdict in group]
    chosen = select(verdicts, config.mine)
    if not chosen:
        raise UserError("no sample is hard, so GRPO has nothing to learn. Raise mine.diagrams, or skip both.")
    ranks.on_main(lambda: write_text(out / HARD_FILE, "".join(map(_line, chosen))))
    tracker.log(_statistics(verdicts, chosen))


def select(verdicts: Sequence[Examined], config: MineConfig) -> list[Examined]:
    """The hardest of each task. Easy ones make up QA's share, and Connection's mix of answers."""
    hard = sum(bool(verdict.reasons) for verdict in verdicts)
    chosen = []
    for task, quota in _quotas(config, min(hard, config.max_samples or hard)).items():
        own = [verdict for verdict in verdicts if verdict.sample.task == task]
        # Samples whose rewards differ come first: only they give GRPO a gradient.
        own.sort(
            key=lambda v: (bool(v.reasons), v.attempts.spread > 0, len(v.reasons), v.attempts.spread),
            reverse=True,
        )
        count = sum(bool(verdict.reasons) for verdict in own)
        count = min(count, quota) if config.max_samples else count
        if task == "connection":
            chosen += _keeping_the_mix(own, count)
        elif task == "qa":
            chosen += _first(own, max(count, quota), {"retention": "keeps QA in the mix"})
        else:
            chosen += own[:count]
    return chosen


def _keeping_the_mix(ranked: Sequence[Examined], count: int) -> list[Examined]:
    """As many with each number of outputs as the data has. A skewed set teaches GRPO the skew."""
    kinds: dict[int, list[Examined]] = {}
    for verdict in ranked:
        outputs = len(parse_connection(verdict.sample.target, verdict.sample.prompt))
        kinds.setdefault(min(outputs, _MANY_OUTPUTS), []).append(verdict)
    # Seats go one by one to the kind that is furthest below its share, and a tie to the harder kind.
    seats = dict.fromkeys(kinds, 0)
    for _ in range(count):
        seats[min(kinds, key=lambda kind: (seats[kind] + 0.5) / len(kinds[kind]))] += 1
    filler = {"balance": "keeps the data's mix of answers"}
    return [verdict for kind, own in kinds.items() for verdict in _first(own, seats[kind], filler)]


def _first(ranked: Sequence[Examined], count: int, reasons_if_easy: Reasons) -> list[Examined]:
    return [replace(verdict, reasons=verdict.reasons or reasons_if_easy) for verdict in ranked[:count]]


def read_hard_ids(folder: Path) -> set[str]:
    return {json.loads(line)["id"] for line in (folder / HARD_FILE).read_bytes().splitlines()}


def _quotas(config: MineConfig, total: int) -> dict[str, int]:
    whole = sum(config.shares.values())
    return {task: math.ceil(total * share / whole) for task, share in config.shares.items()}


def _answers(model: LocalModel, group: Sequence[Sample], config: Config, cache: Path) -> dict[str, list[str]]:
    """K answers to each sample of one diagram, drawn as GRPO will, and alike on any rank."""
    digest = hashlib.sha256(f"{config.mine.seed}/{group[0].diagram}".encode()).hexdigest()
    path = cache / f"{digest[:16]}.json"
    if path.exists():
        return json.loads(path.read_bytes())
    sampling = Sampling(config.grpo.temperature, count=config.mine.attempts, seed=int(digest[:7], 16))
    answers = {}
    for picture in dict.fromkeys(sample.picture for sample in group):
        own = [sample for sample in group if sample.picture == picture]
        queries = [Query(sample.prompt, config.grpo.max_new_tokens, constrained=False) for sample in own]
        drawn = model.answer(picture.load() if picture else None, queries, sampling)
        answers.update(zip((sample.id for sample in own), drawn, strict=True))
    write_json(path, answers)
    return answers


def _component_reasons(
    example: Example, model: LocalModel, config: MineConfig
) -> list[tuple[Reasons, Reasons]]:
    diagram, image = in_row_major_order(example.diagram), load_image(example.image)
    scale = math.sqrt(math.prod(model.view.resized(image.size)) / math.prod(image.size))
    return list(zip(ambiguity(diagram, image, scale, config), density(diagram, config), strict=True))


def _reasons_for(sample: Sample, by_component: Sequence[tuple[Reasons, Reasons]]) -> Reasons:
    """Wiring bears on Connection alone, and any ambiguous symbol bears on the Listing."""
    match sample.task:
        case "connection":
            visual, wiring = by_component[sample.index]
            misled = sample.prompt.suggestion and sample.target != CONFIRMED
            return (
                visual
                | wiring
                | ({"tracer_mistake": f"it gives {sample.prompt.suggestion}"} if misled else {})
            )
        case "localization":
            return by_component[sample.index][0]
        case "listing":
            counts = Counter(name for visual, _ in by_component for name in visual)
            return {name: f"{count} of {len(by_component)} components" for name, count in counts.items()}
        case "qa":
            return {}


def _line(verdict: Examined) -> str:
    sample = verdict.sample
    row = {
        "id": sample.id,
        "task": sample.task,
        "reasons": verdict.reasons,
        "attempts": asdict(verdict.attempts),
    }
    return json.dumps(row, ensure_ascii=False) + "\n"


def _statistics(verdicts: Sequence[Examined], chosen: Sequence[Examined]) -> dict[str, float]:
    row: dict[str, float] = {"examined": len(verdicts), "chosen": len(chosen)}
    for task in TASKS:
        if own := [verdict.attempts for verdict in verdicts if verdict.sample.task == task]:
            row[f"{task}/pass_at_1"] = sum(attempts.passed / attempts.count for attempts in own) / len(own)
            row[f"{task}/pass_at_k"] = sum(attempts.passed > 0 for attempts in own) / len(own)
            row[f"{task}/chosen"] = sum(verdict.sample.task == task for verdict in chosen)
    return row | Counter(f"reason/{name}" for verdict in chosen for name in verdict.reasons)


def _meaning_or_none(sample: Sample, answer: str) -> Hashable:
    try:
        return meaning(sample, answer)
    except Unparsable:
        return None


STAGE = Stage(
    run, settings, needs=lambda _: ["samples", "base"], uses=lambda _: ["sft"], ranked=lambda _: True
)
