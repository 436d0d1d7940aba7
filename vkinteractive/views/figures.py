"""A scene as a matplotlib figure."""

from __future__ import annotations

import io
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path

from ..errors import one_of
from .scene import Group, Lines, Picture, Rect, Scene, Shape, Text, on_paper
from .text import printable
from .theme import DARK, LIGHT

_DPI = 96
_POINTS_PER_PIXEL = 72 / _DPI
# matplotlib's font is wider than those that scenes are spaced for.
_FONT_SCALE = 0.87


class NotebookFigure(Figure):
    """Shows itself at the end of a cell, whether or not pyplot was ever imported."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=1.5 * _DPI)
        return file.getvalue(), {"width": round(self.get_figwidth() * _DPI)}


def to_figure(scene: Scene, theme: str = "light") -> Figure:
    palette = DARK if one_of("theme", theme, ("light", "dark")) == "dark" else LIGHT
    scene = on_paper(scene)
    figure = NotebookFigure((scene.width / _DPI, scene.height / _DPI), _DPI, facecolor=palette["paper"])
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    _draw(axes, scene.shapes, 0, 0, palette)
    axes.set(xlim=(0, scene.width), ylim=(scene.height, 0))
    return figure


def _draw(axes: Axes, shapes: Sequence[Shape], x: float, y: float, palette: Mapping[str, str]) -> None:
    def colour(name: str | None) -> str:
        return palette.get(name, name) if name else "none"

    def paint(shape: Rect | Lines) -> dict[str, Any]:
        width, dashes = shape.weight * _POINTS_PER_PIXEL, "--" if shape.dashed else "-"
        return {"fc": colour(shape.fill), "ec": colour(shape.stroke), "lw": width, "ls": dashes}

    for shape in shapes:
        match shape:
            case Group():
                _draw(axes, shape.shapes, x + shape.x, y + shape.y, palette)
            case Rect():
                style = f"round,pad=0,rounding_size={min(shape.radius, shape.width / 2, shape.height / 2)}"
                corner = x + shape.x, y + shape.y
                axes.add_artist(FancyBboxPatch(corner, shape.width, shape.height, style, **paint(shape)))
            case Lines() if shape.strokes:
                axes.add_artist(PathPatch(_path(shape, x, y), **paint(shape)))
            case Picture():
                left, top = x + shape.x, y + shape.y
                extent = left, left + shape.width, top + shape.height, top
                axes.imshow(shape.pixels, extent=extent, aspect="auto", zorder=2)
            case Text():
                axes.text(
                    x + shape.x,
                    y + shape.y,
                    printable(shape.text),
                    size=shape.size * _POINTS_PER_PIXEL * _FONT_SCALE,
                    color=colour(shape.fill),
                    ha={"start": "left", "middle": "center", "end": "right"}[shape.anchor],
                    weight="bold" if shape.bold else "normal",
                    parse_math=False,
                    usetex=False,
                )


def _path(lines: Lines, x: float, y: float) -> Path:
    vertices, codes = [], []
    for points in lines.strokes:
        vertices.append(points[0])
        codes.append(Path.MOVETO)
        for (x0, y0), (x1, y1) in itertools.pairwise(points):
            vertices += [(x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), (x1, y1)] if lines.curved else [(x1, y1)]
            codes += [Path.CURVE4] * 3 if lines.curved else [Path.LINETO]
    return Path([(x + dx, y + dy) for dx, dy in vertices], codes)
