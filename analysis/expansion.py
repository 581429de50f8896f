"""Polynomials written out as people write them: by falling powers of `s` or `z`, with exact coefficients."""

import math
from collections import defaultdict
from collections.abc import Sequence
from decimal import Context, Decimal
from functools import reduce

from .arithmetic import ONE, Expression
from .polynomials import Polynomial, Ratio

_EXACT = Context(prec=10_000)


def as_ratio_tree(ratio: Ratio, atoms: Sequence[Expression], decimals: bool) -> Expression:
    unit = _unit(ratio.denominator, decimals)
    numerator = _expanded(ratio.numerator, atoms, unit)
    denominator = _expanded(ratio.denominator, atoms, unit)
    return numerator if denominator == ONE else Expression("/", (numerator, denominator))


def as_polynomial_tree(polynomial: Polynomial, atoms: Sequence[Expression], decimals: bool) -> Expression:
    """Up to a constant factor."""
    _, polynomial = polynomial.primitive()
    polynomial = -polynomial if polynomial.LC < 0 else polynomial
    return _expanded(polynomial, atoms, _unit(polynomial, decimals))


def _unit(denominator: Polynomial, decimals: bool) -> int:
    """What to divide all coefficients by. They must stay exact, so it has no factors but 2 and 5."""
    leading = abs(int(denominator.LC))
    if not decimals:
        return 1
    twos_and_fives = math.gcd(leading, 10 ** leading.bit_length())
    if twos_and_fives == leading:
        return leading
    return 10 ** (len(str(leading)) - 1)


def _expanded(polynomial: Polynomial, atoms: Sequence[Expression], unit: int) -> Expression:
    """The first atom is `s` or `z`, whose powers gather the other terms."""
    place = 1 if [atom.text for atom in atoms[:2]] == ["s", "z"] and not polynomial.degree(0) else 0
    by_degree = defaultdict(list)
    for powers, coefficient in polynomial.terms():
        factors = [_power(atoms[i], power) for i, power in enumerate(powers) if power and i != place]
        by_degree[powers[place]].append((_EXACT.divide(Decimal(int(coefficient)), Decimal(unit)), factors))
    terms = []
    for degree, group in sorted(by_degree.items(), reverse=True):
        if degree and len(group) > 1:
            group = [(Decimal(1), [_sum(group)])]
        variable = [_power(atoms[place], degree)] if degree else []
        terms += [(coefficient, [*factors, *variable]) for coefficient, factors in group]
    return _sum(terms)


def _sum(terms: Sequence[tuple[Decimal, list[Expression]]]) -> Expression:
    if not terms:
        return Expression("number", text="0")
    operands = []
    for coefficient, factors in terms:
        size = coefficient.copy_abs()
        if size != 1 or not factors:
            factors = [_number(size), *factors]
        term = reduce(lambda left, right: Expression("*", (left, right)), factors)
        operands.append(Expression("neg", (term,)) if coefficient < 0 else term)
    return Expression("sum", tuple(operands)) if len(operands) > 1 else operands[0]


def _power(atom: Expression, exponent: int) -> Expression:
    return atom if exponent == 1 else Expression("**", (atom, Expression("number", text=str(exponent))))


def _number(value: Decimal) -> Expression:
    value = value.normalize(_EXACT)
    plain = f"{value:f}"
    scientific = f"{value:e}".replace("e+", "e")
    return Expression("number", text=scientific if len(scientific) + 4 < len(plain) else plain)
