"""A diagram before it is drawn: blocks on a grid, and the links between them."""

from dataclasses import dataclass, field
from itertools import pairwise

Direction = tuple[int, int]
RIGHT, LEFT, DOWN, UP = (1, 0), (-1, 0), (0, 1), (0, -1)


@dataclass(eq=False)
class Block:
    col: int
    row: int
    shape: str = "rect"
    text: str = ""
    icon: str = ""
    caption: str = ""
    role: str = ""
    """A key of `parts.PARTS`."""
    gain: str = "1"
    """The transfer function, as sympy reads it."""
    cols: int = 1
    rows: int = 1
    facing: Direction = RIGHT

    @property
    def is_terminal(self) -> bool:
        """Terminals name the system's inputs and outputs. They are not components."""
        return self.shape == "terminal"

    @property
    def cells(self) -> list[tuple[int, int]]:
        return [(self.col + i, self.row + j) for i in range(self.cols) for j in range(self.rows)]


@dataclass(eq=False)
class Link:
    source: Block
    target: Block
    sign: str = ""
    label: str = ""
    two_way: bool = False
    lane: int = 0
    """-1 or 1 for each of two parallel wires, such as UP and DN."""


@dataclass
class Plan:
    family: str
    title: str = ""
    blocks: list[Block] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    facts: dict[str, int] = field(default_factory=dict)
    """Numbers that a reader can take from the picture, for questions to build on."""

    @property
    def components(self) -> list[Block]:
        return [block for block in self.blocks if not block.is_terminal]

    @property
    def extent(self) -> tuple[int, int]:
        return max(b.col + b.cols for b in self.blocks), max(b.row + b.rows for b in self.blocks)

    def add(self, block: Block) -> Block:
        self.blocks.append(block)
        return block

    def terminal(self, col: int, row: int, text: str) -> Block:
        return self.add(Block(col, row, "terminal", text))

    def link(self, source: Block, target: Block, *, sign: str = "", label: str = "", lane: int = 0) -> Link:
        self.links.append(Link(source, target, sign, label, lane=lane))
        return self.links[-1]

    def chain(self, *blocks: Block) -> None:
        for source, target in pairwise(blocks):
            self.link(source, target)

    def arrange(self, flip_rows: bool = False, flip_cols: bool = False, transpose: bool = False) -> None:
        """Move the grid to the origin, mirror it as asked, and turn each block along its signal."""
        for block in self.blocks:
            if flip_rows:
                block.row = -block.row - block.rows
            if flip_cols:
                block.col = -block.col - block.cols
            if transpose:
                block.col, block.row, block.cols, block.rows = block.row, block.col, block.rows, block.cols
        left, top = min(b.col for b in self.blocks), min(b.row for b in self.blocks)
        steps: dict[Block, list[Direction]] = {block: [] for block in self.blocks}
        for link in self.links:
            step = link.target.col - link.source.col, link.target.row - link.source.row
            # A clock or reference that comes in from the side says nothing about the signal's way.
            if not (link.source.is_terminal and step[1]):
                steps[link.source].insert(0, step)
                steps[link.target].append(step)
        for block in self.blocks:
            block.col, block.row = block.col - left, block.row - top
            # A neighbour in the same row or column decides, and an output before an input.
            dx, dy = min(steps[block], key=lambda step: 0 not in step, default=RIGHT)
            if block.cols > 1 or (dx == 0 and block.rows == 1):
                block.facing = DOWN if dy > 0 else UP
            else:
                block.facing = RIGHT if dx >= 0 else LEFT
