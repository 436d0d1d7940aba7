"""What a timed run found."""

from __future__ import annotations

__lazy_modules__ = ["json"]

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..drawable import Drawable
from ..errors import Error
from ..planning import Plan


@dataclass(frozen=True)
class Timing:
    """The GPU time of one node or one dispatch."""

    name: str
    op: str
    """A node's ATen name, or a dispatch's kernel name."""
    gpu_us: float
    """The median of `samples_us`."""
    bytes: int
    """The real elements of the tensors involved, each read or written once."""
    nodes: tuple[str, ...]
    """The names of the nodes whose work it does."""
    start_us: float = field(repr=False)
    samples_us: tuple[float, ...] = field(repr=False)

    @property
    def gb_per_s(self) -> float:
        return self.bytes / self.gpu_us / 1000 if self.gpu_us else 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Drawable):
    nodes: tuple[Timing, ...]
    """Every operator, dispatched alone."""
    dispatches: tuple[Timing, ...]
    """The optimised plan, as `run` executes it: one for each of `plan.dispatches`."""
    total_samples_us: tuple[float, ...]
    host_us: Mapping[str, float]
    """Wall time of a whole run's "upload" (into staging memory), "submit" (until done) and "download"."""
    plan: Plan
    device: str
    is_software: bool

    @property
    def total_us(self) -> float:
        """The optimised plan, from its first timestamp to its last."""
        return float(np.median(self.total_samples_us))

    def __repr__(self) -> str:
        return (
            f"<Profile of {self.total_us:,.1f} µs on {self.device}; "
            f"nodes: {len(self.nodes)}, dispatches: {len(self.dispatches)}>"
        )

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes Chrome trace events, which Perfetto opens."""
        device = self.device + (" (software driver)" if self.is_software else "")
        events: list[dict[str, Any]] = [{"ph": "M", "name": "process_name", "pid": 0, "args": {"name": device}}]
        for row, (title, timings) in enumerate((("optimised plan", self.dispatches), ("each node alone", self.nodes))):
            events.append({"ph": "M", "name": "thread_name", "pid": 0, "tid": row, "args": {"name": title}})
            events += [
                {
                    "ph": "X",
                    "name": timing.name,
                    "cat": title,
                    "pid": 0,
                    "tid": row,
                    "ts": timing.start_us,
                    "dur": timing.gpu_us,
                    "args": {"op": timing.op, "nodes": timing.nodes, "bytes": timing.bytes, "GB/s": timing.gb_per_s},
                }
                for timing in timings
            ]
        try:
            Path(path).write_text(json.dumps({"traceEvents": events, "displayTimeUnit": "ns"}))
        except OSError as error:
            raise Error(f"save_trace: cannot write {path}: {error.strerror}. Choose another path.") from None
