"""Turns a scheduler's warning into a request that training answers at the end of a step."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# EX_TEMPFAIL: the work is saved, and the same command continues it.
STOPPED_EARLY = 75


class Preempted(SystemExit):
    def __init__(self) -> None:
        super().__init__(STOPPED_EARLY)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Yield an event that SIGTERM sets. Outside the block, SIGTERM ends the process as usual."""
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield requested
        return
    owner = os.getpid()

    def handle(number: int, _frame: object) -> None:
        if os.getpid() != owner:
            # A forked worker inherits the handler, and its pool ends it with this very signal.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        requested.set()

    previous = signal.signal(signal.SIGTERM, handle)
    try:
        yield requested
    finally:
        signal.signal(signal.SIGTERM, previous)
