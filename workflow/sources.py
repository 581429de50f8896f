"""What a batch reads: pictures and the pages of documents, each under a name of its own."""

import unicodedata
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from ..data.diagram import Question
from ..data.files import by_stem, find_files, walk_files
from ..data.labels import read_questions
from ..data.splits import name_some
from ..documents.kinds import may_hold_a_diagram, page_numbers
from ..documents.own_files import is_own
from ..export.formats import FORMATS
from ..runtime.errors import UserError

_GRAPH_SUFFIXES = {form.suffix for form in FORMATS.values()}


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    page: int | None = None
    """Counted from 1. None for the picture that an image viewer shows of the file."""
    questions: tuple[Question, ...] = ()

    def __str__(self) -> str:
        return f"{self.path}, page {self.page}" if self.page else str(self.path)

    @property
    def stem(self) -> str:
        return f"{self.path.stem}-p{self.page}" if self.page else self.path.stem


@dataclass
class Inputs:
    sources: list[Source] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """A message for each input that cannot be read."""
    notes: list[str] = field(default_factory=list)
    """What else lay in the folders."""


def find_sources(
    paths: Sequence[Path],
    questions: Path | None = None,
    out: Path | None = None,
    pages: Container[int] | None = None,
) -> Inputs:
    """Folders are searched, less our own outputs and the folder `out`. `pages` chooses among a file's pages.

    `questions` is one file for all the sources, or a folder in which `STEM.json` goes with `STEM.ext`.
    """
    inputs = Inputs()
    files: dict[Path, Path] = {}
    for path in paths:
        for file in _search(path, out, inputs) if path.is_dir() else [path]:
            files.setdefault(place_of(file), file)
    question_files = _question_files(questions, files.values())
    for file in files.values():
        try:
            asked = read_questions(question_files[file.stem]) if file.stem in question_files else ()
            inputs.sources += [Source(file, page, asked) for page in _chosen_pages(file, pages)]
        except Exception as error:
            inputs.skipped.append(describe_failure(file, error))
    return inputs


def place_of(file: Path) -> Path:
    """The same for every way to write a file's path. A link to a file is an input under its own name."""
    return file.parent.resolve() / file.name


def describe_failure(source: Path | Source, error: BaseException) -> str:
    """One line that starts with the file."""
    path = source.path if isinstance(source, Source) else source
    if isinstance(error, UserError):
        reason = str(error).removeprefix(f"{path}: ")
    elif isinstance(error, OSError) and error.strerror:
        reason = error.strerror
    elif isinstance(error, MemoryError):
        reason = "too large for this machine's memory"
    else:
        reason = f"could not be read ({type(error).__name__}: {' '.join(str(error).split()):.200})"
    return f"{source}: {reason}"


class Stems:
    """Hands out file stems that differ even where the file system ignores letter case."""

    def __init__(self, sources: Iterable[Source] = (), taken: Iterable[str] = ()) -> None:
        self._own = {folded(source.stem) for source in sources}
        self._taken = {folded(stem) for stem in taken}

    def take(self, stem: str) -> str:
        numbered = (f"{stem}-{number}" for number in count(2))
        spare = (name for name in numbered if folded(name) not in self._own)
        name = next(name for name in chain([stem], spare) if folded(name) not in self._taken)
        self._taken.add(folded(name))
        return name


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _search(folder: Path, out: Path | None, inputs: Inputs) -> list[Path]:
    def skip(error: OSError) -> None:
        inputs.skipped.append(describe_failure(Path(error.filename), error))

    found = []
    others = []
    own = []
    for file in walk_files(folder, skip, without=out):
        try:
            if not may_hold_a_diagram(file):
                others += [file.name] * (file.suffix.lower() not in _GRAPH_SUFFIXES)
            elif file.is_file() and is_own(file):
                own.append(file.name)
            else:
                found.append(file)
        except OSError as error:
            skip(error)
    if others:
        inputs.notes.append(f"{folder}: skipped, as their kinds are not read: {name_some(others)}")
    if own:
        inputs.notes.append(f"{folder}: our own results are read only when named: {name_some(own)}")
    if not found:
        inputs.skipped.append(f"{folder}: no images or documents in this folder")
    return found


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


def _chosen_pages(file: Path, wanted: Container[int] | None) -> Sequence[int | None]:
    pages = page_numbers(file)
    if wanted is None or list(pages) == [None]:
        return pages
    chosen = [page for page in pages if (page or 1) in wanted]
    if not chosen:
        raise UserError(f"--pages names none of its pages, of which it has {len(pages)}")
    return chosen
