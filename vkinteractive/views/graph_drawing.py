"""The layered drawing of a graph."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..layout import Layout
from .folding import Box
from .layered import arrange
from .scene import BOLD_WIDTH, Group, Lines, Point, Rect, Scene, Shape, Text
from .survey import Survey
from .text import count, crossed, describe, duration, fitted, shorten, text_width
from .theme import HEAT_LEVELS

_WIDTH, _HEIGHT = 220, 58
_NOTE_HEIGHT = 13
_GAP_X, _GAP_Y = 30, 34
_HALO = 7
_MARGIN = 16
_SMALLEST_TITLE = 10


class Frame(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class GraphDrawing(NamedTuple):
    scene: Scene
    frames: list[Frame]
    """One for each box."""
    edges: list[tuple[int, int]]


def draw_graph(
    survey: Survey, boxes: Sequence[Box], times_us: Mapping[str, float], most_edges: int | None = None
) -> GraphDrawing:
    """`times_us` has the time of each node alone, by name, if the graph was timed."""
    numbers = {entry.name: number for number, box in enumerate(boxes) for entry in box.entries}
    pairs = ((numbers.get(name), number) for number, box in enumerate(boxes) for e in box.entries for name in e.parents)
    edges = list(dict.fromkeys((s, t) for s, t in pairs if s is not None and s != t))[:most_edges]
    slots, routes = arrange(len(boxes), edges)

    notes = [_notes(box) for box in boxes]
    heights = [_HEIGHT + _NOTE_HEIGHT * len(lines) for lines in notes]
    tallest: defaultdict[int, int] = defaultdict(lambda: _HEIGHT)
    for (_, layer), height in zip(slots, heights, strict=True):
        tallest[layer] = max(tallest[layer], height)
    tops = [_MARGIN]
    for layer in range(max(tallest, default=0) + 1):
        tops.append(tops[-1] + tallest[layer] + _GAP_Y)

    def left(column: float) -> float:
        return round(_MARGIN + column * (_WIDTH + _GAP_X))

    frames = [Frame(left(c), tops[layer], _WIDTH, height) for (c, layer), height in zip(slots, heights, strict=True)]
    strokes = {}
    for (source, target), route in routes.items():
        above, below = frames[source], frames[target]
        points = [(above.x + _WIDTH // 2, above.y + above.height)]
        for column, layer in [slots[source], *route]:
            x = left(column) + _WIDTH // 2
            points += [(x, max(tops[layer], points[0][1])), (x, tops[layer + 1] - _GAP_Y)]
        strokes[source, target] = _straightened([*points, (below.x + _WIDTH // 2, below.y - 6)])

    right = max((x for points in strokes.values() for x, _ in points), default=0)
    scene = Scene(max([right, *(frame.x + _WIDTH for frame in frames)]) + _MARGIN, tops[-1] - _GAP_Y + _MARGIN)
    outlines, captions = _fused_groups(survey, boxes, frames, strokes)
    tips = dict.fromkeys(points[-1] for points in strokes.values())
    scene.add(*outlines, Lines(list(strokes.values()), "faint", 1.4, curved=True))
    scene.add(Lines([[(x - 4, y - 1), (x + 4, y - 1), (x, y + 6)] for x, y in tips], None, fill="faint"), *captions)
    times = [_time(box, times_us) for box in boxes]
    longest = max(filter(None, times), default=0)
    scene.add(*(_box(*parts, longest) for parts in zip(boxes, frames, notes, times, strict=True)))
    return GraphDrawing(scene, frames, edges)


def _time(box: Box, times_us: Mapping[str, float]) -> float | None:
    known = [times_us[entry.name] for entry in box.entries if entry.name in times_us]
    return sum(known) if known else None


def _straightened(points: Sequence[Point]) -> list[Point]:
    inner = (b for a, b, c in zip(points, points[1:], points[2:], strict=False) if not a[0] == b[0] == c[0])
    return list(dict.fromkeys([points[0], *inner, points[-1]]))


def _notes(box: Box) -> list[str]:
    notes = [note for entry in box.entries for note in entry.notes]
    if any(entry.problem for entry in box.entries):
        return ["▲ does not fit the current sizes"]
    if box.module and notes:
        return [f"▲ {count(len(notes), 'conversion')} or fallbacks" if notes[1:] else "▲ 1 conversion or fallback"]
    return textwrap.wrap("▲ " + "; ".join(notes), 38, max_lines=3, placeholder="…") if notes else []


def _box(box: Box, frame: Frame, notes: Sequence[str], time_us: float | None, longest_us: float) -> Group:
    last = box.entries[-1]
    layouts = [value.layout for value in last.results.values()]
    fill = "panel" if last.is_source else "paper"
    if time_us is not None and longest_us:
        fill = f"heat{min(int(HEAT_LEVELS * time_us / longest_us), HEAT_LEVELS - 1)}"
    outputs = [name for entry in box.entries for name in entry.outputs]
    is_idle = not last.is_source and not any(entry.is_needed for entry in box.entries)
    shapes: list[Shape] = [Rect(3, 3, _WIDTH, frame.height, "paper", "faint", 7)] if box.module else []
    edge, weight = ("ink", 1.6) if outputs else ("faint", 1)
    shapes.append(Rect(0, 0, _WIDTH, frame.height, fill, edge, 7, weight, is_idle))

    room = (_WIDTH - (20 if time_us is None else 66)) / BOLD_WIDTH
    title = fitted(box.module or last.name, room, _SMALLEST_TITLE)
    shapes.append(Text(10, 19, title, min(13, round(room / text_width(title), 1)), bold=True))
    if time_us is not None:
        shapes.append(Text(_WIDTH - 9, 19, duration(time_us), 11, anchor="end"))
    what = count(len(box.entries), "node") if box.module else last.origin.label
    shapes += _facts(what, layouts[0] if layouts else None, len(layouts) - 1)
    if outputs or is_idle or box.constants:
        role = "output" if outputs else "not run" if is_idle else f"{len(box.constants)} const"
        shapes.append(Text(_WIDTH - 9, 50, role, 10, "ink" if outputs else "muted", "end", bool(outputs)))
    shapes += [Text(10, 64 + _NOTE_HEIGHT * row, line, 10, "mark") for row, line in enumerate(notes)]

    hint = [box.module or last.name, *map(describe, layouts[:4]), *([] if box.module else last.notes)]
    hint += [f"output {shorten(name, 80)}" for name in outputs[:4] if name != last.name]
    hint += [f"with {count(len(box.constants), 'constant')}"] if box.constants else []
    hint += ["Double-click to open"] if box.module else []
    return Group(shapes, frame.x, frame.y, box.key, "\n".join(hint))


# Most boxes of a large graph say the same.
@lru_cache(maxsize=256)
def _facts(what: str, layout: Layout | None, more_results: int) -> tuple[Text, ...]:
    shape = shorten(crossed(layout.shape) + (f" +{more_results}" if more_results else ""), 23) if layout else "?"
    return (
        Text(10, 35, fitted(what, _WIDTH - 25 - 11 * text_width(shape), 11), 11),
        Text(_WIDTH - 9, 35, shape, 11, anchor="end"),
        *([Text(10, 50, f"{layout.dtype} · {layout.storage} · {layout.packing}", 11, "muted")] if layout else []),
    )


def _fused_groups(
    survey: Survey, boxes: Sequence[Box], frames: Sequence[Frame], strokes: Mapping[tuple[int, int], Sequence[Point]]
) -> tuple[list[Shape], list[Shape]]:
    """An outline that hugs the boxes of each dispatch and the edges between them, and its caption."""
    members: defaultdict[int, list[int]] = defaultdict(list)
    for number, box in enumerate(boxes):
        for position in () if box.module else box.entries[0].dispatches:
            members[position].append(number)
    inward = defaultdict(list)
    for (source, target), points in strokes.items():
        inward[target].append((source, points))
    outlines: list[Shape] = []
    captions: list[Shape] = []
    for position, numbers in members.items():
        if len(numbers) < 2 or not survey.plan:
            continue
        spans = {number: frames[number] for number in numbers}
        links = []
        for target in numbers:
            for source, points in (link for link in inward[target] if link[0] in numbers):
                above, below = spans.get(source), spans[target]
                if above and above.x == below.x and below.y - above.y - above.height <= _GAP_Y:
                    spans[target] = above._replace(height=below.y + below.height - above.y)
                    del spans[source]
                else:
                    links.append(points)
        for colour, halo in (("accent", _HALO + 1.2), ("wash", _HALO)):
            outlines += [
                Rect(x - halo, y - halo, w + 2 * halo, h + 2 * halo, colour, None, 12) for x, y, w, h in spans.values()
            ]
            outlines.append(Lines(links, colour, 2 * halo, curved=True))
        first = frames[numbers[0]]
        # It goes on the side from which no edge arrives.
        arrivals = [points[-2][0] - points[-1][0] for _, points in inward[numbers[0]]]
        is_left = max(arrivals, default=0) > 0 <= min(arrivals)
        x, anchor = (first.x - 2, "start") if is_left else (first.x + _WIDTH + 2, "end")
        captions.append(Text(x, first.y - 12, f"fused: dispatch {position}", 10.5, "accent", anchor, True))
    return outlines, captions
