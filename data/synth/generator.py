"""From a seed to a picture and its labels."""

import io
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from ..diagram import Diagram, Question
from ..splits import write_example
from . import digital, systems
from .config import LANGUAGES, SynthConfig
from .drawing import Drawing, draw
from .look import Look, random_look
from .parts import SIGNALS
from .plan import Plan
from .scattered import draw_free, draw_scattered
from .simple import draw_simple

_SYSTEMS: dict[str, tuple[Callable[[Random], Plan], ...]] = {
    "control": (systems.control_loop,) * 3 + (systems.single_loop,),
    "power": (systems.converter,),
    "rf": (systems.radio,),
    "pll": (systems.pll,),
    "conversion": (systems.sigma_delta,) * 3 + (systems.sar_adc,),
    "dsp": (digital.tapped_filter, digital.rate_changer, digital.filter_bank),
    "decoding": (digital.decision_feedback,),
    "soc": (digital.chip,),
}
# Arbitrary networks have the most varied wiring, so they teach a model the most.
_WEIGHTS = {"network": 6, "conversion": 3, "control": 2, "pll": 2, "dsp": 2}
_PLAIN_STYLES = {"simple": draw_simple, "scattered": draw_scattered, "free": draw_free}
_DEFAULT = SynthConfig()


def generate(seed: int, config: SynthConfig = _DEFAULT) -> tuple[Image.Image, Diagram]:
    """An RGB picture and its exact labels. The same seed and config always give the same pair."""
    rng = Random(seed)
    drawing = _PLAIN_STYLES[config.style](rng) if config.style in _PLAIN_STYLES else _draw_system(config, rng)
    image = wear(drawing.image, drawing.viewport.scale, rng) if config.style == "rich" else drawing.image
    diagram = drawing.diagram()
    if config.questions:
        from .qa.ask import about_drawing

        questions = about_drawing(drawing, diagram, sys.maxsize, rng.choice(config.languages), rng)
        if config.style in ("scattered", "free"):
            # These are for a small model to learn to see in minutes, and matching options is another skill.
            questions = tuple(question for question in questions if not question.options)
        diagram = replace(diagram, questions=questions[: config.questions])
    return image.convert("RGB"), diagram


def text_questions(seed: int, count: int, languages: Sequence[str] = LANGUAGES) -> list[Question]:
    """Questions from the seven domains that need no picture."""
    from .qa.ask import about_plan

    config, rng, questions = SynthConfig(languages=tuple(languages)), Random(seed), []
    while len(questions) < count:
        plan = rng.choice(rng.choice(list(_SYSTEMS.values())))(rng)
        if question := about_plan(plan, rng.choice(config.languages), rng):
            questions.append(question)
    return questions


def write_split(folder: Path, seeds: Iterable[int], config: SynthConfig = _DEFAULT) -> None:
    """Write `images/synth_SEED.png` and `jsons/synth_SEED.json` for each seed."""
    for seed in seeds:
        write_example(folder, f"synth_{seed:06d}", *generate(seed, config))


def _draw_system(config: SynthConfig, rng: Random) -> Drawing:
    plan = _choose_plan(config, rng)
    if config.style == "clean":
        plan.arrange()
        return draw(plan, Look(), rng)
    look = random_look(rng)
    _add_side_signals(plan, 0.15 * look.clutter, rng)
    upright = any(block.shape == "antenna" for block in plan.blocks)
    transmits = plan.title.endswith("transmitter")
    plan.arrange(
        flip_rows=not upright and rng.random() < 0.15,
        flip_cols=rng.random() < (0.7 if transmits else 0.12 if plan.family == "network" else 0),
        transpose=not upright and rng.random() < 0.08,
    )
    return draw(plan, look, rng)


def _choose_plan(config: SynthConfig, rng: Random) -> Plan:
    """A system of one of the families, or an arbitrary network if none comes in the size asked for."""
    low, high = config.min_components, config.max_components
    for _ in range(30):
        family = rng.choices(config.families, [_WEIGHTS.get(family, 1) for family in config.families])[0]
        if family == "network":
            break
        plan = rng.choice(_SYSTEMS[family])(rng)
        if low <= len(plan.components) <= high:
            return plan
    return digital.network(rng, round(rng.triangular(low, high, low + 0.1 * (high - low))))


def _add_side_signals(plan: Plan, chance: float, rng: Random) -> None:
    """Clocks, enables and monitors, which start or end at a word."""
    if "linear" in plan.facts:
        return
    taken = {cell for block in plan.blocks for cell in block.cells}
    for block in plan.components:
        cell = block.col, rng.choice((block.row - 1, block.row + block.rows))
        if block.shape in ("rect", "adc", "dac") and cell not in taken and rng.random() < chance:
            taken.add(cell)
            terminal = plan.terminal(*cell, rng.choice(SIGNALS))
            plan.link(
                *((block, terminal) if block.shape == "rect" and rng.random() < 0.25 else (terminal, block))
            )


def wear(image: Image.Image, em: float, rng: Random) -> Image.Image:
    effect = rng.choices((None, _soften, _photocopy, _fade, _compress, _darken), (56, 12, 8, 9, 11, 4))[0]
    if effect is _photocopy and em < 17:  # Nobody could read the names.
        effect = _fade
    return effect(image, rng) if effect else image


def _soften(image: Image.Image, rng: Random) -> Image.Image:
    return image.filter(ImageFilter.BoxBlur(rng.uniform(0.3, 0.9)))


def _grain(image: Image.Image, rng: Random, strength: int) -> np.ndarray:
    grey = np.asarray(_soften(image.convert("L"), rng), dtype=np.int16)
    return grey + np.random.default_rng(rng.getrandbits(32)).integers(
        -strength, strength, grey.shape, np.int16
    )


def _photocopy(image: Image.Image, rng: Random) -> Image.Image:
    # Thresholding would blacken a filled block, and the name in it.
    if image.mode != "L":
        return image.convert("L")
    return Image.fromarray(_grain(image, rng, 30) > rng.randint(175, 205))


def _fade(image: Image.Image, rng: Random) -> Image.Image:
    grey = Image.fromarray(_grain(image, rng, 10).clip(0, 255).astype(np.uint8))
    ink, paper = rng.randint(50, 130), rng.randint(228, 255)
    return ImageOps.colorize(grey, (ink, ink, ink), (paper, paper, paper - rng.choice((0, 0, 14))))


def _compress(image: Image.Image, rng: Random) -> Image.Image:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=rng.randint(20, 65))
    return Image.open(buffer)


def _darken(image: Image.Image, rng: Random) -> Image.Image:
    return ImageOps.colorize(image.convert("L"), "#f0f0f0", rng.choice(("black", "#1e1e1e", "#0d1b33")))
