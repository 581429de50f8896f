import os
import signal
import subprocess
import sys
import time

import pytest

from diagramnet.runtime.errors import UserError
from diagramnet.runtime.parallel import map_in_processes, map_in_threads

STALLING = """
import signal, time
from diagramnet.runtime.parallel import map_in_processes
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
for _ in map_in_processes(time.sleep, [0, 600, 600], 2):
    print("working", flush=True)
"""


@pytest.mark.parametrize("mapper", [map_in_threads, map_in_processes])
@pytest.mark.parametrize("workers", [1, 2])
def test_results_come_in_order(mapper, workers):
    assert list(mapper(abs, range(0, -20, -1), workers)) == list(range(20))


def test_a_dead_worker_is_reported():
    with pytest.raises(UserError, match="a worker died"):
        list(map_in_processes(os._exit, [1], 2))


def test_an_item_that_kills_its_worker_spares_the_others():
    items = ["1", "__import__('os')._exit(1)", "3"]
    assert list(map_in_processes(eval, items, 2, if_fatal=lambda item: "died")) == [1, "died", 3]


def test_workers_end_with_a_killed_parent():
    parent = subprocess.Popen(
        [sys.executable, "-c", STALLING], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    assert parent.stdout.readline().strip() == b"working"
    parent.kill()
    # The workers hold the pipe too, so it closes only when they have ended.
    assert parent.communicate(timeout=120)[0] == b""


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_ends_the_workers(presses):
    parent = subprocess.Popen(
        [sys.executable, "-c", STALLING], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    try:
        assert parent.stdout.readline().strip() == b"working"
        for _ in range(presses):
            time.sleep(0.3)
            parent.send_signal(signal.SIGINT)
        assert parent.communicate(timeout=120)[0] == b""
    finally:
        parent.kill()
