"""Formatted text as the plain text of a graph: `K/(s(s+2))`, `G_1(s)`, `z^-1`."""

import re
import unicodedata
from contextlib import suppress

from ..data.text import printable
from .markup import Element, local_name

_LINE_BREAKING_TAGS = {"br", "div", "p", "li", "tr", "td", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
_HIDDEN = re.compile(r"display:\s*none|font-size:\s*0(px)?\s*(;|$)")
_SPACED_SIGN = re.compile(r"\s*([^\w\s])\s*")
_LATEX = re.compile(r"\$\$(.+?)\$\$|\\\((.+?)\\\)", re.DOTALL)
_LATEX_SIGNS = {"cdot": "·", "times": "×", "int": "∫", "sum": "Σ", "pm": "±", "div": "÷", "infty": "∞"}
_LATEX_WORDS = {"sqrt", "exp", "sin", "cos", "tan", "log", "ln", "min", "max"}
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_MATHS_LETTERS = re.compile("[\U0001d400-\U0001d7ff\u210e]")


def index(text: str) -> str:
    return f"_{text.strip()}" if text.strip() else ""


def exponent(text: str) -> str:
    text = text.strip()
    if not text or re.fullmatch(r"st|nd|rd|th|TM|[′'*®™]+", text):
        return text
    return f"^{text}" if re.fullmatch(r"[-−]?(\d+|\w)|\([^()]*\)", text) else f"^({text})"


def fraction(top: str, bottom: str) -> str:
    top = _SPACED_SIGN.sub(r"\1", top.strip())
    bottom = _SPACED_SIGN.sub(r"\1", bottom.strip())
    is_sum = re.search(r"[^^][-−+]", re.sub(r"\([^()]*\)", "x", top))
    is_one_factor = re.fullmatch(r"([\d.]+|[^\W\d](_\w+)?(\(\w\))?|\([^()]*\))(\^[-−]?\w)?", bottom)
    return (f"({top})" if is_sum else top) + "/" + (bottom if is_one_factor else f"({bottom})")


def plain(text: str) -> str:
    """On one line, in ordinary letters."""
    text = _MATHS_LETTERS.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text)
    return " ".join(printable(text).translate(_LIGATURES).split())


def html_text(element: Element) -> str:
    """What a browser would show of an element, with its line breaks."""
    tag = local_name(element)
    if (
        tag in ("style", "script")
        or not isinstance(element.tag, str)
        or _HIDDEN.search(element.get("style", ""))
    ):
        return ""
    text = (element.text or "") + "".join(html_text(child) + (child.tail or "") for child in element)
    if tag in ("sub", "sup"):
        return index(text) if tag == "sub" else exponent(text)
    return f"\n{text}\n" if tag in _LINE_BREAKING_TAGS else text


def without_latex(text: str) -> str:
    return _LATEX.sub(lambda formula: _latex_text(formula[1] or formula[2]), text)


def _latex_text(formula: str) -> str:
    formula = re.sub(r"\\(?![dt]?frac)([A-Za-z]+|[,;:! ])", _latex_command, formula)
    formula = re.sub(r"([_^])([^{\s])", r"\1{\2}", formula)
    rules = [
        (r"_\{([^{}]*)\}", lambda found: index(found[1])),
        (r"\^\{([^{}]*)\}", lambda found: exponent(found[1])),
        (r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}", lambda found: fraction(found[1], found[2])),
        (r"(?<=sqrt)\{([^{}]*)\}", r"(\1)"),
        (r"(?<!frac)(?<![_^}])\{([^{}]*)\}", r"\1"),
    ]
    for _ in range(10):  # From the innermost braces outwards.
        for pattern, replacement in rules:
            formula = re.sub(pattern, replacement, formula)
    return formula


def _latex_command(command: re.Match[str]) -> str:
    """A sign or a Greek letter. The commands that only choose a font or a size give nothing."""
    name = command[1]
    case = "CAPITAL" if name[0].isupper() else "SMALL"
    with suppress(KeyError):
        letter = name.removeprefix("var").upper().replace("LAMBDA", "LAMDA")
        return unicodedata.lookup(f"GREEK {case} LETTER {letter}")
    return name if name in _LATEX_WORDS else _LATEX_SIGNS.get(name, "")
