"""Many sources at once, on every core, with results in the order of the sources."""

import threading
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from PIL import Image

from ..data.images import encode_image
from ..documents.figure import Figure
from ..documents.kinds import page_figures
from ..export.overlay import draw_overlay
from ..runtime.errors import UserError
from ..runtime.machine import usable_cores
from ..runtime.parallel import map_in_processes, map_in_threads
from .agents import Result, Workflow
from .build import open_workflow
from .figure_reading import read_figure
from .options import Options
from .sources import Source, describe_failure

# Starting a process and loading its models costs about as much as reading this many diagrams.
_SOURCES_PER_PROCESS = 6
_DOCUMENT_LOCK = threading.Lock()  # PDFium is not thread-safe.


@dataclass(frozen=True, slots=True)
class Found:
    result: Result
    picture: bytes | None = None
    """The PNG that the coordinates refer to, unless they refer to the file itself."""
    overlay: bytes | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Outcome:
    source: Source
    found: tuple[Found, ...] = ()
    error: str | None = None


def recognize_all(
    workflow: Workflow, options: Options, sources: Sequence[Source], overlay: bool = False
) -> Generator[Outcome, None, None]:
    """`workflow` is the one that `options` describe, which other processes open again."""
    processes = min(options.threads or usable_cores(), len(sources) // _SOURCES_PER_PROCESS)
    read = partial(_read, workflow, options, overlay)
    if workflow.model is None and processes > 1:
        threads = (options.threads or usable_cores()) // processes
        read = partial(_read_in_worker, replace(options, threads=threads), overlay)
        yield from map_in_processes(read, sources, processes, if_fatal=_crashed)
    elif workflow.model and options.base_url:
        yield from map_in_threads(read, sources, min(options.concurrency, 4))
    else:
        yield from map(read, sources)


_open_once = cache(open_workflow)


def _read_in_worker(options: Options, overlay: bool, source: Source) -> Outcome:
    return _read(_open_once(options), options, overlay, source)


def _crashed(source: Source) -> Outcome:
    return Outcome(source, error=f"{source}: the process that read it died, perhaps for lack of memory")


def _read(workflow: Workflow, options: Options, overlay: bool, source: Source) -> Outcome:
    """Whatever a file makes go wrong is its own outcome, and the batch goes on."""
    try:
        with _DOCUMENT_LOCK:
            figures = page_figures(source.path, source.page)
    except Exception as error:
        return Outcome(source, error=describe_failure(source, error))
    try:
        found = [_read_figure(workflow, options, overlay, source, figure) for figure in figures]
    except UserError:
        raise  # The picture has loaded, so the fault is in the set-up, such as bad weights or a bad key.
    except Exception as error:
        return Outcome(source, error=describe_failure(source, error))
    return Outcome(source, tuple(filter(None, found)))


def _read_figure(
    workflow: Workflow, options: Options, overlay: bool, source: Source, figure: Figure
) -> Found | None:
    result = read_figure(workflow, figure, named=options.names != "none")
    if result is None:
        return None
    result = workflow.answer(figure.image, result, source.questions)
    return Found(
        result,
        picture=None if figure.is_the_file else _png(figure.image),
        overlay=_png(draw_overlay(figure.image, result.diagram)) if overlay else None,
        notes=figure.notes,
    )


def _png(image: Image.Image) -> bytes:
    return encode_image(image, compress_level=3)
