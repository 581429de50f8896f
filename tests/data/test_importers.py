import base64
import json
import os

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
        ({"shapes": [{"label": "x", "points": [[0, 0], [9, 9]], "shape_type": "ellipse"}]}, "'ellipse'"),
        ({"shapes": [{"label": "x", "points": [[0, 0], [9, 9]], "direction": 0.5}]}, "a turned"),
        ({"imageData": "AAAA", "imageWidth": 400}, "imageData: .*not a readable image"),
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


def yolo_row(folder, row, settings=""):
    put(folder / "a.png")
    put(folder / "a.txt", row)
    put(folder / "classes.txt", "gnd\nnmos\n")
    put(folder / "parts.yaml", f"names: [gnd, nmos]\n{settings}")
    return found(read_yolo(folder))


@pytest.mark.parametrize(
    ("row", "settings"),
    [
        ("1 0.4 0.3 0.5 0.4 0.4 0.5 0.3 0.4", ""),
        ("1 0.4 0.3 0.5 0.4 0.4 0.5 0.3 0.4 0.99", ""),
        ("1 0.3 0.3 0.4 0.3 0.5 0.4 0.4 0.5 0.3 0.5 0.05", ""),
        ("1 0.4 0.3 0.5 0.5 0.3 0.4", "task: segment"),
        ("1 0.4 0.4 0.2 0.2 0.35 0.4 0.45 0.4", "kpt_shape: [2, 2]"),
        ("1 0.4 0.4 0.2 0.2 0.35 0.4 2 0 0 0 0.8", "kpt_shape: [2, 3]"),
    ],
    ids=["oriented", "confidence", "polygon", "triangle", "pose", "visibility"],
)
def test_every_kind_of_yolo_row_gives_its_enclosing_box(tmp_path, row, settings):
    assert yolo_row(tmp_path, row, settings) == [("nmos", (60, 30, 100, 50))]


@pytest.mark.parametrize(
    ("row", "settings", "message"),
    [
        ("2 0.4 0.4 0.2 0.2", "", "class 2 is not among the 2"),
        ("-1 0.4 0.4 0.2 0.2", "", "a class of 0 or more"),
        ("1 0.4 0.4 -0.01 0.2", "", "covers no part"),
        ("1 0.4 0.4 0.2 nan", "", "from 0 to 1"),
        ("1 0.4 0.4 0.2 0.2 30", "", "from 0 to 1"),
        ("1 0.4 0.4 0.2 0.2 0.5", "task: obb", "not a row of the task"),
        ("1 0.4 0.4 0.2 0.2 0.35 0.4", "kpt_shape: [2, 2]", "kpt_shape"),
        ("1 0.4 0.4 0.2 0.2 0.35 0.4 0.45 0.4", "", "may be a polygon"),
        ("1 0.4 0.4 0.2 0.2 0.35 0.4 1 0.9 0.9 0", "", "may be a polygon"),
        ("1 0.4 0.4 0.2 0.2 0.9 1", "", "may be a polygon"),
    ],
)
def test_a_yolo_row_that_is_unclear_is_refused(tmp_path, row, settings, message):
    with pytest.raises(UserError, match=rf"a\.txt: line 2: .*{message}"):
        yolo_row(tmp_path, f"\n{row}", settings)


@pytest.mark.parametrize("label", ["RÉGUL.TXT", "re\u0301gul.txt", "régul.png.txt"])
def test_yolo_files_pair_as_on_windows_and_macos(tmp_path, label, caplog):
    put(tmp_path / "Images/régul.png")
    put(tmp_path / "Labels" / label, YOLO)
    put(tmp_path / "Labels/lost.txt", YOLO)
    put(tmp_path / "data.yaml", "names: [no, 007]")
    assert [name for name, _ in found(read_yolo(tmp_path))] == ["no1", "007", "no2"]
    assert "no image, left out: lost.txt" in caplog.text


def coco_box(folder, **fields):
    put(folder / "a.png")
    content = {
        "images": [{"id": 1, "file_name": "A.PNG"}],
        "categories": [{"id": 1, "name": "gnd"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [70, 40, 60, 20]} | fields],
    }
    [(_, box)] = found(read_coco(put(folder / "coco.json", content)))
    return box


@pytest.mark.parametrize(
    ("rotation", "box"), [(0, (70, 40, 130, 60)), ("270", (90, 20, 110, 80)), (-45, (72, 22, 128, 78))]
)
def test_a_turned_coco_box_is_enclosed(tmp_path, rotation, box):
    assert coco_box(tmp_path, attributes={"rotation": rotation}) == box


@pytest.mark.parametrize(
    "fields",
    [
        {"angle": 0.5},
        {"rotation": 30},
        {"attributes": {"rotation": "some"}},
        {"bbox": [100, 50, 60, 20, 30]},
        {"bbox": [0.3, 0.4, 0.3, 0.2]},
        {"bbox_mode": 0},
    ],
)
def test_a_coco_box_that_is_unclear_is_refused(tmp_path, fields):
    with pytest.raises(UserError, match=r"annotations\[0\]"):
        coco_box(tmp_path, **fields)


@pytest.mark.parametrize("form", ["a.png", "a.jpg"])
def test_labelme_takes_the_embedded_picture_where_no_file_fits(tmp_path, form):
    picture = put(tmp_path / form).read_bytes()
    for name in "ab":
        put(tmp_path / f"in/{name}.json", labelme(imageData=base64.encodebytes(picture).decode()))
    Image.new("RGB", (50, 50)).save(tmp_path / "in/b.png")
    for _ in range(2):
        assert main(["import", "labelme", str(tmp_path / "in"), "--out", str(tmp_path / "out")]) == 0
    first, second = read_split(tmp_path / "out")
    assert found([first]) == found([second]) == EXPECTED
    assert (first.image.name, second.image.read_bytes()) == (form, picture)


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


def test_a_name_that_is_not_utf_8_is_imported(tmp_path):
    name = os.fsdecode(b"r\xe9gul")
    put(tmp_path / f"in/{name}.png")
    put(tmp_path / f"in/{name}.txt", YOLO)
    assert main(["import", "yolo", str(tmp_path / "in"), "--out", str(tmp_path / "out")]) == 0
    assert [example.name for example in read_split(tmp_path / "out")] == [name]
