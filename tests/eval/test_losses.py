from dataclasses import replace

import pytest
from fixtures.diagrams import LOOP, diagrams
from hypothesis import given, settings

from diagramnet.data.contest import ContestFile, to_contest
from diagramnet.eval.losses import task1_losses
from diagramnet.eval.score import score_diagrams, score_image
from diagramnet.eval.submission import Submission


@settings(max_examples=40)
@given(diagrams(), diagrams())
def test_the_losses_add_up_to_what_task1_lacks(label, prediction):
    score = score_diagrams({"a": label}, {"a": prediction}).per_image["a"]
    assert sum(loss.points for loss in task1_losses(score)) == pytest.approx(1 - score.task1)


def test_faults_that_show_as_no_wrong_edge_have_their_cause():
    content = to_contest(LOOP)
    content["task1"][0]["I_O"]["output"] = 3
    content["task1"][1]["Connection"] = {"input": ["PFD"], "output": ["VCO", "VCO"]}
    score = score_image(
        Submission.from_diagram(LOOP), Submission.from_contest(ContestFile.model_validate(content))
    )
    assert not score.edges.extra and not score.edges.missed
    assert [loss[:3] for loss in task1_losses(score)] == [
        (
            0.1,
            "Wrong connections",
            "Loop filter: its outputs wrongly include VCO; its inputs wrongly include PFD",
        ),
        (0.05, "Wrong count", "PFD: its output count is 3, and should be 1"),
    ]


def test_a_box_that_just_misses_says_by_how_much():
    moved = replace(LOOP.components[0], box=LOOP.components[0].box.moved(30, 0))
    prediction = replace(LOOP, components=(moved, *LOOP.components[1:]))
    texts = [
        loss.text for loss in task1_losses(score_diagrams({"a": LOOP}, {"a": prediction}).per_image["a"])
    ]
    assert "PFD: the predicted “PFD” does not fit well enough (IoU 0.33)" in texts
    assert "÷N: its outputs lack PFD" in texts
