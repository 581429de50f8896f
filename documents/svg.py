"""SVG: the picture that it draws, with its text. One that draw.io exported may hold its graph too."""

import base64
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote_to_bytes

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ..data.images import image_size, load_image
from ..runtime.errors import UserError
from . import drawio
from .figure import FIGURE_SIDE, Figure
from .limits import MAX_SVG_ELEMENTS, check_count
from .markup import GZIP, Element, inflate, local_name, parse_xml, read_xml
from .rendering import render_svg
from .svg_text import find_words, set_html_as_text

_NAMESPACE = "http://www.w3.org/2000/svg"
_PIXELS_PER_UNIT = {"pt": 4 / 3, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16}
_LONGEST_SIDE = 3000
_REFERENCE = re.compile(r"url\(\s*['\"]?#([^)'\"\s]+)")
# Colours that depend on the viewer, which resvg does not know. The first of the two is for light paper.
_COLOUR = r"(?:[^(),<>]|\((?:[^()<>]|\([^()<>]*\))*\))*"
_THEMED = re.compile(rf"light-dark\(({_COLOUR}),{_COLOUR}\)")
_VARIABLE = re.compile(rf"var\(\s*(--[\w-]+)\s*(?:,({_COLOUR}))?\)")


def page_numbers(path: Path) -> Sequence[int | None]:
    return drawio.embedded_page_numbers(read_xml(path).get("content"))


def page_figures(path: Path, page: int | None) -> list[Figure]:
    root = read_xml(path)
    return [drawio.embedded_figure(root.attrib.pop("content", None), page, lambda: draw(root))]


def draw(root: Element) -> Figure:
    if local_name(root) != "svg":
        raise UserError(f"not an SVG: it starts with <{local_name(root)}>")
    if root.tag == "svg":  # As cut out of a web page.
        root.set("xmlns", _NAMESPACE)
        root = parse_xml(etree.tostring(root))
    set_html_as_text(root)
    _check_size(root)
    notes = _seal(root)
    _set_size(root)
    image = load_image(render_svg(_text(root)))
    words = find_words(root, lambda marked: render_svg(_text(marked), text_rendering="optimize_speed"))
    return Figure(image, words=words, notes=notes)


def _text(root: Element) -> str:
    text = etree.tostring(root, encoding="unicode")
    variables = dict(re.findall(r"(--[\w-]+)\s*:\s*([^;}\"<>&]{1,80})", text))
    text = _VARIABLE.sub(lambda use: variables.get(use[1], use[2] or "none"), text)
    return _THEMED.sub(r"\1", text)


def _links(element: Element) -> list[str]:
    return [name for name in element.attrib if name.rpartition("}")[2] == "href"]


def _seal(root: Element) -> tuple[str, ...]:
    """Cut every link that leaves the file, and the filters, which are only shadows and can take hours."""
    linked_pictures = 0
    for element in list(root.iter()):
        if local_name(element) == "filter":
            element.getparent().remove(element)
        element.attrib.pop("filter", None)
        if "filter" in element.get("style", ""):
            element.set("style", re.sub(r"(?<![\w-])filter\s*:[^;]*", "", element.get("style")))
        if local_name(element) == "style" and element.text:
            element.text = re.sub(r"(?<![\w-])filter\s*:[^;}]*", "", element.text)
        for name in _links(element):
            link = element.get(name).strip()
            is_picture = local_name(element) in ("image", "feImage")
            if link.startswith("data:") and is_picture:
                element.set(name, _sealed_picture(link))
            elif is_picture or not link.startswith("#"):
                linked_pictures += local_name(element) in ("image", "use")
                del element.attrib[name]
    return (f"parts that lie in other files, which are not opened: {linked_pictures}",) * bool(
        linked_pictures
    )


def _sealed_picture(link: str) -> str:
    """An embedded picture, held to the same limits as a file. One that cannot be read is left out."""
    kind, _, data = link.partition(",")
    try:
        content = unquote_to_bytes(data)
        content = base64.b64decode(content + b"==") if "base64" in kind else content
        content = inflate(content, GZIP) if content.startswith(b"\x1f\x8b") else content
        if "svg" in kind or content.lstrip().startswith(b"<"):
            inner = parse_xml(content)
            _check_size(inner)
            _seal(inner)
            return "data:image/svg+xml;base64," + base64.b64encode(etree.tostring(inner)).decode()
        image_size(content)
        return f"{kind.removesuffix(';base64')};base64,{base64.b64encode(content).decode()}"
    except ValueError as error:
        if "over the limit" in str(error) and "sliver" not in str(error):
            raise
        return "data:,"


def _check_size(root: Element) -> None:
    """Count the elements as they are drawn: again for each use, and a marker at each corner of its line."""
    by_id = {element.get("id"): element for element in root.iter() if element.get("id")}
    open_elements: set[Element] = set()

    @cache
    def drawn(element: Element) -> int:
        if element in open_elements:
            return 0  # resvg cuts a loop too.
        open_elements.add(element)
        count = 1 + sum(map(drawn, element))
        links = [element.get(name).strip().removeprefix("#") for name in _links(element)]
        settings = " ".join(value for name, value in element.items() if name not in ("d", *_links(element)))
        links = links * (local_name(element) != "a") + _REFERENCE.findall(settings)
        corners = (
            len(element.get("d", element.get("points", "")).split()) if "marker-mid" in element.attrib else 1
        )
        count += corners * sum(drawn(by_id[link]) for link in links if link in by_id)
        check_count(count, MAX_SVG_ELEMENTS, "elements, with each use counted,")
        open_elements.remove(element)
        return count

    drawn(root)


def _set_size(root: Element) -> None:
    """Large enough for small text to be sharp, and never huge."""
    view = [
        float(number) for number in re.findall(r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?", root.get("viewBox", ""))
    ]
    width = _length(root.get("width"))
    height = _length(root.get("height"))
    if len(view) == 4 and min(view[2:]) > 0:
        width = width or view[2]
        height = width * view[3] / view[2]
    elif width and height:
        root.set("viewBox", f"0 0 {width} {height}")
    else:
        width, height = _drawn_size(root)
        root.set("viewBox", f"0 0 {width} {height}")
    longer = max(width, height)
    scale = min(max(1.5 * longer, FIGURE_SIDE), _LONGEST_SIDE) / longer
    root.set("width", str(max(round(width * scale), 1)))
    root.set("height", str(max(round(height * scale), 1)))


def _drawn_size(root: Element) -> tuple[float, float]:
    """For a file that states none, and leaves it to the browser's window."""
    reach = 10
    root.attrib.update({"viewBox": "0 0 10000 10000", "width": "1000", "height": "1000"})
    _, _, right, bottom = render_svg(_text(root)).getbbox() or (0, 0, 1, 1)
    return reach * (right + 2), reach * (bottom + 2)


def _length(text: str | None) -> float:
    """In pixels, or 0 for a percentage and for none."""
    match = re.fullmatch(r"\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*([a-z]*)\s*", text or "")
    return float(match[1]) * _PIXELS_PER_UNIT.get(match[2], 1) if match else 0
