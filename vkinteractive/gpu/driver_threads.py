"""Keeps the software driver's threads on different cores.

They sleep between dispatches. In a virtual machine Linux often wakes them all on one core, and a dispatch ends
before it would move any.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def give_way() -> None:
    """Lets a thread of the driver's run, if one is waiting for this core."""
    if sys.platform == "linux":
        os.sched_yield()


def _native_threads() -> set[int]:
    pythons = {thread.native_id for thread in threading.enumerate()}
    return {int(task.name) for task in Path("/proc/self/task").glob("*")} - pythons


@contextmanager
def spreading_new_threads() -> Iterator[None]:
    """Deals this process's cores out among the threads that start meanwhile."""
    before = _native_threads()
    yield
    if sys.platform == "linux":
        # Mesa starts the queue's thread, then a pool for drawing and one for computing. The first compiles, so it
        # stays free: or else every process would compile on the same core.
        started, cores = sorted(_native_threads() - before)[1:], sorted(os.sched_getaffinity(0))
        hands = min(len(cores), max(len(started) // 2, 1))
        for number, thread in enumerate(started):
            with suppress(OSError):  # It has ended, or a sandbox forbids this.
                os.sched_setaffinity(thread, cores[number % hands :: hands])
