"""What the numbers of a transfer function say: poles, zeros, stability and DC gain."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal

import sympy
from mpmath.libmp import NoConvergence

MAX_ORDER = 40
_DIGITS = 30
_ON_BOUNDARY = 1e-13  # `pi` and other constants come with a float's precision

Stability = Literal["stable", "marginally stable", "unstable"]


@dataclass(frozen=True)
class Dynamics:
    """Roots and stability are None for more than `MAX_ORDER` distinct roots."""

    numerator: sympy.Poly
    denominator: sympy.Poly
    determinant: sympy.Poly
    """The denominator before anything cancelled."""
    is_discrete: bool

    @cached_property
    def poles(self) -> list[complex] | None:
        return _roots(self.denominator)

    @cached_property
    def zeros(self) -> list[complex] | None:
        return _roots(self.numerator)

    @property
    def stability(self) -> Stability | None:
        """From input to output. See also `hidden_poles`."""
        if self.poles is None:
            return None
        on_boundary = [pole for pole in self.poles if self._side(pole) == 0]
        if any(self._side(pole) > 0 for pole in self.poles) or len(set(on_boundary)) < len(on_boundary):
            return "unstable"
        return "marginally stable" if on_boundary else "stable"

    @cached_property
    def hidden_poles(self) -> list[complex]:
        """Cancelled poles that are not stable: signals inside may grow though the output does not."""
        cancelled = _roots(self.determinant.quo(self.denominator)) or []
        return [pole for pole in cancelled if self._side(pole) >= 0]

    @property
    def dc_gain(self) -> Fraction | float:
        """The value at s = 0 or z = 1, or infinity."""
        numerator = self.numerator.eval(int(self.is_discrete))
        denominator = self.denominator.eval(int(self.is_discrete))
        return Fraction(str(numerator / denominator)) if denominator else math.inf

    def _side(self, pole: complex) -> int:
        """-1 in the stable region, 0 on its boundary, and 1 outside."""
        margin = abs(pole) - 1 if self.is_discrete else pole.real / (abs(pole) or 1)
        return 0 if abs(margin) < _ON_BOUNDARY else int(math.copysign(1, margin))


def show_number(value: complex | Fraction) -> str:
    try:
        number = complex(value)
    except OverflowError:
        number = complex(math.inf if value.real > 0 else -math.inf)
    if not number.imag:
        return f"{number.real + 0:.6g}"
    return f"{number.real:.6g}{number.imag:+.6g}j" if number.real else f"{number.imag:.6g}j"


def _roots(polynomial: sympy.Poly) -> list[complex] | None:
    """Repeated roots are split off exactly first, since no numerical method finds them well."""
    (at_origin,), rest = polynomial.terms_gcd()
    if rest.degree() > 2 * MAX_ORDER:
        return None
    roots = [0j] * at_origin
    for factor, multiplicity in rest.sqf_list()[1]:
        if factor.degree() > MAX_ORDER:
            return None
        try:
            found = factor.nroots(n=_DIGITS, maxsteps=300)
        except NoConvergence:
            return None
        roots += [_without_noise(complex(root)) for root in found] * multiplicity
    return sorted(roots, key=lambda root: (-root.real, -root.imag))


def _without_noise(root: complex) -> complex:
    real, imaginary = (part if abs(part) > 1e-20 * abs(root) else 0.0 for part in (root.real, root.imag))
    return complex(real, imaginary)
