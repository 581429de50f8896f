import json
import re
from dataclasses import replace

import numpy as np
import pytest
from fixtures.diagrams import LOOP, chain, diagrams
from hypothesis import given
from hypothesis import strategies as st

from diagramnet.data import schema
from diagramnet.data.contest import ContestFile, to_contest
from diagramnet.data.diagram import Box, Component, Diagram, Edge, Group, Port
from diagramnet.data.labels import read_diagram, read_questions
from diagramnet.data.native import NativeFile, to_native, write_native
from diagramnet.runtime.atomic import write_json
from diagramnet.runtime.errors import UserError

FORMS = [(to_contest, ContestFile), (to_native, NativeFile)]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "label.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    return save


def edited(content, route, value):
    """`content` with `value` at a dotted `route`."""
    *parents, last = [int(key) if key.isdigit() else key for key in route.split(".")]
    holder = content
    for key in parents:
        holder = holder[key]
    holder[last] = value
    return content


def test_native_file_keeps_everything(tmp_path):
    write_native(tmp_path / "a.json", LOOP)
    assert read_diagram(tmp_path / "a.json") == LOOP
    content = json.loads((tmp_path / "a.json").read_bytes())
    assert (content["version"], content["components"][0]["inputs"]) == (2, ["÷N"])


def test_native_file_keeps_what_the_diagram_says(saved):
    adder = Component("Sum", Box(0, 0, 9, 9), kind="sum", kind_confidence=0.9)
    plant = Component(
        "G",
        Box(20, 0, 29, 9),
        kind="block",
        text="G(s)",
        caption="Plant",
        gain="G",
        text_confidence=0.0,
        group="Rig",
    )
    diagram = Diagram(
        (adder, plant),
        (Edge(0, 1, label="E(s)"), Edge(1, 0, sign=-1, sign_confidence=0.7), Edge(1, 0)),
        ports=(Port("R(s)", "in", 0, -1, 0.9, 0.8, ((0, 1), (2, 3)), "model"), Port("", "out", 1)),
        groups=(Group("Rig", Box(15, 0, 40, 20)),),
    )
    assert read_diagram(saved(to_native(diagram))) == diagram
    assert read_diagram(saved(edited(to_native(diagram), "edges.1.sign", "-"))) == diagram
    assert to_contest(diagram)["task1"][1]["Connection"]["output"] == ["Sum"]


def test_version_1_has_no_parallel_wires(saved):
    content = to_native(replace(chain("AB"), edges=(Edge(0, 1), Edge(0, 1))))
    assert len(read_diagram(saved(content)).edges) == 2
    assert len(read_diagram(saved(edited(content, "version", 1))).edges) == 1


def test_version_1_stays_readable(saved):
    content = b"""{"format": "diagramnet", "version": 1, "size": [90, 40],
      "components": [{"name": "A", "box": [0, 0, 9, 9.5], "confidence": 0.5},
                     {"name": "B", "box": [20, 0, 29, 9]}],
      "edges": [{"source": "B", "target": "A", "route": [[20, 4], [9, 4]], "author": "person"}]}"""
    assert read_diagram(saved(content)) == Diagram(
        (Component("A", Box(0, 0, 9, 9.5), 0.5), Component("B", Box(20, 0, 29, 9))),
        (Edge(1, 0, None, ((20, 4), (9, 4)), "person"),),
        size=(90, 40),
    )


def test_contest_file_records_outputs_only_and_has_no_byte_order_mark(tmp_path):
    write_json(tmp_path / "a.json", to_contest(LOOP))
    content = json.loads((tmp_path / "a.json").read_text("utf-8"))
    assert content["task1"][2] == {
        "Component": "VCO",
        "Pos": [240, 20, 300, 60],
        "I_O": {"input": 0, "output": 1},
        "Connection": {"input": [], "output": ["÷N"]},
    }
    assert content["task2"][1] == {
        "type": "fill_in_the_blank",
        "question": LOOP.questions[1].text,
        "answer": "4",
    }
    assert read_diagram(tmp_path / "a.json").targets(3) == [0]


@pytest.mark.parametrize(("write", "model"), FORMS)
@given(diagram=diagrams())
def test_round_trip(write, model, diagram):
    assert model.model_validate(json.loads(json.dumps(write(diagram)))).to_diagram() == diagram


@pytest.mark.parametrize(("write", "model"), FORMS)
def test_whatever_a_model_found_is_written_readably(write, model):
    boxes = [Box(*np.float32([-3, 1.1, 20, 1.3])), Box(30, 0, 140, 9), Box(5, 20, 5, 20)]
    components = tuple(Component("Sum", box, np.float32(0.5)) for box in boxes)
    found = Diagram(components, (Edge(0, 0), Edge(0, 1), Edge(0, 1)), size=(100, 50))
    diagram = model.model_validate(json.loads(json.dumps(write(found)))).to_diagram()
    assert [component.name for component in diagram.components] == ["Sum1", "Sum2", "Sum3"]
    assert set(diagram.edges) == {Edge(0, 1)}


@pytest.mark.parametrize("write", [to_contest, to_native])
@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: re.sub(r'"\w+":', lambda key: key[0].upper(), text).encode(),
        lambda text: re.sub(r"(?<= )([\d.]+)(?=,?\n)", r'"\1"', text).encode(),
        lambda text: text.replace('"answer": "4"', '"answer": 4').encode(),
        lambda text: text.replace("multiple_choice", "Single choice").encode(),
        lambda text: re.sub(r"\[\s+20,\s+20,\s+80,\s+60\s+\]", '"(20, 20, 80, 60)"', text).encode(),
    ],
    ids=["bom", "utf-16", "crlf", "key case", "quoted numbers", "bare answer", "type", "box as text"],
)
def test_files_as_people_save_them(saved, write, retype):
    text = json.dumps(write(LOOP), ensure_ascii=False, indent=2)
    assert retype(text) != text.encode()
    assert read_diagram(saved(retype(text))) == read_diagram(saved(text.encode()))


