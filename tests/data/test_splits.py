import pytest
from fixtures.diagrams import LOOP, chain
from PIL import Image

from diagramnet.data.splits import check_split, read_split, write_example
from diagramnet.runtime.errors import UserError

PICTURE = Image.new("RGB", LOOP.size, "white")


def test_written_examples_are_read_back_in_either_form(tmp_path):
    native = write_example(tmp_path, "fig.1", PICTURE, LOOP)
    contest = write_example(tmp_path, "fig.2 [图]", native.image, LOOP, form="contest")
    for stray in ("images/.DS_Store", "images/Thumbs.db", "jsons/._fig.1.json"):
        (tmp_path / stray).write_bytes(b"\0")
    assert read_split(tmp_path) == [native, contest]
    assert native.diagram == LOOP
    assert (contest.diagram.boxes, contest.diagram.size) == (LOOP.boxes, LOOP.size)


def test_every_fault_is_listed(tmp_path):
    for name in "abcde":
        write_example(tmp_path, name, PICTURE, LOOP, form="contest")
    (tmp_path / "images/b.png").unlink()
    (tmp_path / "jsons/c.json").unlink()
    (tmp_path / "images/d.png").write_text("not a picture")
    PICTURE.resize((160, 90)).save(tmp_path / "images/e.png")
    examples, faults = check_split(tmp_path)
    assert [example.name for example in examples] == ["a"]
    causes = ["b.json: has no image", "c.png: has no label", "d.png: not a readable", "e.json: task1[1].Pos"]
    assert all(cause in fault for cause, fault in zip(causes, faults, strict=True))
    with pytest.raises(UserError, match=r"(?s)b\.json.*e\.json"):
        read_split(tmp_path)


def test_a_missing_folder_and_two_images_of_one_name(tmp_path):
    with pytest.raises(UserError, match="images: no such folder"):
        read_split(tmp_path)
    write_example(tmp_path, "a", PICTURE, LOOP)
    PICTURE.save(tmp_path / "images/a.jpg")
    with pytest.raises(UserError, match="have the same name"):
        read_split(tmp_path)


def test_labels_are_replaced_only_on_request(tmp_path):
    write_example(tmp_path, "a", PICTURE, LOOP)
    with pytest.raises(UserError, match="exists already"):
        write_example(tmp_path, "a", PICTURE, chain("A"))
    assert read_split(tmp_path)[0].diagram == LOOP
    write_example(tmp_path, "a", PICTURE, chain("A"), overwrite=True)
    assert len(read_split(tmp_path)[0].diagram.components) == 1


def test_an_unlabelled_picture_is_labelled_but_not_replaced(tmp_path):
    write_example(tmp_path, "a", PICTURE, LOOP)
    (tmp_path / "jsons/a.json").unlink()
    with pytest.raises(UserError, match=r"a\.png: exists already"):
        write_example(tmp_path, "a", Image.new("RGB", LOOP.size), LOOP)
    assert write_example(tmp_path, "a", PICTURE, LOOP) == read_split(tmp_path)[0]


def test_a_box_outside_the_picture_writes_nothing(tmp_path):
    for form in ("native", "contest"):
        with pytest.raises(UserError, match="reaches outside"):
            write_example(tmp_path, "a", PICTURE, chain("ABC"), form=form)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("split", "counts"),
    [("train", (1071, 10130, 11513)), ("val", (150, 1485, 1726)), ("public", (20, 164, 177))],
)
def test_real_data_loads(shared, split, counts):
    found = [example.diagram for example in read_split(shared / "data" / split)]
    assert (len(found), sum(len(d.components) for d in found), sum(len(d.edges) for d in found)) == counts
