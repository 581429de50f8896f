import json
from dataclasses import replace
from random import Random

import pytest
from fixtures.diagrams import LOOP, chain, diagrams
from hypothesis import given

from diagramnet.data.contest import ContestFile, to_contest
from diagramnet.data.diagram import Box, Component, Diagram, Edge
from diagramnet.data.geometry import match_boxes
from diagramnet.data.order import reindex, with_unique_names
from diagramnet.eval.folders import score_files
from diagramnet.eval.pairing import pair_components
from diagramnet.eval.score import score_diagrams, score_image
from diagramnet.eval.submission import Submission
from diagramnet.runtime.errors import UserError

ABC = chain("ABC")


def summary(label, prediction):
    return score_diagrams({"a": label}, {"a": prediction}).summary()


def parts(label, prediction):
    """S1, S2 and S3 of a prediction given as a diagram or as a contest file's content."""
    content = to_contest(prediction) if isinstance(prediction, Diagram) else prediction
    score = score_image(
        Submission.from_diagram(label), Submission.from_contest(ContestFile.model_validate(content))
    )
    return pytest.approx((score.s1, score.s2, score.s3))


@pytest.mark.parametrize("case", "abc")
def test_matches_the_organisers(shared, case):
    expected = json.loads((shared / "scoring" / case / "results.json").read_bytes())
    results = score_files(shared / "data/public/jsons", shared / "scoring" / case / "predictions").results()
    assert results.keys() == expected.keys()
    assert results["final_score"] == pytest.approx(expected["final_score"], abs=1e-9)
    assert results["per_image"] == {
        name: pytest.approx(row, abs=1e-9) for name, row in expected["per_image"].items()
    }


@given(diagrams())
def test_names_and_order_play_no_part(label):
    count = len(label.components)
    prediction = with_unique_names(reindex(label, range(count)[::-1]), ["x"] * count)
    assert parts(label, prediction) == (1, 1, 1)


@given(diagrams(), diagrams())
def test_a_diagram_scores_as_its_contest_file_does(label, prediction):
    score = score_diagrams({"a": label}, {"a": prediction}).per_image["a"]
    assert parts(label, prediction) == (score.s1, score.s2, score.s3)
    assert 0 < score.task1 <= 1


@pytest.mark.parametrize(("width", "s1"), [(50, 1), (49, 0)])
def test_boxes_pair_from_an_iou_of_one_half(width, s1):
    label, prediction = (Diagram((Component("A", Box(0, 0, x, 10)),)) for x in (100, width))
    assert summary(label, prediction)["S1"] == s1


def test_an_extra_box_and_an_edge_to_it_cost_nothing_in_s3():
    assert parts(ABC, chain("ABCD")) == (6 / 7, 4 / 7, 1)


def test_a_missed_box_costs_its_source_too():
    assert parts(ABC, chain("AB")) == (4 / 5, 2 / 5, 2 / 5)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"I_O": {"input": 0, "output": 5}}, (1, 2 / 3, 1)),
        (
            {"I_O": {"input": 1, "output": 1}, "Connection": {"input": ["A"], "output": ["C"]}},
            (1, 2 / 3, 2 / 3),
        ),
        ({"Connection": {"output": ["C", "C"]}}, (1, 1, 2 / 3)),
        ({"Connection": {"output": ["C", "B"]}}, (1, 1, 2 / 3)),
        ({"Connection": {"output": ["C", "nowhere"]}}, (1, 1, 1)),
    ],
    ids=["count unlike list", "true inputs", "repeat", "self-loop", "unknown name"],
)
def test_predictions_score_as_written(change, expected):
    content = to_contest(ABC)
    content["task1"][1] |= change
    assert parts(ABC, content) == expected


