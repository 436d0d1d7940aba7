"""Places the vertices of a graph in layers, with few crossings."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from fast_sugiyama import from_edges

type Slot = tuple[float, int]
"""A column, in vertex widths, and a layer."""


class Layered(NamedTuple):
    slots: list[Slot]
    routes: dict[tuple[int, int], list[Slot]]
    """For each edge, where it passes through the layers between its ends."""


def arrange(count: int, edges: Collection[tuple[int, int]]) -> Layered:
    """Vertices are numbered from 0. Unconnected parts go side by side, in the order of their first vertices."""
    linked = sorted({vertex for edge in edges for vertex in edge})
    # The library numbers its own vertices on from the count of ours, so ours must leave no gaps.
    dense = {vertex: number for number, vertex in enumerate(linked)}
    pairs = [(dense[source], dense[target]) for source, target in edges]
    parts = from_edges(pairs, vertex_spacing=1, dummy_vertices=True, dummy_size=0.01) if pairs else []
    slots: list[Slot] = [(0, 0)] * count
    routes = {}
    left = 0.0
    for placed, _, _, links in sorted(parts, key=lambda part: min(vertex for vertex, _ in part[0])):
        least, top = min(x for _, (x, _) in placed), max(y for _, (_, y) in placed)
        at = {int(vertex): (left + x - least, round(top - y)) for vertex, (x, y) in placed}
        steps = [(int(source), int(target)) for source, target in links or ()]
        onward = dict(steps)
        for source, target in steps:
            if source < len(linked):
                route = []
                while target >= len(linked):
                    route.append(at[target])
                    target = onward[target]
                routes[linked[source], linked[target]] = route
                slots[linked[source]], slots[linked[target]] = at[source], at[target]
        left = max(x for x, _ in at.values()) + 1
    alone = [vertex for vertex in range(count) if vertex not in dense]
    across = max(round((len(alone) / 3) ** 0.5), 1)
    for number, vertex in enumerate(alone):
        slots[vertex] = left + number % across, number // across
    return Layered(slots, routes)
