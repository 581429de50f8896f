"""Questions as people type them, and answers cut down to what an exact match needs."""

import re
from string import ascii_uppercase

from ..data.diagram import Question
from ..tasks.answers import Unparsable

_BLANK = r"(?:_{2,}|\\underline\{[^{}]*\})"
_INSTRUCTION = (
    r"(?:请?(?:选填|填写|填入|填|回答|可选答案|可选|选项)[为是]?"
    r"|\b(?:answer(?: with)?|choose(?: from| between)?|one of|either|options|fill in|write)\b)"
)
_OFFERS = (
    re.compile(r"从\s*([^。；;]+?)\s*(?:中|之中)选"),
    re.compile(rf"[(（]\s*(?:{_INSTRUCTION}\s*[:：]?\s*)+((?:[^()（）]|\([^()]*\))+)[)）]", re.IGNORECASE),
    re.compile(rf"{_INSTRUCTION}\s*(?:[:：]|(?=[\"“「]))(.+?)(?:[。？?]|\.\s|\.?$)", re.IGNORECASE),
    re.compile(rf"{_BLANK}\s*[(（]([^()（）$=\d]+)[)）]"),
)
_QUOTED = re.compile(r"[\"“「‘']([^\"“”「」‘’']+)[\"”」’']")
_LISTED = re.compile(r"\s*(?:[,，、]?\s*(?:\bor\b|或者?|还是)|[,，、|])\s*")
_UNIT = re.compile(r"[\w°]+/(?:[mµun]?s|sec|dec|decade|oct|octave|[kM]?Hz|rad|m?[VA]|LSB|秒|十倍频程?)")
_WRAPPERS = re.compile(
    r"\$+([^$]+)\$+|\\\((.+)\\\)|\\boxed\{(.+)\}|\\(?:text|mathrm)\{([^{}]+)\}|[*`\"“]+(.+?)[*`\"”]+"
)
# "(in dB, rounded)" is a list too, but of instructions.
_ABOUT_FORM = re.compile(
    r"单位|保留|小数点|数值|精确|表示|形式|\b(?:in|to|as|with|decimals?|round\w*|units?)\s", re.IGNORECASE
)
_NUMBER_AND_UNIT = re.compile(r"([-+]?\d+(?:\.\d+)?)\s*([^\d\s].*)")


def typed_question(text: str) -> Question:
    """A text that goes on with "A. ... B. ..." is multiple choice."""
    starts: list[int] = []
    for letter in ascii_uppercase:
        marker = re.compile(rf"(?<![^\s？。：；，])\(?{letter}[.)．、]\s*(?=\S)")
        if not (found := marker.search(text, starts[-1] + 1 if starts else 1)):
            break
        starts.append(found.start())
    if len(starts) < 2:
        return Question("fill_in_the_blank", text.strip())
    options = (text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True))
    return Question("multiple_choice", text[: starts[0]].strip(), tuple(options))


def allowed_answers(question: Question) -> tuple[str, ...]:
    """What the text of a blank offers, as in `(answer "high" or "low")` or `（填“超前”或“滞后”）`."""
    for offer in () if question.options else _OFFERS:
        for found in offer.finditer(question.text):
            listed = found[1].strip()
            answers = _QUOTED.findall(listed) or _LISTED.split(listed)
            if len(answers) == 1 and not _UNIT.fullmatch(listed) and not re.search(r"[\d$]", listed):
                answers = re.split("[/／]", answers[0])
            answers = [answer.strip() for answer in answers]
            plausible = all(0 < len(answer) <= 30 and not _ABOUT_FORM.search(answer) for answer in answers)
            if len(answers) > 1 and plausible:
                return tuple(answers)
    return ()


def bare_answer(answer: str, question: Question) -> str:
    """Without markup, a full stop, or a unit that the question already gives."""
    answer = answer.strip().rstrip(".。")
    while wrapped := _WRAPPERS.fullmatch(answer):
        answer = next(filter(None, wrapped.groups())).strip().rstrip(".。")
    if allowed := allowed_answers(question):
        return _as_offered(answer, allowed)
    if measured := _NUMBER_AND_UNIT.fullmatch(_without_markup(answer)):
        unit_follows = rf"{_BLANK}\s*(?:[,，]?\s*单位为?\s*)?{re.escape(measured[2])}(?![A-Za-z])"
        if re.search(unit_follows, _without_markup(question.text)):
            return measured[1]
    if not answer:
        raise Unparsable("an empty answer")
    return answer


def _without_markup(text: str) -> str:
    return re.sub(r"\\(?:mathrm|text)\{([^{}]*)\}|\\[,; ]|\$", lambda found: found[1] or "", text)


def _as_offered(answer: str, allowed: tuple[str, ...]) -> str:
    """Only an answer that is an offered one counts: "not stable" must not become "stable"."""

    def plain(text: str) -> str:
        return "".join(_without_markup(text).casefold().split())

    for offered in allowed:
        if plain(offered) == plain(answer):
            return offered
    raise Unparsable(f"not one of {', '.join(allowed)}")
