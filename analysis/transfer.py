"""The transfer functions of a linear diagram."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product

import networkx
import sympy

from ..data.diagram import Diagram
from .arithmetic import Expression, NotArithmetic, evaluate, written
from .doubts import obstacles, reading_doubts
from .expansion import as_polynomial_tree, as_ratio_tree
from .loops import find_loops
from .notation import to_sympy
from .poles import Dynamics
from .polynomials import Algebra, Polynomial, Ratio, check_gain
from .signals import Signal
from .system import System, Unsolvable, linear_system

MAX_BLOCKS = 500
MAX_PAIRS = 400


@dataclass(frozen=True)
class TransferFunction:
    input: str
    output: str
    algebra: Algebra
    ratio: Ratio
    determinant: Polynomial
    """The denominator before anything cancels."""
    has_decimals: bool
    """The gains were written with decimal points, so the result is too."""

    @cached_property
    def tree(self) -> Expression:
        return as_ratio_tree(self.ratio, self.algebra.atoms, self.has_decimals)

    @property
    def expression(self) -> str:
        return written(self.tree, spaced=True)

    @cached_property
    def characteristic(self) -> Expression:
        """Its roots are the poles, and those that a zero cancels."""
        return as_polynomial_tree(self.determinant, self.algebra.atoms, self.has_decimals)

    @cached_property
    def variable(self) -> str | None:
        """`s` or `z`, unless the gains have both or neither."""
        variables = (self.tree.names | self.characteristic.names) & {"s", "z"}
        return variables.pop() if len(variables) == 1 else None

    @property
    def symbols(self) -> list[str]:
        return sorted(self.tree.names - {"s", "z", "pi"})

    @property
    def is_rational(self) -> bool:
        """Whether `s` and `z` stand only in polynomials, and not in a delay such as `exp(-s)` or `z**-N`."""
        return not any(atom.operands and atom.names & {"s", "z"} for atom in self._atoms_used())

    @property
    def order(self) -> int | None:
        """The denominator's degree in `s` or `z`. A named function such as `G(s)` counts as a constant."""
        if not self.variable or not self.is_rational:
            return None
        return self.ratio.denominator.degree([atom.text for atom in self.algebra.atoms].index(self.variable))

    @cached_property
    def dynamics(self) -> Dynamics | None:
        """Poles, stability and DC gain, if the function is a ratio of polynomials with numbers only."""
        polynomials = [self._in_numbers(part) for part in (*self.ratio, self.determinant)]
        numerator, denominator, determinant = polynomials
        if numerator is None or denominator is None or determinant is None or denominator.is_zero:
            return None
        return Dynamics(numerator, denominator, determinant, self.variable == "z")

    def to_sympy(self) -> sympy.Expr:
        return to_sympy(self.tree)

    def __str__(self) -> str:
        return f"{self.output} / {self.input} = {self.expression}"

    def __repr__(self) -> str:
        return f"<TransferFunction {self}>"

    def _atoms_used(self) -> list[Expression]:
        degrees = map(max, self.ratio.numerator.degrees(), self.ratio.denominator.degrees())
        return [atom for atom, degree in zip(self.algebra.atoms, degrees, strict=True) if degree > 0]

    def _in_numbers(self, polynomial: Polynomial) -> sympy.Poly | None:
        coefficients: dict[tuple[int], Fraction] = {}
        for powers, coefficient in polynomial.items():
            degree = 0
            value = Fraction(int(coefficient))
            for atom, power in zip(self.algebra.atoms, powers, strict=True):
                if atom.text == self.variable:
                    degree = power
                elif power:
                    constant = math.nan if atom.names - {"pi"} else evaluate(atom, {})
                    if constant.imag or not math.isfinite(constant.real):
                        return None
                    value *= Fraction(constant.real) ** power
            coefficients[degree,] = coefficients.get((degree,), 0) + value
        return sympy.Poly.from_dict(coefficients, sympy.Symbol(self.variable or "s"), domain=sympy.QQ)

    def row(self) -> dict[str, str]:
        return {"input": self.input, "output": self.output, "expression": self.expression}


