"""Mapping over threads or processes. Results come in order; an error or Ctrl-C drops what has not started."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing.connection import wait
from typing import Any, TypeVar

from .errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")

# For a worker to finish the file that it is writing.
_GRACE_SECONDS = 3


def map_in_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """For work that waits on a server, or runs in libraries that release the interpreter."""
    yield from _map(ThreadPoolExecutor(threads), work, items)


def map_in_processes(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    processes: int,
    if_fatal: Callable[[Item], Result] | None = None,
) -> Iterator[Result]:
    """With fewer than two processes, the work is done in this one.

    `if_fatal` gives the result of an item that kills its process. Without it, that is an error.
    """
    if processes < 2:
        yield from map(work, items)
        return
    waiting = deque(items)
    while waiting:
        try:
            for result in _map_in_new_pool(work, list(waiting), processes):
                waiting.popleft()
                yield result
        except BrokenExecutor as error:
            if if_fatal is None:
                raise UserError(
                    "a worker died, perhaps for lack of memory; try again on fewer cores"
                ) from error
            # Any item in hand may have done it, so the first is tried alone.
            suspect = waiting.popleft()
            try:
                yield from _map_in_new_pool(work, [suspect], 1)
            except BrokenExecutor:
                yield if_fatal(suspect)


def _map_in_new_pool(work: Callable[[Item], Result], items: list[Item], processes: int) -> Iterator[Result]:
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    with held:
        yield from _map(ProcessPoolExecutor(processes, context, _obey_parent, (lifeline,)), work, items)


def _map(pool: Executor, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _obey_parent(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and end once it lets go.

    A kill or a second Ctrl-C skips the pool's own shutdown, and the workers would wait for ever.
    """

    def end_when_released() -> None:
        wait([lifeline])
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_when_released, daemon=True).start()
