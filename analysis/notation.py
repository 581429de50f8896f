"""An expression for other tools: LaTeX, SymPy, and the names that MATLAB and Python allow."""

import re
from typing import TYPE_CHECKING

from .arithmetic import GREEK, OPERATIONS, Expression, normalized, number_value

if TYPE_CHECKING:
    import sympy

# LaTeX has no command for a Greek letter that looks like a Latin one.
_LATEX_GREEK = {name for name in GREEK.values() if name.islower()} - {"omicron"}
_LATEX_GREEK |= {"Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"}
_LETTERS = {name: letter for letter, name in GREEK.items()}
_LATEX_MARKS = {"cdot": "*", "times": "*", "div": "/", "pm": "±", "infty": "∞", "exp": "exp", "sqrt": "sqrt"}
_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "overline": "\u0304", "tilde": "\u0303"}
_SPECIAL = {"\\": r"\backslash ", "~": r"\sim ", "^": r"\wedge "} | {mark: "\\" + mark for mark in "#$%&{} "}


def to_latex(node: Expression) -> str:
    operands = node.operands
    match node.operator:
        case "number":
            return re.sub(r"[eE]\+?(-?[0-9]+)", r" \\cdot 10^{\1}", node.text)
        case "name":
            return latex_name(node.text)
        case "exp":
            return f"e^{{{to_latex(operands[0])}}}"
        case "sqrt":
            return rf"\sqrt{{{to_latex(operands[0])}}}"
        case "neg":
            return "-" + _latex_factor(operands[0])
        case "/":
            return rf"\frac{{{to_latex(operands[0])}}}{{{to_latex(operands[1])}}}"
        case "**":
            base = to_latex(operands[0])
            is_plain = not operands[0].operands and r"\cdot" not in base
            return (base if is_plain else rf"\left({base}\right)") + f"^{{{to_latex(operands[1])}}}"
        case "*":
            right = _latex_factor(operands[1])
            return _latex_factor(operands[0]) + (r" \cdot " if right[0] in "0123456789." else " ") + right
        case "-":
            return f"{to_latex(operands[0])} - {_latex_factor(operands[1])}"
    return " + ".join(map(to_latex, operands)).replace("+ -", "- ")


def latex_name(name: str) -> str:
    """A symbol or a signal's name. Whatever LaTeX would take for a command stays text."""
    name = "".join(_SPECIAL.get(letter, letter) for letter in name)
    name = re.sub("[Α-ω]", lambda letter: f" {GREEK.get(letter[0], '')} ", name)
    name = re.sub(r"(?<![\\A-Za-z])[A-Za-z]+", lambda word: "\\" * (word[0] in _LATEX_GREEK) + word[0], name)
    name = re.sub(r"^([A-Za-z]+)([0-9]+)$", r"\1_\2", name)
    head, _, rest = name.partition("_")
    if not rest:
        return head.strip()
    index, bracket, argument = rest.partition("(")
    return f"{head.strip()}_{{{index.strip().replace('_', ',')}}}{bracket}{argument.replace('_', ',')}"


def _latex_factor(node: Expression) -> str:
    text = to_latex(node)
    return rf"\left({text}\right)" if node.operator in ("+", "-", "sum", "neg") else text


def from_latex(text: str) -> str:
    """LaTeX, or text with some in it, as plain maths: `\\frac{K}{s^{2}}` is `((K)/(s^(2)))`."""
    text = re.sub(r"\\(?:left|right|[bB]igg?|displaystyle|q?quad)(?![a-z])|\\[,;:! ()\[\]]|\$", " ", text)
    text = re.sub(r"\\(?:var)?([A-Za-z]+)", _plain_command, text)
    text = re.sub(r"(\\[dt]?frac) ?([0-9])([0-9a-z])", r"\1{\2}{\3}", text)
    text = (
        re.sub(r"([_^]) ?([A-Za-z0-9Α-ω])(?=[A-Za-z])(?![A-Za-z]{2})", r"\1\2 ", text)
        if "\\" in text
        else text
    )
    innermost = r"\{([^{}]*)\}"
    for _ in range(text.count("{")):
        before = text
        text = re.sub(rf"\\(?:math[a-z]+|text[a-z]*|operatorname|boxed) ?{innermost}", r"\1", text)
        text = re.sub(
            rf"\\({'|'.join(_ACCENTS)}) ?{innermost}", lambda found: found[2] + _ACCENTS[found[1]], text
        )
        text = re.sub(rf"\\[dt]?frac ?{innermost} ?{innermost}", r"((\1)/(\2))", text)
        text = re.sub(r"_ ?\{([^{}\\]*)\}", lambda found: f"_({found[1].replace(' ', '')})", text)
        text = re.sub(rf"(\^|sqrt) ?{innermost}", r"\1(\2)", text)
        if text == before:
            break
    return " ".join(normalized(text).split())


def _plain_command(command: re.Match[str]) -> str:
    return _LETTERS.get(command[1]) or _LATEX_MARKS.get(command[1]) or command[0]


def to_sympy(node: Expression) -> "sympy.Expr":
    """Built piece by piece, so that `E`, `I` and `lambda` are plain symbols."""
    import sympy

    if node.operator == "number":
        return sympy.Rational(number_value(node.text))
    if node.operator == "name":
        return sympy.pi if node.text == "pi" else sympy.Symbol(node.text)
    operations = OPERATIONS | {"sum": sympy.Add, "exp": sympy.exp, "sqrt": sympy.sqrt}
    return operations[node.operator](*map(to_sympy, node.operands))
