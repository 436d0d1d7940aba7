"""A graph as one HTML file."""

import os
from pathlib import Path

from ..builder.graph import ComputeGraph
from .still import static_html


def save_html(graph: ComputeGraph, path: str | os.PathLike[str]) -> None:
    parts = map(static_html, [graph, *graph.outputs.values(), graph.profile()])
    Path(path).write_text(f'<!doctype html><meta charset="utf-8">{"".join(parts)}', encoding="utf-8")
