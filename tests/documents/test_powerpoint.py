import io
import zipfile

import pptx
import pytest
from fixtures.drawings import chain, read_page
from pptx.enum.shapes import MSO_CONNECTOR, MSO_SHAPE

from diagramnet.data.images import encode_image
from diagramnet.documents.kinds import page_numbers
from diagramnet.runtime.errors import UserError


def emu(*pixels):
    return [9525 * length for length in pixels]


def block(shapes, text, x, y, form=MSO_SHAPE.RECTANGLE, size=(100, 50)):
    shape = shapes.add_shape(form, *emu(x, y, *size))
    shape.text = text
    return shape


def arrow(shapes, *ends, head="tailEnd", form=MSO_CONNECTOR.STRAIGHT):
    connector = shapes.add_connector(form, *emu(*ends))
    line = connector.line._get_or_add_ln()
    line.append(line.makeelement(line.tag.removesuffix("ln") + head, type="triangle"))
    return connector


@pytest.fixture
def deck(tmp_path):
    presentation = pptx.Presentation()
    slides = [presentation.slides.add_slide(presentation.slide_layouts[5]).shapes for _ in range(3)]
    slides[0].title.text = "Agenda"
    block(slides[0], "Welcome", 100, 200)

    shapes = slides[1]
    shapes.title.text = "Receiver"
    block(shapes, "Front end", 40, 160, size=(340, 120))
    first = block(shapes, "LNA", 60, 200)
    second = block(shapes, "Mixer", 260, 200)
    glued = arrow(shapes, 0, 0, 0, 0, form=MSO_CONNECTOR.ELBOW)
    glued.begin_connect(first, 3)
    glued.end_connect(second, 1)
    shapes.add_textbox(*emu(190, 200, 40, 24)).text = "rf"
    group = shapes.add_group_shape()
    block(group.shapes, "ADC", 0, 0, size=(50, 25))
    group.left, group.top, group.width, group.height = emu(460, 200, 100, 50)
    arrow(shapes, 458, 225, 362, 225, head="headEnd")
    block(shapes, "Clock", 460, 350)
    block(shapes, "", 495, 252, MSO_SHAPE.UP_ARROW, (30, 96))

    slides[2].add_picture(io.BytesIO(encode_image(chain(4))), *emu(50, 200, 320, 140)).crop_right = 0.5
    presentation.save(tmp_path / "deck.pptx")
    return tmp_path / "deck.pptx"


def test_shapes_and_connectors_give_the_graph(deck):
    assert list(page_numbers(deck)) == [1, 2, 3] and read_page(deck, 1) == []
    diagram = read_page(deck, 2)[0].diagram
    assert [(c.name, c.group) for c in diagram.components] == [
        ("LNA", "Front end"),
        ("Mixer", "Front end"),
        ("ADC", ""),
        ("Clock", ""),
    ]
    assert [(edge.source, edge.target, edge.label) for edge in diagram.edges] == [
        (0, 1, "rf"),
        (1, 2, ""),
        (3, 2, ""),
    ]
    assert diagram.boxes[2] == pytest.approx((460, 200, 560, 250))


def test_a_pasted_picture_is_read_as_the_slide_crops_it(deck):
    [figure] = read_page(deck, 3)
    assert figure.may_be_anything and figure.image.size == (320, 140)


def test_damaged_and_hugely_expanding_files_are_refused(deck, tmp_path):
    (tmp_path / "cut.pptx").write_bytes(deck.read_bytes()[:999])
    with pytest.raises(UserError, match=r"not a readable \.pptx"):
        page_numbers(tmp_path / "cut.pptx")
    with zipfile.ZipFile(deck, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("ppt/slides/slide9.xml", bytes(51_000_000))
    with pytest.raises(UserError, match="over the limit"):
        page_numbers(deck)
