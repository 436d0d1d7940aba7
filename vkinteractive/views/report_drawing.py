"""A finding's evidence on the texel grid, and a comparison's errors as bars."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..debug.comparison import Comparison, Row
from ..debug.report import Evidence
from .grids import finite_span, places_in, texel_grid
from .scene import Group, Lines, Point, Rect, Scene, Shape, Text, column, label, row
from .text import describe, shorten

_GRID_WIDTH, _PAGE_WIDTH = 330, 1080
_MOST_MARKS = 2000
_BADGES = "ABCDEF"
_MOST_BARS = 40
_LEAST_POWER, _DECADE_WIDTH, _BAR_PITCH = -8, 44, 17
_MARKS = {
    "unwritten": "never written: they keep the poison that the check put there",
    "race": "written by more than one invocation",
    "padding_read": "changed by the inputs' padding",
    "padding_written": "padding that is not zero",
}


def evidence_scene(kind: str, evidence: Evidence) -> Scene:
    layout, expected, actual = evidence.layout, evidence.expected, evidence.actual
    with np.errstate(all="ignore"):
        difference = np.where(actual == expected, 0, actual.astype(np.float64) - expected)
    marked = places_in(evidence.wrong, _MOST_MARKS)
    around = marked[0] if marked else (0, 0, 0, 0)
    moves = list(evidence.moved.items())[: len(_BADGES)]
    span = finite_span(expected, actual[evidence.written])

    def panel(title: str, grid: Scene, indices: Sequence[Sequence[int]] = ()) -> Scene:
        for badge, index in zip(_BADGES, indices, strict=False):
            alone = texel_grid(layout, None, [layout.locate(index)], around=around, width=_GRID_WIDTH)
            for x, y in _marks_in(alone.shapes):
                grid.add(
                    Rect(x - 6, y - 6, 13, 13, "ink", "paper", 6.5),
                    Text(x + 0.5, y + 4, badge, 9, "paper", "middle", True),
                )
        return column([label(title, 13, "ink", bold=True), grid])

    grids = [
        texel_grid(layout, texels, marks, span=scale, around=around, width=_GRID_WIDTH)
        for texels, marks, scale in ((expected, [], span), (actual, marked, span), (np.abs(difference), marked, None))
    ]
    panels = [
        panel(evidence.titles[0], grids[0], [there for _, there in moves]),
        panel(evidence.titles[1], grids[1], [here for here, _ in moves]),
        panel("difference", grids[2]),
    ]
    if kind == "race":  # Whichever invocation wins, the point is the place and not the value.
        panels = panels[1:2]
    notes = [f"The result: {describe(layout)}. Hatched lanes are padding."]
    notes += [f"Outlined lanes are {_MARKS.get(kind, 'wrong')}."] if marked else []
    notes += [
        f"{badge} is at {here} and belongs at {there}." for badge, (here, there) in zip(_BADGES, moves, strict=False)
    ]
    return column([row(panels, 36, _PAGE_WIDTH), column((label(note, 11) for note in notes), 1)], 8)


def _marks_in(shapes: Sequence[Shape], x: float = 0, y: float = 0) -> Iterator[Point]:
    for shape in shapes:
        if isinstance(shape, Group):
            yield from _marks_in(shape.shapes, x + shape.x, y + shape.y)
        elif isinstance(shape, Rect) and shape.stroke == "mark":
            yield x + shape.x, y + shape.y


def rows_shown(comparison: Comparison) -> Sequence[Row]:
    """Of a long graph, those around the first to depart, or else around the largest error."""
    rows = comparison.rows
    focus = comparison.first or max(rows, key=lambda row: row.error or 0, default=None)
    start = max(min(rows.index(focus) - _MOST_BARS // 2, len(rows) - _MOST_BARS), 0) if focus else 0
    return rows[start : start + _MOST_BARS]


def errors_scene(comparison: Comparison) -> Scene:
    rows = rows_shown(comparison)
    names = [shorten(row.name, 32) for row in rows]
    left, bottom = 16 + 6.5 * max(map(len, names), default=0), 22 + _BAR_PITCH * len(rows)
    scene = Scene(left - _LEAST_POWER * _DECADE_WIDTH + 70, bottom)
    has_errors = any(row.error is not None for row in rows)
    for power in range(_LEAST_POWER, 1, 2) if has_errors else ():
        x = left + (power - _LEAST_POWER) * _DECADE_WIDTH
        scene.add(
            Text(x, 10, f"1e{power}" if power else "1", 10, "muted", "middle"), Lines([[(x, 15), (x, bottom)]], "line")
        )
    for position, (name, shown) in enumerate(zip(names, rows, strict=True)):
        y, colour = 20 + position * _BAR_PITCH, "mark" if shown.departs else "accent"
        decades = min(max(math.log10(shown.error) - _LEAST_POWER, 0), -_LEAST_POWER) if shown.error else 0
        text = f"{shown.error:.2g}" if shown.error is not None else shorten(shown.message or "none", 64)
        scene.add(
            Text(left - 8, y + 10, name, 11, "mark" if shown.departs else "ink", "end", shown is comparison.first),
            *([Rect(left, y, decades * _DECADE_WIDTH, _BAR_PITCH - 5, colour)] if decades else []),
            Text(left + decades * _DECADE_WIDTH + 5, y + 10, text, 10, "muted"),
        )
    notes = ["Each tensor's largest difference, as a share of its largest expected element."] if has_errors else []
    notes += [f"Showing {len(rows)} of {len(comparison.rows):,} tensors."] if len(rows) < len(comparison.rows) else []
    return column([scene, *(label(note, 11) for note in notes)], 6)
