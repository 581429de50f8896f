"""Mapping over threads or processes. Results come in order; an error or Ctrl-C drops what has not started."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from typing import TypeVar

from .errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """For work that waits on a server, or runs in libraries that release the interpreter."""
    yield from _map(ThreadPoolExecutor(threads), work, items)


def map_in_processes(
    work: Callable[[Item], Result], items: Iterable[Item], processes: int
) -> Iterator[Result]:
    """With fewer than two processes, the work is done in this one."""
    if processes < 2:
        yield from map(work, items)
        return
    try:
        yield from _map(
            ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _obey_parent), work, items
        )
    except BrokenExecutor as error:
        raise UserError("a worker died, perhaps for lack of memory; try again on fewer cores") from error


def _map(pool: Executor, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _obey_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it: a killed parent's workers would wait for ever."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
