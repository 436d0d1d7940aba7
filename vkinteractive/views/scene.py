"""A drawing as plain shapes, in pixels from the top left. It becomes SVG or a matplotlib figure.

A colour is a name from `theme`, which follows the page, or "#rrggbb".
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..dtypes import Array
from .text import CHARACTER_WIDTH, text_width

type Point = tuple[float, float]

# How much wider bold text is.
BOLD_WIDTH = 1.1
_MARGIN = 14


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str | None = None
    stroke: str | None = None
    radius: float = 0
    weight: float = 1
    dashed: bool = False


class Text(NamedTuple):
    """`y` is the baseline."""

    x: float
    y: float
    text: str
    size: float = 12
    fill: str = "ink"
    anchor: str = "start"
    bold: bool = False


class Lines(NamedTuple):
    """Separate strokes, each through its points. A curved one leaves and meets each point upright."""

    strokes: Sequence[Sequence[Point]]
    stroke: str | None = "faint"
    weight: float = 1
    fill: str | None = None
    curved: bool = False
    dashed: bool = False


class Picture(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    pixels: Array
    """uint8 of shape (rows, columns, 3)."""


class Group(NamedTuple):
    shapes: Sequence[Shape]
    x: float = 0
    y: float = 0
    key: str | None = None
    """What a click on it selects."""
    hint: str | None = None


type Shape = Rect | Text | Lines | Picture | Group


@dataclass
class Scene:
    width: float = 0
    height: float = 0
    shapes: list[Shape] = field(default_factory=list)

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def place(self, other: Scene, x: float, y: float) -> None:
        """Puts another scene at a point, and grows to hold it."""
        self.add(Group(other.shapes, x, y))
        self.width, self.height = max(self.width, x + other.width), max(self.height, y + other.height)


def label(text: str, size: float = 12, fill: str = "muted", bold: bool = False) -> Scene:
    """One line of text."""
    width = max(len(text) * CHARACTER_WIDTH, text_width(text)) * size * (BOLD_WIDTH if bold else 1)
    return Scene(width, size * 1.3, [Text(0, size, text, size, fill, bold=bold)])


def column(scenes: Iterable[Scene], gap: float = 4) -> Scene:
    whole = Scene()
    for scene in scenes:
        whole.place(scene, 0, whole.height + gap if whole.shapes else 0)
    return whole


def row(scenes: Iterable[Scene], gap: float = 24, width: float = float("inf")) -> Scene:
    """Side by side, starting a new row where `width` would be passed."""
    whole, x, y = Scene(), 0.0, 0.0
    for scene in scenes:
        if x and x + scene.width > width:
            x, y = 0, whole.height + gap / 2
        whole.place(scene, x, y)
        x += scene.width + gap
    return whole


def titled(title: str, subtitle: str, *body: Scene) -> Scene:
    heading = [label(title, 14, "ink", bold=True), *([label(subtitle)] if subtitle else [])]
    return column([column(heading, 1), *body], 8)


def on_paper(scene: Scene) -> Scene:
    """With a margin and a background of its own, so that it reads on any page."""
    width, height = round(scene.width + 2 * _MARGIN), round(scene.height + 2 * _MARGIN)
    return Scene(width, height, [Rect(0, 0, width, height, "paper", radius=8), Group(scene.shapes, _MARGIN, _MARGIN)])
