"""Still drawings of a tensor's texels and of its elements, with a value in every cell."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import Array
from ..layout import Layout, Triple, row_major_strides
from .scene import Lines, Point, Rect, Scene, Text, column, label, row
from .sheets import Sheet, element_index
from .text import crossed, number, text_width
from .theme import TINTS, value_colours

type Place = tuple[int, int, int, int]
"""x, y, z and lane."""
type Span = tuple[float, float]

_CELL_WIDTH, _CELL_HEIGHT = 36, 20
_TEXEL_GAP = 5
# With these, any tensor's picture stays well under 200 kB.
_MOST_CELLS, _MOST_CELLS_OF_A_PART = 340, 200
_MOST_ROWS = 16


class Cell(NamedTuple):
    text: str
    fill: str
    ink: str = "ink"
    is_padding: bool = False


def texel_grid(
    layout: Layout,
    texels: Array | None = None,
    marked: Collection[Place] = (),
    *,
    span: Span | None = None,
    around: Place | None = None,
    width: float = 560,
) -> Scene:
    """The texels of `layout`, slice by slice, with padding hatched and the `marked` lanes outlined.

    `texels` is (z, y, x, 4); without it each lane shows its element's number in row-major order. `span` is
    the range of the colour scale. Of a large tensor it draws the part near `around`, or the first mark.
    """
    span = span or (None if texels is None else finite_span(texels))

    def cell(x: int, y: int, z: int, lane: int) -> Cell:
        value = None if texels is None else texels[z, y, x, lane]
        return _cell(layout, layout.index_at(x, y, z, lane), value, span)

    caption = (lambda z: f"z = {z}") if layout.storage == "texture3d" else (lambda z: "")
    return _grid(
        Sheet.of_texels(layout), cell, caption, _texels_shown, marked, around or next(iter(marked), None), width
    )


def element_grid(layout: Layout, texels: Array | None = None, *, span: Span | None = None, width: float = 330) -> Scene:
    """The tensor that `texels` hold, as its H × W planes."""
    span = span or (None if texels is None else finite_span(texels))

    def cell(w: int, h: int, plane: int, _: int) -> Cell:
        index = element_index(layout, w, h, plane)
        x, y, z, lane = layout.locate(index)
        return _cell(layout, index, None if texels is None else texels[z, y, x, lane], span)

    def caption(plane: int) -> str:
        outer = element_index(layout, 0, 0, plane)[:-2]
        return f"[{', '.join(map(str, outer))}, :, :]" if outer else ""

    return _grid(Sheet.of_elements(layout), cell, caption, _elements_shown, (), None, width)


def places_in(mask: Array, most: int | None = None) -> list[Place]:
    """Where an array of shape (z, y, x, 4) is true."""
    return [(x, y, z, lane) for z, y, x, lane in np.argwhere(mask)[:most].tolist()]


def finite_span(*arrays: Array) -> Span:
    """The least and greatest finite value."""
    finite = [part for array in arrays if (part := array[np.isfinite(array)]).size]
    return min((float(p.min()) for p in finite), default=0), max((float(p.max()) for p in finite), default=0)


def _cell(layout: Layout, index: Sequence[int] | None, value: Any, span: Span | None) -> Cell:
    if index is None:
        return Cell("" if value is None else number(value), "panel", "mark" if value else "muted", is_padding=True)
    if span and value is not None:
        return Cell(number(value), *value_colours(float(value), *span))
    ordinal = sum(i * stride for i, stride in zip(index, row_major_strides(layout.shape), strict=True))
    return Cell(number(ordinal), f"tint{layout.coordinates(index)[tinted_axis(layout)] % TINTS}")


def tinted_axis(layout: Layout) -> int:
    """The axis that colours tell apart when there are no values: C, or the outermost that there is."""
    return next((axis for axis in (2, 1) if layout.sizes[axis] > 1), 0)


def _gap(sheet: Sheet) -> int:
    return _TEXEL_GAP if math.prod(sheet.block) > 1 else 0


def _near(centre: int, most: int, total: int) -> range:
    first = min(max(centre - most // 2, 0), max(total - most, 0))
    return range(first, min(first + most, total))


def _texels_shown(shown: Triple, extents: Triple) -> str:
    return f"{crossed(shown)} of {crossed(extents)}"


def _elements_shown(shown: Triple, extents: Triple) -> str:
    """In words, since a shape lists its axes the other way round."""
    parts = zip(shown, extents, ("columns", "rows", "planes"), strict=True)
    return ", ".join(f"{some} of {total:,} {noun}" for some, total, noun in parts if some < total)


def _grid(
    sheet: Sheet,
    cell: Callable[..., Cell],
    caption: Callable[[int], str],
    extent: Callable[[Triple, Triple], str],
    marked: Collection[Place],
    around: Place | None,
    width: float,
) -> Scene:
    if not math.prod(sheet.extents):
        return label("empty")
    x, y, z, _ = around or (0, 0, 0, 0)
    y, x = divmod(x, sheet.wrap) if sheet.wrap else (y, x)
    across, down = sheet.block
    columns = _near(x, max(int((width - 26) // (across * _CELL_WIDTH + _gap(sheet))), 1), sheet.units[0])
    # A tile that must be cut anyway is cut short, which leaves room for more slices.
    most_rows = _MOST_ROWS if sheet.tile[1] <= _MOST_ROWS else 8 if sheet.extents[2] == 1 else 4
    rows = _near(y, most_rows // down, sheet.units[1])
    most_cells = _MOST_CELLS if math.prod(sheet.extents) * across * down <= _MOST_CELLS else _MOST_CELLS_OF_A_PART
    slices = _near(z, min(max(most_cells // (len(columns) * len(rows) * across * down), 1), 12), sheet.extents[2])
    marks = set(marked)
    tiles = row((_tile(sheet, columns, rows, z, cell, caption(z), marks) for z in slices), 14, width)
    shown = len(columns), len(rows), len(slices)
    if shown == (*sheet.units, sheet.extents[2]):
        return tiles
    part = f"{math.prod(shown):,} of {sheet.extents[0]:,}" if sheet.wrap else extent(shown, sheet.extents)
    return column([tiles, label(f"Showing {part}.", 11)])


def _tile(
    sheet: Sheet, columns: range, rows: range, z: int, cell: Callable[..., Cell], caption: str, marked: set[Place]
) -> Scene:
    across, down = sheet.block
    gap = _gap(sheet)
    pitch_x, pitch_y = across * _CELL_WIDTH + gap, down * _CELL_HEIGHT + gap
    row_labels = [str(y * (sheet.wrap or 1)) for y in rows]
    left, top = 8 + 6 * len(row_labels[-1]), 30 if caption else 14
    scene = Scene(left + len(columns) * pitch_x, top + len(rows) * pitch_y)
    if caption:
        scene.add(Text(left, 12, caption, 12, bold=True))
        scene.width = max(scene.width, left + 12 * text_width(caption))
    for i, x in enumerate(columns):
        text = f"+{x}" if sheet.wrap else str(x)
        scene.add(Text(left + (i + 0.5) * pitch_x - gap / 2, top - 4, text, 10, "muted", "middle"))
    for j, text in enumerate(row_labels):
        scene.add(Text(left - 5, top + (j + 0.5) * pitch_y - gap / 2 + 3, text, 10, "muted", "end"))

    hatching: list[list[Point]] = []
    above: list[Rect | Text] = []
    for (j, y), (i, x) in itertools.product(enumerate(rows), enumerate(columns)):
        x, y = (x + y * sheet.wrap, 0) if sheet.wrap else (x, y)
        if x >= sheet.extents[0]:
            continue
        for lane in range(across * down):
            shown = cell(x, y, z, lane)
            x0 = left + i * pitch_x + lane % across * _CELL_WIDTH
            y0 = top + j * pitch_y + lane // across * _CELL_HEIGHT
            scene.add(Rect(x0, y0, _CELL_WIDTH - 1, _CELL_HEIGHT - 1, shown.fill))
            if shown.is_padding:
                hatching += _hatch(x0, y0, _CELL_WIDTH - 1, _CELL_HEIGHT - 1)
            if shown.text:
                size = 11 if len(shown.text) < 6 else 9.5
                above.append(Text(x0 + 17.5, y0 + 13.5, shown.text, size, shown.ink, "middle"))
            if (x, y, z, lane) in marked:
                outline = Rect(x0, y0, _CELL_WIDTH - 1, _CELL_HEIGHT - 1, None, "paper", 2, 4.5)
                above += [outline, outline._replace(stroke="mark", weight=2.5)]
        if gap:
            frame = left + i * pitch_x - 1, top + j * pitch_y - 1, pitch_x - gap + 1, pitch_y - gap + 1
            scene.add(Rect(*frame, stroke="faint", radius=2))
    scene.add(Lines(hatching, "faint", 0.6), *above)
    return scene


def _hatch(x: float, y: float, width: int, height: int) -> list[list[Point]]:
    return [
        [(x + max(reach - height, 0), y + min(reach, height)), (x + min(reach, width), y + max(reach - width, 0))]
        for reach in range(9, width + height, 9)
    ]
