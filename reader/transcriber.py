"""Runs the text network: a beam search over the characters of one crop."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..runtime.onnx import open_session
from .markup import END, decode, encode

CELL_WIDTH = 4
CELL_HEIGHT = 8
MAX_LENGTH = 120
BEAM_MARGIN = 5.0
"""A spelling whose log-probability is this far below the best one's is given up."""
LENGTH_BONUS = 0.35
"""For each character, as a spelling that gives up early would otherwise crowd out the whole ones."""
_MARGIN = 2


@dataclass(frozen=True)
class Spelling:
    markup: str
    log_probability: float
    places: np.ndarray
    """Where each character was seen, in the pixels that the network was given."""

    @property
    def worth(self) -> float:
        return self.log_probability + LENGTH_BONUS * len(self.markup)


class Transcriber:
    """It runs on one thread, as crops are too small to split; several threads may call it at once."""

    def __init__(self, weights: Path) -> None:
        self.encoder = open_session(weights / "text.encoder.onnx", threads=1)
        self.step = open_session(weights / "text.step.onnx", threads=1)
        self.state_size = next(given.shape[1] for given in self.step.get_inputs() if given.name == "state")

    def look(self, pixels: np.ndarray) -> "Sight":
        # In training, crops lay in the corner of a larger black sheet.
        height, width = -(-np.add(pixels.shape, 3 * _MARGIN) // 8) * 8
        ink = np.zeros((1, height, width), np.float32)
        ink[0, _MARGIN : _MARGIN + len(pixels), _MARGIN : _MARGIN + pixels.shape[1]] = pixels
        keys, values = self.encoder.run(None, {"ink": ink})
        y, x = np.mgrid[CELL_HEIGHT // 2 : height : CELL_HEIGHT, CELL_WIDTH // 2 : width : CELL_WIDTH]
        grid = np.stack([x.ravel(), y.ravel()]).astype(np.float32)
        return Sight(self, {"keys": np.asarray(keys), "values": np.asarray(values), "grid": grid})


@dataclass(frozen=True)
class Sight:
    """One encoded crop."""

    transcriber: Transcriber
    cells: dict[str, np.ndarray]

    def spell(self, beams: int, may_be_empty: bool = True) -> list[Spelling]:
        """The likeliest spellings, best first."""
        state, visited = self._start(1)
        tokens = np.full((1, 1), END)  # (beams, length), after the END that starts them
        places = np.zeros((1, 0, 2))
        scores = np.zeros(1)
        found: list[Spelling] = []
        best = -np.inf
        longest = min(MAX_LENGTH, visited.size // 3)  # No character is smaller than three cells.
        while len(scores):
            following, state, visited = self._advance(tokens[:, -1], state, visited)
            totals = scores[:, None] + following  # (beams, alphabet)
            length = tokens.shape[1] - 1
            if not length and not may_be_empty:
                totals[:, END] = -np.inf
            if length > longest:
                totals[:, END + 1 :] = -np.inf
            rows, chosen = np.divmod(np.argpartition(-totals, beams, axis=None)[:beams], totals.shape[1])
            scores = totals[rows, chosen]
            likely = scores > max(best - LENGTH_BONUS * length, scores.max()) - BEAM_MARGIN
            for row in rows[likely & (chosen == END)]:
                found.append(Spelling(decode(tokens[row].tolist()), float(totals[row, END]), places[row]))
                best = max(best, found[-1].worth)
            going = likely & (chosen != END)
            rows = rows[going]
            scores = scores[going]
            state = state[rows]
            visited = visited[rows]
            tokens = np.concatenate([tokens[rows], chosen[going, None]], 1)
            places = np.concatenate([places[rows], state[:, None, -2:] - _MARGIN], 1)
        return sorted(found, key=lambda spelling: -spelling.worth)

    def score(self, markups: list[str]) -> np.ndarray:
        """The log-probability of each."""
        lengths = np.array([len(markup) for markup in markups])
        tokens = np.full((len(markups), lengths.max() + 2), END)
        for row, markup in enumerate(markups):
            tokens[row, 1 : len(markup) + 1] = encode(markup)
        state, visited = self._start(len(markups))
        totals = np.zeros(len(markups))
        for at in range(lengths.max() + 1):
            following, state, visited = self._advance(tokens[:, at].copy(), state, visited)
            totals += following[np.arange(len(markups)), tokens[:, at + 1]] * (at <= lengths)
        return totals

    def _start(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        state = np.zeros((count, self.transcriber.state_size), np.float32)
        return state, np.zeros((count, self.cells["grid"].shape[1]), np.float32)

    def _advance(self, token: np.ndarray, state: np.ndarray, visited: np.ndarray) -> list[np.ndarray]:
        feed = self.cells | {"token": token.astype(np.int64), "state": state, "visited": visited}
        return [np.asarray(output) for output in self.transcriber.step.run(None, feed)]
