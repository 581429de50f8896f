from dataclasses import replace

import numpy as np
import pytest
import sympy
from fixtures.systems import system, unity_loop
from hypothesis import assume, given
from hypothesis import strategies as st

from diagramnet.analysis.arithmetic import evaluate, parse_expression
from diagramnet.analysis.description import describe, properties
from diagramnet.analysis.system import Unsolvable
from diagramnet.analysis.transfer import transfer_functions
from diagramnet.data.diagram import Box, Component, Diagram, Edge, Port
from diagramnet.runtime.errors import UserError

MOTOR = unity_loop("K/(s(s+2))")


def solved(diagram, **choices):
    return [function.expression for function in transfer_functions(diagram, **choices)]


def changed(diagram, field, index, **values):
    items = list(getattr(diagram, field))
    items[index] = replace(items[index], **values)
    return replace(diagram, **{field: tuple(items)})


@pytest.mark.parametrize(
    ("plant", "expression"),
    [
        ("K/(s(s+2))", "K/(s**2 + 2*s + K)"),
        ("G(s)", "G/(G + 1)"),
        ("0.5z^-1/(1-z^-1)", "0.5/(z - 0.5)"),
        ("0.1/(0.3s+1)", "1/(3*s + 11)"),
        ("(s+1)/(s(s+1))", "1/(s + 1)"),
        ("e^(-2s)/s", "exp(-2*s)/(s + exp(-2*s))"),
        ("-K/(s+1)", "-K/(s - K + 1)"),
    ],
)
def test_a_loop(plant, expression):
    assert solved(unity_loop(plant)) == [expression]


def test_each_pair_of_ports():
    diagram = system("R > + > A > +2 > B > Y; D >- +2; B >- +; A > U", A="2", B="1/s")
    assert [tuple(f.row().values()) for f in transfer_functions(diagram)] == [
        ("R", "Y", "2/(s + 2)"),
        ("R", "U", "2*s/(s + 2)"),
        ("D", "Y", "-1/(s + 2)"),
        ("D", "U", "2/(s + 2)"),
    ]
    assert solved(diagram, input="D", output="+") == ["1/(s + 2)"]
    with pytest.raises(UserError, match="the inputs are: R, D"):
        solved(diagram, input="X")


def test_parallel_wires_add_and_one_name_is_one_signal():
    assert solved(system("x > A > + > y; A > +; x >- +", A="z^-1")) == ["(-z + 2)/z"]


def test_nameless_inputs_that_start_apart_are_two_signals():
    diagram = system("a > + > y; b > +")
    for index, start in enumerate([(0, 40), (85, 200)]):
        diagram = changed(diagram, "ports", 2 * index, name="", route=(start, (60, 40)))
    assert [function.input for function in transfer_functions(diagram)] == ["input1", "input2"]


def test_blocks_may_stand_for_ports():
    [function] = transfer_functions(system("A > B > C", A="Input", B="1/s", C="Scope"))
    assert (function.input, function.output, function.expression) == ("A", "C", "1/s")


@given(st.data())
def test_any_graph_agrees_with_linear_algebra(data):
    count = data.draw(st.integers(2, 6))
    ends = st.tuples(st.integers(0, count - 1), st.integers(0, count - 1), st.sampled_from([1, -1]))
    wires = [(i, i + 1, 1) for i in range(count - 1)]
    wires += [wire for wire in data.draw(st.lists(ends, max_size=7)) if wire[0] != wire[1]]
    choices = st.sampled_from(["0.3", "1/(s+2)", "a*s", "-b/s", "exp(-s)", "(s-a)/(3*s+1)**2"])
    gains = [data.draw(choices) for _ in range(count)]
    diagram = Diagram(
        tuple(Component(f"n{i}", Box(0, 0, 1, 1), kind="sum", gain=gain) for i, gain in enumerate(gains)),
        tuple(Edge(source, target, sign=sign) for source, target, sign in wires),
        ports=(Port("u", "in", 0), Port("y", "out", count - 1)),
    )
    point = {"s": 0.7 + 0.4j, "a": 1.3, "b": 0.9}
    values = np.array([evaluate(parse_expression(gain), point) for gain in gains])
    matrix = np.eye(count, dtype=complex)
    for source, target, sign in wires:
        matrix[target, source] -= sign * values[target]
    assume(abs(np.linalg.det(matrix)) > 1e-6)
    [expression] = solved(diagram)
    expected = np.linalg.solve(matrix, np.eye(count)[0] * values[0])[-1]
    assert evaluate(parse_expression(expression), point) == pytest.approx(expected, abs=1e-9)


def test_a_long_cascade():
    sections = "; ".join(
        f"+{i} > D{i} > H{i} >- +{i}; +{i} > +o{i} > +{i + 1}; D{i} > +o{i}" for i in range(15)
    )
    texts = {f"D{i}": "z^-1" for i in range(15)} | {f"H{i}": "0.5" for i in range(15)}
    [function] = transfer_functions(system(f"x > +0; {sections}; +15 > y", **texts))
    assert function.dynamics.poles == [-0.5] * 15


