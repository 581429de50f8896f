"""`recognize` and `annotate` on folders as people have them."""

import os
from pathlib import Path

import pytest
from fixtures.drawings import chain
from PIL import Image

from diagramnet.cli.main import main
from diagramnet.data.labels import read_diagram
from diagramnet.workflow import Workflow


def save_pages(path, *sizes):
    first, *others = map(chain, sizes)
    first.save(path, save_all=True, append_images=others, title="")


def blocks_in(folder):
    return {
        path.stem: len(read_diagram(path).components)
        for path in Path(folder).rglob("*.json")
        if path.parent.name != "notes"
    }


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()

    def call(*arguments):
        status = main([*arguments, "--no-names", "--threads", "1"])
        return status, capsys.readouterr().err

    return call


both_commands = pytest.mark.parametrize("command", ["recognize", "annotate"])


@both_commands
def test_every_input_is_read_or_named(run, command):
    Path("elsewhere").mkdir()
    chain(2).save("elsewhere/linked.png")
    Path("in/more").symlink_to("../elsewhere")
    Path("elsewhere/back").symlink_to("../in")
    Path("in/gone.png").symlink_to("nowhere.png")
    os.mkfifo("in/pipe.png")
    chain(3).save("in/phone.heic")
    save_pages("in/scan.tif", 4, 5)
    save_pages("in/sheet.pdf", 3)
    Image.new("1", (3, 200_000)).save("in/sliver.png")
    Path("in/plan.vsdx").write_text("")
    Path("in/report.docx").write_text("")
    status, err = run(command, "in", "--out", "out")
    assert blocks_in("out") == {"linked": 2, "phone": 3, "scan": 4, "scan-p2": 5, "sheet-p1": 3}
    assert status == 1 and len([line for line in err.splitlines() if line.startswith("skipped")]) == 4
    for words in (
        "gone.png: No such",
        "pipe.png: not a regular",
        "is a sliver",
        "as PDF or SVG",
        "report.docx",
    ):
        assert words in err


@both_commands
@pytest.mark.parametrize("error", [RuntimeError("no\nway"), MemoryError()])
def test_whatever_one_picture_raises_the_rest_are_read(run, monkeypatch, command, error):
    def run_or_fail(workflow, image, *rest, run=Workflow.run):
        if image.width == chain(3).width:
            raise error
        return run(workflow, image, *rest)

    monkeypatch.setattr(Workflow, "run", run_or_fail)
    chain(3).save("in/a.png")
    chain(2).save("in/b.png")
    status, err = run(command, "in", "--out", "out")
    assert (status, blocks_in("out")) == (1, {"b": 2}) and "skipped in/a.png: " in err


@both_commands
def test_any_file_name_works(run, command):
    latin = os.fsdecode(b"r\xe9gul")
    save_pages(f"in/{latin}.pdf", 3)
    chain(2).save(f"in/{'m' * 251}.png")
    assert run(command, "in", "--out", "out")[0] == 0
    found = blocks_in("out")
    assert found[f"{latin}-p1"] == 3 and len(found) == 2


def test_our_outputs_are_never_inputs(run):
    save_pages("in/paper.pdf", 3, 4)
    flags = "--out", "in", "--overlay", "--format", "json,drawio"
    assert run("recognize", "in", *flags)[0] == 0
    save_pages("in/paper.pdf", 3)
    status, err = run("recognize", "in", *flags)
    assert status == 0 and "wrote 1 diagram " in err and not list(Path("in").glob("paper-p2*"))
    for _ in range(2):
        assert run("annotate", "in", "--out", "in/split")[0] == 0
        assert blocks_in("in/split") == {"paper-p1": 3}


@both_commands
def test_pages_are_chosen(run, command):
    save_pages("in/scan.tif", 2, 3, 4, 5)
    save_pages("in/short.pdf", 3)
    status, err = run(command, "in", "--out", "out", "--pages", "2,4-")
    assert (status, blocks_in("out")) == (1, {"scan-p2": 3, "scan-p4": 5})
    assert "short.pdf: --pages names none" in err


@pytest.mark.parametrize("pages", ["0", "5-3", "one", "", "1,,2"])
def test_bad_pages_are_refused(run, capsys, pages):
    with pytest.raises(SystemExit):
        run("recognize", "in", "--pages", pages)
    assert "is not a page or a range" in capsys.readouterr().err
