"""A label, prediction or questions file in either JSON format, told apart by its content."""

from pathlib import Path
from typing import Any

from .contest import ContestFile
from .diagram import Diagram, Question
from .native import NativeFile
from .schema import naming_file, read_json


def parse_file(path: Path) -> ContestFile | NativeFile:
    content = read_json(path)
    with naming_file(path):
        return (NativeFile if _is_native(content) else ContestFile).model_validate(content)


def read_diagram(path: Path, size: tuple[int, int] | None = None) -> Diagram:
    """The checked diagram. With `size`, its boxes must also lie in an image of that width and height."""
    file = parse_file(path)
    with naming_file(path):
        return file.to_diagram(size)


def read_questions(path: Path) -> tuple[Question, ...]:
    """The questions of a file, whatever its components say."""
    file = parse_file(path)
    return tuple(
        row.to_question() for row in (file.questions if isinstance(file, NativeFile) else file.task2)
    )


def is_graph_file(path: Path) -> bool:
    """As opposed to a picture or a document."""
    return path.suffix.lower() == ".json"


def _is_native(content: Any) -> bool:
    keys = {key.strip().lower() for key in content} if isinstance(content, dict) else set()
    return bool(keys & {"format", "components"}) and not keys & {"task1", "task2"}
