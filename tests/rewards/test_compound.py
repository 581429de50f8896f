from itertools import combinations
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagramnet.data.diagram import Box, Question
from diagramnet.data.splits import Example
from diagramnet.data.synth import SynthConfig, generate
from diagramnet.rewards import measures
from diagramnet.rewards.compound import reward
from diagramnet.tasks import prompts
from diagramnet.tasks.frame import BoxFrame
from diagramnet.tasks.samples import Sample, diagram_samples, question_samples
from diagramnet.training.config.compose import load_config

WEIGHTS = load_config([]).reward
FRAME = BoxFrame((1000, 1000))


def connection(targets, count=6):
    prompt = prompts.connection_prompts([Box(0, 0, 1, 1)] * count, FRAME)[0]
    return Sample("d", 0, None, prompt, prompts.connection_target(targets))


def listing(names):
    return Sample("d", 0, None, prompts.listing_prompt(), prompts.listing_target(names))


def total(sample, completion):
    return reward(sample, completion, WEIGHTS)["total"]


LISTING = listing(["PFD", "LPF", "VCO", "Divider"])
BOX = Sample("d", 0, None, prompts.localization_prompt("VCO", FRAME), "[100,100,200,100]")
CHOICE, BLANK = question_samples(
    "d",
    [Question("multiple_choice", "?", ("A. x", "B. y"), "B"), Question("fill_in_the_blank", "?", (), "LPF")],
)


@pytest.mark.parametrize(
    ("sample", "completion", "parts"),
    [
        (BOX, "[200,100,200,100]", {"iou": 1 / 3, "total": 0.4}),
        (BOX, "[500,500,10,10]", {"format": 1, "accuracy": 0, "total": 0.1}),
        (BOX, "[100,100,200,100] [0,0,9,9]", {"format": 0, "total": 0}),
        (connection([1, 2]), "3,2", {"total": 1}),
        (connection([1, 2]), "2", {"f1": 2 / 3, "length": 0.5, "total": 0.65}),
        (connection([1, 2]), "2,2", {"total": 0}),
        (connection([1, 2]), "0", {"total": 0.1}),
        (connection([]), "0", {"total": 1}),
        (connection([]), "", {"total": 0}),
        (connection([]), "4", {"total": 0.1}),
        (LISTING, "pfd\nLPF\n\nVCO\nDivider\n", {"total": 1}),
        (LISTING, "Divider\nVCO\nLPF\nPFD", {"f1": 1, "length": 1, "order": 0.25}),
        (LISTING, "PFD\nVCO", {"f1": 2 / 3, "length": 0.5, "order": 0.5}),
        (CHOICE, "It is not A.\nAnswer: B", {"exact": 1, "total": 1}),
        (CHOICE, "Answer: A", {"total": 0.1}),
        (CHOICE, "Answer: A\nAnswer: B", {"total": 0}),
        (BLANK, "Answer:  lpf ", {"total": 1}),
        (BLANK, "Answer: LPF or VCO", {"exact": 0}),
    ],
)
def test_literal_completions(sample, completion, parts):
    rewarded = reward(sample, completion, WEIGHTS)
    assert {name: rewarded[name] for name in parts} == pytest.approx(parts)


def test_f1_counts_a_name_as_often_as_the_truth_has_it():
    assert measures.f1("aab", "aab") == 1
    assert measures.f1("aaa", "aab") == pytest.approx(2 / 3)


@pytest.mark.parametrize("box_format", ["pixels", "normalized"])
@pytest.mark.parametrize("seed", range(5))
def test_the_gold_answer_scores_1(seed, box_format):
    image, diagram = generate(seed, SynthConfig(style="clean", questions=4))
    samples = diagram_samples(
        Example("d", Path("d.png"), diagram), BoxFrame(image.size, box_format, (56, 28))
    )
    assert {total(sample, sample.target) for sample in samples} == {1}


PIECES = st.sampled_from([*"0123456789,.[]-\n `*AB²٣", "Answer:", "PFD", "```", "1e999", "9" * 400])


@given(
    st.sampled_from([LISTING, BOX, CHOICE, BLANK, connection([1, 2]), connection([])]),
    st.text() | st.lists(PIECES).map("".join),
)
def test_any_text_gets_the_same_parts_between_0_and_1(sample, completion):
    parts = reward(sample, completion, WEIGHTS)
    assert parts.keys() == reward(sample, sample.target, WEIGHTS).keys()
    assert all(0 <= value <= 1 for value in parts.values())


@given(st.lists(st.sampled_from(["PFD", "LPF", "VCO", "Divider", "ADC"]), min_size=1))
def test_repeating_a_name_never_pays(names):
    assert total(LISTING, "\n".join(names)) <= total(LISTING, "\n".join(dict.fromkeys(names)))


@pytest.mark.parametrize("count", range(3, 10))
def test_listing_every_component_does_not_beat_a_blind_guess_of_the_right_length(count):
    others = range(1, count)
    for size in range(count - 1):
        sample = connection(others[:size], count)
        blind = mean(total(sample, prompts.connection_target(guess)) for guess in combinations(others, size))
        assert total(sample, prompts.connection_target(others)) < blind
