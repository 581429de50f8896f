import base64
import gzip

import numpy as np
import pytest
from PIL import Image

from diagramnet.documents.kinds import page_figures
from diagramnet.runtime.errors import UserError
from diagramnet.workflow import build_workflow
from diagramnet.workflow.figure_reading import read_figure

BLOCKS = (
    '<path d="M30 40h140v70H30zM240 40h140v70H240zM170 75h60" '
    'fill="none" stroke="currentColor" stroke-width="2"/>'
    '<path d="M240 75l-13-6v12z" fill="currentColor"/><text x="100" y="80">Il1_O0 reg</text>'
)


def svg(body, settings='width="410" height="150"'):
    look = 'font-family="No Such Font" font-size="17" text-anchor="middle"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {settings} {look}>{body}</svg>'


@pytest.fixture
def draw(tmp_path):
    def figure(text):
        (tmp_path / "a.svg").write_text(text, "utf-8")
        return page_figures(tmp_path / "a.svg", None)[0]

    return figure


def is_blank(figure):
    return np.ptp(np.asarray(figure.image)) == 0


@pytest.mark.parametrize(
    ("label", "text"),
    [
        (
            '<g transform="translate(310 70)"><text>Two<tspan x="0" dy="20">lines</tspan></text></g>',
            "Two lines",
        ),
        (
            "<style>.a{fill:red}</style>"
            '<text class="a" x="310" y="80">G<tspan baseline-shift="sub">1</tspan>(s)</text>',
            "G_1(s)",
        ),
        (
            '<text x="310" y="68">K</text><path d="M285 74h50" stroke="black"/>'
            '<text x="310" y="94">s+2</text>',
            "K/(s+2)",
        ),
        ('<text x="310" y="80">Core</text><text x="256" y="60" font-size="11">clk</text>', "Core"),
        ('<text x="310" y="80">Shown</text><text x="310" y="100" display="none">Hidden</text>', "Shown"),
        (
            '<foreignObject x="250" y="60" width="120" height="24">'
            '<p xmlns="http://www.w3.org/1999/xhtml">From <b>HTML</b></p></foreignObject>',
            "From HTML",
        ),
    ],
)
def test_text_comes_from_the_file(draw, label, text):
    diagram = read_figure(build_workflow(threads=1), draw(svg(BLOCKS + label))).diagram
    assert [component.text for component in diagram.components] == ["Il1_O0 reg", text]
    assert [(edge.source, edge.target) for edge in diagram.edges] == [(0, 1)]


@pytest.mark.parametrize(
    "settings",
    [
        'viewBox="0 0 410 150" width="100%"',
        'width="307.5pt" height="112.5pt"',
        'viewBox="0 0 410 150" width="1e9"',
    ],
)
def test_any_stated_size_gives_a_moderate_picture(draw, settings):
    image = draw(svg(BLOCKS, settings)).image
    assert 1400 <= image.width <= 3000 and image.width / image.height == pytest.approx(410 / 150, rel=0.01)


def test_files_as_other_programs_write_them(draw, tmp_path):
    clean = draw(svg(BLOCKS))
    (tmp_path / "a.svgz").write_bytes(gzip.compress(svg(BLOCKS).encode()))
    namespace = "http://www.w3.org/2000/svg"
    for figure in (
        page_figures(tmp_path / "a.svgz", None)[0],
        draw(f'<!DOCTYPE svg [<!ENTITY ns "{namespace}">]>' + svg(BLOCKS).replace(namespace, "&ns;")),
        draw(svg(BLOCKS).replace(f'xmlns="{namespace}"', "")),
        draw(svg(BLOCKS.replace("currentColor", "light-dark(rgb(0, 0, 0), var(--ink, #fff))"))),
    ):
        assert figure == clean
    assert len(draw(svg(BLOCKS, "")).words) == 2


def test_no_other_file_is_opened(draw, tmp_path):
    Image.new("RGB", (9, 9), "red").save(tmp_path / "private.png")
    (tmp_path / "private.txt").write_text("secret")
    linked = f'<image href="{tmp_path / "private.png"}" width="99" height="99"/>'
    figure = draw(svg(linked))
    assert is_blank(figure) and "not opened" in figure.notes[0]
    inner = base64.b64encode(svg(linked).encode()).decode()
    assert is_blank(draw(svg(f'<image href="data:image/svg+xml;base64,{inner}" width="99" height="99"/>')))
    with pytest.raises(UserError, match="not readable XML"):
        draw(
            f'<!DOCTYPE svg [<!ENTITY a SYSTEM "{tmp_path / "private.txt"}">]>'
            + svg('<text y="20">&a;</text>')
        )


def test_an_embedded_picture_is_drawn(draw, tmp_path):
    Image.new("RGB", (9, 9), "red").save(tmp_path / "red.png")
    data = base64.encodebytes((tmp_path / "red.png").read_bytes()).decode()
    figure = draw(svg(f'<image href="data:image/png;base64,{data}" width="99" height="99"/>'))
    assert figure.image.getpixel((50, 50)) == (255, 0, 0)


def test_what_expands_hugely_is_refused(draw):
    uses = "".join(f'<g id="g{level + 1}">' + f'<use href="#g{level}"/>' * 10 + "</g>" for level in range(9))
    with pytest.raises(UserError, match="over the limit"):
        draw(svg('<rect id="g0" width="9" height="9"/>' + uses))
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    with pytest.raises(UserError, match="not readable XML"):
        draw(f'<!DOCTYPE svg [<!ENTITY e0 "text">{entities}]>' + svg("<text>&e9;</text>"))
