"""Computed answers. Each can be written down, and can tell whether an option says the same."""

import cmath
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from ..data.diagram import Diagram
from .arithmetic import Expression, NotArithmetic, evaluate, loose_name, written
from .notation import to_latex
from .printed import parse_printed
from .wording import components_called

_NUMERALS = [
    "zero|none|no loops?|零|无|没有",
    "one|first|1st|i|一|Ⅰ",
    "two|second|2nd|ii|二|两|Ⅱ",
    "three|third|3rd|iii|三|Ⅲ",
    "four|fourth|iv|四",
    "five|fifth|五",
    "six|sixth|六",
    "seven|seventh|七",
    "eight|eighth|八",
    "nine|ninth|九",
    "ten|tenth|十",
]
_COUNTED = r"(?i)^type |[- ]?(?:order|loops?|poles?|blocks?|components?|paths?|rad/s|[个条阶型](?:系统)?)$"
_INFINITE = r"(?i)\+?(?:∞|inf|infinit[ey]|unbounded|无穷大?|无限大)"
_LIST = r"\s*(?:[,;、]|\band\b|[和与及])\s*"
_WORDS = {
    "yes": ("yes", "是", r"yes|true|是的?|对|正确|有|存在"),
    "no": ("no", "否", r"no|false|否|不是|错误?|没有|无|不存在"),
    "negative": ("negative", "负反馈", r"negative(?: feedback)?|负(?:反馈)?"),
    "positive": ("positive", "正反馈", r"positive(?: feedback)?|正(?:反馈)?"),
    "stable": ("stable", "稳定", r"(?:asymptotically |bibo )?stable|(?:渐近)?稳定的?"),
    "unstable": ("unstable", "不稳定", r"unstable|not stable|不稳定的?"),
    "marginally stable": ("marginally stable", "临界稳定", r"(?:marginally|critically) stable|临界稳定"),
}


class Value(Protocol):
    def write(self, chinese: bool, decimals: int | None) -> str: ...

    def fit(self, option: str) -> int:
        """0 if the option, in plain maths, says something else. Of those that fit, the highest is meant."""
        ...


@dataclass(frozen=True)
class Finding:
    values: Sequence[Value]
    """Several where the question can be read in several ways."""
    steps: Sequence[str]


@dataclass(frozen=True)
class Number:
    value: float

    def write(self, chinese: bool, decimals: int | None) -> str:
        if math.isinf(self.value):
            return "∞"
        return f"{self.value + 0:.6g}" if decimals is None else f"{self.value + 0:.{decimals}f}"

    def fit(self, option: str) -> int:
        text = re.sub(_COUNTED, "", _right_side(option)).strip()
        if math.isinf(self.value):
            return 2 * bool(re.fullmatch(_INFINITE, text))
        for number, words in enumerate(_NUMERALS):
            text = str(number) if re.fullmatch(words, text, re.IGNORECASE) else text
        return _closeness(self.value, text)


@dataclass(frozen=True)
class Verdict:
    words: tuple[str, ...]
    """Keys of `_WORDS`, the most exact first."""

    def write(self, chinese: bool, decimals: int | None) -> str:
        return _WORDS[self.words[0]][chinese]

    def fit(self, option: str) -> int:
        text = re.sub(r"(?i)^(?:it is|it's|the (?:closed[- ]loop )?system is|(?:闭环)?系统是?) ?", "", option)
        for rank, word in enumerate(self.words):
            if re.fullmatch(_WORDS[word][2], text, re.IGNORECASE):
                return len(self.words) - rank
        return 0


