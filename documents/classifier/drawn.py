"""Figures of boxes, lines and text that are no block diagrams."""

from itertools import accumulate, pairwise

from ...data.diagram import Box
from .pen import WHITE, Pen


def table(pen: Pen) -> None:
    rng = pen.rng
    xs = list(accumulate([10] + [rng.choice([70, 110, 160, 260]) for _ in range(rng.randint(2, 7))]))
    heights = rng.choice([[1.7], [2.4], [3.2], [1.7, 1.7, 3, 4.5]])
    ys = list(accumulate([10] + [rng.choice(heights) * pen.size for _ in range(rng.randint(1, 12))]))
    style = rng.choice(["grid", "grid", "rules", "spaced", "spaced", "bands"])
    gap = rng.uniform(2, 9) if style == "spaced" else 0
    header = pen.fill()
    stripes = rng.choice([[WHITE], [WHITE, pen.colour(200)], [pen.fill()]])
    radius = rng.choice([0, 0, 5]) * bool(gap)
    is_outlined = style == "grid" or (style == "spaced" and pen.chance(0.8))
    for row, (top, bottom) in enumerate(pairwise(ys)):
        for column, (left, right) in enumerate(pairwise(xs)):
            text = pen.words(4) if right - left > 200 else pen.number() if row and column else pen.name()
            fill = stripes[row % len(stripes)] if row else header
            pen.cell(Box(left, top, right, bottom).grown(-gap), text, fill, radius, is_outlined)
        if style == "rules":
            pen.line((xs[0], top), (xs[-1], top))


def register_map(pen: Pen) -> None:
    rng = pen.rng
    bit = rng.randint(22, 34)
    height = pen.size * rng.uniform(1.6, 4)
    pitch = height + rng.choice([0, 30, 60])
    fills = [WHITE, pen.fill()]
    has_leaders = pen.chance(0.25)
    for row in range(1 if has_leaders else rng.choice([1, 1, 2, 4, 6])):
        top = 40 + row * pitch
        cuts = [0, *sorted(rng.sample(range(1, 32), rng.choice([0, 1, 2, 3, 5, 9, 31]))), 32]
        for number, (first, last) in enumerate(pairwise(cuts)):
            box = Box(10 + first * bit, top, 10 + last * bit, top + height)
            pen.cell(box, pen.name().upper(), rng.choice(fills))
            if pitch > height or not row:
                pen.text((box.x1 + 2, top - 3), str(31 - first), "lb", 0.7)
            if has_leaders and number < 9:
                foot = box.y2 + 26 * (min(len(cuts), 10) - number)
                pen.line((box.center[0], box.y2), (box.center[0], foot), (1120, foot))
                pen.text((1126, foot), pen.name(), "lm")
        pen.text((20 + 32 * bit, top + height / 2), pen.name(), "lm")


def memory_map(pen: Pen) -> None:
    rng = pen.rng
    width = rng.randint(150, 330)
    for column in range(rng.choice([1, 1, 2])):
        left = 150 + column * (width + 230)
        fills = [WHITE, pen.fill(), pen.fill()]
        ys = list(accumulate([20] + [rng.choice([30, 30, 45, 70, 120]) for _ in range(rng.randint(3, 12))]))
        for top, bottom in pairwise(ys):
            pen.cell(Box(left, top, left + width, bottom), pen.words(2).title(), rng.choice(fills))
            pen.text((left - 8, top), f"0x{rng.randrange(4096):04X}_0000", "rm", 0.8)
            if pen.chance(0.25):
                right = left + width
                pen.line((right + 6, top), (right + 20, top), (right + 20, bottom), (right + 6, bottom))
                pen.text((right + 26, (top + bottom) / 2), pen.name(), "lm", 0.8)


