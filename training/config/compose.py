"""Hydra overrides to a typed `Config`. Nothing beyond this file sees a `DictConfig`."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import MISSING, asdict, fields
from difflib import get_close_matches
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_module
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import TypeAdapter, ValidationError
from yaml import YAMLError

from ...conf.cluster import JobResources
from ...runtime.errors import UserError
from ...vlm.config import ModelConfig
from ..stages import COMMANDS
from .run import Config
from .typed_text import as_typed, holds_text, quoted, respelt, split_items, type_of


def load_config(overrides: Sequence[str], config_dir: Path | None = None) -> Config:
    composed = _compose(overrides, config_dir)
    with _explained():
        if missing := sorted(OmegaConf.missing_keys(composed)):
            raise UserError(f"this experiment needs {', '.join(missing)}: add {missing[0]}=...")
        values = OmegaConf.to_container(composed, resolve=True)
    if config_dir:
        values = respelt(values, config_dir)
    try:
        return TypeAdapter(Config).validate_python(values)
    except ValidationError as error:
        raise UserError("\n".join(map(_describe, error.errors()))) from error


def config_yaml(overrides: Sequence[str], config_dir: Path | None = None, resolve: bool = False) -> str:
    """What `--cfg job` prints. Required values may still be missing."""
    composed = _compose(overrides, config_dir)
    with _explained():
        return OmegaConf.to_yaml(composed, resolve=resolve)


def sweep(overrides: Sequence[str]) -> list[list[str]]:
    """One list of overrides for each job of a `--multirun`."""
    last_of_each_key = {item.partition("=")[0]: item for item in overrides}
    return [list(job) for job in product(*map(_alternatives, last_of_each_key.values()))]


def override(key: str, value: object) -> str:
    """An override that sets `key` to this text, whatever characters it holds."""
    without_references = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(value))
    return f"{key}={quoted(without_references)}"


def plain(value: Any) -> Any:
    """A config or one of its sections, as JSON's types."""
    return json.loads(json.dumps(asdict(value), default=str))


def _compose(overrides: Sequence[str], config_dir: Path | None) -> DictConfig:
    items = [_for_hydra(item) for item in overrides]
    if config_dir:
        if not config_dir.is_dir():
            raise UserError(f"--config-dir: {config_dir} is not a folder")
        items.append(f"hydra.searchpath=[{json.dumps(f'file://{config_dir.resolve()}', ensure_ascii=False)}]")
    defaults = _defaults()
    ConfigStore.instance().store("diagramnet_defaults", defaults)
    with _explained(defaults), initialize_config_module("diagramnet.conf", version_base="1.3"):
        return compose("config", items)


def _defaults() -> dict[str, Any]:
    """The dataclasses' own defaults, so that each field is an override and no value is written twice."""
    defaults: dict[str, Any] = {"model": plain(ModelConfig("???"))}
    for entry in fields(Config):
        if entry.default is not MISSING:
            defaults[entry.name] = entry.default
        elif entry.default_factory is not MISSING:
            value = entry.default_factory()
            defaults[entry.name] = value if isinstance(value, list) else plain(value)
    # A later ??? would not replace a value, so conf/data alone says whether a root is required.
    defaults["data"]["root"] = "???"
    defaults["launcher"]["stages"] = {name: plain(JobResources()) for name in COMMANDS}
    return defaults


def _alternatives(item: str) -> list[str]:
    """An override for each value that `item` sweeps over."""
    key, equals, value = item.partition("=")
    if equals and holds_text(_type_of(key, value)) and not value.startswith("range("):
        choice = re.fullmatch(r"choice\((.*)\)", value)
        return [f"{key}={text}" for text in split_items(choice[1] if choice else value)]
    with _explained():
        parsed = OverridesParser.create().parse_overrides([item if "range(" in value else _for_hydra(item)])
        return [job[0] for job in BasicSweeper.split_arguments(parsed, max_batch_size=None)[0]]


def _for_hydra(item: str) -> str:
    key, equals, value = item.partition("=")
    if not equals:
        if item.startswith("~"):
            return item
        raise UserError(f"{item!r} is not an override. Write KEY=VALUE, as in experiment=laptop.")
    item = f"{key}={as_typed(value, _type_of(key, value))}"
    try:
        OverridesParser.create().parse_overrides([item])
    except OverrideParseException:  # As text, it gets a message that names the setting and what it takes.
        return item if value.startswith(("[", "{", "'", '"')) else override(key, value)
    return item


def _type_of(key: str, value: str) -> Any:
    name = key.lstrip("+~")
    is_group = name.isidentifier() and files("diagramnet.conf").joinpath(name).is_dir()
    return str | None if is_group and not value.startswith(("[", "{")) else type_of(name)


@contextmanager
def _explained(known: Mapping[str, Any] | None = None) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        message = str(error).partition("Config search path")[0].partition("See https://")[0].strip()
        if unknown := re.match(r"Could not override '([^']+)'\.\nTo append", message):
            close = get_close_matches(unknown[1], [*_keys(known or {}), "experiment"], n=1, cutoff=0.7)
            hint = f"Did you mean {close[0]}?" if close else "--cfg job lists them."
            message = f"there is no setting {unknown[1]}. {hint}"
        raise UserError(message) from error


def _keys(tree: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in tree.items():
        yield prefix + name
        if isinstance(value, Mapping):
            yield from _keys(value, f"{prefix}{name}.")


def _describe(fault: Mapping[str, Any]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if key == "experiment":
        return "an experiment's file must start with `# @package _global_`, with no byte-order mark before it"
    if fault["type"] == "unexpected_keyword_argument":
        return f"there is no setting {key}"
    given = "" if isinstance(fault["input"], Mapping) else f" (it is {fault['input']!r})"
    message = fault["msg"].removeprefix("Value error, ")
    return f"{key}: {message}{given}" if key else message
