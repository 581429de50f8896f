from itertools import combinations, pairwise

import pytest

from diagramnet.data.diagram import Box
from diagramnet.data.synth import SynthConfig, generate
from diagramnet.eval.layout_rules import RULES, wired_by
from diagramnet.eval.score import score_diagrams


@pytest.fixture(scope="module", params=["scattered", "free"])
def diagrams(request):
    return {str(seed): generate(seed, SynthConfig(style=request.param))[1] for seed in range(60)}


def test_no_layout_rule_gives_the_wiring_away(diagrams):
    for rule in RULES.values():
        guesses = {name: wired_by(rule, diagram) for name, diagram in diagrams.items()}
        assert score_diagrams(diagrams, guesses).official["S3"] < 0.5


def test_a_wire_passes_through_no_block_but_its_own(diagrams):
    for diagram in diagrams.values():
        lanes = [(e, Box.bounding(ends).grown(1)) for e in diagram.edges for ends in pairwise(e.route)]
        for edge, lane in lanes:
            assert {i for i, box in enumerate(diagram.boxes) if lane.overlaps(box)} <= {
                edge.source,
                edge.target,
            }


def test_every_diagram_has_its_blocks_apart(diagrams):
    for diagram in diagrams.values():
        assert 5 <= len(diagram.boxes) <= 10
        assert not any(a.overlaps(b) for a, b in combinations(diagram.boxes, 2))
