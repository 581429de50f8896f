"""One crop to its text. A doubtful first reading is checked at other sizes, and against rapidocr."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..data.diagram import Box
from .crops import INKED, LETTER_HEIGHT, Crop, cut_out
from .markup import (
    FOREIGN,
    GREEK,
    OPEN,
    RAISE,
    comparable,
    is_visible,
    is_well_formed,
    spellings,
    to_plain,
)
from .recognizer import Opinion, recognizer
from .transcriber import Sight, Spelling, Transcriber

BEAMS = 4
ZOOMS = (0.8, 1.25)
SURE = -0.15
"""A log-probability above which a reading is not checked."""
TURN_BELOW = -1.5
TOKEN_COST = 0.02
"""What label smoothing takes from the log-probability of even a certain token."""


@dataclass(frozen=True)
class Text:
    text: str
    confidence: float


@dataclass(frozen=True)
class Candidates:
    texts: list[str]
    features: np.ndarray
    foreign: Text | None = None
    """rapidocr's reading, where the script is one that the text network does not know."""

    def with_words(self, vocabulary: frozenset[str]) -> np.ndarray:
        """The features, and how many of each text's words are known."""
        words = [words_in(text) for text in self.texts]
        known = np.array([sum(word in vocabulary for word in found) for found in words])
        return np.column_stack([self.features, known - known.max(), known < list(map(len, words))])


@dataclass(frozen=True)
class Choice:
    weights: np.ndarray
    words: frozenset[str]
    """Those of the training diagrams."""


class TextReader:
    def __init__(self, weights: Path) -> None:
        self.transcriber = Transcriber(weights)
        self.choice_file = weights / "choice.json"

    @cached_property
    def choice(self) -> Choice:
        stored = json.loads(self.choice_file.read_text("utf-8"))
        return Choice(np.array(stored["weights"]), frozenset(stored["words"].split()))

    def read(self, crop: Crop, may_be_empty: bool = True) -> Text:
        candidates = self.candidates(crop, may_be_empty)
        if candidates.foreign:
            return candidates.foreign
        chances = choice_probabilities(candidates.with_words(self.choice.words) @ self.choice.weights)
        totals = defaultdict(float)
        for text, chance in zip(candidates.texts, chances, strict=True):
            totals[comparable(text)] += chance
        best = max(
            zip(candidates.texts, chances, strict=True), key=lambda row: (totals[comparable(row[0])], row[1])
        )[0]
        return Text(best, float(totals[comparable(best)]))

    def candidates(self, crop: Crop, may_be_empty: bool) -> Candidates:
        may_be_empty = may_be_empty or not crop.letter_count()
        crop, sight, found = self._upright(crop, may_be_empty)
        if _certainty(found[0]) > SURE and FOREIGN not in found[0].markup:
            own = np.array([[spelling.log_probability for spelling in found]])
            return _described([spelling.markup for spelling in found], own, None, crop)
        sights = [sight]
        guide = found[0], crop.scale()
        for zoom in ZOOMS:
            sights.append(self.transcriber.look(crop.pixels(zoom)))
            more = sights[-1].spell(2, may_be_empty)
            if more[0].worth > guide[0].worth:
                guide = more[0], crop.scale(zoom)
            found += more
        markups = [spelling.markup for spelling in found]
        opinion = None
        if lines := _lines(crop, *guide):
            opinion = recognizer().read(lines)
            if _is_foreign(opinion, guide[0].markup):
                return Candidates([], np.empty(0), Text(to_plain(opinion.text), opinion.confidence))
            markups += _corrections(guide[0].markup, opinion.text)
        markups = list(dict.fromkeys(markups))
        return _described(markups, np.array([sight.score(markups) for sight in sights]), opinion, crop)

    def _upright(self, crop: Crop, may_be_empty: bool) -> tuple[Crop, Sight, list[Spelling]]:
        """Text may run up or down the page."""

        def attempt(view: Crop) -> tuple[Crop, Sight, list[Spelling]]:
            sight = self.transcriber.look(view.pixels())
            return view, sight, sight.spell(BEAMS, may_be_empty)

        first = attempt(crop)
        best = first[2][0]
        is_tall = len(crop.ink) > (1.0 if best.markup else 1.5) * crop.ink.shape[1]
        if not is_tall or (best.markup and _certainty(best) > TURN_BELOW):
            return first
        turned = max((attempt(crop.turned(way)) for way in (-1, 1)), key=lambda tried: tried[2][0].worth)
        return turned if len(turned[2][0].markup) > 2 and turned[2][0].worth > best.worth + 1 else first


def words_in(text: str) -> list[str]:
    return re.findall("[a-z]{3,}", text.lower())


def choice_probabilities(logits: np.ndarray) -> np.ndarray:
    """They sum to less than 1, as it may be that no candidate is right."""
    return np.exp(logits - np.logaddexp(0, np.logaddexp.reduce(logits, axis=-1, keepdims=True)))