def timing_diagram(pen: Pen) -> None:
    rng = pen.rng
    period = rng.randint(45, 130)
    ticks = [190 + period * tick for tick in range(rng.randint(700, 1050) // period)]
    height = rng.randint(20, 42)
    pitch = height + rng.randint(12, 40)
    slope = rng.choice([0, 4, 9])
    rows = rng.randint(2, 11)
    shade = rng.choice([WHITE, (150, 150, 150), pen.fill()])
    for x in ticks * pen.chance(0.5):
        pen.line((x, 10), (x, 20 + rows * pitch), ink=(205, 205, 205))
    for row in range(rows):
        top = 20 + row * pitch
        bottom = top + height
        middle = top + height / 2
        pen.text((175, middle), pen.name(), "rm")
        cuts = [ticks[0], *(x for x in ticks[1:-1] if pen.chance(0.35)), ticks[-1]]
        if row and pen.chance(0.4):
            for left, right in pairwise(cuts):
                upper = [(left, middle), (left + slope, top), (right - slope, top), (right, middle)]
                lower = [(right - slope, bottom), (left + slope, bottom)]
                pen.draw.polygon(upper + lower, rng.choice([WHITE, shade]), pen.ink, pen.width)
                pen.text(((left + right) / 2, middle), pen.number()[:4] * pen.chance(0.6), scale=0.8)
            continue
        cuts = cuts if row else list(range(ticks[0], ticks[-1] + 1, period // 2))
        levels = [(top, bottom)[(row + step) % 2] for step in range(len(cuts) - 1)]
        spans = zip(pairwise(cuts), levels, strict=True)
        pen.line(*(point for (left, right), y in spans for point in ((left + slope, y), (right, y))))
        if row and pen.chance(0.25):
            pen.arrow((cuts[1] - period, top - pitch / 2), (cuts[1], middle))


def code_box(pen: Pen) -> None:
    rng = pen.rng
    pen.font = rng.choice(["DejaVuSansMono", "DejaVuSansMono", pen.font])
    width = rng.randint(600, 1200)
    fill = rng.choice([WHITE, pen.colour(225), (40, 40, 40)])
    top = 10
    for _ in range(rng.choice([1, 1, 2, 3])):
        lines = rng.choice([1, 1, 2, 4, 8, 12])
        box = Box(10, top, width, top + 1.4 * pen.size * (lines + 1))
        pen.cell(box, "", fill, rng.choice([0, 6]), pen.chance(0.7))
        if pen.chance(0.3):
            pen.cell(box._replace(x2=16), "", pen.colour(), outlined=False)
        for row in range(lines):
            code = rng.choice([f"{pen.name()} = {pen.words()}({pen.number()});", pen.words(9)])
            at = 24 + 30 * rng.randrange(2), top + 1.4 * pen.size * (row + 1)
            pen.text(at, code, "lm", ink=WHITE if sum(fill) < 380 else pen.colour(0, 120))
        pen.text((10, box.y2 + 20), pen.words(8) * pen.chance(0.5), "lm")
        top = box.y2 + 45


def slide_decoration(pen: Pen) -> None:
    """A banner, a logo, titled panels of bullet points, or a row of buttons."""
    rng = pen.rng
    strong = pen.colour(0, 170)
    kind = rng.choice(["banner", "logo", "logo", "panels", "panels", "buttons"])
    if kind == "banner":
        pen.cell(Box(0, 0, 1200, rng.randint(60, 140)), "", strong, outlined=False)
        pen.text((30, 35), pen.words(5).title(), "lm", 1.8, WHITE)
    elif kind == "logo":
        for side in range(rng.randrange(3)):
            at = rng.randint(60, 130), rng.randint(60, 130), rng.randint(25, 60)
            pen.draw.regular_polygon(at, rng.choice([3, 4, 6, 40]), 20 * side, pen.colour())
        pen.text((200, 90), pen.name().upper(), "lm", rng.uniform(4, 8), strong)
        pen.text((200, 190), pen.words(3) * pen.chance(0.6), "lm", 2, pen.colour(0, 200))
    elif kind == "buttons":
        for x in range(10, rng.randint(300, 1100), 150):
            pen.cell(Box(x, 10, x + 138, 60), pen.name(), rng.choice([strong, pen.fill()]), 8)
    else:
        columns = rng.randint(1, 3)
        width = 1200 / columns
        for row in range(rng.randint(1, 2)):
            for column in range(columns):
                box = Box(width * column + 10, 260 * row + 10, width * (column + 1) - 20, 260 * row + 240)
                pen.cell(box, "", pen.colour(220), 10, pen.chance(0.5))
                pen.cell(box._replace(y2=box.y1 + 44), pen.words(3).title(), strong, 10, outlined=False)
                for line in range(rng.randint(2, 5)):
                    pen.text((box.x1 + 16, box.y1 + 70 + 32 * line), "• " + pen.words(9 // columns), "lm")


def formula(pen: Pen) -> None:
    """Fractions and matrices, whose bars and brackets are long enough to pass for drawn lines."""
    rng = pen.rng
    pen.font = rng.choice(["STIXGeneralItalic", "DejaVuSans-Oblique", "STIXGeneral"])

    def term(most: int) -> str:
        parts = ["K", "s", "G(s)", "sT", "ωn", "1", "2ζ", "H(z)", "a", "(1 + sT)", "x"]
        return " + ".join(rng.choices(parts, k=rng.randint(1, most)))

    for y in range(90, 90 + 190 * rng.choice([1, 1, 2]), 190):
        for x in range(20, rng.randint(300, 1000), 310):
            if pen.chance(0.7):
                pen.line((x, y), (x + 250, y), ink=(0, 0, 0))
                pen.text((x + 125, y - 22), term(2), scale=1.4)
                pen.text((x + 125, y + 22), term(3), scale=1.4)
            else:
                for side, hook in (x, 10), (x + 250, -10):
                    pen.line((side + hook, y - 75), (side, y - 75), (side, y + 75), (side + hook, y + 75))
                for cell in range(9):
                    pen.text((x + 45 + 80 * (cell % 3), y - 50 + 50 * (cell // 3)), term(1), scale=1.2)
            pen.text((x + 280, y), rng.choice("=+·"), scale=1.5)


NEGATIVES = (
    table,
    table,
    table,
    register_map,
    register_map,
    memory_map,
    timing_diagram,
    timing_diagram,
    code_box,
    slide_decoration,
    slide_decoration,
    formula,
)
