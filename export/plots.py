"""The step response and Bode plot of transfer functions. Needs the `control` extra."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import control
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.poles import MAX_ORDER
from ..analysis.transfer import TransferFunction
from ..data.text import printable
from ..runtime.errors import UserError

PLOT_TYPES = ("png", "svg", "pdf")
_MAX_SAMPLES = 5_000


def draw_responses(functions: Sequence[TransferFunction], file_type: str = "png") -> bytes:
    """One curve for each function that is not zero."""
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    axes = figure.subplot_mosaic([["step", "gain"], ["step", "phase"]])
    drawn = [function for function in functions if function.ratio.numerator]
    systems = [to_control(function) for function in drawn]
    is_discrete = any(function.variable == "z" for function in drawn)
    with warnings.catch_warnings(action="ignore"):  # of poles on the axis, which the plot shows
        for number, system in enumerate(systems):
            _draw_step(axes["step"], system, f"C{number}")
        curves = _draw_bode(axes["gain"], axes["phase"], systems)
    # An unescaped `$` would start a formula.
    labels = [printable(f"{function.output} / {function.input}").replace("$", r"\$") for function in drawn]
    axes["step"].legend(curves, labels)
    axes["step"].set(title="Step response", xlabel="Sample" if is_discrete else "Time (s)")
    axes["gain"].set(title="Bode plot", ylabel="Gain (dB)")
    axes["phase"].set(
        xlabel="Frequency (rad/sample)" if is_discrete else "Frequency (rad/s)", ylabel="Phase (°)"
    )
    for plot in axes.values():
        plot.grid(alpha=0.3)
    content = io.BytesIO()
    figure.savefig(content, format=file_type, dpi=120)
    return content.getvalue()


def to_control(function: TransferFunction) -> control.TransferFunction:
    dynamics = function.dynamics
    if dynamics is None and function.symbols:
        raise UserError(
            f"a plot needs numbers; give {', '.join(function.symbols)} values with --set NAME=VALUE"
        )
    if dynamics is None or max(dynamics.numerator.degree(), dynamics.denominator.degree()) > 5 * MAX_ORDER:
        raise UserError(f"a plot needs a ratio of polynomials in s or in z, of order {5 * MAX_ORDER} at most")
    leading = dynamics.denominator.LC()
    numerator = [float(coefficient / leading) for coefficient in dynamics.numerator.all_coeffs()]
    denominator = [float(coefficient / leading) for coefficient in dynamics.denominator.all_coeffs()]
    if not np.isfinite([*numerator, *denominator]).all():
        raise UserError("the coefficients are too large to plot")
    return control.TransferFunction(numerator, denominator, dynamics.is_discrete or 0)


def _draw_step(plot: Axes, system: control.TransferFunction, colour: str) -> None:
    if len(system.num[0][0]) > len(system.den[0][0]):
        plot.set_ylabel("Not drawn: a function with more zeros than poles")
        return
    poles: Any = system.poles()
    if system.isdtime(strict=True):
        rates = np.abs(np.log(np.abs(poles[poles != 0])))
        times = np.arange(min(_settling_time(rates, 5) + len(poles) + 10, _MAX_SAMPLES))
    else:
        rates = np.where(np.abs(poles.real) > 1e-9 * np.abs(poles), np.abs(poles.real), np.abs(poles) / 5)
        growth = poles.real.max(initial=0)
        times = np.linspace(0, 3 / growth if growth > 1e-9 else _settling_time(rates, 1), 2_000)
    response = control.step_response(system, times)
    style = "steps-post" if system.isdtime(strict=True) else "default"
    plot.plot(times, response.outputs, color=colour, drawstyle=style)


def _settling_time(rates: np.ndarray, default: float) -> float:
    """Seven time constants of the slowest pole that decays."""
    decaying = rates[rates > 1e-9]
    return 7 / decaying.min() if decaying.size else 7 * default


def _draw_bode(gain: Axes, phase: Axes, systems: Sequence[control.TransferFunction]) -> list:
    curves = []
    for response in control.frequency_response(list(systems)) if systems else []:
        curves += gain.semilogx(response.omega, 20 * np.log10(np.squeeze(response.magnitude)))
        phase.semilogx(response.omega, np.degrees(np.unwrap(np.squeeze(response.phase))))
    return curves
