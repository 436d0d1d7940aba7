"""The panel of the selected node. Each function in `SECTIONS` adds sections to it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers.graphics import GLShaderLexer

from ..glsl.parameters import Parameter
from ..ir.index import Divisor
from ..ir.values import Value
from ..planning import Dispatch
from .layout_drawing import footprint
from .survey import Entry
from .text import count, crossed, describe, duration, escape, rate, table

if TYPE_CHECKING:
    from .inspector import GraphInspector

_MOST_LISTED = 24
# Spaces, names, punctuation and operators: most of a shader's tokens.
_UNCOLOURED = re.compile(r'<span class="[wnpo]">([^<]*)</span>')


class Section(NamedTuple):
    """In `html`, a click on `data-key="NAME"` selects that tensor.

    A click on `data-ask='["question", ...]'` calls that function of `inspector.QUESTIONS`, and the "html"
    of its answer replaces the section's.
    """

    title: str
    html: str
    is_open: bool = True


def link(name: str) -> str:
    return f'<button class="vki-link" data-key="{escape(name)}">{escape(name)}</button>'


def facts(rows: Iterable[tuple[str, str]]) -> str:
    """Terms as text, and what is said of each as HTML. Empty ones are left out."""
    return "<dl>" + "".join(f"<dt>{escape(term)}</dt><dd>{html}</dd>" for term, html in rows if html) + "</dl>"


def _node(inspector: GraphInspector, entry: Entry) -> Iterator[Section]:
    line, timing = entry.origin.line, inspector.timings.get(entry.name)
    warnings = [*entry.notes, *filter(None, [entry.problem])]
    rows = [
        ("made at", f"{escape(line.place)}, line {line.number}" + (line.text and f"<pre>{escape(line.text)}</pre>")),
        ("module", escape(entry.origin.module)),
        ("call", f"<code>{escape(entry.call)}</code>"),
        ("reads", _tensors(entry.inputs.items())),
        ("gives", _tensors(entry.results.items())),
        ("memory", "<br>".join(escape(footprint(v.layout)) for v in list(entry.results.values())[:_MOST_LISTED])),
        ("output", "<br>".join(_outputs(entry))),
        ("alone", f"{duration(timing.gpu_us)} · {rate(timing.gb_per_s)}" if timing else ""),
        ("runs", escape(_how_it_runs(inspector, entry))),
    ]
    yield Section("Node", "".join(f'<p class="vki-warning">{escape(text)}</p>' for text in warnings) + facts(rows))


def _outputs(entry: Entry) -> Iterator[str]:
    for name, result in entry.outputs.items():
        yield escape(name) + (f" is {link(result)}" if len(entry.results) > 1 else "")


def _tensors(tensors: Iterable[tuple[str, Value | None]]) -> str:
    lines = [f"{link(name)} {escape(describe(value.layout)) if value else ''}" for name, value in tensors]
    return "<br>".join(lines[:_MOST_LISTED] + [f"and {len(lines) - _MOST_LISTED} more"] * (len(lines) > _MOST_LISTED))


def _how_it_runs(inspector: GraphInspector, entry: Entry) -> str:
    plan = inspector.survey.plan
    if entry.problem or not plan:
        return ""
    if entry.is_source:
        return "It is uploaded, and needs no dispatch."
    if not entry.is_needed:
        return "Only when it is looked at: no output needs it."
    if not entry.dispatches:
        results = entry.results.values()
        if not any(value.varies for value in results):
            return "Once, before the first run: it depends on no input."
        shared = ", ".join(dict.fromkeys(plan.aliases.get(value, value).origin.name for value in results))
        return f"With no dispatch: it uses the memory of {shared}."
    stored = {plan.dispatches[position].result for position in entry.dispatches}
    positions = ", ".join(map(str, entry.dispatches[:_MOST_LISTED]))
    where = f"In {'dispatches' if entry.dispatches[1:] else 'dispatch'} {positions}."
    return where + (
        " Fused away: its result never reaches memory." if stored.isdisjoint(entry.results.values()) else ""
    )


def _dispatches(inspector: GraphInspector, entry: Entry) -> Iterator[Section]:
    if plan := inspector.survey.plan:
        for position in entry.dispatches[:_MOST_LISTED]:
            yield from _dispatch(f"Dispatch {position}", plan.dispatches[position])
    if not entry.is_needed and (found := inspector.survey.value(entry.name)) and (own := inspector.writer(found[1])):
        yield from _dispatch("Dispatch, when looked at", own)


def _dispatch(title: str, dispatch: Dispatch) -> Iterator[Section]:
    launched = math.prod(dispatch.workgroups) * math.prod(dispatch.local_size)
    barriers = [
        f"{hazard.kind} of {link(hazard.value.origin.name)}: waits for dispatch {hazard.earlier}"
        for hazard in dispatch.barriers
    ]
    rows = [
        ("kernel", f"<code>{escape(dispatch.kernel)}</code>"),
        ("computes", " ".join(link(origin.name) for origin in dispatch.origins)),
        ("global size", crossed(dispatch.grid)),
        ("local size", f"{crossed(dispatch.local_size)}, in {crossed(dispatch.workgroups)} workgroups"),
        ("idle", f"{dispatch.idle_invocations:,} of {count(launched, 'invocation')}"),
        ("barriers", "<br>".join(barriers) or "none: it waits for no earlier dispatch"),
    ]
    yield Section(title, facts(rows))
    bindings = [
        (number, b.name, b.descriptor, "write" if b.writes else "read", b.value.origin.name if b.value else "")
        for number, b in enumerate(dispatch.shader.bindings)
    ]
    yield Section("GLSL", f'<pre class="vki-glsl"><span>{highlighted(dispatch.shader.source)}</span></pre>')
    yield Section("Bindings", table(bindings, ("binding", "name", "descriptor", "access", "tensor")))
    constants = [(number, *_parameter(constant)) for number, constant in enumerate(dispatch.constants)]
    yield Section("Specialization constants", table(constants, ("id", "type", "name", "value")))
    yield Section("Parameters", table(map(_parameter, dispatch.shader.parameters), ("type", "name", "value")))


def _parameter(parameter: Parameter) -> tuple[str, str, str]:
    value = parameter.value
    if isinstance(value, Divisor):
        return parameter.type, parameter.name, f"{value.magic}, which divides by {value.value}"
    is_hash = parameter.name.endswith("_layout") and isinstance(value, int)
    return parameter.type, parameter.name, f"{value:#07x}" if is_hash else str(value)


@lru_cache(maxsize=256)
def highlighted(source: str) -> str:
    return _UNCOLOURED.sub(r"\1", highlight(source, GLShaderLexer(stripnl=False), HtmlFormatter(nowrap=True)))


SECTIONS: list[Callable[[GraphInspector, Entry], Iterable[Section]]] = [_node, _dispatches]
