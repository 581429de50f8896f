"""Summing nodes drawn in many manners, as the real ones show too few ways of placing a minus sign."""

from random import Random

import cv2
import numpy as np

from ...data.diagram import Box, Edge, Port
from ..signs import sign_features

_SIDE = 240
_CENTRE = np.full(2, _SIDE / 2)
_LEFT = (-1, 0)
_SIDES = (_LEFT, (0, 1), (0, -1), (1, 0))


def drawn_inputs(count: int, random: Random) -> list[tuple[np.ndarray, int]]:
    """The marks about each input, and its sign."""
    inputs = []
    while len(inputs) < count:
        grey, box, wires = _draw_sum(random)
        features = sign_features(grey, box, wires, scale=random.uniform(0.7, 1.3))
        inputs += zip(features, [wire.sign for wire in wires], strict=True)
    return inputs


def _draw_sum(random: Random) -> tuple[np.ndarray, Box, list[Edge | Port]]:
    grey = np.full((_SIDE, _SIDE), 255, np.uint8)
    radius = random.uniform(12, 34)
    pen = random.choice([1, 1, 2, 2, 3])
    face = random.choice(["empty", "empty", "plus", "plus", "cross", "sigma"])
    signs_inside = face in ("empty", "cross") and radius > 17 and random.random() < 0.5
    fills_quarters = face == "cross" and random.random() < 0.3
    shows_plus = not fills_quarters and (signs_inside or random.random() < 0.6)
    sign_size = radius * random.uniform(0.13, 0.25) if signs_inside else random.uniform(2, 9)
    _draw_face(grey, face, radius, pen, random)
    sides = sorted(_SIDES, key=lambda side: random.random() - 0.5 * (side == _LEFT) + 0.6 * (side == (1, 0)))
    inputs = np.array(sides[: random.choice([2, 2, 2, 3])], float)
    _line(grey, _CENTRE + np.multiply(sides[-1], radius), _CENTRE + np.multiply(sides[-1], _SIDE), pen)
    head = random.uniform(7, 24)
    wires: list[Edge | Port] = []
    for outward in inputs:
        across = outward[::-1] * random.choice([-1, 1])
        tip = _CENTRE + outward * radius
        _line(grey, tip + outward * head / 2, tip + outward * _SIDE, pen)
        barbs = [tip + head * (outward + way * 0.35 * across) for way in (-1, 1)]
        cv2.fillPoly(grey, [np.array([tip, *barbs], np.int32)], 0, cv2.LINE_AA)
        sign = -1 if random.random() < 0.4 else 1
        aside = 0.3 * head + sign_size + random.uniform(0, 11)
        away = max(random.uniform(2, 32), aside - radius + sign_size + 6)
        place = _CENTRE + outward * radius * 0.62 if signs_inside else tip + outward * away + across * aside
        thickness = random.choice([1, pen])
        if fills_quarters and sign < 0:
            angle = np.degrees(np.arctan2(outward[1], outward[0]))
            cv2.ellipse(grey, (_SIDE // 2,) * 2, (round(radius),) * 2, angle, -45, 45, 0, cv2.FILLED)
        elif sign < 0 or shows_plus:
            _line(grey, place - [sign_size, 0], place + np.array([sign_size, 0]), thickness)
        if sign > 0 and shows_plus:
            _line(grey, place - [0, sign_size], place + np.array([0, sign_size]), thickness)
        bend = tip + outward * random.uniform(50, 150)
        start = bend + across * random.choice([0, 0, 200])
        route = tuple(tuple(point.tolist()) for point in (start, bend, tip + outward * 4))
        if random.random() < 0.25:
            wires.append(Port("", "in", 0, sign, route=route))
        else:
            wires.append(Edge(1, 0, route=route, sign=sign))
    box = Box.around((_SIDE / 2, _SIDE / 2), 2 * radius, 2 * radius).grown(random.uniform(0, 4))
    grey = cv2.GaussianBlur(grey, (5, 5), random.uniform(0.3, 1.1))
    return grey, box, wires


def _draw_face(grey: np.ndarray, face: str, radius: float, pen: int, random: Random) -> None:
    centre = (_SIDE // 2, _SIDE // 2)
    cv2.circle(grey, centre, round(radius), random.choice([255, 255, 255, 200]), cv2.FILLED)
    cv2.circle(grey, centre, round(radius), 0, pen, cv2.LINE_AA)
    reach = radius * random.choice([1, 0.6, 0.45])
    strokes = {
        "empty": [],
        "plus": np.array([[(-1, 0), (1, 0)], [(0, -1), (0, 1)]]) * reach,
        "cross": np.array([[(-1, -1), (1, 1)], [(1, -1), (-1, 1)]]) * radius * 0.7,
        "sigma": np.array([[(3, -4), (-3, -4), (1, 0), (-3, 4), (3, 4)]]) * radius / 9,
    }
    for stroke in strokes[face]:
        cv2.polylines(grey, [(stroke + _CENTRE).astype(np.int32)], False, 0, pen, cv2.LINE_AA)


def _line(grey: np.ndarray, start: np.ndarray, end: np.ndarray, pen: int) -> None:
    cv2.line(grey, start.round().astype(int).tolist(), end.round().astype(int).tolist(), 0, pen, cv2.LINE_AA)
