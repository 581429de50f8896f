"""What a stage declares, and what it is handed when it runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...runtime.tracking import Tracker
from ..config.compose import plain
from ..config.run import Config
from ..sources import Sources

Settings = dict[str, Any]


@dataclass(frozen=True)
class StageContext:
    config: Config
    sources: Sources
    inputs: Mapping[str, Path]
    """The folders of the stages that this one builds on."""
    out: Path
    tracker: Tracker


@dataclass(frozen=True)
class Stage:
    run: Callable[[StageContext], None]
    settings: Callable[[Config, Sources], Settings]
    """What shapes its result. It is skipped while these and its inputs stay the same."""
    needs: Callable[[Config], Sequence[str]] = lambda _: ()
    """Stages that run first, even when this one is run alone."""
    uses: Callable[[Config], Sequence[str]] = lambda _: ()
    """Stages that it builds on if the run has them."""
    check: Callable[[Config, Sources], None] = lambda *_: None
    """Raises for what would stop the stage, before any stage has trained."""
    repeats: Callable[[Config], bool] = lambda _: False
    """Whether it has more to do in its folder even though nothing has changed."""
    ranked: Callable[[Config], bool] = lambda _: False
    """Whether every rank takes part. Otherwise rank 0 works alone."""
    trains: bool = True
    tracked: bool = True
    only_adds: bool = False
    """It replaces no file, so new settings need no permission."""


def section(config: Config, name: str, *incidental: str) -> Settings:
    """One section of the config, less the settings that change only how a result is computed or watched."""
    values = plain(getattr(config, name))
    return {name: {key: value for key, value in values.items() if key not in incidental}}