def test_an_edge_may_be_listed_at_its_target(saved):
    content = edited(to_contest(chain("ABC")), "task1.0.Connection.input", ["C"])
    assert read_diagram(saved(content)).edges == (Edge(0, 1), Edge(1, 2), Edge(2, 0))


def test_questions_file(saved):
    path = saved({"task2": [{"question": "Which?", "options": {"A": "x", "B": "y"}, "answer": None}]})
    [question] = read_questions(path)
    assert (question.kind, question.options, question.answer) == ("multiple_choice", ("A. x", "B. y"), "")
    assert read_questions(saved(to_native(LOOP))) == LOOP.questions


@pytest.mark.parametrize(
    ("write", "route", "value", "message"),
    [
        (to_contest, "task1.1.Pos", [1, 2, 3], "task1[1].Pos: a box is four numbers"),
        (
            to_contest,
            "task1.1.Pos",
            [120, 20, 80, 40],
            "task1[1].Pos: [120, 20, 80, 40] is not x1, y1, x2, y2",
        ),
        (to_contest, "task1.1.Pos", [5, 5, 5, 9], "task1[1].Pos: [5, 5, 5, 9] covers no part"),
        (
            to_contest,
            "task1.1.Pos",
            [5, 5, 400, 9],
            "task1[1].Pos: [5, 5, 400, 9] reaches outside the 320×180",
        ),
        (to_contest, "task1.1.Pos.2", float("nan"), "task1[1].Pos[2]:"),
        (to_contest, "task1.1.Pos.2", "wide", "found 'wide'"),
        (to_contest, "task1.1.I_O", None, "task1[1].I_O: Field required"),
        (to_contest, "task1.0.Connection.output", ["LPF"], "task1[0].Connection.output: 'LPF' is not a"),
        (to_contest, "task1.0.Connection.output", ["PFD"], "task1[0].Connection.output: a component cannot"),
        (to_contest, "task1.2.Component", "PFD", "task1[2].Component: 'PFD' names two"),
        (to_contest, "task1", None, "task1: missing"),
        (to_contest, "task2.0.type", "essay", "task2[0].type:"),
        (to_native, "version", 3, "version: format version 3 needs a newer release"),
        (to_native, "edges.0.sign", 2, "edges[0].sign: Input should be 1 or -1"),
        (to_native, "components.0.kind", "adder", "components[0].kind:"),
        (to_native, "ports", [{"direction": "in", "component": "LPF"}], "ports[0].component: 'LPF' is not"),
        (to_native, "size", [640, 360], "size: made for a 640×360 image"),
        (to_native, "edges.0.target", "LPF", "edges[0].target: 'LPF' is not a"),
        (to_native, "edges.0.confidence", 98, "edges[0].confidence:"),
        (to_native, "components.0.outputs", ["VCO"], "components[0].outputs: `edges` gives ['Loop filter']"),
    ],
)
def test_errors_name_the_file_and_field(saved, write, route, value, message):
    path = saved(edited(write(LOOP), route, value))
    with pytest.raises(UserError, match=f"^{re.escape(str(path))}: .*{re.escape(message)}"):
        read_diagram(path, LOOP.size)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b'{"task1": [\n{', "line 2"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "should be a JSON object"),
        (b'{"shapes": []}', 'neither "task1" nor "task2"'),
        ('{"task2": [{"question": "滤波器"}]}'.encode("gbk"), "save it as UTF-8"),
    ],
    ids=["empty", "cut off", "deep", "list", "other JSON", "GBK"],
)
def test_files_that_are_no_labels(saved, content, message):
    with pytest.raises(UserError, match=message):
        read_diagram(saved(content))


def test_a_slight_overhang_is_clipped(saved):
    diagram = replace(chain("A"), components=(Component("A", Box(-1, 5, 101, 20)),))
    assert read_diagram(saved(to_contest(diagram)), (100, 50)).boxes == [Box(0, 5, 100, 20)]


def test_limits(saved):
    rows = to_contest(chain("A"))["task1"] * (schema.MAX_COMPONENTS + 1)
    with pytest.raises(UserError, match="at most 5000"):
        read_diagram(path := saved({"task1": rows}))
    with path.open("wb") as file:
        file.truncate(2 * schema.MAX_JSON_BYTES)
    with pytest.raises(UserError, match="100 MB is over the limit of 50 MB"):
        read_diagram(path)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)
PLACES = [
    *(
        (FORMS[0], f"task1{rest}")
        for rest in ("", ".0", ".0.Pos", ".0.Pos.1", ".0.I_O", ".0.Connection.output")
    ),
    *((FORMS[0], f"task2.0.{key}") for key in ("type", "options", "answer")),
    *((FORMS[1], key) for key in ("format", "size", "edges.0", "edges.0.route", "components.0.author")),
]


@given(st.sampled_from(PLACES), JSON)
def test_any_value_is_read_or_refused_by_name(place, value):
    (write, model), route = place
    try:
        with schema.naming_file("a.json"):
            diagram = model.model_validate(edited(write(LOOP), route, value)).to_diagram()
    except UserError as error:
        assert str(error).startswith("a.json: ")
    else:
        assert all(box.width > 0 and box.height > 0 for box in diagram.boxes)