def transfer_functions(
    diagram: Diagram,
    input: str | None = None,
    output: str | None = None,
    gains: Mapping[str, str | float] | None = None,
    trust: bool = False,
) -> list[TransferFunction]:
    """One for each pair of ports, or `Unsolvable`.

    `gains` give a component a gain, or a symbol a value. With `trust`, doubtful readings are taken as read.
    """
    if not diagram.components:
        raise Unsolvable("no components were found")
    if len(diagram.components) > MAX_BLOCKS:
        raise Unsolvable(f"{len(diagram.components)} components are over the limit of {MAX_BLOCKS}")
    return solve_system(linear_system(diagram, gains), input, output, trust)


def solve_system(
    system: System, input: str | None = None, output: str | None = None, trust: bool = False
) -> list[TransferFunction]:
    pairs = list(product(system.select("in", input), system.select("out", output)))
    if len(pairs) > MAX_PAIRS:
        raise Unsolvable(
            f"{len(pairs)} pairs of ports are over the limit of {MAX_PAIRS}; choose with --input"
        )
    parts = [system.between(source, target) for source, target in pairs]
    needed = set().union(*parts)
    reasons = [*obstacles(system, needed), *(() if trust else reading_doubts(system, needed))]
    if not needed:
        reasons.append("no wire leads from an input to an output")
    if reasons:
        raise Unsolvable(*reasons)
    find_loops(system.graph.subgraph(needed))  # refuses too many

    for index in needed:
        with _naming(system, index):
            check_gain(system.gains[index])
    algebra = Algebra(system.gains[index] for index in needed)
    ratios = {}
    for index in needed:
        with _naming(system, index):
            ratios[index] = algebra.reduced(algebra.ratio(system.gains[index]))
    numbers = [node.text for i in needed for node in system.gains[i].walk() if node.operator == "number"]
    has_decimals = not all(number.isdigit() for number in numbers)
    functions = []
    for (source, target), part in zip(pairs, parts, strict=True):
        ratio = _by_cramers_rule(system.graph.subgraph(part), ratios, source, target, algebra)
        if not ratio.denominator:
            raise Unsolvable(f"a loop between {source.name!r} and {target.name!r} has a gain of exactly 1")
        reduced = algebra.reduced(ratio)
        functions.append(
            TransferFunction(source.name, target.name, algebra, reduced, ratio.denominator, has_decimals)
        )
    return functions


def _by_cramers_rule(
    graph: networkx.DiGraph, gains: Mapping[int, Ratio], source: Signal, target: Signal, algebra: Algebra
) -> Ratio:
    """Each component gives one equation: denominator × its output - numerator × its inputs = 0."""
    if not graph:
        return Ratio(algebra.ring.zero, algebra.ring.one)
    # Neighbours in the diagram become neighbours in the matrix, which keeps the number of minors small.
    order = list(networkx.utils.reverse_cuthill_mckee_ordering(graph.to_undirected(as_view=True)))
    column = {component: number for number, component in enumerate(order)}
    [outlet] = target.ports
    rows = []
    replaced_rows = []
    for component in order:
        numerator, denominator = gains[component]
        row = {column[component]: denominator}
        for driver, _, signs in graph.in_edges(component, data="signs"):
            row[column[driver]] = row.get(column[driver], 0) - sum(signs) * numerator
        rows.append(row)
        drive = sum(port.sign for port in source.ports if port.component == component)
        replaced = row | {column[outlet.component]: drive * outlet.sign * numerator}
        replaced_rows.append({number: entry for number, entry in replaced.items() if entry})
    return Ratio(algebra.determinant(replaced_rows), algebra.determinant(rows))


@contextmanager
def _naming(system: System, index: int) -> Iterator[None]:
    try:
        yield
    except (Unsolvable, NotArithmetic) as error:
        raise Unsolvable(f"the gain of {system.diagram.components[index].name!r}: {error}") from error
