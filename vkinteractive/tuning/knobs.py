"""What can be changed about a dispatch without changing what it computes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..ir.origin import Origin
from ..ir.placement import Placement
from ..ir.values import Launch
from ..layout import DEFAULT_AXIS_MAP, Layout, Triple
from ..limits import Limits
from ..ops.teams import Build, candidate_builds
from ..ops.tile_choice import candidate_tiles
from ..ops.tiles import CooperativeTile, Tile
from ..planning import Dispatch
from .edits import Edit

_ROWS = [(32, 1, 1), (64, 1, 1), (128, 1, 1), (256, 1, 1), (512, 1, 1), (1024, 1, 1)]
_BOXES = [(8, 8, 1), (4, 4, 4), (16, 16, 1), (32, 4, 1), (64, 1, 1), (8, 8, 4), (32, 16, 1)]


class Knob(NamedTuple):
    """Entries of one node's choices that take one value."""

    node: int
    keys: tuple[str, ...]
    current: Any
    others: tuple[Any, ...]

    def edit(self, choice: Any) -> Edit:
        return Edit(choices=dict.fromkeys(self.keys, choice))


def owner(dispatch: Dispatch) -> Origin:
    """The node whose choices shape the dispatch."""
    return next((value for value in dispatch.fused if isinstance(value.recipe, Launch)), dispatch.result).origin


def knobs_of(dispatch: Dispatch, limits: Limits) -> Iterator[Knob]:
    def knob(origin: Origin, keys: tuple[str, ...], candidates: list[Any]) -> Knob:
        current = origin.choices[keys[0]]
        return Knob(origin.id, keys, current, tuple(choice for choice in candidates if choice != current))

    launch = next((value.recipe for value in dispatch.fused if isinstance(value.recipe, Launch)), None)
    origin, result = owner(dispatch), dispatch.result
    if not (launch and launch.local_size):
        ending = f" {result.layout.storage} {result.layout.packing} {result.layout.axis_map}"
        if keys := tuple(key for key in result.origin.choices if key.startswith("local size") and key.endswith(ending)):
            is_row = not result.layout.is_texture or bool(dispatch.walk and dispatch.walk.tile)
            yield knob(result.origin, keys, [size for size in (_ROWS if is_row else _BOXES) if _fits(size, limits)])
    elif "ROWS" in launch.constants and "tile" in origin.choices:
        yield knob(origin, ("tile",), list(candidate_tiles(launch.inputs["a"].dtype, limits)))
    elif "PIXELS" in launch.constants:
        yield knob(origin, ("pixels",), [1, 2, 4, 8])
    else:
        for key, choice in origin.choices.items():
            if isinstance(choice, Build):
                yield knob(origin, (key,), candidate_builds(choice, limits))


def _fits(size: Triple, limits: Limits) -> bool:
    # A tiled walk lays any workgroup out along x.
    most = min(limits.max_invocations, limits.max_local_size[0])
    return math.prod(size) <= most and all(map(int.__le__, size, limits.max_local_size))


def layout_edit(layout: Layout, storage: str, packing: str) -> Edit:
    """Not strict, so that a resize past a texture's limits falls back to a buffer."""
    return Edit(Placement(storage, packing, DEFAULT_AXIS_MAP if storage == "buffer" else layout.axis_map))


def describe(choice: Any) -> str:
    match choice:
        case Placement():
            return f"{choice.storage} · {choice.packing}"
        case CooperativeTile():
            return f"cooperative tile {choice.height}×{choice.width}, {choice.step} terms a step"
        case Tile():
            return f"tile {choice.height}×{choice.width}, {choice.invocations} invocations"
        case Build():
            return f"{choice.invocations} invocations, loads of {choice.batch}"
        case int():
            return f"{choice} pixel{'s' * (choice > 1)} each"
    return f"local size {'×'.join(map(str, choice))}"