@dataclass(frozen=True)
class Components:
    diagram: Diagram
    indices: frozenset[int]

    def write(self, chinese: bool, decimals: int | None) -> str:
        names = [self.diagram.components[index].name for index in sorted(self.indices)]
        return ("、" if chinese else ", ").join(names) or ("无" if chinese else "none")

    def fit(self, option: str) -> int:
        """All of them fit better than some of them."""
        for parts in ([option], re.split(_LIST, option)):
            named = [self._called(part) for part in parts]
            if all(len(indices) == 1 for indices in named):
                chosen = set().union(*named)
                return (chosen <= self.indices) + (chosen == self.indices)
        return 0

    def _called(self, name: str) -> set[int]:
        bare = re.sub(r"(?i)^(?:the |block )|(?: block|模块)$", "", name)
        return components_called(name, self.diagram) or components_called(bare, self.diagram)


@dataclass(frozen=True)
class Formula:
    tree: Expression
    is_equation: bool = False
    """It equals zero, so any multiple of it says the same."""

    def write(self, chinese: bool, decimals: int | None) -> str:
        return written(self.tree).replace("**", "^")

    def latex(self) -> str:
        return f"${to_latex(self.tree)}$"

    def fit(self, option: str) -> int:
        """Two formulas that agree at several arbitrary points are the same."""
        try:
            other = parse_printed(_right_side(re.sub(r"= ?0$", "", option)))
        except NotArithmetic:
            return 0
        pairs = [(_sample(self.tree, point), _sample(other, point)) for point in range(4)]
        scale = pairs[0][0] / pairs[0][1] if self.is_equation and pairs[0][1] else 1
        return int(all(cmath.isclose(ours, scale * theirs, rel_tol=1e-9) for ours, theirs in pairs))


@dataclass(frozen=True)
class Roots:
    roots: tuple[complex, ...]

    def write(self, chinese: bool, decimals: int | None) -> str:
        from .poles import show_number

        roots = self.roots
        if decimals is not None:
            roots = [complex(round(root.real, decimals), round(root.imag, decimals)) for root in roots]
        return ", ".join(map(show_number, roots)) or ("无" if chinese else "none")

    def fit(self, option: str) -> int:
        option = re.sub(r"[sz](?:_\([0-9,]+\)|_?[0-9])? ?=", "", option)
        listed = []
        for part in re.split(_LIST, option):
            listed += [part.replace("±", "+"), part.replace("±", "-")] if "±" in part else [part]
        fits = [[_closeness(root, text) for text in listed] for root in self.roots]
        if not fits or len(listed) not in (len(self.roots), len(set(self.roots))):
            return 0
        return min(*map(max, fits), *map(max, zip(*fits, strict=True)))


def _right_side(option: str) -> str:
    return re.split("[=≈]", option)[-1].strip()


def _sample(tree: Expression, point: int) -> complex:
    """`K_p` and `Kp` get one value, and `RC` that of `R` times `C`."""

    def value(name: str) -> complex:
        factors = name if name.isalpha() and name.isupper() else [loose_name(name)]
        draws = (Random(f"{factor} {point}") for factor in factors)
        return math.prod(cmath.rect(draw.uniform(0.6, 1.7), draw.uniform(-0.5, 0.5)) for draw in draws)

    return evaluate(tree, {name: value(name) for name in tree.names})


def _closeness(value: complex, text: str) -> int:
    """2 if the text is the number, and 1 if it is the number rounded to the decimals that it shows."""
    scale = 0.01 if text.endswith("%") else 1
    try:
        tree = parse_printed(re.sub(r"[ij](?=[0-9])", "j*", text.removesuffix("%")).replace("√", " sqrt "))
    except NotArithmetic:
        return 0
    if tree.names - {"i", "j", "pi"}:
        return 0
    other = scale * evaluate(tree, {"i": 1j, "j": 1j})
    if cmath.isclose(value, other, rel_tol=1e-9, abs_tol=1e-300):
        return 2
    places = max(map(len, re.findall(r"\.([0-9]+)", text)), default=0)
    error = max(abs((value - other).real), abs((value - other).imag))
    return int(places > 0 and error <= min(0.51 * scale * 10**-places, 0.03 * abs(value)))
