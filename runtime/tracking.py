"""A stage's metrics, written to a file in its folder and mirrored to wandb."""

import hashlib
import json
import logging
import math
import os
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..conf.cluster import TrackingConfig
from . import ranks
from .atomic import write_text

METRICS_FILE = "metrics.jsonl"
RUN_ID_FILE = "wandb-id.txt"
WANDB_TIMEOUT_SECONDS = 30

logger = logging.getLogger(__name__)


class Tracker:
    """Records what a stage reports. `Tracker()` records nothing, which is what ranks above 0 get."""

    def __init__(self, folder: Path | None = None, run: Any = None, upload_diagrams: bool = False) -> None:
        self._folder = folder
        self._run = run
        self._upload_diagrams = upload_diagrams

    def log(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        row = {name: float(value) for name, value in metrics.items()}
        if step is not None:
            row["step"] = step
        # JSON has no NaN.
        finite = {name: value if math.isfinite(value) else None for name, value in row.items()}
        self._append(METRICS_FILE, [{"time": round(time.time(), 3), **finite}])
        self._mirror(lambda wandb: row)

    def table(self, name: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Rows with the same keys, such as sample completions. They also go to `<name>.jsonl`."""
        if rows:
            self._append(f"{name}.jsonl", rows)
            cells = [[row[column] for column in rows[0]] for row in rows]
            self._mirror(lambda wandb: {name: wandb.Table(columns=list(rows[0]), data=cells)})

    def diagram(self, name: str, load: Callable[[], object]) -> None:
        """Show the picture that `load` returns, but only to users who asked for diagrams in wandb."""
        if self._upload_diagrams:
            self._mirror(lambda wandb: {name: wandb.Image(load())})

    def _append(self, name: str, rows: Sequence[Mapping[str, object]]) -> None:
        if self._folder is not None:
            with (self._folder / name).open("a", encoding="utf-8") as file:
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)

    def _mirror(self, build: Callable[[Any], Mapping[str, object]]) -> None:
        if self._run is None:
            return
        import wandb

        try:
            self._run.log(build(wandb))
        except Exception as error:  # Whatever ails wandb, training goes on.
            logger.warning("wandb failed (%s). Metrics still go to %s.", error, self._folder)
            self._run = None


@contextmanager
def track(
    config: TrackingConfig, run_dir: Path, stage: str, folder: Path, settings: Mapping[str, object]
) -> Iterator[Tracker]:
    """Track the stage that works in `folder`. Its wandb run lasts as long as that folder does."""
    if not ranks.is_main():
        yield Tracker()
        return
    folder.mkdir(parents=True, exist_ok=True)
    run = None if config.mode == "disabled" else _start_wandb(config, run_dir, stage, folder, settings)
    exit_code = 1
    try:
        yield Tracker(folder, run, config.upload_diagrams)
        exit_code = 0
    finally:
        if run is not None:
            with suppress(Exception):
                run.finish(exit_code)


def read_metrics(folder: Path) -> list[dict[str, float | None]]:
    """The rows logged so far, without any that a kill cut short."""
    rows = []
    with suppress(FileNotFoundError), (folder / METRICS_FILE).open("rb") as file:
        for line in file:
            with suppress(ValueError):
                rows.append(json.loads(line))
    return rows


def _group(run_dir: Path) -> str:
    """A name that jobs agree on without talking, and that two folders of one name do not share."""
    path = run_dir.resolve()
    return f"{path.name[:64]}-{hashlib.sha256(bytes(path)).hexdigest()[:6]}"


def _run_id(folder: Path) -> str:
    path = folder / RUN_ID_FILE
    if not path.exists():
        write_text(path, uuid.uuid4().hex[:12])
    return path.read_text()


def _start_wandb(
    config: TrackingConfig, run_dir: Path, stage: str, folder: Path, settings: Mapping[str, object]
) -> Any:
    """The stage's wandb run: offline if the server cannot be reached, None if even that fails."""
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    # Tables are staged here until they are sent, so an offline run must find them beside it.
    os.environ.setdefault("WANDB_DATA_DIR", str(run_dir.resolve() / "wandb"))
    import wandb

    for mode in ("online", "offline") if config.mode == "online" else ("offline",):
        try:
            run = wandb.init(
                mode=mode,
                dir=run_dir,
                project=config.project,
                entity=config.entity,
                group=_group(run_dir),
                name=stage,
                job_type=stage,
                id=_run_id(folder),
                resume="allow" if mode == "online" else None,
                config=json.loads(json.dumps(settings, default=str)),
                settings=wandb.Settings(
                    silent=mode == "offline",
                    console="off",
                    save_code=False,
                    disable_git=True,
                    x_save_requirements=False,
                    init_timeout=WANDB_TIMEOUT_SECONDS,
                    login_timeout=WANDB_TIMEOUT_SECONDS,
                    finish_timeout=WANDB_TIMEOUT_SECONDS,
                ),
            )
            # wandb's own counter drops the steps that a resumed run repeats.
            run.define_metric("*", step_metric="step")
        except Exception as error:
            logger.warning("wandb could not start %s (%s). Training goes on.", mode, error)
            with suppress(Exception):
                wandb.teardown()  # or the failed attempt keeps its hold on the run's id
        else:
            return run
    return None
