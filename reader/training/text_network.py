"""The text network: a convolutional encoder, and a decoder that points at one character after another."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..markup import ALPHABET, END
from ..transcriber import CELL_HEIGHT, CELL_WIDTH
from .layers import Residual, convolution, export

WIDTH = 96
MEMORY = 128
STATE = 2 * MEMORY + WIDTH + 2
PLACE_FEATURES = 10


class InkEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.local = nn.Sequential(
            convolution(1, 32, kernel=4, stride=2),
            convolution(32, 64, stride=2),
            Residual(convolution(64, 64)),
            convolution(64, WIDTH, stride=(2, 1)),
            Residual(convolution(WIDTH, WIDTH)),
        )
        # Fraction bars, outlines and the size of other letters lie further off.
        self.wide = nn.Sequential(
            convolution(WIDTH, 64, stride=(1, 2)),
            Residual(convolution(64, 64, dilation=2)),
            convolution(64, WIDTH, kernel=1),
        )
        self.key = nn.Linear(WIDTH, WIDTH // 2)

    def forward(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """`ink` is (batch, height, width), with sides that are multiples of 8."""
        pixels = (ink[:, None] / 255).contiguous(memory_format=torch.channels_last)
        local = self.local(pixels)  # (batch, WIDTH, rows, columns)
        cells = local + functional.interpolate(self.wide(local), scale_factor=(1.0, 2.0))
        values = cells.flatten(2).transpose(1, 2)  # (batch, cells, WIDTH)
        return self.key(values), values


class DecoderStep(nn.Module):
    """Gives the next character. It knows where it last looked and what it has read, so it seldom skips."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(len(ALPHABET), 62)
        self.memory = nn.LSTM(64 + WIDTH, MEMORY, batch_first=True)
        self.query = nn.Linear(MEMORY, WIDTH // 2 + PLACE_FEATURES)
        self.mix = nn.Linear(MEMORY + WIDTH + PLACE_FEATURES, 256)
        self.dropout = nn.Dropout(0.1)
        self.spell = nn.Linear(256, len(ALPHABET))
        self.glyph = nn.Linear(WIDTH, len(ALPHABET))

    def forward(
        self,
        keys: Tensor,  # (batch, cells, WIDTH / 2)
        values: Tensor,  # (batch, cells, WIDTH)
        grid: Tensor,  # (2, cells): the centre of each, in pixels
        token: Tensor,  # (batch,)
        state: Tensor,  # (batch, STATE): the memory, what was last seen, and where
        visited: Tensor,  # (batch, cells)
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Log-probabilities of the next token, the new state, and the cells visited."""
        state, places, attention = self.advance(keys, values, grid, token, state, visited)
        memory, _, seen, _ = state[:, None].split([MEMORY, MEMORY, WIDTH, 2], 2)
        spelt = self.name(memory, seen, places[:, None], attention[:, None])
        return spelt[:, 0], state, torch.maximum(visited, places[:, 0])

    def advance(
        self, keys: Tensor, values: Tensor, grid: Tensor, token: Tensor, state: Tensor, visited: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The new state, the place features that led to it, and the attention."""
        memory, cell, seen, place = state.split([MEMORY, MEMORY, WIDTH, 2], 1)
        # One step of `self.memory`, written out, as calling it for a single step is slow.
        input_weight, memory_weight, input_bias, memory_bias = self.memory.parameters()
        gates = functional.linear(self.recall(token, seen, place), input_weight, input_bias)
        enter, keep, new, leave = (gates + functional.linear(memory, memory_weight, memory_bias)).chunk(4, 1)
        cell = keep.sigmoid() * cell + enter.sigmoid() * new.tanh()
        memory = leave.sigmoid() * cell.tanh()
        places = _place_features(grid, place, visited)  # (batch, PLACE_FEATURES, cells)
        attention = self.look(memory[:, None], keys, places[:, None])[:, 0].softmax(1)
        seen = (attention[:, None].to(values.dtype) @ values)[:, 0].float()
        # The mean about the peak: a mean over all cells could fall between two lines.
        peak = grid.T[attention.argmax(1)]
        near = attention * ((grid[0] - peak[:, :1]).abs() < 9) * ((grid[1] - peak[:, 1:]).abs() < 9)
        place = (near[:, None] * grid).sum(2) / near.sum(1, keepdim=True)
        return torch.cat([memory, cell, seen, place], 1), places, attention

    def recall(self, token: Tensor, seen: Tensor, place: Tensor) -> Tensor:
        return torch.cat([self.embed(token), place / 100, seen], -1)

    def look(self, memory: Tensor, keys: Tensor, places: Tensor) -> Tensor:
        """Each cell's score, (batch, length, cells)."""
        wanted, wanted_place = self.query(memory).split([WIDTH // 2, PLACE_FEATURES], 2)
        return (wanted @ keys.transpose(1, 2)).float() / 3 + 6 * (
            wanted_place.float()[..., None] * places
        ).sum(2)

    def name(self, memory: Tensor, seen: Tensor, places: Tensor, attention: Tensor) -> Tensor:
        moved = (places * attention.detach()[:, :, None]).sum(3)
        mixed = self.dropout(functional.relu(self.mix(torch.cat([memory, seen, moved], 2))))
        return (self.spell(mixed).float() + self.glyph(seen)).log_softmax(2)


def _place_features(grid: Tensor, place: Tensor, visited: Tensor) -> Tensor:
    """How each cell lies to the last one read."""
    dx = grid[0] - place[:, :1]
    dy = grid[1] - place[:, 1:]
    same_line = _bump(dy / 7)
    near_line = _bump(dy / 14)
    features = [
        same_line * _bump(dx / 5),
        same_line * _bump((dx - 9) / 6),
        near_line * _bump((dx - 14) / 12),
        near_line * torch.sigmoid(dx / 3),
        _bump((dy - 22) / 12),
        torch.tanh(dy / 10),
        torch.tanh(dx / 40),
        (grid[0] / 40).expand_as(dx),
        (grid[1] / 30).expand_as(dx),
        visited,
    ]
    return torch.stack(features, 1)


def _bump(distance: Tensor) -> Tensor:
    return torch.exp(-distance.square().clamp(max=20))  # Smaller numbers would be slow denormals.


class TextNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = InkEncoder()
        self.step = DecoderStep()

    @torch.autocast(
        "cpu", torch.bfloat16, cache_enabled=False
    )  # The walk would cache weights with no gradient.
    def forward(self, ink: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Follows `tokens` (batch, length), which are padded with END, the longest first.

        Returns their log-probabilities, the attention's logarithm, the cells' values and their grid.
        """
        keys, values = self.encoder(ink)
        rows = torch.arange(0, ink.shape[1], CELL_HEIGHT) + CELL_HEIGHT / 2
        columns = torch.arange(0, ink.shape[2], CELL_WIDTH) + CELL_WIDTH / 2
        grid = torch.cartesian_prod(rows, columns).flip(1).T.contiguous()
        previous = functional.pad(tokens, (1, -1))
        states, places = self._walk(keys, values, grid, previous)
        # With the walk known, all steps run again at once, which makes their gradients far cheaper.
        _, _, seen, place = states.split([MEMORY, MEMORY, WIDTH, 2], 2)
        with torch.autocast("cpu", enabled=False):
            memory, _ = self.step.memory(self.step.recall(previous, seen, place))
        looks = self.step.look(memory, keys, places).log_softmax(2)
        attention = looks.clamp(min=-30).exp()
        return self.step.name(memory, (attention @ values).float(), places, attention), looks, values, grid

    @torch.no_grad()
    def _walk(self, keys: Tensor, values: Tensor, grid: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """The state before each step, and that step's place features."""
        batch, length = previous.shape
        states = torch.zeros(batch, length + 1, STATE)
        places = torch.zeros(batch, length, PLACE_FEATURES, grid.shape[1])
        visited = torch.zeros(batch, grid.shape[1])
        for at in range(length):
            unfinished = int((previous[:, at] != END).sum()) if at else batch
            if not unfinished:
                break
            live = slice(unfinished + -unfinished % 8)
            states[live, at + 1], places[live, at], _ = self.step.advance(
                keys[live], values[live], grid, previous[live, at], states[live, at], visited[live]
            )
            visited = torch.maximum(visited, places[:, at, 0])
        return states[:, :-1], places

    def export(self, folder: Path) -> None:
        self.eval()
        ink = torch.zeros(1, 16, 32)
        export(self.encoder, {"ink": ink}, {"ink": {1: "height", 2: "width"}}, folder / "text.encoder.onnx")
        keys, values = self.encoder(ink)
        cells = keys.shape[1]
        inputs = {
            "keys": keys,
            "values": values,
            "grid": torch.zeros(2, cells),
            "token": torch.zeros(3, dtype=torch.long),
            "state": torch.zeros(3, STATE),
            "visited": torch.zeros(3, cells),
        }
        free_axes = {
            "keys": {1: "cells"},
            "values": {1: "cells"},
            "grid": {1: "cells"},
            "token": {0: "beams"},
            "state": {0: "beams"},
            "visited": {0: "beams", 1: "cells"},
        }
        export(self.step, inputs, free_axes, folder / "text.step.onnx")
