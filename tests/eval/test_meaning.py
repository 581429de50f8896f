import json
import runpy
from dataclasses import replace
from random import Random

import pytest

from diagramnet.analysis.transfer import transfer_functions
from diagramnet.cli.main import main
from diagramnet.data.diagram import Box, Component, Diagram, Edge, Port
from diagramnet.data.native import write_native
from diagramnet.data.order import reindex
from diagramnet.data.readings import read_readings
from diagramnet.eval.equivalence import plain_text, same_value, sample_value
from diagramnet.eval.folders import score_files
from diagramnet.eval.score import score_diagrams
from diagramnet.runtime.atomic import write_json
from diagramnet.runtime.errors import UserError

SUM = Component("Sum", Box(0, 0, 20, 20), kind="sum")
PLANT = Component("P", Box(40, 0, 80, 20), kind="block", text="K/(s+2)", caption="Plant", gain="K/(s+2)")
LOOP = Diagram(
    (SUM, PLANT), (Edge(0, 1), Edge(1, 0, sign=-1)), ports=(Port("R(s)", "in", 0), Port("C(s)", "out", 1))
)


def shares(prediction, label=LOOP):
    meaning = score_diagrams({"a": label}, {"a": prediction}).summary()["meaning"]
    return {measure: row["share"] for measure, row in meaning.items()}


def with_plant(**changes):
    return replace(LOOP, components=(SUM, replace(PLANT, **changes)))


@pytest.mark.parametrize(
    ("prediction", "changed"),
    [
        (reindex(with_plant(text="(k) / (s + 2)", gain="2*K/(4+2*s)"), [1, 0]), {}),
        (with_plant(text="K/s+2", gain="K/s+2"), {"text": 0, "gain": 0, "solved": 0, "solved_wrongly": 1}),
        (with_plant(kind="product", caption=""), {"kind": 0.5, "caption": 0, "solved": 0}),
        (replace(LOOP, edges=(Edge(0, 1), Edge(1, 0))), {"minus": 0, "solved": 0, "solved_wrongly": 1}),
        (replace(LOOP, ports=(Port("R(s)", "in", 0), Port("Y", "out", 1))), {"port_names": 0.5}),
        (replace(LOOP, ports=LOOP.ports[:1]), {"ports": 2 / 3, "port_names": 2 / 3, "solved": 0}),
    ],
)
def test_each_mistake_lowers_its_own_measures(prediction, changed):
    perfect = shares(LOOP)
    assert perfect == dict.fromkeys(perfect, 1) | {"solved_wrongly": 0}
    assert shares(prediction) == perfect | changed


def test_a_parallel_wire_keeps_its_sign():
    label = replace(LOOP, edges=(*LOOP.edges, Edge(1, 0)))
    assert shares(label, label)["minus"] == 1


def test_a_label_without_readings_gives_no_measures():
    bare = Diagram((Component("P", PLANT.box),))
    assert score_diagrams({"a": bare}, {"a": LOOP}).summary()["meaning"] is None


def test_spellings_that_do_not_count():
    assert plain_text("(K_p · z^(−1)) / (s)") == plain_text("kpz^-1/(s)") != plain_text("kpz^-1/s")
    assert same_value(sample_value("1/(RC*s+K_p)"), sample_value("1/(Kp+s*C*R)"))
    assert not same_value(sample_value("9**9**9**9"), sample_value("9**9**9**9"))


@pytest.mark.parametrize("has_labels", [True, False])
def test_the_command_takes_readings_and_a_stored_solution(tmp_path, capsys, has_labels):
    (tmp_path / "val").mkdir()
    if has_labels:
        write_native(tmp_path / "val/jsons/a.json", Diagram((Component("P", PLANT.box),)))
    block = {"id": "P", "box": PLANT.box, "kind": "block", "text": "K/(s+2)", "gain": "K/(s+2)"}
    ports = [{"name": "", "direction": direction, "component": "P"} for direction in ("in", "out")]
    line = {"stem": "a", "linear": True, "components": [block], "edges": [], "ports": ports}
    (tmp_path / "val/readings.jsonl").write_text(json.dumps(line))
    write_native(tmp_path / "out/a.json", Diagram((replace(PLANT, gain="K"),)))
    write_json(tmp_path / "out/a.solve.json", [{"input": "u", "output": "y", "expression": "K/(2+s)"}])
    assert main(["score", str(tmp_path / "val"), str(tmp_path / "out")]) == 0
    printed = capsys.readouterr()
    assert not printed.err
    for row in ("Text            1.0000  (of 1)", "Gains           0.0000", "Solved          1.0000"):
        assert row in printed.out


def misread(diagram, random):
    def sometimes(item, **changes):
        return replace(item, **{key: value for key, value in changes.items() if random.random() < 0.07})

    components = [
        sometimes(c, text=c.text.upper()[1:], caption="x", kind="block", gain="K_1", box=c.box.moved(40, 0))
        for c in diagram.components
    ]
    edges = [sometimes(edge, sign=-edge.sign, source=0) for edge in diagram.edges]
    ports = [sometimes(port, name="u", sign=-1, component=0) for port in diagram.ports]
    return replace(diagram, components=tuple(components), edges=tuple(edges), ports=tuple(ports), size=None)


@pytest.mark.parametrize("split", ["linear", "wild", "val"])
def test_matches_the_reference_script(shared, tmp_path, split):
    folder = shared / "data" / split
    random = Random(0)
    for reading in read_readings(folder, pictures=False):
        prediction = misread(reading.diagram, random)
        write_native(tmp_path / f"{reading.name}.json", prediction)
        try:
            rows = (
                [function.row() for function in transfer_functions(prediction)] if reading.is_linear else []
            )
        except UserError:
            rows = []
        write_json(tmp_path / f"{reading.name}.solve.json", rows)
    lines = [json.loads(line) for line in (folder / "readings.jsonl").read_text("utf-8").splitlines()]
    for line in lines:  # No graph of ours can hold a wire from a component to itself.
        line["edges"] = [edge for edge in line["edges"] if edge["source"] != edge["target"]]
    expected = runpy.run_path(shared / "scoring/meaning.py")["score"](lines, tmp_path)
    meaning = score_files(folder, tmp_path).summary()["meaning"]
    assert {key: pytest.approx((row["share"], row["count"])) for key, row in meaning.items()} == expected
    assert 0.5 < meaning["text"]["share"] < 1
