"""Reads a whole diagram, given its components' boxes. The steps are in the order of `Reader.read`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import get_args

import numpy as np
from PIL import Image
from scipy.special import expit, softmax

from ..data.contrast import on_light_paper
from ..data.diagram import Box, Component, ComponentKind, Diagram, Port
from ..runtime.onnx import open_session
from ..tracer.infer import Tracer
from ..tracer.sheet import Sheet
from ..tracer.wiring import LooseWire, trace_wiring
from .crops import block_crop, label_crop
from .labels import Claim, Phrase, Role, claims, joined, settle
from .markup import FOREIGN, to_plain
from .names import gain_of, name_of
from .patches import kind_patch
from .phrases import find_phrases
from .ports import choose_ports, port_features
from .signs import inputs_of, sign_features
from .symbols import symbol_name
from .texts import Text, TextReader

SHIPPED_WEIGHTS = Path(__file__).parent / "weights"
OCR_VERSION = 3
"""Raised whenever the same picture may get other names, so that caches of names expire."""
KINDS: tuple[ComponentKind, ...] = get_args(ComponentKind)
NODES = ("sum", "product")


class Reader:
    """Each network loads when it is first needed, so that training can use those that it has finished."""

    def __init__(self, tracer: Tracer, weights: Path | None = None) -> None:
        self.tracer = tracer
        self.weights = weights or SHIPPED_WEIGHTS
        self._session = cache(lambda name: open_session(self.weights / f"{name}.onnx", threads=1))

    @cached_property
    def texts(self) -> TextReader:
        return TextReader(self.weights)

    def read(self, image: Image.Image, components: Sequence[Component]) -> Diagram:
        """The components keep their order. No name is empty, and several may be equal."""
        grey = on_light_paper(image)
        sheet = Sheet.of(grey, [component.box for component in components])
        edges, loose_wires = trace_wiring(self.tracer, sheet)
        phrases = self.skim(grey, find_phrases(sheet))
        diagram = Diagram(tuple(components), tuple(edges), size=image.size)
        diagram = self.with_kinds(grey, diagram, sheet.scale)
        diagram = replace(diagram, ports=self.ports(diagram, loose_wires, phrases, sheet.scale))
        diagram = self.with_signs(grey, diagram, sheet.scale)
        diagram = self.with_texts(grey, diagram)
        diagram = self.with_labels(grey, diagram, phrases)
        named = [
            replace(c, name=name_of(c) or symbol_name(grey, c.box), gain=gain_of(c))
            for c in diagram.components
        ]
        return replace(diagram, components=tuple(named))

    def skim(self, grey: np.ndarray, lines: Sequence[Box]) -> list[Phrase]:
        """A quick reading of the free text, which is enough to tell whose it is."""
        phrases = []
        for box in lines:
            [spelling] = self.texts.transcriber.look(label_crop(grey, box).pixels()).spell(beams=1)
            phrases.append(Phrase(box, to_plain(spelling.markup), spelling.log_probability))
        return phrases

    def with_kinds(self, grey: np.ndarray, diagram: Diagram, scale: float) -> Diagram:
        chances = self._classify("kinds", [kind_patch(grey, box, scale) for box in diagram.boxes])
        components = [
            replace(component, kind=KINDS[row.argmax()], kind_confidence=float(row.max()))
            for component, row in zip(diagram.components, chances, strict=True)
        ]
        return replace(diagram, components=tuple(components))

    def ports(
        self, diagram: Diagram, wires: Sequence[LooseWire], phrases: Sequence[Phrase], scale: float
    ) -> tuple[Port, ...]:
        if not wires:
            return ()
        return tuple(
            choose_ports(wires, self._score("ports", port_features(diagram, wires, phrases, scale)), scale)
        )

    def with_signs(self, grey: np.ndarray, diagram: Diagram, scale: float) -> Diagram:
        components = list(diagram.components)
        signs = {}
        for node, component in enumerate(diagram.components):
            wires = inputs_of(diagram, node)
            if component.kind not in NODES or not wires:
                continue
            features = sign_features(grey, component.box, wires, scale)
            minus_chances = (
                self._score("signs", np.vstack(list(features))).reshape(len(wires), -1).max(1).tolist()
            )
            # A crossed circle is a mixer in a radio and a sum in a control loop. Only a sum has a minus.
            if component.kind == "product":
                if max(minus_chances) <= (component.kind_confidence or 0):
                    continue
                components[node] = replace(component, kind="sum", kind_confidence=max(minus_chances))
            for wire, minus in zip(wires, minus_chances, strict=True):
                signs[wire] = {"sign": -1 if minus > 0.5 else 1, "sign_confidence": max(minus, 1 - minus)}
        return replace(
            diagram,
            components=tuple(components),
            edges=tuple(replace(edge, **signs.get(edge, {})) for edge in diagram.edges),
            ports=tuple(replace(port, **signs.get(port, {})) for port in diagram.ports),
        )

    def with_texts(self, grey: np.ndarray, diagram: Diagram) -> Diagram:
        components = []
        for component in diagram.components:
            if component.kind not in NODES:
                read = self.texts.read(block_crop(grey, component.box), may_be_empty(component))
                confidence = read.confidence if read.text else None
                component = replace(component, text=read.text, text_confidence=confidence)
            components.append(component)
        return replace(diagram, components=tuple(components))

    def with_labels(self, grey: np.ndarray, diagram: Diagram, phrases: Sequence[Phrase]) -> Diagram:
        found, features = claims(diagram, phrases)
        if not found:
            return diagram

        @cache
        def read(lines: tuple[int, ...], role: Role) -> Text:
            skimmed = joined(phrases, lines)
            # Nothing is computed from a signal's name, so it is not worth a second look.
            if role == Role.SIGNAL and FOREIGN not in skimmed.text:
                return Text(skimmed.text, float(np.exp(skimmed.log_probability)))
            return self.texts.read(label_crop(grey, skimmed.box))

        for claim, chance in settle(diagram, found, self._score("labels", features)):
            diagram = _with_label(diagram, claim, read(claim.lines, claim.role), chance)
        return diagram

    def _classify(self, network: str, patches: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """Each class's probability, averaged over the patch and the patch upside down."""
        pixels = np.array([pixels for pixels, _ in patches])
        facts = np.array([facts for _, facts in patches])
        feeds = [{"patches": view, "facts": facts} for view in (pixels, pixels[:, :, ::-1].copy())]
        logits = np.array([self._session(network).run(None, feed)[0] for feed in feeds])
        return softmax(logits.mean(0), axis=1)

    def _score(self, network: str, features: np.ndarray) -> np.ndarray:
        return expit(np.asarray(self._session(network).run(None, {"features": features})[0]))


