"""The processes that share a stage under torchrun. A lone process never imports torch here."""

import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from .errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Ranks wait for each other while rank 0 trains the detector or a slow rank finishes its share.
PATIENCE = timedelta(hours=3)


def rank() -> int:
    return int(os.environ.get("RANK", "0"))


def local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK", "0"))


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def is_main() -> bool:
    return rank() == 0


def device() -> str:
    """This rank's own GPU, or the CPU."""
    import torch

    return f"cuda:{local_rank()}" if torch.cuda.is_available() else "cpu"


def connect() -> None:
    """Join the process group, unless already in it. A lone process forms a group of one."""
    import torch
    import torch.distributed as dist

    if dist.is_initialized():
        return
    backend = "gloo"
    if torch.cuda.is_available():
        backend = "nccl"
        torch.cuda.set_device(local_rank())
    if os.environ.get("LOCAL_WORLD_SIZE", "1") == str(world_size()):
        # On one machine nothing needs to listen beyond it.
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    store = dist.HashStore() if world_size() == 1 else None  # pyright: ignore[reportPrivateImportUsage]
    dist.init_process_group(backend, store=store, rank=rank(), world_size=world_size(), timeout=PATIENCE)


def gather(value: Item) -> list[Item]:
    """Every rank's value, in rank order, on every rank."""
    if world_size() == 1:
        return [value]
    import torch.distributed as dist

    connect()
    values: list[Any] = [None] * world_size()
    dist.all_gather_object(values, value)
    return values


def barrier() -> None:
    gather(None)


def on_main(work: Callable[[], Result]) -> Result:
    """Run `work` on rank 0 alone, and hand its result, or its `UserError`, to every rank."""
    outcome: Any = None
    if is_main():
        try:
            outcome = work()
        except UserError as error:
            outcome = error
    outcome = gather(outcome)[0]
    if isinstance(outcome, UserError):
        raise outcome
    return outcome


def alone(work: Callable[[], Result]) -> Result:
    """`on_main` for work that would take itself for one of many ranks, and wait for the others."""

    def unaccompanied() -> Result:
        size, os.environ["WORLD_SIZE"] = world_size(), "1"
        try:
            return work()
        finally:
            os.environ["WORLD_SIZE"] = str(size)

    return work() if world_size() == 1 else on_main(unaccompanied)


def map_in_order(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[work(item) for item in items]` on every rank, with each rank doing a share.

    The result equals one rank's as long as `work` seeds its sampling from the item alone.
    """
    size = world_size()
    shares = gather([work(items[index]) for index in range(rank(), len(items), size)])
    return [shares[index % size][index // size] for index in range(len(items))]
