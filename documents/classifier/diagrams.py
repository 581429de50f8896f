"""Block diagrams as documentation has them, in the negatives' strokes, so that style tells nothing."""

from itertools import accumulate, pairwise

from ...data.diagram import Box, Diagram, Point
from .pen import WHITE, Pen


def grid_diagram(pen: Pen) -> None:
    rng = pen.rng
    columns = rng.randint(1, 5)
    rows = rng.randint(1 if columns > 1 else 3, 3 if columns > 1 else 5)
    width = rng.randint(80, 170)
    height = rng.randint(40, 120)
    gap = rng.randint(35, 90)
    fills = rng.choice([[WHITE], [pen.fill()], [pen.fill() for _ in range(3)]])
    radius = rng.choice([0, 0, 10])
    places = [(row, column) for row in range(rows) for column in range(columns) if not row or pen.chance(0.8)]
    boxes = {
        (row, column): Box(0, 0, width, height).moved(40 + column * (width + gap), 50 + row * (height + gap))
        for row, column in places
    }
    if pen.chance(0.3):
        pen.cell(Box.enclosing(boxes.values()).grown(28), "", pen.colour(200), radius)
    for (row, column), box in boxes.items():
        x, y = box.center
        pen.cell(box, pen.name(), rng.choice(fills), radius)
        if (row, column + 1) in boxes and (not row or pen.chance(0.7)):
            lanes = rng.choice([[0], [0], [0], [-0.25, 0.25], [-0.33, 0, 0.33]])
            for lane in lanes:
                ends = [(box.x2, y + lane * height), (box.x2 + gap, y + lane * height)]
                pen.arrow(*ends[:: rng.choice([1, 1, -1])])
        if (row + 1, column) in boxes and (columns == 1 or pen.chance(0.6)):
            pen.arrow(*[(x, box.y2), (x, box.y2 + gap)][:: rng.choice([1, -1])])


def layered_diagram(pen: Pen) -> None:
    """Rows of wide, flat blocks and bus bars, with labelled or fat arrows between the rows."""
    rng = pen.rng
    width = rng.choice([260, 450, 700, 1000])
    gap = rng.randint(28, 85)
    heights = [rng.choice([32, 45, 60, 100]) for _ in range(rng.randint(3, 6))]
    tops = list(accumulate([70] + [height + gap for height in heights]))
    fills = rng.choice([[WHITE], [pen.fill() for _ in range(4)]])
    radius = rng.choice([0, 8])
    fat = rng.choice([0, 0, 0, 6, 12])
    for inset in range(rng.choice([0, 0, 1, 2])):
        first, last = sorted(rng.sample(tops, 2))
        pen.cell(
            Box(60, first - 20, 140 + width, last - gap + 20).grown(-10 * inset), "", pen.colour(130), radius
        )
    rows = []
    for top, height in zip(tops, heights, strict=False):
        count = rng.randint(1, max(width // 170, 1))
        inset = rng.uniform(0, 0.2) * width / count + rng.choice([0, 10])
        lefts = [100 + width * column / count for column in range(count + 1)]
        rows.append([Box(left + inset, top, right - inset, top + height) for left, right in pairwise(lefts)])
        for box in rows[-1]:
            pen.cell(box, pen.words(3).title(), rng.choice(fills), radius)
    for upper, lower in pairwise(rows):
        for box in max(upper, lower, key=len):
            for lane in rng.choice([[0], [0], [-0.25, 0.25]]):
                x = box.center[0] + lane * box.width
                start, tip = [(x, upper[0].y2), (x, lower[0].y1)][:: rng.choice([1, 1, -1])]
                _vertical_arrow(pen, start, tip, fat, fills[0])
                pen.text((x + fat + 6, upper[0].y2 + gap / 2), pen.name() * pen.chance(0.4), "lm", 0.75)
    pen.arrow((10, rows[1][0].center[1]), (rows[1][0].x1, rows[1][0].center[1]))


def redrawn(pen: Pen, diagram: Diagram) -> None:
    """A graph from a draw.io file, in its author's layout."""
    bounds = Box.enclosing([*diagram.boxes, *(group.box for group in diagram.groups)]).grown(10)
    scale = min(pen.image.width / bounds.width, pen.image.height / bounds.height)
    pen.size = max(round(12 * scale), 6)
    fills = [pen.fill() for _ in range(3)]
    radius = pen.rng.choice([0, 0, 6])
    shapes = [(group.box, "", pen.rng.choice([WHITE, pen.colour(130)])) for group in diagram.groups]
    shapes += [(component.box, component.text, pen.rng.choice(fills)) for component in diagram.components]
    for box, name, fill in sorted(shapes, key=lambda shape: -shape[0].width * shape[0].height):
        pen.cell(box.moved(-bounds.x1, -bounds.y1).scaled(scale, scale), name, fill, radius)
    for wire in (*diagram.edges, *diagram.ports):
        if wire.route:
            pen.arrow(*(((x - bounds.x1) * scale, (y - bounds.y1) * scale) for x, y in wire.route))


def _vertical_arrow(
    pen: Pen, start: Point, tip: Point, half_width: float, fill: tuple[int, int, int]
) -> None:
    if not half_width:
        pen.arrow(start, tip)
        return
    x, y = start
    neck = y + 0.6 * (tip[1] - y)
    side = [(half_width, y), (half_width, neck), (2 * half_width, neck)]
    outline = [*((x + dx, at) for dx, at in side), tip, *((x - dx, at) for dx, at in reversed(side))]
    pen.draw.polygon(outline, fill, pen.ink, pen.width)


POSITIVES = (grid_diagram, layered_diagram, layered_diagram)
