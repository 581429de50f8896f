"""What a data root holds, and what is wrong with it."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from ..data.diagram import Diagram
from ..data.images import find_images
from ..data.order import has_placeholder_names
from ..data.splits import Example, check_split
from ..runtime.errors import UserError
from .duplicates import Duplicate, Gallery
from .store import LabelStore


@dataclass(frozen=True)
class Stats:
    counts: dict[str, dict[str, int]]
    """For each split, the counts of the paper's Table 1 and a few more."""
    faults: list[str]
    duplicates: list[Duplicate]

    @property
    def leaks(self) -> list[Duplicate]:
        """The copies that lie in different splits."""
        return [d for d in self.duplicates if d.likeness == "copy" and d.first.parent != d.second.parent]


def find_splits(root: Path) -> list[Path]:
    """The splits of a data root, or `root` alone if it is a split itself."""
    if not root.is_dir():
        raise UserError(f"{root}: no such folder")
    folders = [root] if (root / "images").is_dir() else sorted(root.iterdir())
    splits = [
        folder for folder in folders if (folder / "images").is_dir() and not folder.name.startswith(".")
    ]
    if not splits:
        raise UserError(f"{root}: no split, which is a folder that holds images/ and jsons/")
    return splits


def describe(root: Path, search_duplicates: bool = True) -> Stats:
    counts, faults, galleries, duplicates = {}, [], [], []
    for split in find_splits(root):
        images = find_images(split / "images", recursive=False)
        try:
            examples, found = check_split(split)
        except UserError as error:
            examples, found = [], [str(error)]
        name = split.resolve().name if split == root else split.name
        counts[name] = {"images": len(images)} | _count(examples, LabelStore(split))
        faults += found + [fault for example in examples for fault in _question_faults(example)]
        if search_duplicates and images:
            gallery = Gallery(images)
            faults += sorted(gallery.unreadable.values())
            for other in (*galleries, None):
                duplicates += gallery.duplicates(other)
            galleries.append(gallery)
    return Stats(counts, list(dict.fromkeys(faults)), duplicates)


def _count(examples: list[Example], store: LabelStore) -> dict[str, int]:
    diagrams = [example.diagram for example in examples]
    questions = [question for diagram in diagrams for question in diagram.questions]
    authors = Counter(author for diagram in diagrams for author in _authors(diagram))
    return {
        "diagrams": len(diagrams),
        "components": sum(len(diagram.components) for diagram in diagrams),
        "connections": sum(len(diagram.edges) for diagram in diagrams),
        "questions": len(questions),
        "questions_with_reasoning": sum(bool(question.reasoning) for question in questions),
        "diagrams_with_placeholder_names": sum(map(has_placeholder_names, diagrams)),
        "diagrams_not_wired": sum(not diagram.is_wired for diagram in diagrams),
        "diagrams_reviewed": sum(store.notes(example.name).reviewed for example in examples),
        "labels_by_a_person": authors["person"],
        "labels_by_a_model": authors["model"],
    }


def _authors(diagram: Diagram) -> list[str | None]:
    return [label.author for label in (*diagram.components, *diagram.edges, *diagram.questions)]


def _question_faults(example: Example) -> list[str]:
    label = example.image.parent.parent / "jsons" / f"{example.name}.json"
    return [
        f"{label}: question {number}: the answer {question.answer!r} is not the letter of an option"
        for number, question in enumerate(example.diagram.questions, 1)
        if question.options
        and question.answer
        and question.answer.strip().upper() not in list(ascii_uppercase[: len(question.options)])
    ]
