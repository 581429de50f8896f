"""What a batch reads: image files and the pages of PDFs, each under a name of its own."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from ..data.diagram import Question
from ..data.files import by_stem, find_files
from ..data.images import IMAGE_SUFFIXES
from ..data.labels import read_questions
from ..runtime.errors import UserError

OVERLAY_SUFFIX = ".overlay.png"


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    page: int | None = None
    """Of a PDF, counted from 1."""
    questions: tuple[Question, ...] = ()

    def __str__(self) -> str:
        return f"{self.path}, page {self.page}" if self.page else str(self.path)

    @property
    def stem(self) -> str:
        return f"{self.path.stem}-p{self.page}" if self.page else self.path.stem


def find_sources(
    paths: Sequence[Path], questions: Path | None = None, out: Path | None = None
) -> tuple[list[Source], list[str]]:
    """The sources, and a message for each path that is skipped. Our own pictures in `out` are no input.

    `questions` is one file for all of them, or a folder in which `STEM.json` goes with `STEM.ext`.
    """
    files: dict[Path, Path] = {}
    skipped = []
    for path in paths:
        found = _search(path, out) if path.is_dir() else [path]
        if not found:
            skipped.append(f"{path}: no images or PDFs in this folder")
        for file in found:
            files.setdefault(file.absolute(), file)
    question_files = _question_files(questions, files.values())
    sources = []
    for file in files.values():
        try:
            asked = read_questions(question_files[file.stem]) if file.stem in question_files else ()
            sources += [Source(file, page, asked) for page in _pages(file)]
        except UserError as error:
            skipped.append(str(error))
        except OSError as error:
            skipped.append(f"{file}: {error.strerror}")
    return sources, skipped


class Stems:
    """Hands out file stems that differ even where the file system ignores letter case."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._own = {_folded(source.stem) for source in sources}
        self._taken: set[str] = set()

    def take(self, stem: str) -> str:
        numbered = (f"{stem}-{number}" for number in count(2))
        spare = (name for name in numbered if _folded(name) not in self._own)
        name = next(name for name in chain([stem], spare) if _folded(name) not in self._taken)
        self._taken.add(_folded(name))
        return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _search(folder: Path, out: Path | None) -> list[Path]:
    files = find_files(folder, IMAGE_SUFFIXES | {".pdf"}, recursive=True)
    if out and folder.resolve() in out.resolve().parents:
        files = [file for file in files if not file.resolve().is_relative_to(out.resolve())]
    return [file for file in files if not file.name.endswith(OVERLAY_SUFFIX)]


def _question_files(questions: Path | None, files: Iterable[Path]) -> dict[str, Path]:
    if questions is None:
        return {}
    stems = {file.stem for file in files}
    if questions.is_file():
        return dict.fromkeys(stems, questions)
    found = by_stem(find_files(questions, {".json"}))
    if stems and not stems & found.keys():
        raise UserError(f"{questions}: no file here is named after an input, as {min(stems)}.json would be")
    return found


def _pages(file: Path) -> Sequence[int | None]:
    with file.open("rb") as content:
        if content.read(5) != b"%PDF-" and file.suffix.lower() != ".pdf":
            return [None]
    from ..documents.pdf import count_pages

    return range(1, count_pages(file) + 1)
