"""Arithmetic as a tree. Text is only ever parsed, never run, and nothing here needs SymPy."""

import cmath
import math
import operator
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from ..runtime.errors import UserError

MAX_CHARACTERS = 2_000
_MAX_DEPTH = 40
_MAX_POWER_OF_TEN = 300

FUNCTIONS = ("exp", "sqrt")
_SMALL_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξοπρστυφχψω"
}
GREEK = _SMALL_GREEK | {letter.upper(): name.title() for letter, name in _SMALL_GREEK.items()}
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"

_TOKEN = re.compile(rf"(\s*)(?:({NUMBER})|([^\W\d_]\w*)|(\*\*|\S))")
_SUPERSCRIPT = re.compile("[⁻⁺⁰¹²³⁴-⁹]+")
_SUBSCRIPT = re.compile("[₀-₉]+")
_LOOKALIKES = str.maketrans("−–—‐×∗·⋅•’′∆⁄[]{}", "----*****''Δ/()()")


class NotArithmetic(UserError):
    """The text is no formula that we can compute with."""


class Token(NamedTuple):
    kind: Literal["number", "name", "mark"]
    text: str
    is_spaced: bool = False
    """A space stands before it."""


class Expression(NamedTuple):
    """A `number` or a `name` with its text, or one of `+ - * / ** neg exp sqrt` with its operands.

    A `sum` has any number of operands, which keeps a long result shallow.
    """

    operator: str
    operands: tuple["Expression", ...] = ()
    text: str = ""

    def walk(self) -> Iterator["Expression"]:
        pending: list[Expression] = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += node.operands

    @property
    def names(self) -> set[str]:
        return {node.text for node in self.walk() if node.operator == "name"}


ONE = Expression("number", text="1")


def parse_expression(text: str) -> Expression:
    """An expression such as a `gain`. Each name is one symbol. `^` and `2s` are taken as people mean them."""
    tokens = []
    for space, number, name, mark in _TOKEN.findall(normalized(text)):
        kind = "number" if number else "name" if name else "mark"
        tokens.append(Token(kind, number or spelt_out(name) or mark, bool(space)))
    return parse_tokens(tokens)


def parse_tokens(tokens: Sequence[Token]) -> Expression:
    parser = _Parser(tokens)
    tree = parser.sum()
    if parser.next.text:
        raise NotArithmetic(f"{parser.next.text!r} is out of place")
    return tree


def normalized(text: str) -> str:
    """One spelling for each operator, bracket, index and exponent."""
    if len(text) > MAX_CHARACTERS:
        raise NotArithmetic(f"it is longer than {MAX_CHARACTERS} characters")
    text = _SUPERSCRIPT.sub(r"^(\g<0>)", text)
    text = _SUBSCRIPT.sub(r"_\g<0>", text)
    return unicodedata.normalize("NFKC", text).translate(_LOOKALIKES).strip()


def spelt_out(name: str) -> str:
    """`ω_n` as `omega_n`, and `Δτ` as `Delta_tau`."""
    parts = re.findall(r"[Α-ω][0-9]*|[^_Α-ω]+", name)
    if not any(part[0] in GREEK for part in parts):
        return name
    return "_".join(GREEK.get(part[0], part[0]) + part[1:] for part in parts)


def loose_name(name: str) -> str:
    """The same for `ω_n`, `omega_{n}` and `omega n`, and for `x[n]` and `x(n)`."""
    spelt = "".join(GREEK.get(letter, letter) for letter in normalized(name[:MAX_CHARACTERS]))
    return re.sub(r"_\(([^()]*)\)|[\s_]", lambda found: found[1] or "", spelt)


def number_value(text: str) -> Fraction:
    digits, _, power = text.lower().partition("e")
    if len(digits) > _MAX_POWER_OF_TEN or abs(int(power or 0)) > _MAX_POWER_OF_TEN:
        raise NotArithmetic(f"a number is beyond 1e±{_MAX_POWER_OF_TEN}")
    return Fraction(text)


def substituted(node: Expression, values: Mapping[str, Expression]) -> Expression:
    if node.operator == "name":
        return values.get(node.text, node)
    return node._replace(operands=tuple(substituted(operand, values) for operand in node.operands))


OPERATIONS = {
    "sum": lambda *terms: sum(terms),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "neg": operator.neg,
    "exp": cmath.exp,
    "sqrt": cmath.sqrt,
}


def evaluate(node: Expression, values: Mapping[str, complex]) -> complex:
    """In floating point, so that it is always quick. NaN where it overflows or divides by zero."""
    if node.operator == "number":
        return complex(node.text)
    if node.operator == "name":
        return complex(math.pi if node.text == "pi" else values[node.text])
    try:
        return OPERATIONS[node.operator](*(evaluate(operand, values) for operand in node.operands))
    except (ArithmeticError, ValueError):
        return complex(math.nan)


