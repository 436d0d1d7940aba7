"""Answers the questions that the panes ask. A question is a list: its name, then its arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from time import perf_counter
from typing import Any

from .. import debug
from ..builder.graph import ComputeGraph
from ..dtypes import Array
from ..errors import Error, unknown
from ..ir.values import Value
from ..layout import Layout, Shape
from ..limits import MIB, Limits
from ..planning import Dispatch
from ..runtime.profile import Profile, Timing
from .details import SECTIONS
from .folding import deepest, first_depth, fold
from .graph_drawing import draw_graph
from .provenance import sources_of, writer_of
from .reader import Reader
from .readings import Reading
from .survey import Entry, Survey
from .svg import bands, inline_svg
from .tensor_data import Json, bare_data, changed, sides_of, values_data
from .timing_drawing import timing_charts

type Question = Sequence[Any]

_MOST_KEPT_READINGS = 6
_MOST_KEPT_BYTES = 512 * MIB
# Beyond these, timing would hold up the notebook, so it waits for a click.
_MOST_NODES_TIMED_UNASKED = 150
_MOST_SECONDS_UNASKED = 4


class Inspector:
    """Of a layout or a profile alone, and the base of the inspector of a graph."""

    def __init__(
        self,
        layout: Layout | None = None,
        limits: Limits | None = None,
        profile: Profile | None = None,
        baseline: Profile | None = None,
    ) -> None:
        self.layout, self.limits, self.profile, self.baseline = layout, limits, profile, baseline

    def answer(self, question: Question) -> Json:
        name, *arguments = question
        try:
            if name not in QUESTIONS:
                raise unknown("question", name, QUESTIONS)
            return QUESTIONS[name](self, *arguments)
        except Error as error:
            return {"problem": str(error)}

    def tensor(self, name: str | None, changes: Json | None) -> Json:
        if self.layout is None:
            raise Error("Select a node to see its texels.")
        return bare_data(changed(self.layout, changes), self.layout, self.limits)

    def timing(self) -> Json:
        if not self.profile:
            return {"charts": []}
        charts = timing_charts(self.profile, self.baseline, most_rows=40, most_marks=1000)
        return {
            "charts": list(map(inline_svg, charts)),
            "hasBaseline": bool(self.baseline),
            "members": {name: timing.name for timing in self.profile.dispatches for name in timing.nodes},
        }


class GraphInspector(Inspector):
    def __init__(self, graph: ComputeGraph, profile: Profile | None = None, baseline: Profile | None = None) -> None:
        super().__init__(None, graph.ir.limits, profile, baseline)
        self.graph = graph
        self._state = self._current_state()
        self._readings: dict[tuple[Value, Layout], Reading] = {}
        self._writers: dict[Value, Dispatch | None] = {}
        self._probes: dict[str, dict[str, Array]] = {}
        self._probe_problems: dict[str, str] = {}
        self._timed = self._work() if profile else None
        self._timing_problem: str | None = None
        self._timing_seconds: float | None = None

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.graph)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.graph, self.survey.plan)

    @property
    def timings(self) -> dict[str, Timing]:
        """Each node alone, by name. Empty once the graph has changed."""
        return {t.name: t for t in self.profile.nodes} if self.profile and self._timed == self._work() else {}

    def catch_up(self) -> bool:
        """Forgets all that it knew if the graph has changed, and says whether it has."""
        with self.graph.lock:
            before, self._state = self._state, self._current_state()
            if before != self._state:
                vars(self).pop("survey", None)
                vars(self).pop("reader", None)
                self._timing_problem = None
                self._readings, self._writers, self._probes, self._probe_problems = {}, {}, {}, {}
            return before != self._state

    def answer(self, question: Question) -> Json:
        with self.graph.lock:
            return super().answer(question)

    def drawing(self, depth: int | None, opened: Sequence[str]) -> Json:
        survey = self.survey
        depth = min(depth or first_depth(survey), deepest(survey))
        boxes = fold(survey, depth, set(opened))
        scene, frames, edges = draw_graph(survey, boxes, {name: t.gpu_us for name, t in self.timings.items()})
        return {
            "bands": list(bands(scene.shapes)),
            "size": (scene.width, scene.height),
            "title": survey.title,
            "note": survey.problem,
            "depth": depth,
            "deepest": deepest(survey),
            "edges": edges,
            "boxes": [
                {
                    "key": box.key,
                    "module": box.module,
                    "frame": frame,
                    "nodes": [
                        (e.name, e.origin.op, e.origin.module, e.other_names) for e in (*box.entries, *box.constants)
                    ],
                }
                for box, frame in zip(boxes, frames, strict=True)
            ],
        }

    def node(self, name: str | None) -> Json:
        entry = self._entry(name)
        sections = [section._asdict() for make in SECTIONS for section in make(self, entry)]
        return {"title": entry.name, "sections": sections}

    def tensor(self, name: str | None, changes: Json | None, with_values: bool = True) -> Json:
        name, value = self.value(name)
        layout = changed(value.layout, changes)
        notes = [value.note] if value.note and layout == value.layout else []
        data: Json = bare_data(layout, value.layout, self.limits) | {"name": name, "notes": notes}
        if layout.shape != value.shape:
            notes.append(f"{name} has another shape, so cells show element numbers.")
        elif with_values:
            try:
                data |= values_data(self.reading(value, layout), self._probes_of(name))
            except Error as error:
                notes.append(f"No values, so cells show element numbers: {error}")
            notes += filter(None, [self._probe_problems.get(name)])
        return data

    def window(self, name: str, changes: Json | None, side: str, *place: int) -> Json:
        name, value = self.value(name)
        return sides_of(self.reading(value, changed(value.layout, changes)), self._probes_of(name))[side].window(*place)

    def trace(self, name: str, index: Sequence[int]) -> Json:
        entry, (name, value) = self._entry(name), self.value(name)
        value.layout.coordinates(index)
        sources, kernels = sources_of(value, tuple(index), entry.inputs, self._element)
        sentences = [self._written(entry, value, index)]
        if kernels:
            sentences.append(f"The kernel {', '.join(kernels)} decides which elements it reads: see its GLSL.")
        return {"text": " ".join(sentences), "sources": list(sources.items())}

    def timing(self) -> Json:
        is_current = bool(self.profile) and self._timed == self._work()
        is_quick = len(self.survey.entries) <= _MOST_NODES_TIMED_UNASKED and (
            (self._timing_seconds or 0) <= _MOST_SECONDS_UNASKED
        )
        stale = "The graph has changed since these times were taken." if self.profile else "Not timed yet."
        note = self._timing_problem or (None if is_current else stale)
        wants_timing = is_quick and not is_current and not self._timing_problem
        return super().timing() | {"note": note, "canTime": True, "wantsTiming": wants_timing}

    def time(self) -> Json:
        start = perf_counter()
        try:
            self.profile, self._timed, self._timing_problem = self.graph.profile(), self._work(), None
        except Error as error:
            self._timing_problem = f"Not timed: {error}"
        self._timing_seconds = perf_counter() - start
        return {"isNews": True}

    def keep_baseline(self, keep: bool) -> Json:
        self.baseline = self.profile if keep else None
        return {"isNews": True}

    def reading(self, value: Value, layout: Layout | None = None) -> Reading:
        key = value, layout or value.layout
        reading = self._readings.pop(key, None)
        while self._readings and (
            len(self._readings) >= _MOST_KEPT_READINGS
            or key[1].nbytes + sum(kept.nbytes for _, kept in self._readings) > _MOST_KEPT_BYTES
        ):
            del self._readings[next(iter(self._readings))]
        self._readings[key] = reading or self.reader.read(*key)
        return self._readings[key]

    def writer(self, value: Value) -> Dispatch | None:
        """The dispatch that stores `value` when it is looked at."""
        if value not in self._writers:
            plan = self.reader.plan(value)
            self._writers[value] = next((d for d in reversed(plan.dispatches) if d.result is value), None)
        return self._writers[value]

    def _written(self, entry: Entry, value: Value, index: Sequence[int]) -> str:
        if value.is_source:
            return "It was uploaded: no invocation wrote it."
        dispatches = self.survey.plan.dispatches if self.survey.plan else ()
        for position in entry.dispatches:
            if (dispatch := dispatches[position]).result is value:
                return f"Written by {writer_of(dispatch, index)} dispatch {position}, {dispatch.kernel}."
        if own := self.writer(value):
            written = f"it was written by {writer_of(own, index)} {own.kernel}"
            return f"No dispatch of a run stores this tensor. To be shown, {written}."
        return "No dispatch of its own writes it."

    def _element(self, value: Value, index: Shape) -> Any:
        x, y, z, lane = value.layout.locate(index)
        return self.reading(value).texels[z, y, x, lane]

    def _probes_of(self, name: str) -> dict[str, Array]:
        if name not in self._probes:
            try:
                self._probes[name] = debug.probes_of(self.graph.tensor(name))
            except Error as error:
                self._probes[name], self._probe_problems[name] = {}, str(error)
        return self._probes[name]

    def _entry(self, name: str | None) -> Entry:
        if name not in self.survey.owners:
            raise Error("Select a node." if self.survey.entries else "The graph is empty. Add a tensor with g.input.")
        return self.survey.owners[name]

    def value(self, name: str | None) -> tuple[str, Value]:
        entry = self._entry(name)
        if found := self.survey.value(str(name)):
            return found
        raise Error(entry.problem or f"{entry.name} has no results.")

    def _current_state(self) -> tuple[int, int, int, bool]:
        return self.graph.ir.revision, self.graph.feeds, len(self.graph.ir.nodes), self.graph.fuse

    def _work(self) -> object:
        """Equal for as long as a profile stays true."""
        needed = [entry for entry in self.survey.entries.values() if entry.is_needed]
        return self.graph.fuse, [(entry.name, [value.serial for value in entry.results.values()]) for entry in needed]


def _method(name: str) -> Callable[..., Json]:
    return lambda inspector, *arguments: getattr(inspector, name)(*arguments)


QUESTIONS: dict[str, Callable[..., Json]] = {
    name: _method(name) for name in ("drawing", "node", "tensor", "window", "trace", "timing", "time", "keep_baseline")
}
"""Each takes the inspector and the question's arguments. An answer with "isNews" makes every pane ask again."""
