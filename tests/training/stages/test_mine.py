import json
from collections import Counter
from dataclasses import replace

import pytest
from PIL import Image, ImageDraw

from diagramnet.data.diagram import Box, Component, Diagram, Edge
from diagramnet.data.splits import read_split
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.tracking import Tracker
from diagramnet.tasks.config import PromptConfig
from diagramnet.tasks.prompts import Prompt
from diagramnet.tasks.samples import Sample, diagram_samples
from diagramnet.training.config.compose import load_config
from diagramnet.training.difficulty import ambiguity, density
from diagramnet.training.stages.mine import HARD_FILE, Attempts, Examined, mine, select
from diagramnet.vlm.view import View

CONFIG = load_config(["mine.attempts=4"])
BY_ANSWERS_ALONE = replace(CONFIG.mine, small_side=0, hidden_share=1, alike=1, fan=99, crossings=99)


def diagram(boxes, edges=()):
    return Diagram(tuple(Component("", Box(*box)) for box in boxes), tuple(Edge(*edge) for edge in edges))


def test_small_covered_and_repeated_symbols_are_ambiguous():
    boxes = [(0, 0, 40, 40), (100, 0, 140, 40), (0, 100, 90, 190), (70, 170, 110, 210), (200, 0, 220, 20)]
    image = Image.new("RGB", (300, 300), "white")
    for box in boxes[:2]:
        ImageDraw.Draw(image).ellipse(box, outline="black", width=3)
    found = ambiguity(diagram(boxes), image, 0.5, CONFIG.mine)
    assert found == [
        {"reused_icon": "looks like component 2"},
        {"reused_icon": "looks like component 1"},
        {},
        {"partly_hidden": "25% lies under component 3"},
        {"low_resolution": "10 pixels across"},
    ]


def test_fans_and_crossings_are_dense():
    corners = [(x, y, x + 2, y + 2) for x, y in [(0, 0), (100, 0), (100, 100), (0, 100)]]
    edges = [(0, 1), (0, 2), (0, 3), (1, 3), (2, 3)]
    assert density(diagram(corners, edges), replace(CONFIG.mine, crossings=1)) == [
        {"fan_out": "3 outputs", "crossings": "1 crossings on its outputs"},
        {"crossings": "1 crossings on its outputs"},
        {},
        {"fan_in": "3 inputs"},
    ]


def test_an_empty_diagram_has_nothing_to_judge():
    assert (
        density(Diagram(), CONFIG.mine)
        == ambiguity(Diagram(), Image.new("RGB", (9, 9)), 1, CONFIG.mine)
        == []
    )


class Scripted:
    """Right every time, but for the samples in `right`, which it gets right that many times."""

    view = View()

    def __init__(self, samples, right):
        self.script = {
            (s.picture.load().tobytes(), s.prompt): (s.target, right.get(s.id, 4)) for s in samples
        }
        self.samplings = []

    def map(self, work, items, label):
        return list(map(work, items))

    def answer(self, image, queries, sampling):
        self.samplings.append(sampling)
        lines = (self.script[image.tobytes(), query.prompt] for query in queries)
        return [[target] * right + ["?"] * (sampling.count - right) for target, right in lines]


@pytest.fixture
def any_mix(monkeypatch):
    """All Connection answers count as one kind, so that a few hard ones are all kept."""
    monkeypatch.setattr("diagramnet.training.stages.mine._MANY_OUTPUTS", 0)


@pytest.fixture
def run_mining(data_root, tmp_path, any_mix):
    examples = {example.name: example for example in read_split(data_root / "train")}
    samples = [s for e in examples.values() for s in diagram_samples(e, View().frame(e.diagram.size))]

    def run(right, **settings):
        model = Scripted(samples, right)
        mine(
            replace(CONFIG, mine=replace(BY_ANSWERS_ALONE, **settings)),
            model,
            samples,
            examples,
            tmp_path,
            Tracker(),
        )
        rows = map(json.loads, (tmp_path / HARD_FILE).read_text().splitlines())
        return {row["id"]: row["reasons"] for row in rows}, model

    return run


UNSTABLE, UNSOLVED = "synth_000000/connection/1", "synth_000001/connection/0"


def test_hard_samples_come_with_their_reasons_and_qa_stays_in_the_mix(run_mining):
    chosen, model = run_mining({UNSTABLE: 1, UNSOLVED: 0})
    assert chosen.pop(UNSTABLE) == {"instability": "1 of 4 attempts passed, with 2 distinct answers"}
    assert list(chosen.pop(UNSOLVED)) == ["low_pass_at_k"]
    [(kept, reasons)] = chosen.items()
    assert "/qa/" in kept
    assert list(reasons) == ["retention"]
    assert {(s.temperature, s.top_p, s.count) for s in model.samplings} == {(1, 1, 4)}


def test_the_picture_and_the_wiring_can_make_a_solved_sample_hard(run_mining):
    chosen, _ = run_mining({}, small_side=1e4, fan=1)
    assert {"low_resolution", "fan_in", "fan_out"} <= {
        name for reasons in chosen.values() for name in reasons
    }


def test_under_a_cap_samples_that_give_a_gradient_come_first(run_mining):
    chosen, _ = run_mining({UNSTABLE: 2, UNSOLVED: 0}, max_samples=1, shares={"connection": 1})
    assert list(chosen) == [UNSTABLE]


def test_a_resumed_run_asks_nothing_twice(run_mining):
    first, _ = run_mining({UNSTABLE: 1})
    again, model = run_mining({UNSTABLE: 1})
    assert (again, model.samplings) == (first, [])


def test_with_no_hard_sample_it_says_so(run_mining):
    with pytest.raises(UserError, match="no sample is hard"):
        run_mining({})


def test_the_mined_set_keeps_the_datas_mix_of_answers():
    """Mostly sinks are hard here, and choosing by hardness alone would teach "no outputs"."""

    def verdicts(target, count, hard):
        sample = Sample("d", 0, None, Prompt("connection", "", "", ("0", "2", "3")), target)
        reasons = [{"instability": ""} if number < hard else {} for number in range(count)]
        return [Examined(sample, Attempts(4, 2, 2, 0.1), own) for own in reasons]

    examined = verdicts("0", 40, hard=16) + verdicts("2", 50, hard=4) + verdicts("2,3", 10, hard=0)
    chosen = select(examined, CONFIG.mine)
    assert Counter(verdict.sample.target for verdict in chosen) == {"0": 8, "2": 10, "2,3": 2}
    assert sum("balance" in verdict.reasons for verdict in chosen) == 8


def test_a_mistake_of_the_tracers_is_hard(data_root, tmp_path, any_mix):
    example = read_split(data_root / "train")[0]
    missed, *found = (replace(edge, confidence=0.9) for edge in example.diagram.edges)
    samples = diagram_samples(
        example, View().frame(example.diagram.size), PromptConfig(candidates=True), found
    )
    config = replace(CONFIG, mine=BY_ANSWERS_ALONE)
    mine(config, Scripted(samples, {}), samples, {example.name: example}, tmp_path, Tracker())
    rows = map(json.loads, (tmp_path / HARD_FILE).read_text().splitlines())
    mistaken = {row["id"] for row in rows if "tracer_mistake" in row["reasons"]}
    assert mistaken == {f"{example.name}/connection/{missed.source}"}
