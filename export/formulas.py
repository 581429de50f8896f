"""Transfer functions as text to paste into LaTeX, MATLAB or python-control."""

import keyword
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..analysis.arithmetic import Expression, substituted, written
from ..analysis.notation import latex_name, to_latex
from ..data.order import unique_names
from ..data.text import printable
from ..runtime.errors import UserError

if TYPE_CHECKING:
    from ..analysis.transfer import TransferFunction

_MATLAB_WORDS = {"break", "case", "catch", "classdef", "else", "elseif", "end", "function", "otherwise"}
_MATLAB_WORDS |= {"parfor", "persistent", "spmd", "switch", "syms", "tf"}
_RESERVED = {*keyword.kwlist, *_MATLAB_WORDS, "control"}


def as_latex(functions: Sequence["TransferFunction"]) -> str:
    lines = []
    for function in functions:
        output = latex_name(printable(function.output))
        source = latex_name(printable(function.input))
        lines.append(rf"\frac{{{output}}}{{{source}}} = {to_latex(function.tree)}")
    return "\n".join(lines) + "\n"


def as_matlab(functions: Sequence["TransferFunction"]) -> str:
    """With numbers, for the Control System Toolbox. With symbols, for the Symbolic Math Toolbox."""
    names = _identifiers(functions)
    variables = _variables(functions)
    if names or len(variables) > 1:
        lines = ["syms " + " ".join([*variables, *names.values()])]
    else:
        lines = ["z = tf('z', -1);" if variables == ["z"] else "s = tf('s');"]
    for result, function in zip(_result_names(functions, names), functions, strict=True):
        lines.append(f"{result} = {_code(function, names).replace('**', '^')}  % {_pair(function)}")
    return "\n".join(lines) + "\n"


def as_control(functions: Sequence["TransferFunction"]) -> str:
    """python-control has no symbols, so a result that has some becomes a function of them."""
    names = _identifiers(functions)
    variables = _variables(functions)
    if len(variables) > 1 or not all(function.is_rational for function in functions):
        raise UserError("python-control takes only ratios of polynomials, in s or in z; try --format matlab")
    variable = variables[0] if variables else "s"
    used = {node.text or node.operator for function in functions for node in function.tree.walk()}
    constants = ", ".join(sorted(used & {"exp", "pi", "sqrt"}))
    lines = [f"from math import {constants}", ""] if constants else []
    lines += ["import control", "", f'{variable} = control.tf("{variable}")']
    for result, function in zip(_result_names(functions, names), functions, strict=True):
        code = _code(function, names)
        if variable not in function.tree.names:
            code = f"{variable}**0*({code})"
        if function.symbols:
            parameters = ", ".join(names[symbol] for symbol in function.symbols)
            lines += ["", f"def {result}({parameters}):  # {_pair(function)}", f"    return {code}"]
        else:
            lines.append(f"{result} = {code}  # {_pair(function)}")
    return "\n".join(lines) + "\n"


FORMULA_FORMATS: dict[str, Callable[[Sequence["TransferFunction"]], str]] = {
    "latex": as_latex,
    "matlab": as_matlab,
    "control": as_control,
}


def _variables(functions: Sequence["TransferFunction"]) -> list[str]:
    return sorted({name for function in functions for name in function.tree.names} & {"s", "z"})


def _identifiers(functions: Sequence["TransferFunction"]) -> dict[str, str]:
    """A name for each symbol that both languages allow: `lambda` becomes `lambda_`."""
    symbols = sorted({symbol for function in functions for symbol in function.symbols})
    plain = [re.sub(r"[^A-Za-z0-9_]", lambda letter: f"u{ord(letter[0]):x}", symbol) for symbol in symbols]
    allowed = [name + "_" * (name in _RESERVED) for name in plain]
    return dict(zip(symbols, unique_names(allowed), strict=True))


def _result_names(functions: Sequence["TransferFunction"], names: dict[str, str]) -> list[str]:
    stem = "sys"
    while any(name.startswith(stem) for name in names.values()):
        stem += "_"
    return [stem] if len(functions) == 1 else [f"{stem}{number}" for number in range(1, len(functions) + 1)]


def _code(function: "TransferFunction", names: dict[str, str]) -> str:
    renamed = substituted(
        function.tree, {symbol: Expression("name", text=name) for symbol, name in names.items()}
    )
    return written(renamed, spaced=True)


def _pair(function: "TransferFunction") -> str:
    return printable(f"from {function.input} to {function.output}")
