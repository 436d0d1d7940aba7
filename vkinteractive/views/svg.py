"""A scene as SVG."""

from __future__ import annotations

import base64
import io
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from ..dtypes import Array
from .scene import Group, Lines, Picture, Point, Rect, Scene, Shape, Text
from .text import escape
from .theme import DARK, LIGHT, SANS

_MOST_PICTURE_BYTES = 40_000
_STROKES_A_BAND = 32


def inline_svg(scene: Scene) -> str:
    """For a page that has `colour_rules`."""
    return _document(scene, "")


def standalone_svg(scene: Scene) -> str:
    """With its own colours, light or dark as the page around it is."""
    dark = f"@media(prefers-color-scheme:dark){{{colour_rules(DARK)}}}"
    return _document(scene, f"<style>text{{font-family:{SANS};white-space:pre}}{colour_rules(LIGHT)}{dark}</style>")


def bands(shapes: Iterable[Shape]) -> Iterator[tuple[float, float, str]]:
    """Markup in pieces, each with about its top and bottom, so that a browser can leave out those far from view."""
    for shape in shapes:
        if isinstance(shape, Lines):
            strokes = sorted(shape.strokes, key=lambda points: points[0][1])
            for batch in itertools.batched(strokes, _STROKES_A_BAND):
                heights = [y for points in batch for _, y in points]
                yield min(heights), max(heights), markup(shape._replace(strokes=batch))
        else:
            yield shape.y, shape.y + getattr(shape, "height", 0), markup(shape)


def colour_rules(palette: Mapping[str, str], scope: str = "") -> str:
    return "".join(f"{scope}.f-{name}{{fill:{c}}}{scope}.s-{name}{{stroke:{c}}}" for name, c in palette.items())


def image_url(pixels: Array) -> str:
    from PIL import Image

    for kind, quality in (("png", 0), ("jpeg", 85), ("jpeg", 45)):
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, kind, quality=quality, compress_level=3)
        if file.tell() <= _MOST_PICTURE_BYTES:
            break
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _document(scene: Scene, style: str) -> str:
    width, height = _n(scene.width), _n(scene.height)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'fill="none">{style}{"".join(map(markup, scene.shapes))}</svg>'
    )


def _n(value: float) -> str:
    return str(value) if type(value) is int else f"{value:.1f}".removesuffix(".0")


@lru_cache(maxsize=256)
def _paint(fill: str | None, stroke: str | None = None, weight: float = 1, dashed: bool = False) -> str:
    attributes, classes = "", []
    for role, colour in (("fill", fill), ("stroke", stroke)):
        if colour in LIGHT:
            classes.append(f"{role[0]}-{colour}")
        elif colour:
            attributes += f' {role}="{colour}"'
    attributes += f' class="{" ".join(classes)}"' if classes else ""
    attributes += f' stroke-width="{weight}"' if weight != 1 else ""
    return attributes + (' stroke-dasharray="4 3"' if dashed else "")


def _path(points: Sequence[Point], curved: bool) -> str:
    steps = [f"M{_n(points[0][0])} {_n(points[0][1])}"]
    for (x0, y0), (x, y) in itertools.pairwise(points):
        middle = _n((y0 + y) / 2) if curved and x != x0 else None
        steps.append((f"C{_n(x0)} {middle} {_n(x)} {middle} " if middle else "L") + f"{_n(x)} {_n(y)}")
    return "".join(steps)


def _frame(shape: Rect | Picture) -> str:
    corner = f'x="{_n(shape.x)}" y="{_n(shape.y)}" ' if shape.x or shape.y else ""
    return f'{corner}width="{_n(shape.width)}" height="{_n(shape.height)}"'


# The boxes of a graph have most of their shapes in common.
@lru_cache(maxsize=256)
def _text(shape: Text) -> str:
    style = f' text-anchor="{shape.anchor}"' if shape.anchor != "start" else ""
    style += ' font-weight="600"' if shape.bold else ""
    place = f'x="{_n(shape.x)}" y="{_n(shape.y)}" font-size="{shape.size}"'
    return f"<text {place}{style}{_paint(shape.fill)}>{escape(shape.text)}</text>"


@lru_cache(maxsize=256)
def _rect(shape: Rect) -> str:
    radius = f' rx="{shape.radius}"' if shape.radius else ""
    return f"<rect {_frame(shape)}{radius}{_paint(shape.fill, shape.stroke, shape.weight, shape.dashed)}/>"


def markup(shape: Shape) -> str:
    """One shape as an SVG element."""
    match shape:
        case Text():
            return _text(shape)
        case Rect():
            return _rect(shape)
        case Lines():
            steps = "".join([_path(points, shape.curved) for points in shape.strokes])
            return steps and f'<path d="{steps}"{_paint(shape.fill, shape.stroke, shape.weight, shape.dashed)}/>'
        case Picture():
            crisp = ' image-rendering="pixelated"' if 2 * len(shape.pixels) <= shape.height else ""
            return f'<image {_frame(shape)}{crisp} preserveAspectRatio="none" href="{image_url(shape.pixels)}"/>'
        case Group():
            moved = f' transform="translate({_n(shape.x)} {_n(shape.y)})"' if shape.x or shape.y else ""
            key = "" if shape.key is None else f' data-key="{escape(shape.key)}"'
            hint = f"<title>{escape(shape.hint)}</title>" if shape.hint else ""
            return f"<g{moved}{key}>{hint}{''.join(map(markup, shape.shapes))}</g>"
