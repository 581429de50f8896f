"""Draws motor.png, a position loop with an inner speed loop. It needs Matplotlib."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

LINE = 1.6
RADIUS = 0.26

figure = Figure(figsize=(11, 3.6))
axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 11), ylim=(-2.7, 0.9), frameon=False, xticks=[], yticks=[])


def write(x: float, y: float, text: str, size: float = 17) -> None:
    axes.text(x, y, text, ha="center", va="center", size=size, math_fontfamily="cm")


def block(x: float, y: float, width: float, height: float, text: str, size: float = 19) -> None:
    axes.add_patch(Rectangle((x - width / 2, y - height / 2), width, height, fill=False, linewidth=LINE))
    write(x, y, text, size)


def adder(x: float) -> None:
    axes.add_patch(Circle((x, 0), RADIUS, fill=False, linewidth=LINE))
    write(x - 0.62, 0.28, "$+$")
    write(x - 0.25, -0.48, "$-$")


def wire(*points: tuple[float, float]) -> None:
    axes.plot(*zip(*points[:-1], strict=True), color="black", linewidth=LINE)
    arrow = {"arrowstyle": "-|>", "color": "black", "linewidth": LINE, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", points[-1], points[-2], arrowprops=arrow | {"mutation_scale": 18})


adder(1.6)
adder(4.5)
block(3, 0, 1, 0.9, "$K$")
block(6.2, 0, 1.5, 1.1, r"$\dfrac{10}{s+2}$")
block(8.7, 0, 1, 1.1, r"$\dfrac{1}{s}$")
block(6.2, -1.35, 1, 0.8, "$0.5$")
wire((0.3, 0), (1.6 - RADIUS, 0))
wire((1.6 + RADIUS, 0), (2.5, 0))
wire((3.5, 0), (4.5 - RADIUS, 0))
wire((4.5 + RADIUS, 0), (5.45, 0))
wire((6.95, 0), (8.2, 0))
wire((9.2, 0), (10.7, 0))
wire((7.5, 0), (7.5, -1.35), (6.7, -1.35))
wire((5.7, -1.35), (4.5, -1.35), (4.5, -RADIUS))
wire((9.8, 0), (9.8, -2.3), (1.6, -2.3), (1.6, -RADIUS))
axes.plot([7.5, 9.8], [0, 0], "o", color="black", markersize=6)
write(0.55, 0.3, "$R(s)$")
write(10.35, 0.3, "$C(s)$")
figure.savefig(Path(__file__).with_name("motor.png"), dpi=90)
