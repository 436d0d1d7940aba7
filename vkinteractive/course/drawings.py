"""The course's own pictures: photographs side by side, what an operator moves, workgroups and dispatches."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..builder.tensor import Tensor
from ..dtypes import Array
from ..errors import Error, require
from ..ir.workgroups import workgroup_counts
from ..layout import LANES, Layout, Triple, as_ints
from ..planning import Dispatch, Plan
from ..views.grids import Place, element_grid, texel_grid
from ..views.provenance import sources_of
from ..views.scene import Lines, Picture, Rect, Scene, Text, column, label, row, titled
from ..views.still import scene_html
from ..views.text import count, crossed, describe, size
from ..views.theme import TINTS

PAGE_WIDTH = 900
_PHOTO_SIDE = 210
_MOST_INVOCATIONS_ALONG = 64


@dataclass(frozen=True, repr=False)
class Drawing:
    scene: Scene
    description: str

    def __repr__(self) -> str:
        return f"<Drawing: {self.description}>"

    def _repr_html_(self) -> str:
        return scene_html(self.scene, self.description)


def show_photos(photos: Mapping[str, Any]) -> Drawing:
    """Tensors or arrays of shape (1, 3, H, W) or (H, W), from 0 to 1, under their titles and to one scale."""
    require("show_photos", photos, Mapping, 'photographs by title, as in {"before": x, "after": y}')
    return Drawing(photos_scene({str(title): photo for title, photo in photos.items()}), ", ".join(map(str, photos)))


def show_move(source: Tensor, result: Tensor, texel: Triple) -> Drawing:
    """One texel of `result`, and the lanes of `source` that are read for it."""
    for tensor in (source, result):
        require("show_move", tensor, Tensor, "two tensors and a texel")
    if len(as_ints("texel", texel)) != 3:
        raise Error(f"show_move: texel must be (x, y, z), got {texel!r}.")
    places = [(*texel, lane) for lane in range(LANES) if result.layout.index_at(*texel, lane) is not None]
    read = lanes_read(source, result, texel)
    summary = f"Texel {texel} of the result reads {count(len({place[:3] for place in read}), 'texel')} of the input."
    both = side_by_side(texels_of("Input", source, read), texels_of("Result", result, places))
    return Drawing(column([both, label(summary, 12, "ink")], 8), summary)


def show_workgroups(dispatch: Dispatch) -> Drawing:
    """The invocations of a dispatch's first slice."""
    require("show_workgroups", dispatch, Dispatch, "one of g.plan().dispatches")
    return Drawing(workgroups_scene(dispatch.grid, dispatch.local_size), f"the workgroups of {dispatch.kernel}")


def side_by_side(*scenes: Scene) -> Scene:
    return row(scenes, 32, PAGE_WIDTH)


def texels_of(title: str, tensor: Tensor, marked: Collection[Place] = ()) -> Scene:
    return titled(title, describe(tensor.layout), texel_grid(tensor.layout, tensor.texels(), marked))


def elements_of(title: str, tensor: Tensor) -> Scene:
    return titled(title, describe(tensor.layout), element_grid(tensor.layout, tensor.texels(), width=420))


def numbered_elements(layout: Layout) -> Scene:
    return titled("Elements", f"{crossed(layout.shape)}, numbered in row-major order", element_grid(layout, width=420))


def numbered_texels(layout: Layout, marked: Collection[Place] = (), title: str = "Texels") -> Scene:
    return titled(title, describe(layout), texel_grid(layout, None, marked))


def lanes_read(source: Tensor, result: Tensor, texel: Triple) -> list[Place]:
    def element(value: Any, index: tuple[int, ...]) -> Any:
        return result.graph.session.look(value, result.graph.fuse, raw=False)[index]

    places: list[Place] = []
    for index in (result.layout.index_at(*texel, lane) for lane in range(LANES)):
        if index is not None:
            found, kernels = sources_of(result.value, index, {"source": source.value}, element)
            if kernels:
                raise Error(f"show_move: {kernels[0]} has a kernel of its own, which decides what it reads.")
            places += map(source.layout.locate, found.get("source", []))
    return places