def _certainty(spelling: Spelling) -> float:
    return spelling.log_probability + TOKEN_COST * (len(spelling.markup) + 1)


def _lines(crop: Crop, spelling: Spelling, scale: float) -> list[np.ndarray]:
    """The ink of each line that the text network's gaze went along."""
    places = spelling.places[[is_visible(character) for character in spelling.markup]] / scale
    if not len(places):
        return []
    height = LETTER_HEIGHT / scale
    moves = np.diff(places, axis=0) / height
    breaks = (
        np.flatnonzero((np.abs(moves[:, 1]) > 0.8) & ((moves[:, 0] < 0.2) | (np.abs(moves[:, 1]) > 1.1))) + 1
    )
    _, _, stats, centres = cv2.connectedComponentsWithStats((crop.ink > INKED).view(np.uint8))
    pieces = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
    reach = height * (4 if FOREIGN in spelling.markup else 1)
    lines = []
    for line in np.split(places, breaks):
        left = line[:, 0].min()
        right = line[:, 0].max()
        level = np.median(line[:, 1])
        inside = (np.abs(centres[:, 1] - level) < 0.65 * height) & (stats[:, 3] < 2 * height)
        inside &= (
            (centres[:, 0] > left - reach) & (centres[:, 0] < right + reach) & (stats[:, 3] > 0.25 * height)
        )
        inside &= (pieces[:, 0] > 0) & (pieces[:, 2] < crop.ink.shape[1])
        core = Box(left - 0.35 * height, level - 0.5 * height, right + 0.35 * height, level + 0.5 * height)
        lines.append(
            cut_out(crop.ink, Box.enclosing([core, *pieces[inside].tolist()]).grown(0.06 * height))[0]
        )
    return lines


def _is_foreign(opinion: Opinion, markup: str) -> bool:
    letters = sum(character.isalpha() and character > "\u03ff" for character in opinion.text)
    return letters >= (1 if FOREIGN in markup else 2) and opinion.confidence > (0.7 if letters == 1 else 0.3)


def _corrections(markup: str, other: str) -> list[str]:
    """The markup with each of the other text's differences, with all of them, and that text itself."""
    at = [index for index, character in enumerate(markup) if is_visible(character)]
    theirs = "".join(filter(is_visible, other))
    matcher = SequenceMatcher(None, [markup[index].lower() for index in at], theirs.lower(), autojunk=False)
    found = []
    whole = markup
    for change, start, stop, their_start, their_stop in reversed(matcher.get_opcodes()):
        if change != "equal":
            first = at[start] if start < len(at) else at[-1] + 1
            last = at[stop - 1] + 1 if stop > start else first
            found.append(markup[:first] + theirs[their_start:their_stop] + markup[last:])
            whole = whole[:first] + theirs[their_start:their_stop] + whole[last:]
    return [text for text in (*found[:6], whole, spellings(other)[-1]) if text and is_well_formed(text)]


def _described(markups: list[str], own: np.ndarray, opinion: Opinion | None, crop: Crop) -> Candidates:
    """`own` holds the text network's log-probabilities, a row for each size at which it looked."""
    lengths = np.array([len(markup) for markup in markups])
    own = (own + TOKEN_COST * (lengths + 1)).clip(-40, 0)
    mean = own.mean(0)
    is_checked = np.full(len(markups), opinion is not None)
    second = recognizer().log_probabilities(opinion, markups).clip(-30, 0) if opinion else 0 * mean
    is_maths = bool(re.search(f"[_{OPEN}{RAISE}{GREEK}↑↓÷∫]", markups[mean.argmax()]))
    glyphs = np.array([sum(map(is_visible, markup)) for markup in markups])
    agrees = np.exp(second) * is_checked
    columns = [
        np.ones(len(markups)),
        is_checked,
        mean - mean.max(),
        (mean - mean.max()) * is_maths,
        -np.log(0.02 - mean),
        -np.log(0.02 - own.max(0)),
        (second - second.max()) * is_maths,
        (second - second.max()) * (not is_maths),
        agrees * is_maths,
        agrees * (not is_maths),
        agrees * np.array([bool(re.search("[A-Za-z]{5}", markup)) for markup in markups]),
        np.log1p(lengths),
        (glyphs - glyphs.max()) / 3,
        (crop.letter_count() - glyphs).clip(0, 9) / 3,
        lengths == 0,
        [not is_well_formed(markup) or FOREIGN in markup or _is_unbalanced(markup) for markup in markups],
    ]
    return Candidates(
        [to_plain(markup).replace(FOREIGN, "?") for markup in markups], np.column_stack(columns)
    )


def _is_unbalanced(markup: str) -> bool:
    return markup.count("(") != markup.count(")") or markup.count("[") != markup.count("]")
