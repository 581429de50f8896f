"""Answers that follow from a transfer function: itself, its order, poles, stability and steady state."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ..data.diagram import Edge, Port
from .arithmetic import Expression
from .findings import Finding, Formula, Number, Roots, Value, Verdict
from .loops import find_loops, forward_paths
from .poles import Dynamics
from .signals import Signal
from .system import System, Unsolvable, is_reference_name
from .transfer import TransferFunction, solve_system
from .wording import Wording


def transfer_function(system: System, wording: Wording) -> Finding:
    function = _function(system, wording)
    return _finding(function, wording, Formula(function.tree))


def loop_gain(system: System, wording: Wording) -> Finding:
    """Mason's formula counts the minus of the sum into it, and other books do not."""
    function = _open_loop(system)
    return _finding(function, wording, Formula(function.tree), Formula(Expression("neg", (function.tree,))))


def forward_gain(system: System, wording: Wording) -> Finding:
    source, target = system.only_pair()
    _between(system, source, target)  # raises any doubts
    paths = forward_paths(system.graph, source.components, min(target.components))
    if len(paths) != 1 or len(find_loops(system.graph)) > 1:
        raise Unsolvable("the forward gain is computed only for one path with at most one loop")
    steps = set(pairwise(paths[0]))
    edges = [edge for edge in system.diagram.edges if (edge.source, edge.target) in steps]
    function = _with_only(edges, system, source, target)
    return _finding(function, wording, Formula(function.tree))


def characteristic(system: System, wording: Wording) -> Finding:
    function = _function(system, wording)
    return _finding(function, wording, Formula(function.characteristic, is_equation=True))


def order(system: System, wording: Wording) -> Finding:
    function = _function(system, wording)
    _refuse_hidden_dynamics(system, function)
    reduced = function.order or 0
    # A cancelled pole counts for the system, and not for its transfer function.
    has_hidden_states = function.variable == "s" and "transfer" not in wording.meanings
    full = function.determinant.degree(0) if has_hidden_states else reduced
    return _finding(function, wording, Number(reduced), Number(full))


def roots(system: System, wording: Wording) -> Finding:
    function = _function(system, wording)
    dynamics = _dynamics(function)
    found = _roots(dynamics.poles if "pole" in wording.meanings else dynamics.zeros)
    return _finding(
        function, wording, Number(len(found)) if "count" in wording.meanings else Roots(tuple(found))
    )


def stability(system: System, wording: Wording) -> Finding:
    function = _function(system, wording)
    dynamics = _dynamics(function)
    verdict = dynamics.stability
    if verdict is None or (dynamics.hidden_poles and verdict != "unstable"):
        raise Unsolvable("a zero cancels a pole that is not stable" if verdict else "the order is too high")
    asked = wording.meanings & {"stable", "unstable", "marginal"}
    words = [verdict]
    if len(asked) == 1 and wording.is_yes_or_no and (verdict != "marginally stable" or asked != {"unstable"}):
        reply = "yes" if verdict.startswith(min(asked)) else "no"
        words.insert(int(wording.is_chinese or verdict == "marginally stable"), reply)
    finding = _finding(function, wording, Verdict(tuple(words)))
    poles = wording.say("The poles are: ", "极点为：") + Roots(tuple(dynamics.poles or ())).write(
        wording.is_chinese, None
    )
    return replace(finding, steps=[*finding.steps, poles])


def dc_gain(system: System, wording: Wording) -> Finding:
    function = _function(system, wording)
    return _finding(function, wording, Number(float(_dynamics(function).dc_gain)))


def final_value(system: System, wording: Wording) -> Finding:
    function = _function(system, wording)
    return _finding(function, wording, Number(float(_settling(function).dc_gain)))


def steady_state_error(system: System, wording: Wording) -> Finding:
    """Books define it as input minus output, or as the first sum's output. In unity feedback both agree."""
    if len(wording.meanings & {"step", "ramp"}) != 1:
        raise Unsolvable("the question must name one input: a unit step or a unit ramp")
    function = _function(system, wording)
    dynamics = _settling(function)
    source, target = system.only_pair(function.input, function.output)
    if len(system.inputs) > 1 and not _is_reference(system, source, target):
        raise Unsolvable(f"{source.name!r} may be a disturbance, whose error is defined otherwise")
    errors = [replace(dynamics, numerator=dynamics.denominator - dynamics.numerator)]
    for index in source.components:
        if system.diagram.components[index].kind == "sum":
            errors.append(_settling(_between(system, source, _output_of(index))))
    values = [Number(_limit(error, "ramp" in wording.meanings)) for error in errors]
    finding = _finding(function, wording, *values)
    theorem = wording.say("By the final value theorem, the error tends to ", "由终值定理，误差趋于 ")
    return replace(finding, steps=[*finding.steps, theorem + values[0].write(wording.is_chinese, None)])


