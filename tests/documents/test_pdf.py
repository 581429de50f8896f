import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from diagramnet.documents.pdf import page_figures, page_numbers
from diagramnet.runtime.errors import UserError


def page(figure_levels, frame=False):
    """An A4 page of text, with a chain of three blocks at each of the heights."""
    sheet = Figure(figsize=(8.27, 11.69))
    axes = sheet.add_axes((0, 0, 1, 1), xlim=(0, 595), ylim=(842, 0), frame_on=False, xticks=[], yticks=[])
    for y in range(60, 800, 14):
        if all(not level - 30 < y < level + 70 for level in figure_levels):
            axes.text(
                60, y, "The loop filter sets the bandwidth of the synthesiser, as Figure 1 shows.", size=10
            )
    for level in figure_levels:
        for x in (150, 250, 350):
            axes.add_patch(Rectangle((x, level), 60, 40, fill=False))
        for x in (210, 310):
            axes.plot([x + 2, x + 38], [level + 20] * 2, "k")
    if frame:
        axes.add_patch(Rectangle((20, 20), 555, 802, fill=False))
    return sheet


def test_figures_are_cut_from_the_text_around_them(tmp_path):
    path = tmp_path / "paper.pdf"
    with PdfPages(path) as pdf:
        for sheet in page([]), page([200, 600]), page([300], frame=True):
            pdf.savefig(sheet)
    figures = [page_figures(path, number) for number in page_numbers(path)]
    assert [len(found) for found in figures] == [0, 2, 1]
    for figure in figures[1] + figures[2]:
        assert figure.image.width / figure.image.height == pytest.approx((260 + 28) / (40 + 28), rel=0.1)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-1.7\n1 0 obj")
    with pytest.raises(UserError, match=r"cut\.pdf: not a readable PDF"):
        page_numbers(tmp_path / "cut.pdf")
