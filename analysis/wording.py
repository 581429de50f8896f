"""A question as a list of meanings. A word that we do not know could change the answer, and is refused."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ..data.diagram import Diagram
from .arithmetic import loose_name
from .notation import from_latex
from .system import Unsolvable, without_argument
from .vocabulary import PATTERNS

_MAX_LENGTH = 1_000
_SYMBOL = r"[A-Za-zΑ-ω][A-Za-z0-9Α-ω]*(?:_\(\w+\)|_[A-Za-z0-9]+)?(?: ?\([sztkn]\))?"
_FORMULA_END = r"(?=\s*(?:$|[,;?\u3000-\u9fff]|\.(?![0-9])|\s(?:and|what|the|then|is|find|how|which)\b))"
_SETTING = re.compile(
    rf"(?<![A-Za-z0-9/])({_SYMBOL}) ?= ?([^=,;?\u3000-\u9fff_][^=,;?\u3000-\u9fff]*?){_FORMULA_END}"
)
_DECIMALS = re.compile(
    r"保留([1-6一两二三四])位小数|(?:round(?:ed)? )?to ([1-6]|one|two|three|four) decimal(?: place)?s?"
)
_DIGITS = {"一": 1, "两": 2, "二": 2, "三": 3, "四": 4, "one": 1, "two": 2, "three": 3, "four": 4}
_TEST_INPUTS = {"step": ("1/s", "1(t)", "u(t)", "1"), "ramp": ("1/s^2", "t")}
_RESULT_NAME = re.compile(r"(?:[TGHWΦ]|G_?\(?(?:cl|[BKo0])\)?|L) ?\([sz]\)")
_QUOTES = "\"“”「」'‘"


class Word(NamedTuple):
    meaning: str
    """A key of the vocabulary, or `name` for a component, or `signal` for a port or a named wire."""
    text: str
    component: int = -1


@dataclass
class Wording:
    is_chinese: bool
    is_yes_or_no: bool = False
    words: list[Word] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    """What the question gives values to: `K = 2`."""
    decimals: int | None = None

    @property
    def meanings(self) -> set[str]:
        return {word.meaning for word in self.words}

    def named(self, *meanings: str) -> list[Word]:
        return [word for word in self.words if word.meaning in meanings]

    def say(self, english: str, chinese: str) -> str:
        return chinese if self.is_chinese else english


def read_wording(text: str, diagram: Diagram) -> Wording:
    if len(text) > _MAX_LENGTH:
        raise Unsolvable(f"the question is longer than {_MAX_LENGTH} characters")
    text = from_latex(re.sub(r"\\underline\{[^{}]*\}|(?:\\_){2,}", "____", text))
    wording = Wording(is_chinese=bool(re.search("[的是有为几个该]", text)))
    names = _names(diagram)
    text = _without_settings(text, wording, names)
    if rounding := _DECIMALS.search(text):
        count = rounding[1] or rounding[2]
        wording.decimals = _DIGITS.get(count) or int(count)
        text = text.replace(rounding[0], " ")
    position = 0
    while position < len(text):
        if text[position].isspace():
            position += 1
            continue
        word, position = _word_at(text, position, names)
        if word.meaning:
            wording.words.append(word)
    starts_with_verb = re.search(r"(?i)(?:^|[.,?] )(?:is|are|does|do)\b", text) and not wording.named(
        "which", "count"
    )
    wording.is_yes_or_no = bool(starts_with_verb or wording.named("whether"))
    return wording


def components_called(name: str, diagram: Diagram) -> set[int]:
    return {word.component for word in _names(diagram).get(_key(name), ()) if word.meaning == "name"}


def _key(name: str) -> str:
    """Letter case tells `k` from `K`, but not `Plant` from `plant`."""
    loose = re.sub(r"[()*]", "", loose_name(name))
    return loose.casefold() if re.search("[A-Za-z]{3}", loose) else loose


def _names(diagram: Diagram) -> dict[str, set[Word]]:
    names: dict[str, set[Word]] = {}
    signals = [*(port.name for port in diagram.ports), *(edge.label for edge in diagram.edges)]
    for name in filter(None, signals):
        names[_key(name)] = {Word("signal", name)}
    for index, component in enumerate(diagram.components):
        for name in filter(None, {component.name, component.text, component.caption}):
            names.setdefault(_key(name), set()).add(Word("name", component.name, index))
    for component in diagram.components:
        if component.gain and _key(component.gain) not in names:  # `G_1` for `G_1(s)`
            twins = [i for i, other in enumerate(diagram.components) if other.gain == component.gain]
            names[_key(component.gain)] = {Word("name", diagram.components[i].name, i) for i in twins}
    for name in signals:  # `R` for `R(s)`
        names.setdefault(_key(without_argument(name)), {Word("signal", name)})
    names.pop("", None)
    return names


def _without_settings(text: str, wording: Wording, names: dict[str, set[Word]]) -> str:
    def take(setting: re.Match[str]) -> str:
        if _key(setting[0]) in names or ("/" in setting[2] and _is_ratio_of_signals(setting[2], names)):
            return setting[0]
        is_signal = any(word.meaning == "signal" for word in names.get(_key(setting[1]), ()))
        if is_signal or re.fullmatch(r"r ?\(t\)|R ?\(s\)", setting[1]):
            if is_signal and setting[2] == "0":  # the other inputs always are
                return " "
            for meaning, spellings in _TEST_INPUTS.items():
                is_timed = "(t)" in setting[1]
                if _key(setting[2]) in {_key(form) for form in spellings if ("s" not in form) == is_timed}:
                    return f" {setting[1] if is_signal else ''} {meaning} "
            return setting[0]
        wording.settings[setting[1]] = setting[2]
        return " "

    return _SETTING.sub(take, text)


def _is_ratio_of_signals(text: str, names: dict[str, set[Word]]) -> bool:
    return all(
        any(word.meaning == "signal" for word in names.get(_key(part), ())) for part in text.split("/")
    )


def _word_at(text: str, position: int, names: dict[str, set[Word]]) -> tuple[Word, int]:
    """The longest word or name, and its end. In quotes a name wins a tie, and elsewhere the word does."""
    best = Word("", "")
    for meaning, pattern in PATTERNS:
        found = pattern.match(text, position)
        if found and len(found[0]) > len(best.text):
            best = Word(meaning, found[0])
    is_quoted = position > 0 and text[position - 1] in _QUOTES
    is_letter = best.text == "A" and position > 0
    longest = min(len(text), position + 2 * max(map(len, names), default=0) + 12)
    for end in range(longest, position + len(best.text) - (is_quoted or is_letter), -1):
        written = text[position:end]
        splits_word = re.match(r"[A-Za-z0-9][A-Za-z0-9_]", text[end - 1 : end + 1])
        if splits_word or written.count("(") != written.count(")") or _key(written) not in names:
            continue
        if len(names[_key(written)]) > 1:
            raise Unsolvable(f"several things in the diagram are called {written.strip()!r}")
        [word] = names[_key(written)]
        return word, end
    if result_name := _RESULT_NAME.match(text, position):
        return Word("result", result_name[0]), result_name.end()
    if not best.text:
        unknown = re.split(r"[\s,?。]", text[position:])[0][:20]
        raise Unsolvable(
            f"{unknown!r} is neither a name in the diagram nor part of a question that can be computed"
        )
    return best, position + len(best.text)
