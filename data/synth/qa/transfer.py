"""The transfer function of a control loop, by Mason's gain formula."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import networkx
import sympy

from ..plan import Block, Plan
from .problem import Exercise, Say


class Walk(NamedTuple):
    """A forward path or a loop."""

    blocks: frozenset[Block]
    gain: Any


def walks(plan: Plan) -> tuple[list[Walk], list[Walk]]:
    """The forward paths from the plan's input to its output, and its loops."""
    graph = networkx.DiGraph()
    for link in plan.links:
        gain: Any = sympy.sympify(link.target.gain)
        graph.add_edge(link.source, link.target, gain=gain * (-1 if link.sign == "−" else 1))

    def walk(blocks: Sequence[Block]) -> Walk:
        return Walk(frozenset(blocks), sympy.prod(graph.edges[ends]["gain"] for ends in pairwise(blocks)))

    start, end = (block for block in plan.blocks if block.is_terminal)
    paths = [walk(path) for path in networkx.all_simple_paths(graph, start, end)]
    loops = [walk([*cycle, cycle[0]]) for cycle in networkx.simple_cycles(graph)]
    # networkx finds cycles in an order that differs from run to run.
    return paths, sorted(loops, key=lambda loop: str(loop.gain))


def _determinant(loops: list[Walk]) -> Any:
    total = sympy.Integer(1)
    for size in range(1, len(loops) + 1):
        for group in combinations(loops, size):
            if all(a.blocks.isdisjoint(b.blocks) for a, b in combinations(group, 2)):
                total += (-1) ** size * sympy.prod(loop.gain for loop in group)
    return total


def _cofactor(path: Walk, loops: list[Walk]) -> Any:
    return _determinant([loop for loop in loops if loop.blocks.isdisjoint(path.blocks)])


def mason(paths: list[Walk], loops: list[Walk]) -> Any:
    return sympy.cancel(sum(path.gain * _cofactor(path, loops) for path in paths) / _determinant(loops))


def _write(expression: Any) -> str:
    return str(expression).replace("**", "^")


def transfer_problem(plan: Plan, say: Say) -> Exercise:
    paths, loops = walks(plan)
    result = mason(paths, loops)

    def numbered(letter: str, values: list[Any]) -> str:
        return ", ".join(f"{letter}{number} = {_write(value)}" for number, value in enumerate(values, 1))

    def slips() -> Iterator[Any]:
        yield mason(paths, [loop._replace(gain=-loop.gain) for loop in loops])
        yield mason(paths, loops[1:])
        yield mason(paths[1:], loops) if len(paths) > 1 else sympy.cancel(1 / _determinant(loops))
        yield mason(paths, [Walk(paths[0].blocks, -paths[0].gain)])
        yield mason(paths, [])

    cofactors = numbered("Δ", [_cofactor(path, loops) for path in paths])
    return Exercise(
        say("What is the transfer function Y(s)/R(s)?", "系统的传递函数 Y(s)/R(s) 是什么？"),
        [
            say("Forward paths: ", "前向通路：") + numbered("P", [path.gain for path in paths]),
            say("Loops: ", "回路：") + numbered("L", [loop.gain for loop in loops]),
            say("Determinant and cofactors: ", "特征式与余子式：")
            + f"Δ = {_write(_determinant(loops))}, {cofactors}",
            say("By Mason's formula, ", "由梅森公式，") + f"Y/R = ΣPkΔk/Δ = {_write(result)}",
        ],
        _write(result),
        [_write(slip) for slip in slips() if slip.is_finite is not False],
    )
