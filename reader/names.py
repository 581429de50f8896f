"""What follows from a component's text, caption and kind: its gain, and its name."""

import re

from ..analysis.printed import printed_gain
from ..data.diagram import Component

_KIND_NAMES = {"sum": "Sum", "product": "Mixer", "gain": "Gain"}
_SIGN_NAMES = {"∫": "Integrator", "Σ": "Sum", "+": "Sum", "×": "Mixer"}
_WORD = re.compile(r"[^\W\d]")
_QUANTITY = re.compile(r"(.+=\s*)?[-+\d., ]+[A-Za-zμ/]{1,5}")


def gain_of(component: Component) -> str:
    """Its transfer function, if one is printed. That of an empty triangle may stand beside it."""
    if component.kind in ("sum", "product"):
        return ""
    return printed_gain(component.text or (component.caption if component.kind == "gain" else ""))


def name_of(component: Component) -> str:
    """Its text, or else its caption, or else its kind. Empty for a block or symbol that says nothing."""
    if component.kind in ("sum", "product"):  # The text beside these names a signal as often as the node.
        return _KIND_NAMES[component.kind]
    text = _SIGN_NAMES.get(component.text, component.text)
    if any(map(str.isalnum, text)):
        return text
    if _WORD.search(component.caption) and not _QUANTITY.fullmatch(component.caption):
        return component.caption
    return _KIND_NAMES.get(component.kind or "", "")
