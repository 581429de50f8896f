"""Exact arithmetic on ratios of polynomials, with a limit on the work so that no input can hang it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sympy

from .arithmetic import FUNCTIONS, Expression, evaluate, number_value, written
from .system import Unsolvable

MAX_EXPONENT = 1_000
MAX_SYMBOLS = 200
_MAX_DEGREE = 5_000
_MAX_BITS = 8_000
_MAX_TERMS = 3_000
_MAX_WORK = 400_000  # products of two terms: about a second
# SymPy's greatest common divisor works on an integer with a digit for each possible term.
_MAX_GCD_BITS = 400_000

Polynomial = Any
"""An element of a SymPy polynomial ring over the integers."""


class Ratio(NamedTuple):
    numerator: Polynomial
    denominator: Polynomial


class Algebra:
    """Polynomials in the `atoms` of some expressions: symbols, and parts such as `exp(-s*T)` kept whole."""

    def __init__(self, expressions: Iterable[Expression]) -> None:
        atoms = {written(atom): atom for expression in expressions for atom in _atoms(expression)}
        if len(atoms) > MAX_SYMBOLS:
            raise Unsolvable(f"the gains have {len(atoms)} symbols, over the limit of {MAX_SYMBOLS}")
        atoms.setdefault("s", Expression("name", text="s"))  # a ring needs a generator
        names = sorted(atoms, key=lambda name: (name not in ("s", "z"), atoms[name].operator != "name", name))
        self.atoms = [atoms[name] for name in names]
        self.ring, *generators = sympy.ring([sympy.Symbol(name) for name in names], sympy.ZZ)
        self._generators = dict(zip(names, generators, strict=True))
        self._work = 0

    def ratio(self, node: Expression) -> Ratio:
        one = self.ring.one
        if node.operator == "number":
            value = number_value(node.text)
            return Ratio(one * value.numerator, one * value.denominator)
        if _is_atom(node):
            return Ratio(self._generators[written(node)], one)
        left = self.ratio(node.operands[0])
        if node.operator == "neg":
            return Ratio(-left.numerator, left.denominator)
        if node.operator == "**":
            return self._power(left, _whole_exponent(node) or 0)
        right = self.ratio(node.operands[1])
        if node.operator == "/":
            right = _inverse(right)
        denominator = self.times(left.denominator, right.denominator)
        if node.operator in ("*", "/"):
            return Ratio(self.times(left.numerator, right.numerator), denominator)
        sign = 1 if node.operator == "+" else -1
        if left.denominator == right.denominator:
            return Ratio(left.numerator + sign * right.numerator, left.denominator)
        numerator = self.times(left.numerator, right.denominator)
        return Ratio(numerator + sign * self.times(right.numerator, left.denominator), denominator)

    def times(self, left: Polynomial, right: Polynomial) -> Polynomial:
        self._work += (len(left) * len(right) + 2) * (1 + len(self.atoms) // 20)
        if self._work > _MAX_WORK:
            raise Unsolvable("the result is too large to compute; give some symbols values with --set")
        product = left * right
        if len(product) > _MAX_TERMS:
            raise Unsolvable(f"the result has over {_MAX_TERMS} terms; give some symbols values with --set")
        if product and (_bits(product) > _MAX_BITS or max(product.leading_expv()) > _MAX_DEGREE):
            raise Unsolvable("the numbers or exponents grow too large to compute with")
        return product

    def reduced(self, ratio: Ratio) -> Ratio:
        """Without common factors. Where that would take long, without common symbols and numbers."""
        numerator, denominator = ratio
        if not numerator:
            return Ratio(numerator, self.ring.one)
        shared_powers = tuple(map(min, zip(*numerator, *denominator, strict=True)))
        shared = (shared_powers, math.gcd(*numerator.values(), *denominator.values()))
        numerator = numerator.quo_term(shared)
        denominator = denominator.quo_term(shared)
        degrees = map(max, numerator.degrees(), denominator.degrees())
        size = math.prod(degree + 1 for degree in degrees) * (max(_bits(numerator), _bits(denominator)) + 8)
        if size <= _MAX_GCD_BITS:
            _, numerator, denominator = numerator.cofactors(denominator)
        return Ratio(-numerator, -denominator) if denominator.LC < 0 else Ratio(numerator, denominator)

    def determinant(self, rows: Sequence[Mapping[int, Polynomial]]) -> Polynomial:
        """Of a sparse matrix, by Laplace's expansion with equal minors merged. It needs no division."""
        last_row = {column: number for number, row in enumerate(rows) for column in row}
        minors = {0: self.ring.one}  # by the set of columns used so far, as bits
        passed = 0  # the columns that no later row can use
        for number, row in enumerate(rows):
            passed |= sum(1 << column for column in row if last_row[column] == number)
            grown: dict[int, Polynomial] = {}
            for used, minor in minors.items():
                for column, entry in row.items():
                    now_used = used | 1 << column
                    if now_used == used or passed & ~now_used:
                        continue
                    sign = -1 if (used >> column).bit_count() % 2 else 1
                    grown[now_used] = grown.get(now_used, 0) + sign * self.times(minor, entry)
            minors = grown
        return sum(minors.values(), self.ring.zero)

    def _power(self, base: Ratio, exponent: int) -> Ratio:
        if exponent < 0:
            base = _inverse(base)
        powers = []
        for factor in base:
            power = self.ring.one
            for bit in f"{abs(exponent):b}":
                power = self.times(power, power)
                power = self.times(power, factor) if bit == "1" else power
            powers.append(power)
        return Ratio(*powers)


def _inverse(ratio: Ratio) -> Ratio:
    if not ratio.numerator:
        raise Unsolvable("it divides by zero")
    return Ratio(ratio.denominator, ratio.numerator)


def _bits(polynomial: Polynomial) -> int:
    return max(int(coefficient).bit_length() for coefficient in polynomial.values())


def _whole_exponent(power: Expression) -> int | None:
    exponent = power.operands[1]
    if exponent.names:
        return None
    value = evaluate(exponent, {})
    if not abs(value) <= MAX_EXPONENT:
        raise Unsolvable(f"an exponent is over the limit of {MAX_EXPONENT}")
    return int(value.real) if value == int(value.real) else None


def _is_atom(node: Expression) -> bool:
    return node.operator in ("name", *FUNCTIONS) or (node.operator == "**" and _whole_exponent(node) is None)


def _atoms(node: Expression) -> Iterator[Expression]:
    if _is_atom(node):
        yield node
    else:
        for operand in node.operands:
            yield from _atoms(operand)


def check_gain(gain: Expression) -> None:
    """Refuse what is out of bounds even inside an atom, where `Algebra` does not look."""
    for node in gain.walk():
        if node.operator == "number":
            number_value(node.text)
        elif node.operands and not node.names and not math.isfinite(abs(evaluate(node, {}))):
            raise Unsolvable("it divides by zero, or holds a number that is too large")
        if node.operator == "**":
            _whole_exponent(node)
