"""The `mine` stage: try the model on its training samples, and keep the hard ones with the reasons why."""

import hashlib
import json
import math
import random
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from math import ceil, floor
from pathlib import Path

import numpy as np
from PIL import Image

from ...data.diagram import Diagram
from ...data.geometry import areas, shared_areas
from ...data.images import load_image
from ...data.order import in_row_major_order
from ...data.splits import Example
from ...rewards.compound import RewardWeights, meaning, reward
from ...runtime import ranks
from ...runtime.atomic import write_json, write_text
from ...runtime.errors import UserError
from ...runtime.progress import map_with_progress
from ...runtime.tracking import Tracker
from ...tasks.answers import Unparsable
from ...tasks.prompts import TASKS
from ...tasks.samples import Sample
from ...vlm.interface import Model, Query, Sampling
from ..config.run import Config, MineConfig
from ..sources import Sources
from .base import latest_model
from .samples import stored_samples
from .stage import Settings, Stage, StageContext, section

HARD_FILE = "hard.jsonl"
Reasons = dict[str, str]
"""A criterion's name, and what was seen."""

_PASSING_IOU = 0.5
_THUMBNAIL = (24, 24)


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
        rewards = [reward(sample, answer, weights) for answer in answers]
        least = _PASSING_IOU if sample.task == "localization" else 1.0
        return Attempts(
            count=len(answers),
            passed=sum(parts["accuracy"] >= least for parts in rewards),
            distinct=len({_meaning_or_none(sample, answer) for answer in answers}),
            spread=round(float(np.std([parts["total"] for parts in rewards])), 6),
        )

    def reasons(self) -> Reasons:
        if self.passed == self.count:
            return {}
        seen = f"{self.passed} of {self.count} attempts passed, with {self.distinct} distinct answers"
        return {"instability" if self.passed else "low_pass_at_k": seen}


@dataclass(frozen=True)
class Verdict:
    sample: Sample
    attempts: Attempts
    reasons: Reasons


def run(context: StageContext) -> None:
    from ...vlm.local import LocalModel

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
    model: Model,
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

    def judge(group: list[Sample]) -> list[Verdict]:
        answers = _answers(model, group, config, out / "answers")
        example = examples.get(group[0].diagram)
        by_component = _component_reasons(example, model, config.mine) if example else []
        verdicts = []
        for sample in group:
            attempts = Attempts.of(sample, answers[sample.id], config.reward)
            verdicts.append(
                Verdict(sample, attempts, attempts.reasons() | _reasons_for(sample, by_component))
            )
        return verdicts

    verdicts = [verdict for group in map_with_progress(judge, groups, "mining") for verdict in group]
    chosen = select(verdicts, config.mine)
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


def _answers(model: Model, group: Sequence[Sample], config: Config, cache: Path) -> dict[str, list[str]]:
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


def _meaning_or_none(sample: Sample, answer: str) -> Hashable:
    try:
        return meaning(sample, answer)
    except Unparsable:
        return None


def ambiguity(diagram: Diagram, image: Image.Image, scale: float, config: MineConfig) -> list[Reasons]:
    """For each component, what makes it hard to see once the image is resized by `scale`."""
    boxes = np.array(diagram.boxes, dtype=float).reshape(-1, 4)
    sides = boxes[:, 2:] - boxes[:, :2]
    hidden = shared_areas(boxes, boxes) / areas(boxes)[:, None]  # [component, the one that covers it]
    likeness = _likeness(diagram, image)
    np.fill_diagonal(hidden, 0)
    np.fill_diagonal(likeness, 0)
    found = []
    for side, covered, alike in zip(sides.min(-1) * scale, hidden, likeness, strict=True):
        reasons = {}
        if side < config.small_side:
            reasons["low_resolution"] = f"{side:.0f} pixels across"
        if covered.max() > config.hidden_share:
            reasons["partly_hidden"] = f"{covered.max():.0%} lies under component {covered.argmax() + 1}"
        if alike.max() > config.alike:
            reasons["reused_icon"] = f"looks like component {alike.argmax() + 1}"
        found.append(reasons)
    return found


def _likeness(diagram: Diagram, image: Image.Image) -> np.ndarray:
    """The correlation of every two components' thumbnails."""
    grey = image.convert("L")
    whole = [(floor(box.x1), floor(box.y1), ceil(box.x2), ceil(box.y2)) for box in diagram.boxes]
    crops = [np.asarray(grey.crop(box).resize(_THUMBNAIL), dtype=float) for box in whole]
    rows = np.array(crops).reshape(-1, np.prod(_THUMBNAIL))
    rows -= rows.mean(-1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9
    return rows @ rows.T


def density(diagram: Diagram, config: MineConfig) -> list[Reasons]:
    """For each component, its crowded wiring. Labels have no routes, so wires count as straight lines."""
    count = len(diagram.components)
    ends = np.array(sorted({(edge.source, edge.target) for edge in diagram.edges}), dtype=int).reshape(-1, 2)
    centres = np.array([box.center for box in diagram.boxes], dtype=float).reshape(-1, 2)
    crossed = _crossings(centres[ends[:, 0]], centres[ends[:, 1]])
    measures = {
        "fan_out": (np.bincount(ends[:, 0], minlength=count), config.fan, "outputs"),
        "fan_in": (np.bincount(ends[:, 1], minlength=count), config.fan, "inputs"),
        "crossings": (np.bincount(ends[:, 0], crossed, count), config.crossings, "crossings on its outputs"),
    }
    return [
        {
            name: f"{values[i]:.0f} {unit}"
            for name, (values, least, unit) in measures.items()
            if values[i] >= least
        }
        for i in range(count)
    ]


def _crossings(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """How many of the other segments each one cuts. Meeting at an end does not count."""
    direction = (stops - starts)[:, None]

    def side(points: np.ndarray) -> np.ndarray:
        offset = points[None] - starts[:, None]
        return np.sign(direction[..., 0] * offset[..., 1] - direction[..., 1] * offset[..., 0])

    straddles = side(starts) * side(stops) < 0
    return (straddles & straddles.T).sum(-1)


STAGE = Stage(
    run, settings, needs=lambda _: ["samples", "base"], uses=lambda _: ["sft"], ranked=lambda _: True
)
