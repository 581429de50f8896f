"""Plots of the kinds that fill papers and data sheets, often with boxed notes and arrows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from .pen import Pen


def plot(pen: Pen) -> Image.Image:
    rng = pen.rng
    numbers = np.random.default_rng(rng.getrandbits(32))
    rows, columns = rng.choice([(1, 1)] * 6 + [(2, 1), (1, 2)])
    zoom = rng.choice([1, 1, 1.4, 1.9])  # The text stays as it is.
    size = zoom * rng.uniform(3.5, 6) * columns**0.7, zoom * rng.uniform(2, 4) * rows**0.6
    figure = Figure(size, dpi=110 / zoom**0.5)
    draw = rng.choice(
        [_curves, _curves, _curves, _bars, _bars, _spans, _spans, _points, _cells, _pie, _circles]
    )
    for axes in figure.subplots(rows, columns, squeeze=False).flat:
        axes.locator_params(nbins=rng.randint(3, 7))
        draw(axes, pen, numbers)
        axes.grid(pen.chance(0.5))
        axes.set_axisbelow(pen.chance(0.6))
        axes.spines[["top", "right"]].set_visible(pen.chance(0.7))
        axes.set_ylabel(pen.words(2) * pen.chance(0.7))
        if pen.chance(0.15):
            axes.set(xticks=[], yticks=[])
        if pen.chance(0.4) and axes.get_legend_handles_labels()[0]:
            axes.legend(loc=rng.randint(1, 4), edgecolor=rng.choice(["0", "0.8"]), fontsize=8)
        for _ in range(rng.choice([0, 0, 0, 0, 0, 1, 2, 3])):
            axes.annotate(
                pen.words(2) + f"\n{pen.number()}" * pen.chance(0.4),
                numbers.uniform(0.1, 0.9, 2),
                numbers.uniform(0.1, 0.8, 2),
                xycoords="axes fraction",
                bbox={"boxstyle": rng.choice(["square", "round"]) + ",pad=0.6", "fc": "w"},
                arrowprops={"arrowstyle": rng.choice(["->", "-|>"])},
            )
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pen.image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    return pen.finished()


def _curves(axes: Axes, pen: Pen, numbers: np.random.Generator) -> None:
    x = np.linspace(0, 10, pen.rng.choice([6, 20, 200, 200]))
    is_black = pen.chance(0.4)
    for _ in range(pen.rng.randint(1, 5)):
        rate = numbers.uniform(0.2, 1.5)
        shapes = [
            1 - np.exp(-rate * x) * np.cos(3 * rate * x),
            -np.log1p((x * rate / 4) ** 4),
            np.sin(rate * x),
            numbers.normal(size=len(x)).cumsum() / 5,
        ]
        style = (
            "k" * is_black + pen.rng.choice(["-", "-", "--"]) + pen.rng.choice(["o", "s", ""]) * (len(x) < 30)
        )
        steps = pen.rng.choice(["default"] * 4 + ["steps"])
        axes.plot(
            x, pen.rng.choice(shapes), style, label=pen.name(), lw=numbers.uniform(0.6, 2), drawstyle=steps
        )


def _bars(axes: Axes, pen: Pen, numbers: np.random.Generator) -> None:
    count = pen.rng.randint(3, 8)
    series = pen.rng.choice([1, 1, 2, 3])
    draw = pen.rng.choice([axes.bar, axes.bar, axes.barh])
    thickness = numbers.uniform(0.45, 0.9) / series
    edge = pen.rng.choice(["k", "k", "none"])
    for number in range(series):
        colour = np.divide(pen.fill() if edge == "k" else pen.colour(0, 200), 255)
        lengths = numbers.uniform(1, 9, count).round(1)
        bars = draw(
            np.arange(count) + number * thickness, lengths, thickness, fc=colour, ec=edge, label=pen.name()
        )
        if pen.chance(0.5):
            axes.bar_label(bars, label_type=pen.rng.choice(["edge", "center"]))


def _spans(axes: Axes, pen: Pen, numbers: np.random.Generator) -> None:
    """Bars that float, as in a Gantt or a waterfall chart."""
    lengths = numbers.uniform(1, 5, pen.rng.randint(2, 7)).round(1)
    starts = np.cumsum(lengths + numbers.uniform(-0.5, 1)) - lengths
    names = [f"{pen.words()[:4]}{number}" for number in range(len(lengths))]
    draw = pen.rng.choice([axes.bar, axes.barh, axes.barh])
    bars = draw(names, lengths, numbers.uniform(0.3, 0.8), starts, fc=np.divide(pen.fill(), 255), ec="k")
    axes.bar_label(bars, label_type="center")


def _points(axes: Axes, pen: Pen, numbers: np.random.Generator) -> None:
    kind = pen.rng.choice(["scatter", "stem", "boxes"])
    if kind == "scatter":
        axes.plot(*numbers.normal(size=(2, pen.rng.choice([6, 40, 300]))), pen.rng.choice("ox+s"))
    elif kind == "stem":
        axes.stem(numbers.normal(size=pen.rng.randint(8, 30)).cumsum())
    else:
        axes.boxplot(numbers.normal(size=(12, pen.rng.randint(3, 6))))


def _cells(axes: Axes, pen: Pen, numbers: np.random.Generator) -> None:
    values = numbers.random(numbers.integers(3, 14, 2))
    axes.pcolormesh(
        values, cmap=pen.rng.choice(["viridis", "Blues", "RdYlGn"]), ec=pen.rng.choice(["w", "none"])
    )


def _pie(axes: Axes, pen: Pen, numbers: np.random.Generator) -> None:
    shares = numbers.uniform(1, 5, pen.rng.randint(3, 6))
    axes.pie(shares, labels=[pen.name() for _ in shares])


def _circles(axes: Axes, pen: Pen, numbers: np.random.Generator) -> None:
    """As in a Smith chart, a root locus or a phasor diagram."""
    turn = np.exp(1j * np.linspace(0, 2 * np.pi, 80))
    shift = pen.rng.choice([0, 1])
    for radius in np.linspace(1, 0.2, pen.rng.choice([1, 2, 8])):
        circle = radius * turn + shift * (1 - radius)
        axes.plot(circle.real, circle.imag, "k", lw=0.7)
    for tip in numbers.uniform(-0.8, 0.8, (pen.rng.randint(0, 4), 2)):
        axes.arrow(0, 0, *tip, head_width=0.05)
    axes.set_aspect("equal")
