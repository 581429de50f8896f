"""Text with LaTeX in it, as the strings and MathML trees that the review page shows."""

import html
import re
from typing import TypedDict
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

_MAX_FORMULA_CHARACTERS = 5_000
_DELIMITED = re.compile(
    r"(?<!\\)\$\$(.+?)\$\$|(?<!\\)\$([^$]+)\$|\\\(([^$]+?)\\\)|\\\[([^$]+?)\\\]", re.DOTALL
)
_OPTION_LETTER = re.compile(r"(?:[A-Z][.)] )?")
_COMMAND = re.compile(r"\\[A-Za-z]+")
_PROSE = re.compile(r"(?<![\\\w{])[A-Za-z]{2,} [A-Za-z]{2,}|[\u2e80-\uffff]")
_MACRO = re.compile(r"\\(?:def|(?:re)?new|Declare)")
# Links and styles are left out, so a formula can only ever be a formula.
_ATTRIBUTES = {
    *("accent", "columnalign", "displaystyle", "fence", "form", "linethickness"),
    *("mathvariant", "maxsize", "minsize", "scriptlevel", "stretchy", "width"),
}


class MathTree(TypedDict):
    tag: str
    attributes: dict[str, str]
    children: list["MathTree | str"]


def text_parts(text: str) -> list[MathTree | str]:
    """Formulas stand between `$` signs or TeX's brackets. An answer or an option may be bare LaTeX."""
    if len(text) > 4 * _MAX_FORMULA_CHARACTERS:
        return [text]
    formulas = list(_DELIMITED.finditer(text))
    if not formulas and _COMMAND.search(text) and not _PROSE.search(text):
        bare = _OPTION_LETTER.sub("", text, count=1)
        return [text.removesuffix(bare), formula(bare) or bare]
    parts: list[MathTree | str] = []
    end = 0
    for found in formulas:
        parts += [text[end : found.start()], formula("".join(found.groups(""))) or found[0]]
        end = found.end()
    return [*parts, text[end:]]


def formula(latex: str) -> MathTree | None:
    """None if it cannot be rendered."""
    if len(latex) > _MAX_FORMULA_CHARACTERS or _MACRO.search(latex):
        return None
    try:
        # A blank to fill in is a row of underscores, which TeX would take for subscripts.
        return _tree(convert_to_element(re.sub("_{2,}", r"\\text{____}", latex)))
    except Exception:  # The converter has no base class for its errors, and also raises built-in ones.
        return None


def _tree(element: Element) -> MathTree:
    text = [html.unescape(element.text)] if element.text else []
    return MathTree(
        tag=element.tag,
        attributes={name: value for name, value in element.attrib.items() if name in _ATTRIBUTES},
        children=[*text, *map(_tree, element)],
    )
