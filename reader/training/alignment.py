"""Labels say what a diagram says, but not where or how it is printed. The text network finds that out."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from ...data.diagram import Component
from ...data.readings import ILLEGIBLE, Reading
from ..crops import Crop, block_crop, label_crop
from ..labels import Phrase, joined, stacks
from ..markup import comparable, spellings
from ..transcriber import Transcriber
from .rendered import TextSample

MIN_LIKENESS = 0.65


def likeness(first: str, second: str) -> float:
    """From 0 to 1, whatever the letter case, spaces and index marks."""
    return SequenceMatcher(None, comparable(first), comparable(second), autojunk=False).ratio()


def block_samples(grey: np.ndarray, reading: Reading, transcriber: Transcriber | None) -> list[TextSample]:
    """Without a transcriber, only those blocks whose text can have been printed in one way alone."""
    samples = []
    for component in reading.diagram.components:
        if component.kind in ("sum", "product") or component.text == ILLEGIBLE:
            continue
        crop = block_crop(grey, component.box)
        is_tall = len(crop.ink) > 1.1 * crop.ink.shape[1] and len(component.text) > 1
        views = [crop, crop.turned(-1), crop.turned(1)] if is_tall else [crop]
        samples += _likeliest(views, spellings(_with_indices_ended(component)), transcriber)
    return samples


def label_samples(
    grey: np.ndarray, reading: Reading, phrases: Sequence[Phrase], transcriber: Transcriber
) -> list[TextSample]:
    """The free text that reads much like a caption, or the name of a port or a signal."""
    diagram = reading.diagram
    names = [c.caption for c in diagram.components] + list({port.name for port in diagram.ports})
    names += [name for _, name in reading.signals]
    labels = {group: joined(phrases, group) for group in stacks(phrases)}
    matches = [
        (likeness(name, label.text), index, group)
        for index, name in enumerate(names)
        for group, label in labels.items()
        if name and abs(len(name) - len(label.text)) <= 2 + len(name) // 10
    ]
    samples = []
    used_names = set()
    used_lines = set()
    for alike, index, group in sorted(matches, reverse=True):
        if alike >= MIN_LIKENESS and index not in used_names and used_lines.isdisjoint(group):
            used_names.add(index)
            used_lines.update(group)
            samples += _likeliest([label_crop(grey, labels[group].box)], spellings(names[index]), transcriber)
    return samples


def _likeliest(views: list[Crop], markups: list[str], transcriber: Transcriber | None) -> list[TextSample]:
    if len(views) == len(markups) == 1:
        return [TextSample(views[0], markups[0])]
    if transcriber is None:
        return []
    scores = np.array([transcriber.look(view.pixels()).score(markups) for view in views])
    view, markup = np.unravel_index(scores.argmax(), scores.shape)
    return [TextSample(views[view], markups[markup])]


def _with_indices_ended(component: Component) -> str:
    """Labels write both T_i s and T_is. The gain shows where the index ends."""
    text = component.text
    for index, variable in re.findall(r"_(\w+)\*([sz])\b", component.gain):
        text = text.replace(f"_{index}{variable}", f"_{index} {variable}")
    return text
