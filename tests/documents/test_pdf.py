import random

import pypdfium2
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from diagramnet.data.synth import generate
from diagramnet.documents.classifier.drawn import NEGATIVES
from diagramnet.documents.classifier.infer import diagram_chance
from diagramnet.documents.classifier.pen import Pen
from diagramnet.documents.classifier.plots import plot
from diagramnet.documents.pdf import page_figures, page_numbers
from diagramnet.runtime.errors import UserError
from diagramnet.workflow import build_workflow
from diagramnet.workflow.figure_reading import read_figure


def page(figure_levels, frame=False, paper="white", names=("", "", ""), dashed=False):
    """An A4 page of text, with a chain of three blocks at each of the heights."""
    sheet = Figure(figsize=(8.27, 11.69), facecolor=paper)
    axes = sheet.add_axes((0, 0, 1, 1), xlim=(0, 595), ylim=(842, 0), frame_on=False, xticks=[], yticks=[])
    for y in range(60, 800, 42):
        if all(not level - 30 < y < level + 70 for level in figure_levels):
            axes.text(
                60, y, "The loop filter sets the bandwidth of the synthesiser, as Figure 1 shows.", size=10
            )
    for level in figure_levels:
        axes.text(142, level + 23, "reference clock", ha="right", size=9)
        for x, name in zip((150, 250, 350), names, strict=True):
            axes.add_patch(Rectangle((x, level), 60, 40, fill=False))
            axes.text(x + 30, level + 20, name, ha="center", va="center", size=9)
        for x in (210, 310):
            axes.plot([x, x + 36], [level + 20] * 2, "k--" if dashed else "k", lw=1)
            axes.fill([x + 40, x + 33, x + 33], [level + 20, level + 17, level + 23], "k")
    if frame:
        axes.add_patch(Rectangle((20, 20), 555, 802, fill=False))
    return sheet


def save(path, *sheets):
    with rc_context({"pdf.fonttype": 42}), PdfPages(path) as pdf:
        for sheet in sheets:
            pdf.savefig(sheet)
    return path


def test_figures_are_cut_from_the_text_around_them_and_keep_their_labels(tmp_path):
    sheets = page([]), page([200, 600]), page([300], frame=True), page([300], paper="#b8c8e0", dashed=True)
    path = save(tmp_path / "paper.pdf", *sheets)
    figures = [page_figures(path, number) for number in page_numbers(path)]
    assert [len(found) for found in figures] == [0, 2, 1, 1]
    for figure in figures[1] + figures[2] + figures[3]:
        assert "".join(word.text for word in figure.words).split() == ["reference", "clock"]
        assert 0 < figure.words[0].box.x1 < 40 and figure.image.width > 5 * figure.image.height


@pytest.mark.parametrize("turned", [False, True])
def test_names_come_from_the_text_layer(tmp_path, turned):
    names = "Il1_O0\nfilter", "$G_1(s)z^{-1}$", r"$\dfrac{K}{s+2}$"
    path = save(tmp_path / "paper.pdf", page([300], names=names))
    if turned:  # The content lies on its side, on a cropped page that is shown upright.
        source = pypdfium2.PdfDocument(path)
        document = pypdfium2.PdfDocument.new()
        content = source.page_as_xobject(0, document).as_pageobject()
        content.transform(pypdfium2.PdfMatrix().rotate(90, ccw=True).translate(842, 0))
        sheet = document.new_page(842, 595)
        sheet.insert_obj(content)
        sheet.gen_content()
        sheet.set_rotation(90)
        sheet.set_cropbox(30, 20, 800, 580)
        document.save(path := tmp_path / "turned.pdf")
    [figure] = page_figures(path, 1)
    components = read_figure(build_workflow(threads=1), figure).diagram.components
    assert [component.text for component in components] == ["Il1_O0 filter", "G_1(s)z^−1", "K/(s+2)"]
    assert (components[0].name, components[2].gain) == ("Il1_O0 filter", "K/(s+2)")


def test_the_classifier_tells_new_diagrams_from_new_figures_of_other_kinds():
    rng = random.Random(1)
    others = [plot(Pen(rng)) for _ in range(3)]
    for draw in dict.fromkeys(NEGATIVES):
        pen = Pen(rng)
        draw(pen)
        others.append(pen.finished())
    assert (
        max(map(diagram_chance, others)) < 0.5 < min(diagram_chance(generate(seed)[0]) for seed in range(5))
    )


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-1.7\n1 0 obj")
    with pytest.raises(UserError, match=r"cut\.pdf: not a readable PDF"):
        page_numbers(tmp_path / "cut.pdf")
