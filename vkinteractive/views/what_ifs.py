"""How what-ifs show themselves, and the node panel's sections for them and for the driver's statistics."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from .. import tuning
from ..errors import Error
from ..gpu.adapters import PIPELINE_STATISTICS
from ..gpu.statistics import statistics_of
from ..planning import Dispatch
from ..tuning import WhatIf, WhatIfs
from .details import SECTIONS, Section
from .inspector import QUESTIONS, GraphInspector
from .live import widget
from .roofline import roofline_scene
from .scene import Scene, titled
from .still import figure, plot, scene_html, static_html
from .survey import Entry
from .svg import inline_svg
from .tensor_data import Json
from .text import duration, escape, shorten, table

if TYPE_CHECKING:
    from ipywidgets import Widget
    from matplotlib.figure import Figure

_HEADING = ("what if", "node", "whole plan", "speed-up")
_NOTICEABLE = 1.01
# For each explorer: the graph's revision, and the what-ifs that it has run since or the one that it applied, by tensor.
_kept: WeakKeyDictionary[GraphInspector, tuple[int, dict[str, WhatIfs | WhatIf]]] = WeakKeyDictionary()


def _cells(found: WhatIfs, trial: WhatIf) -> list[str]:
    gain = f"{found.trials[0].plan_us / trial.plan_us:.2f}×" if trial.plan_us else ""
    return [trial.label + " ★" * (trial is found.winner), duration(trial.node_us), duration(trial.plan_us), gain]


def _verdict(found: WhatIfs) -> str:
    winner, current = found.winner, found.trials[0]
    if winner is current:
        verdict = "Nothing that keeps the precision beats the graph as it is by more than the noise."
    elif current.plan_us < _NOTICEABLE * winner.plan_us:
        verdict = f"The winner is {winner.label}, but it saves only {duration(current.plan_us - winner.plan_us)}."
    else:
        verdict = f"The winner is {winner.label}: the whole plan runs {_cells(found, winner)[-1]} as fast."
    is_outrun = any(trial.kind != "dtype" and _NOTICEABLE * trial.plan_us < winner.plan_us for trial in found.trials)
    return verdict + " Rows that look faster have not won a second, closer comparison." * is_outrun


def _tables(found: WhatIfs) -> str:
    refused = "".join(f"<p>{escape(label)}: {escape(why)}</p>" for label, why in found.refused.items())
    return table((_cells(found, trial) for trial in found.trials), _HEADING) + (
        refused and f"<details><summary>{len(found.refused)} could not run</summary>{refused}</details>"
    )


def _device(found: WhatIfs) -> str:
    return found.device + " (software driver)" * found.is_software


def _scene(found: WhatIfs) -> Scene:
    return titled(f"What-ifs of {shorten(found.node, 40)}", _device(found), roofline_scene(found))


@static_html.register(WhatIfs)
def _what_ifs_html(found: WhatIfs) -> str:
    return f"<div>{scene_html(_scene(found), _verdict(found))}<p>{escape(_verdict(found))}</p>{_tables(found)}</div>"


@plot.register(WhatIfs)
def _what_ifs_figure(found: WhatIfs, theme: str = "light") -> Figure:
    return figure(_scene(found), theme)


@widget.register(WhatIfs)
def _what_ifs_widget(found: WhatIfs) -> Widget:
    from ipywidgets import HTML

    return HTML(static_html(found))


def _button(text: str, *question: Any) -> str:
    return f'<button type="button" data-ask="{escape(json.dumps(question))}">{escape(text)}</button>'


def _current(inspector: GraphInspector) -> dict[str, WhatIfs | WhatIf]:
    revision = inspector.graph.ir.revision
    if inspector not in _kept or _kept[inspector][0] != revision:
        _kept[inspector] = revision, {}
    return _kept[inspector][1]


def _panel(name: str, found: WhatIfs | WhatIf | None) -> str:
    if not isinstance(found, WhatIfs):
        about = "Times other layouts, workgroups and dtypes. The graph stays as it is."
        about = f"Applied: {escape(found.label)}." if found else about
        return f'<p>{_button("Run what-ifs", "what_ifs", name)} <span class="vki-muted">{about}</span></p>'
    buttons = [_button("Apply the winner", "apply_what_if", name)] * (found.winner is not found.trials[0])
    buttons.append(_button("Run again", "what_ifs", name))
    return (
        f'<p>{escape(_verdict(found))}</p><p style="margin:6px 0">{" ".join(buttons)}</p>'
        f'<div class="vki-charts">{inline_svg(roofline_scene(found))}</div>'
        f'<p class="vki-muted" style="margin:6px 0">Timed on {escape(_device(found))}</p>{_tables(found)}'
    )


def _run(inspector: GraphInspector, name: str) -> Json:
    found = _current(inspector)[name] = tuning.what_ifs(inspector.graph, name, shows_progress=False)
    # The panes remember what they were told of this node.
    return {"html": _panel(name, found), "isNews": True}


def _apply(inspector: GraphInspector, name: str) -> Json:
    found = _current(inspector).get(name)
    if not isinstance(found, WhatIfs):
        raise Error("The graph has changed since these what-ifs were timed. Run them again.")
    found.apply()
    inspector.catch_up()
    _current(inspector)[name] = found.winner
    return {"html": _panel(name, found.winner), "isNews": True}


def _dispatches(inspector: GraphInspector, entry: Entry) -> list[Dispatch]:
    plan = inspector.survey.plan
    return [plan.dispatches[position] for position in entry.dispatches] if plan else []


def _statistics(inspector: GraphInspector, name: str) -> Json:
    if name not in inspector.survey.owners:
        raise Error("The graph has changed. Select a node.")
    parts = []
    for dispatch in _dispatches(inspector, inspector.survey.owners[name]):
        found = statistics_of(inspector.graph.session.device, dispatch)
        rows = [(one.name, one.value, one.description) for one in found]
        parts.append(f"<p><code>{escape(dispatch.kernel)}</code></p>{table(rows) if rows else 'Nothing is reported.'}")
    return {"html": "".join(parts)}


def _sections(inspector: GraphInspector, entry: Entry) -> Iterator[Section]:
    if name := next(iter(entry.results), None):
        yield Section("What-ifs", _panel(name, _current(inspector).get(name)))
    if entry.dispatches:
        # Asking compiles each pipeline again, which must not hold up a selection.
        is_reported = PIPELINE_STATISTICS in inspector.graph.device.extensions
        silent = f'<p class="vki-muted">This driver does not report them: it lacks {PIPELINE_STATISTICS}.</p>'
        html = _button("Ask the driver", "statistics", entry.name) if is_reported else silent
        yield Section("Registers and shared memory", html, is_open=is_reported)


SECTIONS.insert(1, _sections)
QUESTIONS.update(what_ifs=_run, apply_what_if=_apply, statistics=_statistics)
