"""Prepares many measurements at once, and takes them one at a time."""

import multiprocessing
import sys
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import ExitStack
from typing import Any

type Preparation = Callable[[], Callable[[], Any]]

_prepared: list[Callable[[], Any]] = []


def in_turns(preparations: Sequence[Preparation]) -> list[Any]:
    """Each has a process of its own, and returns what measures. That is called while all the others are idle.

    One that fails is reported and left out.
    """
    context, results = multiprocessing.get_context("spawn"), []
    with ExitStack() as stack:
        workers = [stack.enter_context(ProcessPoolExecutor(1, context)) for _ in preparations]
        ready = [worker.submit(_prepare, each) for worker, each in zip(workers, preparations, strict=True)]
        wait(ready)
        for worker, preparation, future in zip(workers, preparations, ready, strict=True):
            try:
                future.result()
                results.append(worker.submit(_measure).result())
            except Exception:
                print(f"{preparation} failed:\n{traceback.format_exc()}", file=sys.stderr, flush=True)
        # They end side by side, and before anything else is timed.
        for worker in workers:
            worker.shutdown(wait=False)
    for process in multiprocessing.active_children():
        process.join()
    return results


def _prepare(preparation: Preparation) -> None:
    _prepared.append(preparation())


def _measure() -> Any:
    return _prepared[0]()
