"""Which panes each kind of object opens as a widget. ipywidgets loads only when one does."""

from __future__ import annotations

from collections.abc import Sequence
from functools import singledispatch
from typing import TYPE_CHECKING, Any

from ..builder.graph import ComputeGraph
from ..builder.tensor import Tensor
from ..errors import Error
from ..gpu.adapters import Adapter
from ..gpu.selection import choose
from ..layout import Layout
from ..runtime.profile import Profile
from .inspector import GraphInspector, Inspector
from .panes import PANES, checked_panes
from .timing_drawing import checked_profile

if TYPE_CHECKING:
    from ipywidgets import Widget


def explore(
    graph: ComputeGraph,
    panes: str | Sequence[str] = PANES,
    selected: Tensor | str | None = None,
    profile: Profile | None = None,
    baseline: Profile | None = None,
) -> Widget:
    return _open(GraphInspector(graph, checked_profile(profile), checked_profile(baseline)), panes, selected)


@singledispatch
def widget(subject: object, **options: Any) -> Widget:
    """An ipywidgets widget. Other types join with `@widget.register`."""
    raise Error(f"there is no widget for a {type(subject).__name__}.")


@widget.register(ComputeGraph)
def _graph_widget(graph: ComputeGraph, **options: Any) -> Widget:
    return explore(graph, **{"panes": ("graph", "node"), **options})


@widget.register(Tensor)
def _tensor_widget(tensor: Tensor) -> Widget:
    return explore(tensor.graph, "layout", tensor)


@widget.register(Layout)
def _layout_widget(layout: Layout, device: Adapter | int | str | None = None) -> Widget:
    return _open(Inspector(layout, None if device is None else choose(device).limits), "layout")


@widget.register(Profile)
def _profile_widget(profile: Profile, baseline: Profile | None = None) -> Widget:
    return _open(Inspector(profile=profile, baseline=checked_profile(baseline)), "timing")


def _open(inspector: Inspector, panes: str | Sequence[str], selected: Tensor | str | None = None) -> Widget:
    from .widgets import Explorer

    return Explorer(inspector, checked_panes(panes), selected)
