"""When two texts, or two expressions, say the same, and what a labelled system's transfer functions are."""

import cmath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from ..analysis.arithmetic import NotArithmetic, evaluate, parse_expression
from ..data.diagram import Diagram

_ONE_SPELLING = {"-": "−–—‐", "x": "×", "": "∗*·⋅{}", "'": "’′", "φ": "ϕ", "δ": "∆", "σ": "∑"}
_LOOKALIKES = {ord(mark): usual for usual, marks in _ONE_SPELLING.items() for mark in marks}
_BRACKETED_INDEX = re.compile(r"(?<=[_^])\(([^()]*)\)")
_BRACKETED_TERM_ABOVE_A_BAR = re.compile(r"\A\(((?:[^-+()]|(?<=\^)-|\([^()]*\))*)\)(?=/)")


class Transfer(NamedTuple):
    input: str
    output: str
    value: complex


def plain_text(text: str) -> str:
    """Without letter case, spaces, index marks, and the brackets that a picture does not show."""
    text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES).casefold()
    text = _BRACKETED_INDEX.sub(r"\1", "".join(text.split())).replace("_", "")
    return _BRACKETED_TERM_ABOVE_A_BAR.sub(r"\1", text)


def sample_value(expression: str) -> complex:
    """The value at one arbitrary point, where only equivalent expressions agree. NaN if it is none."""
    try:
        tree = parse_expression(expression)
    except NotArithmetic:
        return cmath.nan
    return evaluate(tree, {name: _symbol_value(name) for name in tree.names})


def _symbol_value(name: str) -> float:
    """`K_p` is `kp`, and `RC` is `R*C`."""
    name = name.replace("_", "")
    factors = list(name) if name.isalpha() and name.isupper() else [name]
    return float(np.prod([Random(factor.lower()).uniform(0.5, 1.5) for factor in factors]))


def same_value(first: complex, second: complex) -> bool:
    return cmath.isfinite(first) and cmath.isclose(first, second, rel_tol=1e-7)


def labelled_transfers(label: Diagram) -> list[Transfer]:
    """Those that are not zero, at the point of `sample_value`. The solver under test plays no part."""
    count = len(label.components)
    gains = np.array([sample_value(component.gain or "1") for component in label.components])
    # Each component's output is its gain times the signed sum of what enters it.
    equations = np.eye(count, dtype=complex)
    for edge in label.edges:
        equations[edge.target, edge.source] -= edge.sign * gains[edge.target]
    drives: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(count, complex))
    for port in label.ports:
        if port.direction == "in":
            drives[port.name][port.component] += port.sign * gains[port.component]
    try:
        signals = {name: np.linalg.solve(equations, drive) for name, drive in drives.items()}
    except np.linalg.LinAlgError:
        return []
    return [
        Transfer(name, port.name, complex(outputs[port.component]))
        for name, outputs in signals.items()
        for port in label.ports
        if port.direction == "out" and abs(outputs[port.component]) > 1e-30
    ]


def is_solution(given: Sequence[Transfer], labelled: Sequence[Transfer]) -> bool:
    """Each labelled function is given. A port's name may be misread, but not taken for another's."""
    by_ports = defaultdict(list)
    for transfer in labelled:
        by_ports[_ports(transfer)].append(transfer)
    is_complete = all(_is_among(transfer, given) for transfer in labelled)
    return is_complete and all(_is_among(one, by_ports.get(_ports(one), [one])) for one in given)


def _ports(transfer: Transfer) -> tuple[str, str]:
    return plain_text(transfer.input), plain_text(transfer.output)


def _is_among(transfer: Transfer, others: Sequence[Transfer]) -> bool:
    return any(other is transfer or same_value(transfer.value, other.value) for other in others)
