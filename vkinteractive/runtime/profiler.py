"""Times a graph with GPU timestamps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from time import perf_counter

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..ir.origin import Origin
from ..ir.values import Value
from ..planning import Dispatch, make_plan
from .executable import Executable
from .profile import Profile, Timing
from .session import Session

_FEWEST_REPEATS, _MOST_REPEATS = 3, 25
_SECONDS_TO_SPEND = 0.3
SECONDS_TO_WAKE = 0.1


def profile(session: Session, targets: tuple[Value, ...], fuse: bool, repeats: int | None = None) -> Profile:
    if not session.limits.timestamp_bits:
        raise Error(f"profile: {session.adapter.name} has no timestamps. Choose another from vki.devices().")
    main = session.main(targets, fuse)
    session.execute(main)
    wake_clocks(main)
    planned = dispatch_times_us(main, repeats)
    unfused = make_plan(targets, session.limits, fuse=False)
    alone = session.borrow(unfused, lambda executable: dispatch_times_us(executable, repeats, apart=True))

    positions: defaultdict[Origin, list[int]] = defaultdict(list)
    for position, dispatch in enumerate(unfused.dispatches):
        positions[dispatch.result.origin].append(position)
    nodes = [(o.op, [unfused.dispatches[p] for p in own], alone[:, own].sum(1)) for o, own in positions.items()]
    dispatches = [(d.kernel, [d], planned[:, position]) for position, d in enumerate(main.plan.dispatches)]
    return Profile(
        nodes=tuple(_timings(nodes)),
        dispatches=tuple(_timings(dispatches)),
        total_samples_us=tuple(planned.sum(1).tolist()),
        host_us=_host_times_us(session, main, repeats),
        plan=main.plan,
        device=session.adapter.name,
        is_software=session.adapter.is_software,
    )


def wake_clocks(executable: Executable) -> None:
    """An idle GPU runs at a fraction of its speed, and takes a while under load to leave that."""
    deadline = perf_counter() + (0 if executable.device.adapter.is_software else SECONDS_TO_WAKE)
    while perf_counter() < deadline:
        executable.run()


def dispatch_times_us(executable: Executable, repeats: int | None = None, apart: bool = False) -> Array:
    """A row for each repeat and a column for each dispatch. The inputs must be on the device already."""
    commands, timestamps = executable.record_timed(apart)

    def once() -> Array:
        executable.execute(commands)
        return np.diff(timestamps.read_us()).clip(min=0)

    return _sample(once, repeats)


def _sample(measure: Callable[[], Array], repeats: int | None) -> Array:
    measure()  # The first run compiles, on some drivers.
    deadline = perf_counter() + _SECONDS_TO_SPEND
    samples = [measure() for _ in range(repeats or _FEWEST_REPEATS)]
    while not repeats and len(samples) < _MOST_REPEATS and perf_counter() < deadline:
        samples.append(measure())
    return np.array(samples)


def _timings(rows: Iterable[tuple[str, Sequence[Dispatch], Array]]) -> Iterator[Timing]:
    start_us = 0.0
    for op, dispatches, samples in rows:
        names = tuple(dict.fromkeys(origin.name for dispatch in dispatches for origin in dispatch.origins))
        moved = sum(dispatch.bytes for dispatch in dispatches)
        gpu_us = float(np.median(samples))
        yield Timing(dispatches[-1].result.origin.name, op, gpu_us, moved, names, start_us, tuple(samples.tolist()))
        start_us += gpu_us


def _host_times_us(session: Session, main: Executable, repeats: int | None) -> dict[str, float]:
    ports = filter(None, map(session.sources.port, main.plan.sources))
    inputs = [(port.transfer.value, port.staging.read()) for port in ports]

    def once() -> Array:
        marks = [perf_counter()]
        for value, array in inputs:
            session.feed(value, array)
        marks.append(perf_counter())
        session.execute(main)
        marks.append(perf_counter())
        for port in main.downloads:
            port.staging.read()
        return np.diff([*marks, perf_counter()]) * 1e6

    return dict(zip(("upload", "submit", "download"), np.median(_sample(once, repeats), axis=0).tolist(), strict=True))
