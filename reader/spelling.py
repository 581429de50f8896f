"""The model's text as a block diagram would spell it."""

import re
import unicodedata

_PLAIN = str.maketrans({"−": "-", "∑": "Σ", "∆": "Δ"})
# What else could be meant is far rarer in a block diagram.
_CORRECTIONS = (
    (re.compile(r"^十$"), "+"),
    (re.compile(r"^一$"), "-"),
    (re.compile(r"(?<=\b[A-Za-z])o(?=[(\[])"), "0"),
    (re.compile(r"(?<![A-Za-z])[zZ](?:\^1|\^-[lI]|['lI])(?!\w)"), "z^-1"),
    (re.compile(r"Z\^"), "z^"),
    (re.compile(r"(?<!\S)÷ "), "÷"),
)
_STRAY_CARET = re.compile(r"(?<=\^)\^|(?<=\^[-+])\^|^\^|\^$")


def respell(text: str) -> str:
    text = _without_stray_braces(unicodedata.normalize("NFKC", text).translate(_PLAIN))
    text = " ".join(_STRAY_CARET.sub("", text.strip()).split())
    for misreading, meant in _CORRECTIONS:
        text = misreading.sub(meant, text)
    return text


def _without_stray_braces(text: str) -> str:
    """A brace with no partner is a misread bracket if one is missing, and otherwise the edge of an index."""
    for brace, partner, bracket, other in ("{}()", "}{)("):
        if partner not in text:
            text = text.replace(brace, bracket if text.count(bracket) < text.count(other) else "")
    return text
