"""What each kind of object shows with no kernel: HTML at the end of a cell, and a figure."""

from __future__ import annotations

from functools import singledispatch
from typing import TYPE_CHECKING, Any

from ..builder.graph import ComputeGraph
from ..builder.tensor import Tensor
from ..errors import Error
from ..layout import Layout
from ..runtime.profile import Profile
from .folding import first_depth, fold
from .graph_drawing import draw_graph
from .layout_drawing import layout_scene, nine_layouts, paragraph, tensor_scene
from .scene import Group, Scene, Shape, label, on_paper, titled
from .survey import Survey
from .svg import standalone_svg
from .text import describe, duration, escape, rate, shorten, table
from .timing_drawing import checked_profile, device_label, profile_scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BOXES = 64
_MOST_ROWS = 40
# A wider picture scrolls, rather than shrink until it cannot be read.
_WIDEST_FITTED, _LEAST_SCALE = 1200, 0.65


@singledispatch
def static_html(subject: object) -> str:
    """HTML that needs no script, and so survives saving. Other types join with `@static_html.register`."""
    raise Error(f"there is no view of a {type(subject).__name__}.")


@singledispatch
def plot(subject: object, **options: Any) -> Figure:
    """A matplotlib figure. Other types join with `@plot.register`."""
    raise Error(f"there is no figure of a {type(subject).__name__}.")


def scene_html(scene: Scene, description: str) -> str:
    """A scene as an image. Jupyter strips inline SVG from a notebook that is not trusted, but keeps images."""
    page = on_paper(scene)
    svg = standalone_svg(Scene(page.width, page.height, list(map(_without_interaction, page.shapes))))
    for character in "%#&'\n\t":
        svg = svg.replace(character, f"%{ord(character):02X}")
    # DOMPurify, which many notebook viewers use, drops an attribute that holds this.
    svg = svg.replace("</style", "%3C/style")
    style = "max-width:100%;height:auto"
    if page.width > _WIDEST_FITTED:
        style += f";min-width:{round(_LEAST_SCALE * page.width)}px"
    return (
        f'<img alt="{escape(shorten(description, 300))}" width="{page.width}" style="{style}" '
        f"src='data:image/svg+xml;charset=utf-8,{svg}'>"
    )


def figure(scene: Scene, theme: str = "light") -> Figure:
    """A scene as a figure. matplotlib loads only now."""
    from .figures import to_figure

    return to_figure(scene, theme)


def _without_interaction(shape: Shape) -> Shape:
    return Group(list(map(_without_interaction, shape.shapes)), shape.x, shape.y) if isinstance(shape, Group) else shape


def _page(scene: Scene, summary: str, details: str) -> str:
    """The picture, and under it the same facts as text that can be searched, copied and read aloud."""
    summary = shorten(summary, 300)
    return f"<div>{scene_html(scene, summary)}<details><summary>{escape(summary)}</summary>{details}</details></div>"


def _graph_scene(
    graph: ComputeGraph, survey: Survey, profile: Profile | None = None, depth: int | None = None
) -> Scene:
    boxes = fold(survey, depth or first_depth(survey))
    if not boxes:
        return titled("An empty graph", "Add a tensor with g.input(data).")
    times = {timing.name: timing.gpu_us for timing in profile.nodes} if profile else {}
    body = [draw_graph(survey, boxes[:_MOST_BOXES], times, 4 * _MOST_BOXES).scene]
    if left_out := sum(len(box.entries) for box in boxes[_MOST_BOXES:]):
        body.append(label(f"… and {left_out:,} more nodes: g.explore() shows them all."))
    if survey.problem:
        body.append(paragraph(survey.problem))
    return titled(survey.title, device_label(profile) if profile else graph.device.name, *body)


def _layouts_table(layout: Layout) -> str:
    rows = [
        (
            row["storage"],
            row["packing"],
            row["extents"],
            row["size"],
            f"{row['padding']:.0%}",
            row["smallest"] or "fits",
        )
        for row in nine_layouts(layout, None)
        if "impossible" not in row
    ]
    return table(rows, ("storage", "packing", "extents", "size", "padding", "on the smallest Vulkan device"))


@static_html.register(ComputeGraph)
def _graph_html(graph: ComputeGraph) -> str:
    survey = Survey(graph)
    rows = [
        (shorten(e.name, 60), shorten(e.origin.op, 60), *(describe(v.layout) for v in list(e.results.values())[:1]))
        for e in list(survey.entries.values())[:_MOST_ROWS]
    ]
    return _page(_graph_scene(graph, survey), f"A graph of {survey.title}", table(rows, ("node", "operator", "result")))


@static_html.register(Tensor)
def _tensor_html(tensor: Tensor) -> str:
    try:
        layout = tensor.layout
    except Error as error:
        return _page(tensor_scene(tensor), tensor.name, escape(shorten(str(error), 1000)))
    return _page(tensor_scene(tensor), f"{tensor.name}: {describe(layout)}", _layouts_table(layout))


@static_html.register(Layout)
def _layout_html(layout: Layout) -> str:
    return _page(layout_scene(layout), repr(layout), _layouts_table(layout))


@static_html.register(Profile)
def _profile_html(profile: Profile) -> str:
    slowest = sorted(profile.nodes, key=lambda timing: -timing.gpu_us)[:_MOST_ROWS]
    rows = [(shorten(t.name, 60), shorten(t.op, 60), duration(t.gpu_us), rate(t.gb_per_s)) for t in slowest]
    summary = f"{duration(profile.total_us)} a run. {device_label(profile)}"
    return _page(profile_scene(profile), summary, table(rows, ("node", "operator", "alone", "bandwidth")))


@plot.register(ComputeGraph)
def _graph_figure(
    graph: ComputeGraph, profile: Profile | None = None, depth: int | None = None, theme: str = "light"
) -> Figure:
    return figure(_graph_scene(graph, Survey(graph), checked_profile(profile), depth), theme)


@plot.register(Tensor)
def _tensor_figure(tensor: Tensor, theme: str = "light") -> Figure:
    return figure(tensor_scene(tensor), theme)


@plot.register(Layout)
def _layout_figure(layout: Layout, theme: str = "light") -> Figure:
    return figure(layout_scene(layout), theme)


@plot.register(Profile)
def _profile_figure(profile: Profile, baseline: Profile | None = None, theme: str = "light") -> Figure:
    return figure(profile_scene(profile, checked_profile(baseline)), theme)
