"""Lets code that asks a model about one diagram at a time be answered for many diagrams at once."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

Call = TypeVar("Call")
Reply = TypeVar("Reply")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Call, Reply]):
    def __init__(self, answer_all: Callable[[list[Call]], list[Reply]]) -> None:
        self._answer_all = answer_all
        self._worker = threading.local()

    def call(self, call: Call) -> Reply:
        """Inside `map`, this waits for the other items' calls. Elsewhere it is answered alone."""
        if not hasattr(self._worker, "outbox"):
            return self._answer_all([call])[0]
        reply: Future[Reply] = Future()
        self._worker.outbox.put((call, reply))
        return reply.result()

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Each item has a thread. In each round, every unfinished one makes a call, so no timing matters."""

        def run(item: Item, outbox: SimpleQueue[Any]) -> Result:
            self._worker.outbox = outbox
            try:
                return work(item)
            finally:
                outbox.put(None)

        outboxes = [SimpleQueue[Any]() for _ in items]
        with ThreadPoolExecutor(max(len(items), 1)) as pool:
            results = pool.map(run, items, outboxes)
            waiting: dict[SimpleQueue[Any], tuple[Call, Future[Reply]]] = {}
            try:
                while outboxes:
                    self._answer_round(outboxes, waiting)
            finally:
                # After an error or Ctrl-C, the threads must end for the pool to close.
                for outbox in outboxes:
                    message = waiting.get(outbox) or outbox.get()
                    while message:
                        message[1].cancel()
                        message = outbox.get()
        return list(results)

    def _answer_round(self, outboxes: list[SimpleQueue[Any]], waiting: dict[SimpleQueue[Any], Any]) -> None:
        """Afterwards, `outboxes` holds only those whose thread made a call."""
        for outbox in list(outboxes):
            if message := outbox.get():
                waiting[outbox] = message
            else:
                outboxes.remove(outbox)
        replies = self._answer_all([call for call, _ in waiting.values()])
        for outbox, reply in zip(outboxes, replies, strict=True):
            waiting.pop(outbox)[1].set_result(reply)
