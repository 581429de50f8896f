"""Progress on stderr: a bar in a terminal, and an occasional line in a log file."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from . import ranks

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def counting(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` pieces of work."""
    console, last_line = Console(stderr=True), time.monotonic()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = not (console.is_terminal and ranks.is_main())
    with Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task(label, total=total)

        def advance() -> None:
            nonlocal last_line
            bar.advance(task)
            if hidden and ranks.is_main() and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                print(f"{label}: {bar.tasks[0].completed:.0f}/{total}", file=sys.stderr, flush=True)

        yield advance


def counted(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    with counting(label, total) as advance:
        for item in items:
            yield item
            advance()


def progress(items: Sequence[Item], label: str) -> Iterator[Item]:
    return counted(items, label, len(items))


def map_with_progress(work: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
    """`ranks.map_in_order`, showing how far the first rank is with its share."""
    with counting(label, -(-len(items) // ranks.world_size())) as advance:

        def work_and_count(item: Item) -> Result:
            result = work(item)
            advance()
            return result

        return ranks.map_in_order(work_and_count, items)


def map_in_batches(
    work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], size: int, label: str
) -> list[Result]:
    """The batches are the same for any number of ranks, and so is any rounding that depends on them."""
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    return [result for batch in map_with_progress(work, batches, f"{label}, in {size}s") for result in batch]
