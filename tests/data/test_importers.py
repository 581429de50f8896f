import json

import pytest
from PIL import Image

from diagramnet.cli.main import main
from diagramnet.data.importers import read_coco, read_labelme, read_yolo
from diagramnet.data.splits import read_split
from diagramnet.runtime.errors import UserError

EXPECTED = [("gnd1", (20, 10, 60, 30)), ("nmos", (120, 10, 140, 30)), ("gnd2", (20, 60, 40, 80))]


def put(path, content=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        Image.new("RGB", (200, 100), "white").save(path)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def found(examples):
    (example,) = examples
    return [(c.name, tuple(round(corner) for corner in c.box)) for c in example.diagram.components]


def labelme(**changes):
    shapes = [
        {"label": "gnd", "points": [[20, 60], [40, 70], [30, 80]], "shape_type": "polygon"},
        {"label": "gnd", "points": [[60, 30], [20, 10]], "shape_type": "rectangle"},
        {"label": "nmos", "points": [[130, 20], [136, 28]], "shape_type": "circle"},
        {"label": "wire", "points": [[0, 0], [9, 9]], "shape_type": "line"},
    ]
    return {"shapes": shapes, "imagePath": "old name.jpg", "imageWidth": 200, "imageHeight": 100} | changes


def test_labelme_finds_its_image_by_name_or_by_path(tmp_path):
    put(tmp_path / "one" / "a.PNG")
    put(tmp_path / "one" / "a.json", labelme())
    put(tmp_path / "two" / "b.json", labelme(imagePath="..\\one\\a.PNG"))
    assert found(read_labelme(tmp_path / "one")) == found(read_labelme(tmp_path / "two")) == EXPECTED


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"imageWidth": 400}, "made for a 400×100 image"),
        ({"shapes": [{"label": "x", "points": [[0, 0], [900, 9]]}]}, r"shapes\[0\].points.*outside"),
        ({"shapes": None}, "shapes: Field required"),
    ],
)
def test_faulty_labelme(tmp_path, changes, message):
    put(tmp_path / "a.png")
    put(tmp_path / "a.json", labelme(**changes))
    with pytest.raises(UserError, match=f"a.json: .*{message}"):
        read_labelme(tmp_path)


YOLO = "0 0.2 0.2 0.2 0.2\r\n\r\n1 0.65 0.2 0.1 0.2 0.93\r\n0 0.1 0.6 0.2 0.7 0.15 0.8\r\n"


@pytest.mark.parametrize(
    ("image", "label", "classes", "names"),
    [
        ("a.png", "a.txt", "classes.txt", "gnd\nnmos\n"),
        ("images/val/a.png", "labels/val/a.txt", "data.yaml", "names:\n  0: gnd\n  1: nmos\n"),
        ("val/images/a.png", "val/labels/a.txt", "data.yaml", "names: [gnd, nmos]"),
    ],
)
def test_yolo_layouts(tmp_path, image, label, classes, names):
    put(tmp_path / label, YOLO)
    put(tmp_path / classes, names)
    home = put(tmp_path / image).parent
    assert found(read_yolo(home)) == found(read_yolo(tmp_path)) == EXPECTED


def test_yolo_refuses_no_labels_pixels_and_merged_splits(tmp_path):
    put(tmp_path / "images/train/a.png")
    with pytest.raises(UserError, match="no YOLO labels"):
        read_yolo(tmp_path)
    put(tmp_path / "labels/train/a.txt", "0 40 20 40 20")
    with pytest.raises(UserError, match=r"a\.txt: line 1: .* from 0 to 1"):
        read_yolo(tmp_path)
    put(tmp_path / "images/val/b.png")
    with pytest.raises(UserError, match="import each as its own split"):
        read_yolo(tmp_path)


def test_coco(tmp_path):
    rows = [(1, [20, 10, 40, 20]), (2, [120, 10, 20, 20]), (1, [20, 60, 20, 20])]
    content = {
        "images": [{"id": 7, "file_name": "a.png", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "gnd"}, {"id": 2, "name": "nmos"}],
        "annotations": [{"image_id": "7", "category_id": category, "bbox": box} for category, box in rows],
    }
    path = put(tmp_path / "coco.json", content)
    with pytest.raises(UserError, match=r"images\[0\].file_name"):
        read_coco(path)
    assert found(read_coco(path, put(tmp_path / "pictures" / "a.png").parent)) == EXPECTED
    with pytest.raises(UserError, match=r"annotations\[1\]"):
        read_coco(put(path, content | {"categories": content["categories"][:1]}))


def test_real_labelme(shared):
    examples = read_labelme(shared / "data" / "ams" / "adapt")
    assert len(examples) == 60
    assert all(example.diagram.components for example in examples)


def test_the_command_keeps_existing_labels_and_other_pictures(tmp_path, capsys):
    put(tmp_path / "in/a.png")
    put(tmp_path / "in/a.json", labelme())
    command = ["import", "labelme", str(tmp_path / "in"), "--out", str(tmp_path / "out")]
    assert main(command) == 0
    put(tmp_path / "in/a.json", labelme(shapes=[]))
    assert main(command) == 0
    assert found(read_split(tmp_path / "out")) == EXPECTED
    Image.new("RGB", (200, 100), "red").save(tmp_path / "in/a.png")
    assert main(command) == 2
    assert "is another picture" in capsys.readouterr().err
