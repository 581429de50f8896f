import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image

from diagramnet.figures.records import digest
from diagramnet.figures.source import MAX_BLOCK_CHARACTERS, MAX_PAPER_CHARACTERS, read_source
from diagramnet.runtime.errors import UserError


def test_blocks_have_pages_hashes_and_a_bounded_size(tmp_path):
    long = "This sentence is one of many. " * 60 + "x" * 1000
    (tmp_path / "paper.txt").write_text(f"First\nparagraph.\n\nSecond.\f{long}")
    blocks = read_source(tmp_path / "paper.txt").blocks
    assert [(b.id, b.page, b.text) for b in blocks[:2]] == [
        ("p1-b1", 1, "First paragraph."),
        ("p1-b2", 1, "Second."),
    ]
    assert blocks[2].id == "p2-b1" and blocks[2].text.endswith("many.")
    assert all(len(b.text) <= MAX_BLOCK_CHARACTERS and b.sha256 == digest(b.text) for b in blocks)
    assert "".join(b.text for b in blocks[2:]).replace(" ", "") == long.replace(" ", "")


def test_a_paper_saved_on_windows_is_the_same_paper(tmp_path, examples):
    text = (examples / "rap.txt").read_text()
    (tmp_path / "copy.TXT").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    original, copy = read_source(examples / "rap.txt"), read_source(tmp_path / "copy.TXT")
    assert (copy.blocks, copy.sha256) == (original.blocks, original.sha256)


def test_a_pdf_keeps_its_pages(tmp_path):
    with PdfPages(tmp_path / "paper.pdf") as pdf:
        for word in ("encoder", "decoder"):
            page = Figure()
            page.text(0.1, 0.5, f"The {word} reads its input.\n" * 6)
            pdf.savefig(page)
    blocks = read_source(tmp_path / "paper.pdf").blocks
    assert [(block.page, block.text.split()[1]) for block in blocks] == [(1, "encoder"), (2, "decoder")]


def test_a_scan_is_refused(tmp_path):
    Image.new("RGB", (200, 300), "grey").save(tmp_path / "scan.pdf")
    with pytest.raises(UserError, match="no text, as in a scan"):
        read_source(tmp_path / "scan.pdf")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF-1.7 cut short", "not a readable PDF"),
        ("a.txt", b" \n\n", "holds no text"),
        ("a.txt", b"x" * (MAX_PAPER_CHARACTERS + 1), "over 400,000 characters"),
    ],
    ids=["broken", "empty", "huge"],
)
def test_unusable_papers_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_source(tmp_path / name)