def may_be_empty(component: Component) -> bool:
    """A box that holds no text is nearly always a symbol."""
    return component.kind != "block" or (component.kind_confidence or 1) < 0.7


def read_names(image: Image.Image, boxes: Sequence[Box], threads: int | None = None) -> list[str]:
    """One name for each box. None is empty, and several may be equal."""
    if not boxes:
        return []
    diagram = _shipped_reader(threads).read(image, [Component("", box) for box in boxes])
    return [component.name for component in diagram.components]


@cache
def _shipped_reader(threads: int | None) -> Reader:
    return Reader(Tracer(threads=threads))


def _with_label(diagram: Diagram, claim: Claim, label: Text, chance: float) -> Diagram:
    def changed(items: tuple, **fields: object) -> tuple:
        return tuple(replace(item, **fields) if at == claim.owner else item for at, item in enumerate(items))

    if claim.role == Role.PORT:
        return replace(diagram, ports=changed(diagram.ports, name=label.text))
    if claim.role == Role.SIGNAL:
        return replace(diagram, edges=changed(diagram.edges, label=label.text))
    component = diagram.components[claim.owner]
    # The caption of an empty triangle is its gain, so the doubt about it must show.
    is_gain = component.kind == "gain" and not component.text and label.text
    confidence = label.confidence * chance if is_gain else component.text_confidence
    return replace(
        diagram, components=changed(diagram.components, caption=label.text, text_confidence=confidence)
    )
