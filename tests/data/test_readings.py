import json

import pytest
from PIL import Image

from diagramnet.data.diagram import Edge, Port
from diagramnet.data.readings import read_readings
from diagramnet.runtime.errors import UserError

LINE = {
    "stem": "loop",
    "linear": True,
    "components": [
        {"id": "C1", "box": [0, 0, 9, 9], "kind": "sum"},
        {"id": "C2", "box": [20, 0, 39, 9], "kind": "block", "text": "G(s)", "gain": "G"},
    ],
    "edges": [
        {"source": "C1", "target": "C2"},
        {"source": "C2", "target": "C1", "sign": -1, "undirected": True},
    ],
    "ports": [{"name": "R", "direction": "in", "component": "C1"}],
    "signals": [{"name": "E", "source": "C1"}, {"name": "a", "source": "C2"}, {"name": "b", "source": "C2"}],
}


def split_with(folder, *lines):
    (folder / "images").mkdir()
    Image.new("L", (40, 20)).save(folder / "images" / "loop.png")
    (folder / "readings.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


def test_a_line_becomes_a_diagram(tmp_path):
    [reading] = read_readings(split_with(tmp_path, LINE))
    assert (reading.name, reading.image.name, reading.is_linear) == ("loop", "loop.png", True)
    assert reading.diagram.components[1].gain == "G"
    assert reading.diagram.edges == (Edge(0, 1, label="E"), Edge(1, 0, sign=-1))
    assert reading.diagram.ports == (Port("R", "in", 0),)
    assert reading.undirected == {(1, 0)}


def test_the_pictures_may_be_absent(tmp_path):
    [reading] = read_readings(split_with(tmp_path, LINE | {"stem": "other"}), pictures=False)
    assert (reading.name, reading.diagram.size) == ("other", None)


def test_an_error_names_the_line(tmp_path):
    with pytest.raises(UserError, match="line 2: stem: 'other' has no image"):
        read_readings(split_with(tmp_path, LINE, LINE | {"stem": "other"}))