def system_type(system: System, wording: Wording) -> Finding:
    """The open loop's number of integrators."""
    function = _open_loop(system)
    if function.variable == "z":
        return _finding(function, wording, Number(_roots(_dynamics(function).poles).count(1)))
    _refuse_hidden_dynamics(system, function)
    return _finding(function, wording, Number(function.ratio.denominator.tail_degree(0)))


def second_order(system: System, wording: Wording) -> Finding:
    function = _function(system, wording)
    dynamics = _settling(function)
    if dynamics.is_discrete or dynamics.denominator.degree() != 2:
        raise Unsolvable("the system is not of second order in s")
    _, middle, last = map(float, dynamics.denominator.monic().all_coeffs())
    natural = math.sqrt(last)
    return _finding(
        function, wording, Number(middle / 2 / natural if "damping" in wording.meanings else natural)
    )


def _function(system: System, wording: Wording) -> TransferFunction:
    """The one that the question is about."""
    if "open" in wording.meanings:
        if wording.named("signal"):
            raise Unsolvable("an open-loop function between named signals is not computed")
        return _open_loop(system)
    names = [word.text for word in wording.named("signal")]
    order = [word.meaning for word in wording.words if word.meaning in ("signal", "over")]
    if order[:3] == ["signal", "over", "signal"]:
        names = [names[1], names[0], *names[2:]]
    return _between(system, *system.only_pair(*dict.fromkeys(names)))


def _between(system: System, source: Signal, target: Signal) -> TransferFunction:
    return solve_system(replace(system, inputs=(source,), outputs=(target,)))[0]


def _output_of(index: int) -> Signal:
    return Signal("B", (Port("B", "out", index),))


def _open_loop(system: System) -> TransferFunction:
    """Of the only loop: what comes back to its minus input for what leaves the sum."""
    loops = find_loops(system.graph)
    inside = set(loops[0]) if len(loops) == 1 else set()
    returns = [
        edge for edge in system.diagram.edges if edge.sign < 0 and {edge.source, edge.target} <= inside
    ]
    if len(returns) != 1:
        raise Unsolvable("the open loop is computed only for one loop with one minus sign")
    [cut] = returns
    source = Signal("E", (Port("E", "in", cut.target),))
    target = _output_of(cut.source)
    _between(system, source, target)  # raises any doubts
    return _with_only([edge for edge in system.diagram.edges if edge is not cut], system, source, target)


def _with_only(edges: Sequence[Edge], system: System, source: Signal, target: Signal) -> TransferFunction:
    """Cutting a wire leaves loose ends, which are no reason for doubt."""
    cut = replace(
        system, diagram=replace(system.diagram, edges=tuple(edges)), inputs=(source,), outputs=(target,)
    )
    return solve_system(cut, trust=True)[0]


def _is_reference(system: System, source: Signal, target: Signal) -> bool:
    """Whether it is called so, or enters at the sum where the output is subtracted."""
    return is_reference_name(source.name) or any(
        edge.sign < 0 and edge.source in target.components and edge.target in source.components
        for edge in system.diagram.edges
    )


def _refuse_hidden_dynamics(system: System, function: TransferFunction) -> None:
    if function.order is None or any(system.is_named_function(index) for index in system.gains):
        raise Unsolvable("it depends on a block that is not spelt out as a ratio of polynomials")


def _roots(found: list[complex] | None) -> list[complex]:
    if found is None:
        raise Unsolvable("the order is too high")
    return found


def _dynamics(function: TransferFunction) -> Dynamics:
    if function.dynamics is None:
        missing = ", ".join(function.symbols)
        raise Unsolvable(f"it depends on {missing}" if missing else "the function is no ratio of polynomials")
    return function.dynamics


def _settling(function: TransferFunction) -> Dynamics:
    dynamics = _dynamics(function)
    if dynamics.stability != "stable":
        raise Unsolvable("the system is not stable, so it has no steady state")
    return dynamics


def _limit(error: Dynamics, is_ramp: bool) -> float:
    if not is_ramp:
        return float(error.dc_gain)
    if error.dc_gain:
        return math.inf
    slope = replace(error, numerator=error.numerator.diff()).dc_gain
    if slope and error.is_discrete:
        raise Unsolvable("the error depends on the sampling period")
    return float(slope)


def _finding(function: TransferFunction, wording: Wording, *values: Value) -> Finding:
    formula = function.expression.replace("**", "^")
    step = wording.say("Solving the blocks' equations gives ", "联立各环节的方程，得 ")
    return Finding(values, [f"{step}{function.output}/{function.input} = {formula}"])