def test_reserved_names_are_plain_symbols():
    [function] = transfer_functions(changed(MOTOR, "components", 1, gain="lambda*I*E*N*S"))
    assert function.to_sympy().free_symbols == set(sympy.symbols("lambda I E N S"))


def test_settings_give_gains_and_values():
    assert solved(MOTOR, gains={"K": 5}) == ["5/(s**2 + 2*s + 5)"]
    assert solved(unity_loop("Motor"), gains={"Motor": "1/(Ts+1)"}) == ["1/(T*s + 2)"]
    assert solved(unity_loop("G(s)"), gains={"k": "3", "G": "k/s"}) == ["3/(s + 3)"]
    assert solved(unity_loop("ω_n/s"), gains={"ω_n": "2pi"}) == ["2*pi/(s + 2*pi)"]
    with pytest.raises(UserError, match="no component or symbol is called 'Q'"):
        solved(MOTOR, gains={"Q": 1})


@pytest.mark.parametrize(
    ("field", "index", "values", "message"),
    [
        ("components", 1, {"text_confidence": 0.1}, "the text of 'Plant' may not be"),
        ("components", 0, {"kind_confidence": 0.1}, "may not be a sum"),
        ("edges", 1, {"confidence": 0.3}, "the wire from 'Plant' to '\\+' may not be there"),
        ("edges", 1, {"sign_confidence": 0.5}, "may not be minus"),
        ("ports", 0, {"confidence": 0.3}, "the input 'R\\(s\\)' into"),
    ],
)
def test_nothing_is_computed_from_a_doubtful_reading(field, index, values, message):
    doubtful = changed(MOTOR, field, index, **values)
    with pytest.raises(Unsolvable, match=message):
        solved(doubtful)
    assert (
        solved(doubtful, trust=True)
        == solved(changed(doubtful, field, index, author="person"))
        == solved(MOTOR)
    )


def test_a_corrected_gain_is_sure():
    assert solved(changed(MOTOR, "components", 1, text_confidence=0.1, gain="1/s")) == ["1/(s + 1)"]


def test_a_missed_wire_is_noticed():
    with pytest.raises(Unsolvable, match="only one wire into the sum"):
        solved(replace(changed(MOTOR, "components", 0, confidence=0.99), edges=MOTOR.edges[:1]))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"gain": "", "text": "Motor"}, "'Plant' has no gain.*--set Plant=EXPR"),
        ({"kind": "product"}, "not linear"),
        ({"gain": "__import__('os').getcwd()"}, "not arithmetic"),
        ({"gain": "s**99999999"}, "'Plant': an exponent is over"),
        ({"gain": "9**9**9**9"}, "'Plant'"),
        ({"gain": "((s+1)**900)**900"}, "too large"),
        ({"gain": "(a+b+c+d+s)**200"}, "too large|terms"),
        ({"gain": "1e999999999"}, "beyond"),
        ({"gain": "1/(s-s)"}, "divides by zero"),
        ({"gain": "-1"}, "gain of exactly 1"),
    ],
)
def test_refusals(values, message):
    with pytest.raises(Unsolvable, match=message):
        solved(changed(MOTOR, "components", 1, **values))


def test_hundreds_of_loops_are_refused():
    wires = "; ".join(f"+{i} > +{j}" for i in range(12) for j in range(12) if i != j)
    with pytest.raises(Unsolvable, match="more than 200 loops"):
        solved(system(f"u > +0; +11 > y; {wires}"))


@pytest.mark.parametrize(
    ("plant", "poles", "stability", "gain"),
    [
        ("5/(s(s+2))", "-1+2j, -1-2j", "stable", "1"),
        ("1/(s^2+2s)", "-1, -1", "stable", "1"),
        ("4/s^2", "2j, -2j", "marginally stable", "1"),
        ("1/(s^4+2s^2)", "1j, 1j, -1j, -1j", "unstable", "1"),
        ("1/(s-3)", "2", "unstable", "-0.5"),
        ("1/(s-1)", "0", "marginally stable", "infinite"),
        ("3/(z-1)", "-2", "unstable", "1"),
        ("0.2/(z-0.7)", "0.5", "stable", "0.4"),
    ],
)
def test_poles(plant, poles, stability, gain):
    found = properties(transfer_functions(unity_loop(plant))[0])
    assert (found["Poles"], found["Stability"], found["DC gain"]) == (poles, stability, gain)


def test_a_cancelled_unstable_pole_is_reported():
    [function] = transfer_functions(system("u > A > B > y", A="(s-1)/(s+1)", B="1/(s-1)"))
    assert "cancels a pole at 1" in properties(function)["Stability"]


def test_a_prompt_gets_what_is_read_and_computed():
    text = describe(unity_loop("5/(s(s+2))"))
    for line in (
        "Plant -> +: minus",
        "R(s) enters +",
        "C(s) / R(s) = 5/(s**2 + 2*s + 5)",
        "Stability: stable",
    ):
        assert f"\n{line}\n" in text
    assert describe(Diagram((Component("A", Box(0, 0, 1, 1)),) * 2, (Edge(0, 1),))) == ""
