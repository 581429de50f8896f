import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagramnet.analysis.arithmetic import NotArithmetic, parse_expression, written
from diagramnet.analysis.printed import printed_gain


@pytest.mark.parametrize(
    ("text", "gain"),
    [
        ("K/(s(s^2+4s+5))", "K/(s*(s**2+4*s+5))"),
        ("K/s(s+2)", "K/(s*(s+2))"),
        ("G_1(s)", "G_1"),
        ("Z^-1/(1−Z^-1)", "z**-1/(1-z**-1)"),
        ("1/(RCs+1)", "1/(R*C*s+1)"),
        ("ω_n^2/(s²+2ζω_ns+ω_n^2)", "omega_n**2/(s**2+2*zeta*omega_n*s+omega_n**2)"),
        ("K_1T_m/(1+sT_s)", "K_1*T_m/(1+s*T_s)"),
        ("3/8 z^-2", "3/8*z**-2"),
        ("I_cp/2π", "I_cp/(2*pi)"),
        ("Ke^-sT", "K*exp(-s*T)"),
        ("1/(Tc.s+1)", "1/(Tc*s+1)"),
        ("(3,5s+1)/1.2e-3", "(3.5*s+1)/1.2e-3"),
        ("Loop filter F(s)", "F"),
        ("H(s) = 1/S", "1/s"),
        ("∫", "1/s"),
        ("K_d de(t)/dt", "K_d*s"),
        ("÷N", "1/N"),
        (":N", "1/N"),
        ("K_VCO_I/s", "K_VCO_I/s"),
        ("64x32", "64*32"),
        ("λ", "lambda"),
        ("-g1", "-g1"),
    ],
)
def test_what_is_printed_becomes_an_expression(text, gain):
    assert printed_gain(text) == gain
    assert written(parse_expression(gain)) == gain


@pytest.mark.parametrize(
    "text",
    [
        "",
        "LPF",
        "Plant",
        "Gain",
        "A/D",
        "DAC_1",
        "10 MHz",
        "Q",
        "f(u)",
        "u^2",
        "sin(s)",
        "H(z^2)",
        "÷N/N+1",
        "Sub-ADC",
        "1/(s+1",
        "2 3",
        "__import__('os')",
    ],
)
def test_names_and_broken_formulas_have_no_gain(text):
    assert printed_gain(text) == ""


@pytest.mark.parametrize(
    "text", ["(" * 500 + "s" + ")" * 500, "-" * 100 + "s", "s+" * 900 + "s", "s" * 5000, "a.b"]
)
def test_limits(text):
    with pytest.raises(NotArithmetic):
        parse_expression(text)


@given(st.text("sKzZe12.,_^()+-*/ ωΔ'∫=T\u0302", max_size=12) | st.text(max_size=6))
def test_any_gain_is_an_expression(text):
    gain = printed_gain(text)
    assert not gain or parse_expression(gain)


def test_reading_a_gain_needs_no_sympy():
    program = "import sys, diagramnet.analysis.printed; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
