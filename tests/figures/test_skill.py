import pytest

from diagramnet.figures.skill import Edit, Skill, read_skill, unpack_skill
from diagramnet.runtime.errors import UserError

SKILL = Skill(files={"a.md": "one two two aaa", "b.md": "three"})


def edit(find, replace="", file="a.md"):
    return Edit(file=file, find=find, replace=replace)


def test_a_skill_is_identified_by_its_content_alone(figures, tmp_path):
    shipped = read_skill()
    assert len(shipped.files) == 9
    figures("skill", tmp_path / "copy")
    for path in (tmp_path / "copy").iterdir():
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "copy" / ".DS_Store").write_bytes(b"\xff\x00")
    assert read_skill(tmp_path / "copy").id == shipped.id
    assert "not empty" in figures("skill", tmp_path / "copy", status=2)


def test_edits_apply_in_order_and_make_a_new_skill():
    edited = SKILL.edited((edit("one", "first"), edit("first two", "1 2")))
    assert edited.files == {"a.md": "1 2 two aaa", "b.md": "three"}
    assert edited.id != SKILL.id == SKILL.edited(()).id


def test_the_limits_themselves_are_allowed():
    assert SKILL.edited((edit("one", "one"),) * 6).id == SKILL.id
    assert len(SKILL.edited((edit("three", "x" * 11_995, "b.md"),)).files["b.md"]) == 11_995


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([edit("two")], "more than once"),
        ([edit("aa")], "more than once"),
        ([edit("four")], "is not in"),
        ([edit("")], "is not in"),
        ([edit("one", file="../validator.py")], "has no file"),
        ([edit("one", "one")] * 7, "7 edits"),
        ([edit("one", "x" * 11_998)], "12,001 characters"),
    ],
)
def test_edits_that_break_a_rule(edits, message):
    with pytest.raises(UserError, match=message):
        SKILL.edited(tuple(edits))


def test_a_snapshot_cannot_write_outside_its_folder(tmp_path):
    with pytest.raises(UserError, match="outside"):
        unpack_skill(Skill(files={"a.md": "", "../b.md": ""}), tmp_path / "skill")
    assert not list(tmp_path.iterdir())