_BINDING = {"sum": 1, "+": 1, "-": 1, "*": 2, "/": 2, "neg": 3, "**": 4}
_ATOM = 5


def written(node: Expression, spaced: bool = False) -> str:
    """The tree with explicit `*` and `**`, and no more brackets than it needs."""

    def bracketed(operand: Expression, least_binding: int) -> str:
        text = written(operand, spaced)
        is_negated_product = operand.operator == "neg" and operand.operands[0].operator in ("*", "/")
        binding = _BINDING["*"] if is_negated_product else _BINDING.get(operand.operator, _ATOM)
        return text if binding >= least_binding else f"({text})"

    if not node.operands:
        return node.text
    first, *others = node.operands
    if node.operator in FUNCTIONS:
        return f"{node.operator}({written(first, spaced)})"
    if node.operator == "neg":
        return "-" + bracketed(first, _BINDING["*"])
    if node.operator == "**":
        return bracketed(first, _ATOM) + "**" + bracketed(others[0], _BINDING["neg"])
    binding = _BINDING[node.operator]
    text = bracketed(first, binding)
    for operand in others:
        mark = node.operator
        if mark == "sum":
            mark = "-" if operand.operator == "neg" else "+"
            operand = operand.operands[0] if mark == "-" else operand
        text += f" {mark} " if spaced and mark in "+-" else mark
        text += bracketed(operand, binding + (mark in "-/"))
    return text


class _Parser:
    """Recursive descent. Factors side by side bind tighter than `/`, so `K/s(s+2)` divides by both."""

    _MAX_TOKENS = 400  # a long sum is a deep tree, which its readers descend by recursion

    def __init__(self, tokens: Sequence[Token]) -> None:
        if len(tokens) > self._MAX_TOKENS:
            raise NotArithmetic(f"it has more than {self._MAX_TOKENS} terms and operators")
        self._tokens = [*tokens, Token("mark", "")]
        self._position = 0
        self._depth = 0

    @property
    def next(self) -> Token:
        return self._tokens[self._position]

    def sum(self) -> Expression:
        tree = self._product()
        while self.next.text in ("+", "-"):
            tree = Expression(self._take().text, (tree, self._product()))
        return tree

    def _product(self) -> Expression:
        tree = self._side_by_side()
        while self.next.text in ("*", "/") or self._starts_factor():
            operator = "*" if self._starts_factor() else self._take().text
            tree = Expression(operator, (tree, self._side_by_side()))
        return tree

    def _side_by_side(self) -> Expression:
        tree = self._signed()
        while self._starts_factor():
            before = self._tokens[self._position - 1]
            if before.kind == self.next.kind == "number":
                raise NotArithmetic(f"no operator stands between {before.text} and {self.next.text}")
            if self.next.is_spaced and not before.kind == self.next.kind == "name":
                break  # `3/8 z^-2` is three eighths of a delay
            tree = Expression("*", (tree, self._signed()))
        return tree

    def _signed(self) -> Expression:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise NotArithmetic(f"it is nested more than {_MAX_DEPTH} deep")
        if self.next.text in ("+", "-"):
            is_negative = self._take().text == "-"
            tree = Expression("neg", (self._signed(),)) if is_negative else self._signed()
        else:
            tree = self._power()
        self._depth -= 1
        return tree

    def _power(self) -> Expression:
        base = self._atom()
        if self.next.text not in ("^", "**"):
            return base
        is_printed = self._take().text == "^"
        if is_printed and base.text == "e":
            is_bracketed = self.next.text == "("
            return Expression("exp", (self._atom() if is_bracketed else self._side_by_side(),))  # `e^-sT`
        return Expression("**", (base, self._signed()))

    def _atom(self) -> Expression:
        token = self._take()
        if token.text in FUNCTIONS:
            return Expression(token.text, (self._signed() if self.next.text != "(" else self._atom(),))
        if token.kind != "mark":
            return Expression(token.kind, text=token.text)
        if token.text != "(":
            raise NotArithmetic(f"{token.text!r} is out of place")
        tree = self.sum()
        if self.next.text != ")":
            raise NotArithmetic(
                f"{self.next.text!r} is out of place" if self.next.text else "a `)` is missing"
            )
        self._take()
        return tree

    def _starts_factor(self) -> bool:
        return self.next.kind != "mark" or self.next.text == "("

    def _take(self) -> Token:
        if not self.next.text:
            raise NotArithmetic("it ends too early")
        self._position += 1
        return self._tokens[self._position - 1]