def test_a_repeated_name_is_refused_only_where_it_is_ambiguous():
    content = to_contest(replace(ABC, edges=()))
    content["task1"][2]["Component"] = "B"
    assert parts(replace(ABC, edges=()), content) == (1, 1, 1)
    content["task1"][0]["Connection"]["output"] = ["B"]
    with pytest.raises(UserError, match=r"task1\[2\].Component: 'B' names two"):
        parts(ABC, content)


def test_each_question_counts_once_by_its_first_answer():
    choice, blank = LOOP.questions
    retyped = replace(blank, text=f" {blank.text.upper()}\n")
    answers = (retyped, retyped, retyped, replace(choice, answer="A"), choice)
    assert summary(LOOP, replace(LOOP, questions=answers))["task2_score"] == 0.5
    assert summary(LOOP, replace(LOOP, questions=(replace(choice, answer=" b "), blank)))["final_score"] == 1


def test_task_2_divides_by_the_questions_and_a_missing_file_scores_nothing():
    labels = {"a": LOOP, "b": replace(LOOP, questions=LOOP.questions[:1])}
    scores = score_diagrams(labels, {"a": LOOP}).summary()
    assert (scores["task1_score"], scores["task2_score"], scores["missing_predictions"]) == (0.5, 2 / 3, 1)


def test_scores_that_the_labels_cannot_give_are_none():
    unanswered = replace(ABC, questions=(replace(LOOP.questions[0], answer=""),))
    scores = summary(unanswered, unanswered)
    assert (scores["task1_score"], scores["task2_score"], scores["final_score"]) == (1, None, None)
    scores = summary(Diagram(questions=LOOP.questions), LOOP)
    assert (scores["task1_score"], scores["task2_score"], scores["edge_recall"]) == (None, 1, None)


def test_edges_are_correct_reversed_extra_or_missed():
    prediction = replace(LOOP, edges=(Edge(0, 1), Edge(1, 0), Edge(2, 1)))
    scores = score_diagrams({"a": LOOP}, {"a": prediction})
    edges = scores.per_image["a"].edges
    assert (edges.correct, edges.extra, edges.reversed) == ((Edge(0, 1),), (Edge(1, 0),), (Edge(2, 1),))
    assert edges.missed == LOOP.edges[2:]
    assert (scores.summary()["edge_precision"], scores.summary()["edge_recall"]) == (1 / 3, 1 / 4)


@pytest.mark.parametrize(
    ("labelled", "read", "accuracy"),
    [
        (["Loop filter", "ω1/s"], ["LOOPFILTER", "ω₁/s"], 1),
        (["Sum1", "Sum2"], ["Sum2", "Sum"], 1),
        (["DAC1", "VCO"], ["DAC2", "VC0"], 0),
        (["8_1", "8_2"], ["8", "4_2"], 0.5),
        (["C1", "C2"], ["C1", "VCO"], None),
        (["PFD", "VCO"], ["C1", "C2"], None),
    ],
)
def test_name_accuracy(labelled, read, accuracy):
    assert summary(chain(labelled), chain(read))["name_accuracy"] == accuracy


def test_the_interval_agrees_with_the_normal_approximation():
    labels = {str(i): ABC for i in range(400)}
    scores = score_diagrams(labels, {str(i): ABC for i in range(200)}).summary()
    assert scores["task1_interval"] == pytest.approx((0.5 - 0.049, 0.5 + 0.049), abs=0.005)
    assert summary(ABC, ABC)["task1_interval"] is None


def test_a_huge_diagram_is_paired_in_parts_as_it_would_be_whole():
    random = Random(0)
    boxes = [Box.around((random.uniform(0, 3e4), random.uniform(0, 300)), 30, 20) for _ in range(600)]
    moved = [box.moved(random.uniform(-12, 12), 0) for box in random.sample(boxes, 500)]
    label, prediction = (Diagram(tuple(Component("", box) for box in side)) for side in (boxes, moved))
    pairs = pair_components(label, prediction)
    assert len(pairs) > 300
    assert pairs == match_boxes(moved, boxes)
