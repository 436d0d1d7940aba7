"""The speed of a plain copy on a device: the most that a memory-bound dispatch can hope for."""

from functools import cache

from ..builder.graph import ComputeGraph
from ..errors import Error
from ..limits import MIB
from ..runtime.profiler import dispatch_times_us


@cache
def copy_gb_per_s(device: str) -> float | None:
    """Bytes read plus written by a clone of a buffer too large for the caches. None if it cannot be timed."""
    try:
        graph = ComputeGraph("buffer", "width", fuse=False, device=device)
        nbytes = min((32 if graph.device.is_software else 256) * MIB, graph.device.limits.max_buffer_bytes)
        graph.ones((nbytes // 4,), dtype="float32").output("source").clone().output("copy")
        times_us = graph.session.borrow(graph.plan(), lambda executable: dispatch_times_us(executable, 7, apart=True))
    except Error:
        return None
    fastest_us = float(times_us[:, -1].min())
    return 2 * nbytes / fastest_us / 1000 if fastest_us else None
