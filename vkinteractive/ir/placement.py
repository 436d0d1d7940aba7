"""Chooses a tensor's layout from what was asked for and what the device can hold."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..dtypes import DType
from ..errors import Error, one_of
from ..layout import DEFAULT_AXIS_MAP, MAX_TEXTURE_RANK, PACKINGS, STORAGES, Layout, Shape, as_axis_map
from ..limits import Limits


@dataclass(frozen=True)
class Placement:
    """A layout without a shape or dtype. What is None is inherited."""

    storage: str | None = None
    packing: str | None = None
    axis_map: tuple[int, ...] | None = None
    strict: bool = False
    """Whether the user named the storage, so that no other will do."""

    @classmethod
    def asked(cls, storage: Any = None, packing: Any = None, axis_map: Any = None) -> Placement:
        """A user's keywords, checked."""
        return cls(
            None if storage is None else one_of("storage", storage, STORAGES),
            None if packing is None else one_of("packing", packing, PACKINGS),
            None if axis_map is None else as_axis_map(axis_map),
            strict=storage is not None,
        )

    @classmethod
    def of(cls, layout: Layout) -> Placement:
        return cls(layout.storage, layout.packing, layout.axis_map)

    def over(self, inherited: Placement) -> Placement:
        """This placement, with its gaps filled from `inherited`."""
        return Placement(
            self.storage or inherited.storage,
            self.packing or inherited.packing,
            self.axis_map or inherited.axis_map,
            self.strict if self.storage else inherited.strict,
        )


INHERITED = Placement()
ROW_MAJOR = Placement("buffer", "width", DEFAULT_AXIS_MAP)


@lru_cache(maxsize=1024)
def place(shape: Shape, dtype: DType, placement: Placement, limits: Limits) -> tuple[Layout, str | None]:
    """The layout, and the reason if it had to take another storage. `placement` has no gaps."""
    storage, packing, axis_map = str(placement.storage), str(placement.packing), placement.axis_map or ()
    buffer = Layout(shape, "buffer", packing, axis_map, dtype)
    obstacle: str | None
    if storage != "buffer" and len(shape) > MAX_TEXTURE_RANK:
        obstacle = f"rank {len(shape)} is over the limit of {MAX_TEXTURE_RANK} for a texture"
    else:
        wanted = Layout(shape, storage, packing, axis_map, dtype)
        obstacle = limits.obstacle(wanted)
        if not obstacle:
            return wanted, None
    if not placement.strict and storage != "buffer":
        buffer_obstacle = limits.obstacle(buffer)
        if not buffer_obstacle:
            return buffer, f"a buffer, not a {storage}: {obstacle}"
        if buffer_obstacle != obstacle:
            obstacle += f", and {buffer_obstacle}"
    others = limits.fitting(buffer)
    if others and not placement.strict and buffer.nbytes > limits.max_buffer_bytes:
        other = min(others, key=lambda layout: layout.nbytes)
        return other, f"a {other.packing}-packed {other.storage}, not a {packing}-packed {storage}: {obstacle}"
    fitting = ", ".join(f"{layout.storage}/{layout.packing}" for layout in others)
    remedy = (
        f"These layouts (storage/packing) would fit: {fitting}."
        if fitting
        else "It is too large for this device in every layout: split it, or use a smaller dtype."
    )
    raise Error(f"{dtype} of shape {shape} cannot be a {packing}-packed {storage}: {obstacle}. {remedy}")
