"""Keeps a text setting as it was typed. Hydra and YAML would read a folder 2027_01_05 as a number."""

import re
from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import yaml
from omegaconf import OmegaConf

from ...runtime.errors import UserError
from .run import Config

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
# A quote counts only around a whole item, so that a name may hold an apostrophe.
_QUOTED_OR_ESCAPED = re.compile(rf"(?<![^,:(\[{{])\s*(?:{_QUOTED})\s*(?![^,)\]}}])|\\.")
_INNERMOST_BRACKETS = re.compile(r"\[[^][]*\]|\{[^{}]*\}|\([^()]*\)")
_HYDRA_ESCAPE = re.compile(r"\\([,=:()\[\]{} ])")


def type_of(key: str, owner: Any = Config) -> Any:
    """The annotation of a dotted key, or None if there is no such setting."""
    for name in key.split("."):
        owner = _required(owner)
        if is_dataclass(owner):
            owner = get_type_hints(owner).get(name)
        elif get_origin(owner) in (dict, list):
            owner = get_args(owner)[-1]
        else:
            return None
    return owner


def is_text(kind: Any) -> bool:
    return _required(kind) in (str, Path)


def holds_text(kind: Any) -> bool:
    return is_text(kind) or is_text(type_of("0", kind))


def as_typed(value: str, kind: Any) -> str:
    """An override's value for a setting of this type, with all its text in Hydra's quotes."""
    if is_text(kind):
        unset = value == "null" and NoneType in get_args(kind)
        return value if unset or re.fullmatch(_QUOTED, value) else quoted(_HYDRA_ESCAPE.sub(r"\1", value))
    brackets = value[:1] + value[-1:]
    if brackets not in ("[]", "{}") or len(split_items(value)) > 1:
        return value
    items = [item for item in split_items(value[1:-1]) if item]
    if brackets == "[]":
        return f"[{','.join(as_typed(item, type_of('0', kind)) for item in items)}]"
    entries = (item.partition(":") for item in items)
    typed = (
        name + colon + as_typed(item.strip(), type_of(name.strip(), kind)) for name, colon, item in entries
    )
    return f"{{{','.join(typed)}}}"


def split_items(text: str) -> list[str]:
    """Split at each comma that is not in quotes or brackets, or after a backslash."""

    def blanked(match: re.Match[str]) -> str:
        return "_" * len(match[0])

    outline = _QUOTED_OR_ESCAPED.sub(blanked, text)
    while _INNERMOST_BRACKETS.search(outline):
        outline = _INNERMOST_BRACKETS.sub(blanked, outline)
    commas = [place for place, character in enumerate(outline) if character == ","]
    return [text[start + 1 : end].strip() for start, end in pairwise([-1, *commas, len(text)])]


def quoted(text: str) -> str:
    """Only before a quote does Hydra take a backslash for an escape."""
    return "'" + re.sub(r"(\\*)('|\Z)", lambda match: match[1] * 2 + (match[2] and "\\'"), text) + "'"


def respelt(value: Any, config_dir: Path, kind: Any = Config, name: str = "") -> Any:
    """Composed values, with each number or truth value in a text setting spelt as in the user's files."""
    if isinstance(value, dict):
        return {key: respelt(item, config_dir, type_of(str(key), kind), key) for key, item in value.items()}
    if isinstance(value, list):
        return [respelt(item, config_dir, type_of("0", kind), name) for item in value]
    if not is_text(kind) or not isinstance(value, int | float):
        return value
    spellings = {text for text in _bare_values(config_dir, name) if OmegaConf.create(f"- {text}")[0] == value}
    if len(spellings) > 1:
        alike = " and ".join(sorted(spellings))
        raise UserError(f"{config_dir} gives {name} as {alike}, which YAML reads alike. Put them in quotes.")
    return spellings.pop() if spellings else value


def _bare_values(config_dir: Path, name: str) -> Iterator[str]:
    """What stands without quotes under the key `name` in any of the user's presets."""

    def walk(node: yaml.Node | None, key: str) -> Iterator[str]:
        if isinstance(node, yaml.MappingNode):
            for own_key, child in node.value:
                yield from walk(child, own_key.value)
        elif isinstance(node, yaml.SequenceNode):
            for child in node.value:
                yield from walk(child, key)
        elif isinstance(node, yaml.ScalarNode) and key == name and not node.style and "$" not in node.value:
            yield node.value

    for path in config_dir.rglob("*.yaml"):
        try:
            yield from walk(yaml.compose(path.read_bytes(), yaml.SafeLoader), "")
        except yaml.YAMLError:
            continue  # Hydra has read those that this run uses.


def _required(kind: Any) -> Any:
    """The type without its checks and its `| None`."""
    while get_origin(kind) in (Annotated, Union, UnionType):
        kind = get_args(kind)[0]
    return kind
