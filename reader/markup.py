"""Text as the network spells it, with marks for what is stacked or raised, and the plain form of that.

The network only has to say where a fraction or an exponent begins and ends. Brackets then follow by rule.
"""

import re
import string
import unicodedata

OPEN = "⟦"
BAR = "│"
CLOSE = "⟧"
RAISE = "^"
LOWER = "⌟"
"""Ends an exponent."""
FOREIGN = "¤"
"""Any character that the alphabet lacks."""
ACCENTS = "\u0302\u0304\u0303\u0307"
GREEK = "αβγδεζηθκλμνξπρστφχψωΓΔΘΛΠΣΦΨΩ"
SIGNS = "()[]{}+-*/=<>.,:;'\"&#%!?|~_·×÷±°∫√↑↓→≥≤≈∞∂"
END = 0
MARKS = OPEN + BAR + CLOSE + RAISE + LOWER
ALPHABET = f"\0 {MARKS}{FOREIGN}{ACCENTS}{GREEK}{SIGNS}{string.digits}{string.ascii_letters}"

_INDEX = {character: index for index, character in enumerate(ALPHABET)}
_LOOKALIKES = str.maketrans("−–—∑∆ϕ′’⋅∗µ•", "---ΣΔφ''·*μ·")
_GROUP = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_EXPONENT = re.compile(rf"\^([-+]?(?:{_GROUP}|\d+(?:\.\d+)?|[^\W_]+|\*)|[-+])")
_FACTOR = rf"(?:[\w.'·{ACCENTS}]|{_GROUP}|\^[^{LOWER}]*{LOWER})+"
_FRACTION = re.compile(rf"({_FACTOR})/({_FACTOR})")
_STACKED = re.compile(f"{OPEN}([^{OPEN}{BAR}{CLOSE}]*){BAR}([^{OPEN}{BAR}{CLOSE}]*){CLOSE}")
_RAISED = re.compile(rf"\^([^^{LOWER}]*){LOWER}")
_ONE_SYMBOL = re.compile(rf"([\d.]+|[^\W\d_][{ACCENTS}]?\d*'?(_[^\W_]+)?|[A-Z]{{3,}}|d[a-z])(\^-?\w+)?")


def encode(markup: str) -> list[int]:
    return [_INDEX.get(character, _INDEX[FOREIGN]) for character in markup]


def decode(tokens: list[int]) -> str:
    return "".join(ALPHABET[token] for token in tokens if token != END)


def normalized(text: str) -> str:
    """One form for characters that look alike, with accents apart from their letters."""
    return " ".join(unicodedata.normalize("NFKD", text.translate(_LOOKALIKES)).translate(_LOOKALIKES).split())


def is_visible(character: str) -> bool:
    """Whether it is printed as a glyph of its own."""
    return character not in f" _{MARKS}{ACCENTS}"


def spellings(plain: str) -> list[str]:
    """The ways in which plain text may have been printed: with its fractions stacked, or in line."""
    inline = _EXPONENT.sub(lambda found: RAISE + _unwrapped(found[1]) + LOWER, normalized(plain))
    stacked = _FRACTION.sub(_stack, inline)
    return [inline] if stacked == inline else [stacked, inline]


def comparable(plain: str) -> str:
    """Without what two transcriptions may differ in: case, spaces, index marks and optional brackets."""
    bare = re.sub(r"[\s_·*{}]", "", normalized(plain)).casefold()
    return re.sub(r"\^\(([^()]*)\)", r"^\1", re.sub(r"^\(([^()+]*)\)/", r"\1/", bare))


def to_plain(markup: str) -> str:
    text = _RAISED.sub(_plain_exponent, markup)
    while _STACKED.search(text):
        text = _STACKED.sub(_plain_fraction, text)
    text = re.sub(f"[{OPEN}{CLOSE}{LOWER}]", "", text).replace(BAR, "/")
    return unicodedata.normalize("NFC", " ".join(text.split()))


def is_well_formed(markup: str) -> bool:
    """Whether every fraction and exponent that begins also ends."""
    text = _RAISED.sub("x", markup)
    while _STACKED.search(text):
        text = _STACKED.sub("x", text)
    return not set(text) & set(MARKS)


def _stack(found: re.Match[str]) -> str:
    before = found.string[: found.start()]
    if before.count(RAISE) > before.count(LOWER):
        return found[0]
    return OPEN + _unwrapped(found[1]) + BAR + _unwrapped(found[2]) + CLOSE


def _unwrapped(term: str) -> str:
    return term[1:-1] if re.fullmatch(_GROUP, term) else term


def _plain_exponent(found: re.Match[str]) -> str:
    exponent = found[1].strip()
    gap = " " if found.string[found.end() :][:1].isalnum() else ""
    if re.fullmatch(r"[-+]?(\d+|[^\W_]|\*|)", exponent) or re.fullmatch(f"[-+]?{_GROUP}", exponent):
        return f"^{exponent}{gap}"
    return f"^({exponent})"


def _plain_fraction(found: re.Match[str]) -> str:
    top = found[1].strip()
    bottom = found[2].strip()
    if re.search(r".[-+/±]", re.sub(rf"{_GROUP}|\^-", "x", top)):
        top = f"({top})"
    if not (_ONE_SYMBOL.fullmatch(bottom) or re.fullmatch(rf"{_GROUP}(\^\w+)?", bottom)):
        bottom = f"({bottom})"
    # A factor on either side must not run into the fraction: 2 times 1/s is not 21/s.
    before = "·" if re.search(r"[\w)]$", found.string[: found.start()]) else ""
    after = "·" if re.match(rf" ?[\w({OPEN}]", found.string[found.end() :]) else ""
    return f"{before}{top}/{bottom}{after}"
