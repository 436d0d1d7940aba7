"""Runs watched dispatches in a child process, so that a driver's crash or hang ends only that."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import Any, NamedTuple, Self

from ..dtypes import Array
from ..errors import DeviceError, Error
from ..gpu.adapters import Adapter
from ..gpu.device import Device
from ..gpu.selection import devices, open_device
from ..planning import Dispatch
from .bench import Bench
from .watching import FIRST_BUDGET, MOST_TURNS

_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"
_SECONDS_TO_COMPILE = 60
_SECONDS_OF_GRACE = 5
_MOST_TURNS = 2**31 - 2**16
_MOST_GROWTH = 16


class Job(NamedTuple):
    dispatch: Dispatch
    feeds: Sequence[Sequence[Array]]
    """For each run, the texels that the result and the inputs start with."""
    timeout: float


class Outcome(NamedTuple):
    texels: Array
    log: Array
    ended: bool
    """False if its loops were still turning when time ran out."""


class Hung(Error):
    pass


class Crashed(Error):
    pass


class Worker:
    """The child lives from `with` to its end."""

    def __init__(self, adapter: Adapter) -> None:
        self._command = [sys.executable, "-c", _START, str(devices().index(adapter)), *sys.path]
        self._answers: SimpleQueue[Any] = SimpleQueue()
        self._is_ready = False

    def __enter__(self) -> Self:
        self._errors = tempfile.TemporaryFile()
        # BLAS threads would only slow the start, and the validation layer's messages could go nowhere.
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "VKINTERACTIVE_VALIDATE": "0"}
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=self._errors, env=environment)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.wait()
        self._listener.join()
        with contextlib.suppress(OSError), self._child, self._errors:
            pass

    def run(self, job: Job) -> list[Outcome]:
        """One outcome for each run, up to the first that does not end."""
        if not self._is_ready:
            try:
                self._is_ready = self._answer(_SECONDS_TO_COMPILE)
            except (Hung, Crashed) as error:
                raise DeviceError(f"check: its child process could not open the device: {error}") from None
        assert self._child.stdin
        with contextlib.suppress(OSError):  # The answer says why.
            pickle.dump(job, self._child.stdin)
            self._child.stdin.flush()
        self._answer(_SECONDS_TO_COMPILE)
        return self._answer(len(job.feeds) * job.timeout + 3 * job.timeout + _SECONDS_OF_GRACE)

    def _answer(self, seconds: float) -> Any:
        try:
            answer = self._answers.get(timeout=seconds)
        except Empty:
            raise Hung(f"the driver gave no answer in {seconds:g} s") from None
        if answer is None:
            code = self._child.wait()
            self._errors.seek(0)
            last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            cause = f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit status {code}"
            raise Crashed(f"the process ended with {cause}" + (f": {last_words}" if last_words else ""))
        if isinstance(answer, DeviceError):
            raise Crashed(str(answer).partition(".")[0])
        return answer

    def _listen(self) -> None:
        assert self._child.stdout
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._answers.put(pickle.load(self._child.stdout))
        self._answers.put(None)


def serve(device_number: int) -> None:
    """The child's whole life. It ends when its parent closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Drivers print.

    def answer(message: object) -> None:
        pickle.dump(message, answers)
        answers.flush()

    device = open_device(devices()[device_number])
    answer(True)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            for message in work(device, pickle.load(sys.stdin.buffer)):
                answer(message)
        except DeviceError as error:
            answer(error)


def work(device: Device, job: Job) -> Iterator[Any]:
    """Yields once the shader has compiled, and then the outcomes.

    Loops get a budget of turns, which grows until a run takes the time allowed. So an endless loop never holds
    the device, and is still there to be asked for its line.
    """
    bench = Bench(device, job.dispatch)
    yield True
    outcomes: list[Outcome] = []
    budget = FIRST_BUDGET
    for feed in job.feeds:
        while True:
            start = perf_counter()
            texels, log = bench.run(feed, budget)
            growth = min(job.timeout / (perf_counter() - start), _MOST_GROWTH, _MOST_TURNS / budget)
            ended = log[MOST_TURNS] <= budget
            # The first run's time may be mostly compilation.
            if ended or (growth < 1.25 and budget > FIRST_BUDGET):
                break
            budget = int(budget * max(growth, 1.25))
        outcomes.append(Outcome(texels, log, ended))
        if not ended:
            break
    yield outcomes
