import pytest

from diagramnet.data.splits import read_split
from diagramnet.eval.score import score_diagrams
from diagramnet.workflow import recognize


@pytest.mark.slow
def test_the_shipped_recogniser_holds_its_floor_on_val(shared):
    examples = read_split(shared / "data" / "val")
    predictions = {example.name: recognize(example.image, names="none", threads=1) for example in examples}
    scores = score_diagrams({example.name: example.diagram for example in examples}, predictions).official
    assert scores["S1"] >= 0.99
    assert scores["S3"] >= 0.92
    assert scores["task1_score"] >= 0.95
