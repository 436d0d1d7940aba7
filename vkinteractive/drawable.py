"""The methods by which an object shows itself. The views load only when one is called."""

from __future__ import annotations

import inspect
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .errors import Error, unknown

if TYPE_CHECKING:
    from ipywidgets import Widget
    from matplotlib.figure import Figure


def load_views() -> ModuleType:
    import vkinteractive.views as views

    return views


def _shown(view: Any, subject: object, options: dict[str, Any]) -> Any:
    _, *known = inspect.signature(view.dispatch(type(subject))).parameters
    # A view with **options checks them itself.
    if "options" not in known and (stray := [name for name in options if name not in known]):
        raise unknown("option", stray[0], known) if known else Error(f"this view takes no options, got {stray}.")
    return view(subject, **options)


class Drawable:
    """Draws itself at the end of a cell, as a widget and as a figure."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return load_views().static_html(self)

    def widget(self, **options: Any) -> Widget:
        """An interactive view, as an ipywidgets widget."""
        return _shown(load_views().widget, self, options)

    def plot(self, **options: Any) -> Figure:
        """A matplotlib figure."""
        return _shown(load_views().plot, self, options)