def photos_scene(photos: Mapping[str, Any]) -> Scene:
    pictures = {title: _pixels(title, np.asarray(photo)) for title, photo in photos.items()}
    scale = _PHOTO_SIDE / max((max(pixels.shape[:2]) for pixels in pictures.values()), default=1)

    def panel(title: str, pixels: Array) -> Scene:
        from PIL import Image

        height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
        method = Image.Resampling.NEAREST if scale >= 1 else Image.Resampling.LANCZOS
        shown = np.asarray(Image.fromarray(pixels).resize((width, height), method))
        picture = Scene(width, height, [Picture(0, 0, width, height, shown)])
        return titled(title, f"{pixels.shape[0]} high, {pixels.shape[1]} wide", picture)

    return row(itertools.starmap(panel, pictures.items()), 20, PAGE_WIDTH)


def _pixels(title: str, photo: Array) -> Array:
    if not photo.size or not (photo.ndim == 2 or (photo.ndim == 4 and photo.shape[:2] in ((1, 1), (1, 3)))):
        raise Error(f"{title!r} has shape {photo.shape}, but a photograph is (1, 3, H, W) or (H, W).")
    planes = np.broadcast_to(photo, (1, 3, *photo.shape[-2:]))[0]
    return np.rint(255 * np.nan_to_num(planes.astype(np.float32)).clip(0, 1)).astype(np.uint8).transpose(1, 2, 0)


def workgroups_scene(grid: Triple, local_size: Triple, workgroups: Triple | None = None) -> Scene:
    """A square for each invocation, and for each texel that is left without one."""
    workgroups = workgroups or workgroup_counts(grid, local_size)
    launched = [groups * side for groups, side in zip(workgroups, local_size, strict=True)]
    across, down = (min(max(launched[axis], grid[axis]), _MOST_INVOCATIONS_ALONG) for axis in (0, 1))
    pitch = 16 if max(across, down) <= 32 else 10
    scene = Scene(across * pitch, down * pitch)
    for x, y in itertools.product(range(0, launched[0], local_size[0])[:across], range(0, down, local_size[1])):
        if x < across and y < launched[1]:
            tint = f"tint{(x // local_size[0] + 2 * (y // local_size[1])) % (TINTS - 1)}"
            width, height = min(local_size[0], across - x), min(local_size[1], down - y)
            busy = [max(min(side, grid[axis] - at), 0) * pitch for axis, side, at in ((0, width, x), (1, height, y))]
            scene.add(Rect(x * pitch, y * pitch, width * pitch, height * pitch, "line"))
            scene.add(Rect(x * pitch, y * pitch, busy[0], busy[1], tint))
    rulers = [[(x * pitch, 0), (x * pitch, scene.height)] for x in range(across)]
    scene.add(Lines(rulers + [[(0, y * pitch), (scene.width, y * pitch)] for y in range(down)], "paper"))
    right, bottom = min(launched[0], across) * pitch, min(launched[1], down) * pitch
    borders = [[(x, 0), (x, bottom)] for x in range(0, right + 1, local_size[0] * pitch)]
    scene.add(Lines(borders + [[(0, y), (right, y)] for y in range(0, bottom + 1, local_size[1] * pitch)], "ink", 1.5))
    scene.add(Rect(0, 0, min(grid[0], across) * pitch, min(grid[1], down) * pitch, None, "mark", 0, 2.5, True))
    busy_count = math.prod(map(min, grid, launched))
    facts = f"{math.prod(launched):,} invocations, {math.prod(launched) - busy_count:,} idle"
    facts += f"; {count(missed, 'texel')} never written" if (missed := math.prod(grid) - busy_count) else ""
    key = "The slice z = 0. Dashed: the texels. Solid: workgroups. Grey: idle."
    key += " Only a corner is shown." if launched[0] > across or launched[1] > down else ""
    return titled(f"{crossed(workgroups)} workgroups of {crossed(local_size)}", facts, scene, label(key, 11))


def dispatches_scene(plan: Plan, remarks: Sequence[str] = (), marked: Collection[int] = ()) -> Scene:
    """A row for each dispatch, with what it reads and writes."""
    scene = Scene(640, 30 * len(plan.dispatches))
    for position, dispatch in enumerate(plan.dispatches):
        top = 30 * position
        reads = ", ".join(value.origin.name for value in dispatch.reads) or "nothing"
        scene.add(
            Rect(0, top, 400, 25, "panel", "mark" if position in marked else "line", 4, 2 if position in marked else 1),
            Text(8, top + 17, str(position), bold=True),
            Text(32, top + 17, f"reads {reads}; writes {dispatch.result.origin.name}"),
            Text(410, top + 17, remarks[position] if remarks else size(dispatch.bytes), 12, "muted"),
        )
    return titled("Dispatches", "", scene)
