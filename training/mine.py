"""The `mine` stage: try the model on its training samples, and keep the hard ones with the reasons why."""

import hashlib
import json
import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path

from ..data.images import load_image
from ..data.order import in_row_major_order
from ..data.splits import Example
from ..rewards.compound import RewardWeights
from ..runtime import ranks
from ..runtime.atomic import write_json, write_text
from ..runtime.errors import UserError
from ..runtime.progress import map_with_progress
from ..runtime.tracking import Tracker
from ..tasks.prompts import TASKS
from ..tasks.samples import Sample
from ..vlm.interface import Model, Query, Sampling
from .difficulty import Attempts, Reasons, ambiguity, density
from .settings import MineConfig

HARD_FILE = "hard.jsonl"


@dataclass(frozen=True)
class Verdict:
    sample: Sample
    attempts: Attempts
    reasons: Reasons


def mine(
    config: MineConfig,
    weights: RewardWeights,
    model: Model,
    samples: Sequence[Sample],
    examples: Mapping[str, Example],
    out: Path,
    tracker: Tracker,
) -> None:
    """Write `out/hard.jsonl`. Answers are kept as they come, so a stopped run goes on where it was."""
    wanted = (sample for sample in samples if config.shares.get(sample.task))
    groups = [list(group) for _, group in groupby(wanted, lambda sample: sample.diagram)]
    random.Random(config.seed).shuffle(groups)
    groups = groups[: config.diagrams]

    def judge(group: list[Sample]) -> list[Verdict]:
        answers = _answers(model, group, config, out / "answers")
        example = examples.get(group[0].diagram)
        by_component = _component_reasons(example, model, config) if example else []
        verdicts = []
        for sample in group:
            attempts = Attempts.of(sample, answers[sample.id], weights, config.pass_iou)
            verdicts.append(
                Verdict(sample, attempts, attempts.reasons() | _reasons_for(sample, by_component))
            )
        return verdicts

    verdicts = [verdict for group in map_with_progress(judge, groups, "mining") for verdict in group]
    chosen = select(verdicts, config)
    if not chosen:
        raise UserError("no sample is hard, so GRPO has nothing to learn. Raise mine.diagrams, or skip both.")
    ranks.on_main(lambda: write_text(out / HARD_FILE, "".join(map(_line, chosen))))
    tracker.log(_statistics(verdicts, chosen))


def select(verdicts: Sequence[Verdict], config: MineConfig) -> list[Verdict]:
    """The hardest of each task, with easy questions making up QA's share, against forgetting."""
    hard = sum(bool(verdict.reasons) for verdict in verdicts)
    chosen = []
    for task, quota in _quotas(config, min(hard, config.max_samples or hard)).items():
        own = [verdict for verdict in verdicts if verdict.sample.task == task]
        # Samples whose rewards differ come first: only they give GRPO a gradient.
        own.sort(key=lambda v: (v.attempts.spread > 0, len(v.reasons), v.attempts.spread), reverse=True)
        kept = [verdict for verdict in own if verdict.reasons][: quota if config.max_samples else None]
        if task == "qa":
            easy = [
                Verdict(v.sample, v.attempts, {"retention": "keeps QA in the mix"})
                for v in own
                if not v.reasons
            ]
            kept += easy[: max(0, quota - len(kept))]
        chosen += kept
    return chosen


def read_hard_ids(folder: Path) -> set[str]:
    return {json.loads(line)["id"] for line in (folder / HARD_FILE).read_bytes().splitlines()}


def _quotas(config: MineConfig, total: int) -> dict[str, int]:
    whole = sum(config.shares.values())
    return {task: math.ceil(total * share / whole) for task, share in config.shares.items()}


def _answers(model: Model, group: Sequence[Sample], config: MineConfig, cache: Path) -> dict[str, list[str]]:
    """K answers to each sample of one diagram, seeded by its name so that any rank draws the same."""
    digest = hashlib.sha256(f"{config.seed}/{group[0].diagram}".encode()).hexdigest()
    path = cache / f"{digest[:16]}.json"
    if path.exists():
        return json.loads(path.read_bytes())
    sampling = Sampling(config.temperature, config.top_p, config.top_k, config.attempts, int(digest[:7], 16))
    answers = {}
    for picture in dict.fromkeys(sample.picture for sample in group):
        own = [sample for sample in group if sample.picture == picture]
        queries = [Query(sample.prompt, config.max_new_tokens, constrained=False) for sample in own]
        drawn = model.answer(picture.load() if picture else None, queries, sampling)
        answers.update(zip((sample.id for sample in own), drawn, strict=True))
    write_json(path, answers)
    return answers


def _component_reasons(example: Example, model: Model, config: MineConfig) -> list[tuple[Reasons, Reasons]]:
    diagram, image = in_row_major_order(example.diagram), load_image(example.image)
    scale = math.sqrt(math.prod(model.view.resized(image.size)) / math.prod(image.size))
    return list(zip(ambiguity(diagram, image, scale, config), density(diagram, config), strict=True))


def _reasons_for(sample: Sample, by_component: Sequence[tuple[Reasons, Reasons]]) -> Reasons:
    """Wiring bears on Connection alone, and any ambiguous symbol bears on the Listing."""
    match sample.task:
        case "connection":
            visual, wiring = by_component[sample.index]
            return visual | wiring
        case "localization":
            return by_component[sample.index][0]
        case "listing":
            counts = Counter(name for visual, _ in by_component for name in visual)
            return {name: f"{count} of {len(by_component)} components" for name, count in counts.items()}
        case "qa":
            return {}


def _line(verdict: Verdict) -> str:
    sample = verdict.sample
    row = {
        "id": sample.id,
        "task": sample.task,
        "reasons": verdict.reasons,
        "attempts": asdict(verdict.attempts),
    }
    return json.dumps(row, ensure_ascii=False) + "\n"


def _statistics(verdicts: Sequence[Verdict], chosen: Sequence[Verdict]) -> dict[str, float]:
    row: dict[str, float] = {"examined": len(verdicts), "chosen": len(chosen)}
    for task in TASKS:
        if own := [verdict.attempts for verdict in verdicts if verdict.sample.task == task]:
            row[f"{task}/pass_at_1"] = sum(attempts.passed / attempts.count for attempts in own) / len(own)
            row[f"{task}/pass_at_k"] = sum(attempts.passed > 0 for attempts in own) / len(own)
            row[f"{task}/chosen"] = sum(verdict.sample.task == task for verdict in chosen)
    return row | Counter(f"reason/{name}" for verdict in chosen for name in verdict.reasons)
