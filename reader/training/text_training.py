"""Trains the text network on real and rendered samples."""

from collections.abc import Iterator, Sequence
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..markup import END, encode
from ..transcriber import CELL_HEIGHT, CELL_WIDTH
from .corpus import Corpus
from .layers import set_learning_rate
from .rendered import TextSample, render_sample
from .text_network import TextNetwork

POOL = 3000
"""Samples that are sorted by shape together, so that a batch needs little padding."""
BATCH_PIXELS = 110_000
MAX_BATCH = 48
# Kernels are compiled for each shape, which costs more than a step, so batches come in few shapes.
HEIGHTS = (24, 32, 48, 64, 88, 128, 192)
WIDTHS = (32, 48, 64, 88, 120, 160, 224, 320)
LENGTHS = (8, 12, 18, 26, 40, 60)
LEARNING_RATE = 3e-3

View = tuple[np.ndarray, list[int], np.ndarray]
"""Pixels, tokens, and where each token is to be looked for (NaN if unknown)."""


def train_pool(
    network: TextNetwork,
    optimizer: torch.optim.Optimizer,
    real: Sequence[TextSample],
    corpus: Corpus,
    progress: tuple[float, float],
    waiting: dict[tuple[int, int], list[View]],
) -> float:
    """Trains on one pool, which spans `progress` of the whole training. Returns the mean loss of a token."""
    random = corpus.random
    # Rendered text teaches where to look, so it leads at first.
    real_count = min(int(POOL * min(0.1 + progress[0], 0.4)), len(real))
    samples = random.sample(real, real_count) + [render_sample(corpus) for _ in range(POOL - real_count)]
    views = [_view(sample, random) for sample in samples]
    batches = list(_batches(list(filter(_fits, views)), waiting))
    random.shuffle(batches)
    network.train()
    losses = []
    for batch, done in zip(batches, np.linspace(*progress, len(batches)), strict=True):
        set_learning_rate(optimizer, LEARNING_RATE, float(done))
        spelling, guidance = _losses(network, *_tensors(batch))
        optimizer.zero_grad()
        (spelling + guidance * max(0.6 - done, 0.15)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        optimizer.step()
        losses.append(spelling.item())
    return float(np.mean(losses))


def _view(sample: TextSample, random: Random) -> View:
    ink = sample.crop.ink
    is_real = sample.centres is None
    scale = sample.crop.scale(np.exp(random.gauss(0, 0.13 if is_real else 0.08)))
    stretch = np.exp(random.gauss(0, 0.1)) if is_real else 1
    size = max(round(ink.shape[1] * scale * stretch), 1), max(round(len(ink) * scale), 1)
    pixels = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    if is_real:
        pixels = _distorted(pixels, random)
    shift = random.randrange(4), random.randrange(4)
    pixels = cv2.copyMakeBorder(pixels, shift[1], 0, shift[0], 0, cv2.BORDER_CONSTANT)
    tokens = [*encode(sample.markup), END]
    places = np.full((len(tokens), 2), np.nan, np.float32)
    if sample.centres is not None:
        places[:-1] = sample.centres * scale + shift
    return pixels, tokens, places


def _fits(view: View) -> bool:
    pixels, tokens, _ = view
    return len(pixels) <= HEIGHTS[-1] and pixels.shape[1] <= WIDTHS[-1] and len(tokens) <= LENGTHS[-1]


def _distorted(pixels: np.ndarray, random: Random) -> np.ndarray:
    height, width = pixels.shape
    if random.random() < 0.4:
        slant = random.gauss(0, 0.07)
        tilt = random.gauss(0, 0.012)
        matrix = np.array([[1, slant, -slant * height / 2], [tilt, 1, -tilt * width / 2]])
        pixels = cv2.warpAffine(pixels, matrix, (width, height))
    if random.random() < 0.25:
        pixels = cv2.GaussianBlur(pixels, (3, 3), random.uniform(0.4, 0.9))
    levels = (np.arange(256) / 255) ** np.exp(random.gauss(0, 0.35)) * random.uniform(200, 300)
    return cv2.LUT(pixels, levels.clip(0, 255).astype(np.uint8))


def _batches(views: list[View], waiting: dict[tuple[int, int], list[View]]) -> Iterator[list[View]]:
    """Full batches of one shape each. The rest are left `waiting` for the next pool."""
    for view in sorted(views, key=lambda view: len(view[1])):
        height, width = _padded_shape(view[0])
        waiting.setdefault((height, width), []).append(view)
        if len(waiting[height, width]) >= np.clip(BATCH_PIXELS // (height * width * 8) * 8, 8, MAX_BATCH):
            yield waiting.pop((height, width))


def _padded_shape(pixels: np.ndarray) -> tuple[int, int]:
    height, width = pixels.shape
    return next(side for side in HEIGHTS if side >= height), next(side for side in WIDTHS if side >= width)


def _tensors(batch: list[View]) -> tuple[Tensor, Tensor, Tensor]:
    height, width = _padded_shape(batch[0][0])
    length = next(size for size in LENGTHS if size >= max(len(tokens) for _, tokens, _ in batch))
    ink = np.zeros((len(batch), height, width), np.float32)
    targets = np.full((len(batch), length), -1)
    centres = np.full((len(batch), length, 2), np.nan, np.float32)
    for row, (pixels, tokens, places) in enumerate(sorted(batch, key=lambda view: -len(view[1]))):
        ink[row, : len(pixels), : pixels.shape[1]] = pixels
        targets[row, : len(tokens)] = tokens
        centres[row, : len(tokens)] = places
    return torch.from_numpy(ink), torch.from_numpy(targets), torch.from_numpy(centres)


def _losses(network: TextNetwork, ink: Tensor, targets: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
    """The loss of the spelling, and that of looking in the right place and seeing the character there."""
    spelt, looks, values, grid = network(ink, targets.clamp(min=END))
    spelling = functional.cross_entropy(
        spelt.flatten(0, 1), targets.flatten(), ignore_index=-1, label_smoothing=0.02
    )
    visible = ~centres[..., 0].isnan()
    # A space or a mark is decided by looking at the character that follows it.
    for step in reversed(range(centres.shape[1] - 1)):
        centres[:, step] = torch.where(visible[:, step, None], centres[:, step], centres[:, step + 1])
    x, y = centres.nan_to_num(-99).split(1, 2)
    across = (1 - (x - grid[0]).abs() / CELL_WIDTH).relu()
    wanted = across * (1 - (y - grid[1]).abs() / CELL_HEIGHT).relu()  # (batch, length, cells)
    looking = -(wanted * looks).sum() / wanted.sum().clamp(min=1)
    glyphs = network.step.glyph((wanted.bfloat16() @ values)[visible].float())
    seeing = functional.cross_entropy(glyphs, targets[visible], reduction="sum") / visible.sum().clamp(min=1)
    return spelling, looking + seeing
