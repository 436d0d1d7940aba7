"""Still drawings of a layout and of a tensor: the elements beside the texels."""

from __future__ import annotations

import math
import textwrap
from typing import Any

import numpy as np

from ..builder.tensor import Tensor
from ..errors import Error
from ..layout import LANES, PACKINGS, STORAGES, Layout
from ..limits import SMALLEST, Limits
from .grids import Span, element_grid, texel_grid, tinted_axis
from .reader import Reader
from .readings import Reading, Summary
from .scene import Picture, Rect, Scene, Text, column, label, row, titled
from .sheets import Sheet
from .text import count, crossed, describe, number, shorten, size
from .theme import value_colours

_PICTURE_SIDE = 220
_HISTOGRAM_WIDTH = 224
_LANE_ORDER = {(4, 1): "left to right", (1, 4): "top to bottom", (2, 2): "0 1 above 2 3"}


def layout_scene(layout: Layout) -> Scene:
    key = f"Each cell shows its element's number in row-major order; its colour tells {'whc'[tinted_axis(layout)]}."
    return titled(describe(layout), footprint(layout), _sides(layout, None, None), label(key, 11))


def tensor_scene(tensor: Tensor) -> Scene:
    title = shorten(tensor.name, 80)
    try:
        value = tensor.value
    except Error as error:
        return titled(title, "It does not fit the graph's current sizes.", paragraph(str(error)))
    layout = value.layout
    subtitle = f"{describe(layout)} · {footprint(layout)}"
    notes = [paragraph(f"Note: {value.note}.")] if value.note else []
    try:
        reading = Reader(tensor.graph).read(value)
    except Error as error:
        notes.append(paragraph(f"No values, so cells show element numbers: {error}"))
        return titled(title, subtitle, *notes, _sides(layout, None, None))
    summary = reading.summary
    overview = [_overview(reading)] if layout.numel > 1 else []
    return titled(title, subtitle, *notes, *overview, _sides(layout, reading, (summary.low, summary.high)))


def paragraph(text: str, fill: str = "mark") -> Scene:
    return column((label(line, 12, fill) for line in textwrap.wrap(shorten(text, 600), 110)), 0)


def padding_share(layout: Layout) -> float:
    return layout.padding_lanes / max(math.prod(layout.extents) * LANES, 1)


def footprint(layout: Layout) -> str:
    return f"{crossed(layout.extents)} texels · {size(layout.nbytes)} · {padding_share(layout):.0%} padding"


def nine_layouts(layout: Layout, limits: Limits | None) -> list[dict[str, Any]]:
    """Every storage and packing of this shape. "device" and "smallest" say what stops it from fitting."""
    rows: list[dict[str, Any]] = []
    for storage in STORAGES:
        for packing in PACKINGS:
            rows.append({"storage": storage, "packing": packing})
            try:
                other = Layout(layout.shape, storage, packing, layout.axis_map, layout.dtype)
            except Error as error:
                rows[-1]["impossible"] = str(error)
                continue
            rows[-1] |= {"extents": crossed(other.extents), "size": size(other.nbytes)}
            rows[-1] |= {"padding": padding_share(other), "smallest": SMALLEST.obstacle(other)}
            rows[-1] |= {"device": limits.obstacle(other)} if limits else {}
    return rows


def _sides(layout: Layout, reading: Reading | None, span: Span | None) -> Scene:
    texels = reading.texels if reading else None
    lanes = f"lanes {_LANE_ORDER[Sheet.of_texels(layout).block]}; hatched is padding"
    axes = "x across, y down" if layout.is_texture and not Sheet.of_texels(layout).wrap else "one row of texels"
    order = "one row, wrapped" if Sheet.of_elements(layout).wrap else "w across, h down"
    elements = titled("Elements", order, element_grid(layout, texels, span=span))
    return row([elements, titled("Texels", f"{axes}; {lanes}", texel_grid(layout, texels, span=span))], 32)


def _overview(reading: Reading) -> Scene:
    summary = reading.summary
    facts = [_histogram(summary) if any(summary.histogram) else label("No finite values.")]
    if summary.is_sampled:
        facts.append(label("The histogram is of a sample.", 11))
    if summary.nans:
        facts.append(label(f"{count(summary.nans, 'NaN')}, the first at {summary.nan_indices[0]}", 12, "mark", True))
    if summary.infinities:
        facts.append(label(f"{summary.infinities:,} infinite", 12, "mark", True))
    pixels = reading.picture(int(1.5 * _PICTURE_SIDE))
    if pixels is None:
        return row(facts)
    height, width = np.array(pixels.shape[:2]) * _PICTURE_SIDE / max(pixels.shape)
    return row([Scene(width, height, [Picture(0, 0, width, height, pixels)]), column(facts)])


def _histogram(summary: Summary) -> Scene:
    """Doubles as the key to the colours."""
    bins, tall = len(summary.histogram), 36
    bar = _HISTOGRAM_WIDTH / bins
    scene = Scene(bins * bar, tall + 24)
    for position, hits in enumerate(summary.histogram):
        height = max(tall * hits / max(summary.histogram), 1) if hits else 0
        scene.add(Rect(position * bar, tall - height, bar - 1, height, "faint"))
        scene.add(Rect(position * bar, tall + 2, bar + 0.3, 6, value_colours(position, 0, bins - 1)[0]))
    finite = "finite " if summary.infinities else ""
    scene.add(Text(0, tall + 21, f"{finite}min {number(summary.low)}", 11, "muted"))
    scene.add(Text(scene.width, tall + 21, f"{finite}max {number(summary.high)}", 11, "muted", "end"))
    return scene
