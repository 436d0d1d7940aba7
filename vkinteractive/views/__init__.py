"""Draws graphs, tensors, layouts and profiles: as still pictures, figures, widgets and offline pages."""

from . import report, what_ifs
from .live import explore, widget
from .page import save_html
from .still import plot, static_html

__all__ = ["explore", "plot", "report", "save_html", "static_html", "what_ifs", "widget"]
