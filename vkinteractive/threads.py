"""Shares out work that releases the interpreter's lock."""

__lazy_modules__ = ["concurrent.futures"]

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

THREADS = min(os.cpu_count() or 1, 8)


def in_threads[T](function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """As `map`. After Ctrl-C it waits for the calls that have started, so that none outlives the memory it uses."""
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, *arguments))
