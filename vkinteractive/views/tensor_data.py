"""What the browser is told about a tensor: its layout as data, and only those values that are in view."""

from __future__ import annotations

import base64
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..layout import Layout, ceil_div
from ..limits import Limits
from .grids import finite_span, tinted_axis
from .layout_drawing import footprint, nine_layouts
from .readings import Reading
from .sheets import Sheet
from .svg import image_url
from .text import describe

type Json = dict[str, Any]

MOST_WINDOW_CELLS = 2**19
_OVERVIEW_CELLS = 2**16
_CORNER = 48
_PICTURE_SIDE = 400


class Side(NamedTuple):
    """A sheet with values."""

    sheet: Sheet
    pick: Callable[..., Array]
    """Takes arrays of x, y, z and lane."""

    def window(self, left: int, top: int, columns: int, rows: int, step: int) -> Json:
        """Every `step`th cell of a rectangle of the sheet."""
        width, height = self.sheet.cells
        xs, ys = range(left, width, step)[:columns], range(top, height, step)[:rows]
        if min(left, top) < 0 or len(xs) * len(ys) > MOST_WINDOW_CELLS:
            raise Error(f"a window holds at most {MOST_WINDOW_CELLS:,} cells of the sheet. Use a larger step.")
        values = self.pick(*self.sheet.places(np.array(xs, int), np.array(ys, int)))
        sent = next((kind for kind in ("int32", "float32") if np.can_cast(values.dtype, kind)), "float64")
        data = np.broadcast_to(values, (len(ys), len(xs))).astype(sent, order="C")
        place = {"left": left, "top": top, "columns": len(xs), "rows": len(ys), "step": step}
        return place | {"dtype": sent, "data": base64.b64encode(data.tobytes()).decode()}

    def first_windows(self) -> list[Json]:
        """All of a small sheet. Of a large one, an overview and its first corner."""
        width, height = self.sheet.cells
        if not width * height:
            return []
        step = max(
            math.ceil(math.sqrt(width * height / _OVERVIEW_CELLS)), ceil_div(max(width, height), _OVERVIEW_CELLS)
        )
        if step == 1:
            return [self.window(0, 0, width, height, 1)]
        # A step of whole units takes the same lane of each.
        step = ceil_div(step, max(self.sheet.block)) * max(self.sheet.block)
        corners = [(tile * self.sheet.tile[0], 0) for tile in range(min(self.sheet.across, 2))]
        corners += [(0, self.sheet.tile[1])] * (height > self.sheet.tile[1])
        return [self.window(0, 0, width, height, step), *(self.window(*at, _CORNER, _CORNER, 1) for at in corners)]


def sides_of(reading: Reading, probes: Mapping[str, Array]) -> dict[str, Side]:
    def of_array(sheet: Sheet, array: Array) -> Side:
        return Side(sheet, lambda x, y, z, lane: array[z, y, x, lane])

    sides = {
        "elements": Side(Sheet.of_elements(reading.layout), lambda w, h, plane, _: reading.at(w, h, plane)),
        "texels": of_array(Sheet.of_texels(reading.layout), reading.texels),
    }
    for name, probe in probes.items():
        array = probe if probe.ndim == 4 else probe[..., None]
        sides[f"probe {name}"] = of_array(Sheet.of_array(array), array)
    return sides


def sheet_data(sheet: Sheet) -> Json:
    return {name: getattr(sheet, name) for name in ("extents", "block", "wrap", "units", "tile", "cell", "across")}


def layout_data(layout: Layout) -> Json:
    """Enough for the browser to find any element's lane, and any lane's element, by itself."""
    return {
        **{name: getattr(layout, name) for name in ("shape", "sizes", "storage", "packing", "extents", "numel")},
        "stacking": layout.stacking,
        "steps": layout.steps,
        "texelCounts": layout.texel_counts,
        "laneAxis": layout.lane_axis,
        "axisMap": layout.axis_map,
        "dtype": layout.dtype.name,
        "tintedAxis": tinted_axis(layout),
        "description": describe(layout),
        "footprint": footprint(layout),
        "sheets": {"elements": sheet_data(Sheet.of_elements(layout)), "texels": sheet_data(Sheet.of_texels(layout))},
    }


def changed(layout: Layout, changes: Json | None) -> Layout:
    """The layout that the browser's controls ask for."""
    fields: Json = {"shape": layout.shape, "storage": layout.storage, "packing": layout.packing}
    fields |= {"axisMap": layout.axis_map, **(changes or {})}
    return Layout(fields["shape"], fields["storage"], fields["packing"], fields["axisMap"], layout.dtype)


def bare_data(layout: Layout, own: Layout, limits: Limits | None) -> Json:
    """A layout with no values. `own` is what it was before the controls changed it."""
    nine = nine_layouts(layout, limits)
    for row in nine:
        if "impossible" not in row:
            row["layout"] = layout_data(changed(layout, {"storage": row["storage"], "packing": row["packing"]}))
    differences = {"isOtherLayout": layout != own, "isOtherShape": layout.shape != own.shape}
    return {"layout": layout_data(layout), "nine": nine, "windows": {}, "probes": [], "notes": [], **differences}


def values_data(reading: Reading, probes: Mapping[str, Array]) -> Json:
    sides, pixels = sides_of(reading, probes), reading.picture(_PICTURE_SIDE)
    return {
        "windows": {name: side.first_windows() for name, side in sides.items()},
        "summary": reading.summary._asdict(),
        "picture": None if pixels is None else image_url(pixels),
        "probes": [
            {"name": name, "sheet": sheet_data(sides[f"probe {name}"].sheet), "span": finite_span(array)}
            for name, array in probes.items()
        ],
    }
