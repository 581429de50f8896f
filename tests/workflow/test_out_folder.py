from pathlib import Path

import pytest

from diagramnet.runtime.errors import UserError
from diagramnet.workflow.out_folder import OutFolder
from diagramnet.workflow.sources import Source, Stems

PICTURE = Path("a/pll.png")


def test_our_own_results_are_refreshed(tmp_path):
    for content in b"first", b"second", b"third":
        OutFolder(tmp_path).write(PICTURE, {"pll.json": content})
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"pll.json": b"third"}


def test_an_edited_result_is_kept_until_asked(tmp_path):
    OutFolder(tmp_path).write(PICTURE, {"pll.json": b"ours"})
    (tmp_path / "pll.json").write_bytes(b"corrected")
    with pytest.raises(UserError, match="--overwrite"):
        OutFolder(tmp_path).write(PICTURE, {"pll.dot": b"new", "pll.json": b"new"})
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"pll.json": b"corrected"}
    OutFolder(tmp_path, overwrite=True).write(PICTURE, {"pll.json": b"new"})
    assert (tmp_path / "pll.json").read_bytes() == b"new"


def test_the_result_of_another_picture_is_kept(tmp_path):
    OutFolder(tmp_path).write(PICTURE, {"pll.json": b"one"})
    with pytest.raises(UserError, match="is kept"):
        OutFolder(tmp_path).write(Path("b/pll.png"), {"pll.json": b"another"})


def test_stems_never_collide_and_never_take_another_inputs():
    sources = [Source(Path(name)) for name in ("a/pll.png", "b/PLL.jpg", "pll-2.png", "pll.tif")]
    stems = Stems(sources)
    assert [stems.take(source.stem) for source in sources] == ["pll", "PLL-3", "pll-2", "pll-4"]
