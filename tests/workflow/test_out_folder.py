from pathlib import Path

import pytest

from diagramnet.runtime.errors import UserError
from diagramnet.workflow.out_folder import OutFolder, sources_of
from diagramnet.workflow.sources import Source, Stems


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def source(name, content="drawing", page=None):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content)
    return Source(Path(name), page)


def run(sources, content="graph", suffixes=(".json",), overwrite=False, whole=True):
    """Each result says where it came from. Returns the messages about stale files."""
    out = OutFolder(Path("out"), sources, overwrite)
    for each in sources:
        out.write(each, out.take_stem(each), dict.fromkeys(suffixes, f"{content} of {each}".encode()))
    return "\n".join(out.remove_stale(sources, [each.path for each in sources if whole]))


def results():
    return {file.name: file.read_text() for file in Path("out").iterdir()}


def test_our_own_results_are_refreshed():
    for content in "first", "second", "third":
        assert not run([source("pll.png")], content)
    assert results() == {"pll.json": "third of pll.png"}


def test_an_edited_result_is_kept_until_asked():
    run([source("pll.png")])
    Path("out/pll.json").write_text("corrected")
    with pytest.raises(UserError, match="--overwrite"):
        run([source("pll.png")], suffixes=(".dot", ".json"))
    assert results() == {"pll.json": "corrected"}
    run([source("pll.png")], overwrite=True)
    assert results() == {"pll.json": "graph of pll.png"}


def test_a_result_is_replaced_only_from_its_own_input_or_its_own_graph():
    run([source("pll.png")], suffixes=(".dot", ".json"))
    other = source("a/pll.json")
    with pytest.raises(UserError, match="is kept"):
        OutFolder(Path("out"), [other]).write(other, "pll", {".dot": b"another"})
    own = Source(Path("out/pll.json"))
    OutFolder(Path("out"), [own]).write(own, "pll", {".dot": b"converted"})
    assert results()["pll.dot"] == "converted"


def test_an_input_is_never_replaced():
    with pytest.raises(UserError, match="is an input"):
        run([source("out/pll.drawio")], suffixes=[".drawio"], overwrite=True)
    assert results() == {"pll.drawio": "drawing"}


def test_each_input_keeps_its_name_in_any_order_of_runs():
    first, second = source("a/pll.png"), source("b/PLL.png")
    for sources in [second], [first, second], [first], [second, first]:
        run(sources)
    assert results() == {"PLL.json": "graph of b/PLL.png", "pll-2.json": "graph of a/pll.png"}
    assert sources_of(Path("out"))["pll-2"] == first.path.resolve()


@pytest.mark.parametrize(("name", "content"), [("b/pll.png", "drawing"), ("a/pll.jpg", "saved again")])
def test_a_moved_or_converted_input_replaces_its_result(name, content):
    run([source("a/pll.png")])
    Path("a/pll.png").unlink()
    assert not run([source(name, content)])
    assert results() == {"pll.json": f"graph of {name}"}


def test_the_result_of_a_vanished_input_is_named_and_kept():
    run([source("a/pll.png")])
    Path("a/pll.png").unlink()
    assert "inputs are gone: pll.json" in run([source("b/pll.png", "another drawing")])
    assert sorted(results()) == ["pll-2.json", "pll.json"]


def test_results_of_lost_pages_are_removed_unless_edited():
    run([source("a.pdf", "draft", page) for page in (1, 2, 3)])
    Path("out/a-p3.json").write_text("corrected")
    messages = run([source("a.pdf", "final", 1)])
    assert sorted(results()) == ["a-p1.json", "a-p3.json"]
    assert "a-p2.json, which was stale" in messages and "a-p3.json is stale" in messages


def test_other_formats_and_pages_last_as_long_as_the_input_is_the_same():
    run([source("a.pdf", page=1)])
    assert not run([source("a.pdf", page=2)], whole=False)
    assert not run([source("a.pdf", page=2)], suffixes=[".dot"], whole=False)
    assert sorted(results()) == ["a-p1.json", "a-p2.dot", "a-p2.json"]
    assert "a-p1.json is stale" in run([source("a.pdf", "changed", 2)], whole=False)
    assert sorted(results()) == ["a-p1.json", "a-p2.json"]


def test_long_names_are_shortened_and_stay_apart():
    for _ in range(2):
        run([source(f"{'图' * 82}{end}.png") for end in "ab"], suffixes=[".json", ".graphml.xml"])
    assert len(results()) == 4 and f"{'图' * 82}a.json" in results()


def test_stems_never_collide_and_never_take_another_inputs():
    sources = [Source(Path(name)) for name in ("a/pll.png", "b/PLL.jpg", "pll-2.png", "pll.tif")]
    stems = Stems(sources)
    assert [stems.take(source.stem) for source in sources] == ["pll", "PLL-3", "pll-2", "pll-4"]
