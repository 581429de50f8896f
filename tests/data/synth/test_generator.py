import math
import subprocess
import sys
from itertools import combinations, pairwise

import numpy as np
import pytest

from diagramnet.data.geometry import iou_matrix
from diagramnet.data.order import row_major_order
from diagramnet.data.splits import read_split
from diagramnet.data.synth import SynthConfig, generate, write_split
from diagramnet.data.synth.config import FAMILIES
from diagramnet.data.synth.text import plain
from diagramnet.runtime.errors import UserError


@pytest.fixture(scope="module")
def samples():
    return [generate(seed) for seed in range(120)]


def points_along(route, step=2.0):
    return np.concatenate([np.linspace(a, b, 2 + int(math.dist(a, b) / step)) for a, b in pairwise(route)])


def depth_inside(points, box):
    return np.minimum(points - box[:2], box[2:] - points).min(axis=1)


def test_a_seed_gives_the_same_diagram_in_every_process():
    code = (
        "import sys, zlib; from diagramnet.data.synth import generate;"
        "print([(zlib.crc32(i.tobytes()), d) for i, d in map(generate, range(8))]);"
        "assert not {'sympy', 'matplotlib', 'torch'} & set(sys.modules)"
    )
    outputs = [
        subprocess.run(
            [sys.executable, "-c", code], env={"PYTHONHASHSEED": seed}, capture_output=True, check=True
        )
        for seed in "12"
    ]
    assert outputs[0].stdout == outputs[1].stdout


def test_components_are_named_ordered_apart_and_inside_the_picture(samples):
    for image, diagram in samples:
        names, boxes = [component.name for component in diagram.components], np.array(diagram.boxes)
        assert (image.mode, image.size) == ("RGB", diagram.size)
        assert 4 <= len(names) == len(set(names)) <= 25
        assert all(names)
        assert row_major_order(diagram.boxes) == list(range(len(names)))
        assert boxes.min() >= 0 and (boxes[:, 2:] <= image.size).all()
        assert np.count_nonzero(iou_matrix(boxes, boxes)) == len(boxes)


def test_routes_join_their_blocks_and_enter_no_other(samples):
    for _, diagram in samples:
        for edge in diagram.edges:
            points = points_along(edge.route)
            assert depth_inside(points[:1], diagram.boxes[edge.source]) >= 0
            assert depth_inside(points[-1:], diagram.boxes[edge.target]) >= 0
            for index, box in enumerate(diagram.boxes):
                assert index in (edge.source, edge.target) or depth_inside(points, box).max() < 0


def test_wires_from_different_blocks_only_cross(samples):
    for _, diagram in samples:
        for first, second in combinations(diagram.edges, 2):
            if first.source == second.source or first.route == second.route[::-1]:
                continue
            for a, b in pairwise(np.array(first.route)):
                for c, d in pairwise(np.array(second.route)):
                    for along, across in ((0, 1), (1, 0)):
                        if np.ptp([p[across] for p in (a, b, c, d)]) < 4:
                            (low, high), (start, end) = (
                                sorted((a[along], b[along])),
                                sorted((c[along], d[along])),
                            )
                            assert min(high, end) - max(low, start) < 3  # the top of a hop


@pytest.mark.parametrize("family", FAMILIES)
def test_clean_routes_lie_on_ink_and_join_every_block(family):
    for seed in range(4):
        image, diagram = generate(seed, SynthConfig(style="clean", families=(family,)))
        grey = np.asarray(image.convert("L"))
        for edge in diagram.edges:
            for x, y in points_along(edge.route, 9).astype(int):
                assert grey[y - 1 : y + 2, x - 1 : x + 2].min() < 128
        assert {end for e in diagram.edges for end in (e.source, e.target)} == set(range(len(diagram.boxes)))


def test_rich_style_has_two_way_wires_diagonals_fan_out_and_dark_pages(samples):
    edges = [(edge, diagram) for _, diagram in samples for edge in diagram.edges]
    assert any(e.route == other.route[::-1] for e, d in edges for other in d.edges)
    assert any(np.abs(np.diff(e.route, axis=0)).min(axis=1).max() > 30 for e, _ in edges)
    assert any(len(d.targets(e.source)) >= 3 for e, d in edges)
    assert any(image.convert("L").getpixel((0, 0)) < 64 for image, _ in samples)


def test_the_largest_diagram():
    _, diagram = generate(1, SynthConfig(min_components=250, max_components=250))
    assert len(diagram.components) == 250
    assert len(diagram.edges) > 250


def test_simple_style_is_small():
    diagrams = [generate(seed, SynthConfig(style="simple"))[1] for seed in range(30)]
    assert {diagram.size for diagram in diagrams} == {(168, 112)}
    assert {len(diagram.components) for diagram in diagrams} == {3, 4, 5, 6}


def test_a_written_split_reads_back(tmp_path):
    config = SynthConfig(questions=2)
    write_split(tmp_path, [3, 4], config)
    assert [example.diagram for example in read_split(tmp_path)] == [generate(s, config)[1] for s in (3, 4)]
    with pytest.raises(UserError, match="exists already"):
        write_split(tmp_path, [3])


@pytest.mark.parametrize(
    "options",
    [
        {"style": "fancy"},
        {"families": ()},
        {"languages": ("fr",)},
        {"max_components": 251},
        {"questions": -1},
    ],
)
def test_bad_config_names_its_field(options):
    with pytest.raises(UserError, match=next(iter(options))):
        SynthConfig(**options)


@pytest.mark.parametrize(
    ("markup", "name"),
    [("Loop\nFilter", "Loop Filter"), ("$G_{1}(s)", "G1(s)"), ("$z^{-1}//1−z^{-1}", "z^-1/(1-z^-1)")],
)
def test_names_are_plain_text(markup, name):
    assert plain(markup) == name
