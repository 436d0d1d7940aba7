"""Tries shapes in one layout, and makes findings of the smallest that fail."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from ..builder.graph import ComputeGraph
from ..layout import PACKINGS, Shape
from .causes import Verdict, explain, misplaced
from .patterns import describe
from .report import KINDS, Evidence, Finding
from .sweep import VALUE_SETS, smaller, smallness
from .symptoms import Symptom, symptoms_of
from .trials import Refused, Subject, Trial
from .worker import Crashed, Hung, Job, Outcome

type Shapes = tuple[Shape, ...]

_MOST_SHRINKS = 60
_MOST_SEARCHED_FOR_MOVES = 4


class Runner(ThreadPoolExecutor):
    """Runs trials in order, on a thread, so that the next are prepared while the child starts and compiles."""

    def __init__(self, work: Callable[[Job], list[Outcome]]) -> None:
        super().__init__(1, "vkinteractive-check")
        self._work = work
        self._is_stopped = False
        """After a timeout or a crash, each further shape would cost as much again."""

    def start(self, trial: Trial) -> Future[Verdict | None]:
        return self.submit(self._run, trial)

    def _run(self, trial: Trial) -> Verdict | None:
        if self._is_stopped:
            return None
        self._is_stopped = True  # also if this one raises
        try:
            trial.run(self._work)
            symptoms = symptoms_of(trial)
        except Hung as error:
            symptoms = {"timeout": Symptom("timeout", f"It does not end: {error}.")}
        except Crashed as error:
            symptoms = {"crash": Symptom("crash", f"It takes the driver down: {error}.")}
        self._is_stopped = "timeout" in symptoms or "crash" in symptoms
        if not symptoms:
            trial.forget_arrays()
        return Verdict(trial, symptoms)


@dataclass
class Search:
    subject: Subject
    graph: ComputeGraph
    runner: Runner
    verdicts: dict[Shapes, Verdict] = field(default_factory=dict)
    refusals: dict[Shapes, Refused] = field(default_factory=dict)
    _started: dict[Shapes, Future[Verdict | None]] = field(default_factory=dict)

    def start(self, sweep: Iterable[Shapes]) -> None:
        for shapes in sweep:
            if shapes not in self._started and shapes not in self.refusals:
                try:
                    self._started[shapes] = self.runner.start(Trial(self.subject, self.graph, shapes))
                except Refused as refusal:
                    self.refusals[shapes] = refusal

    def attempt(self, shapes: Shapes) -> Iterable[str]:
        """The kinds of finding at these shapes."""
        self.start([shapes])
        if shapes in self._started and (verdict := self._started[shapes].result()):
            self.verdicts[shapes] = verdict
            return verdict.symptoms
        return ()

    @property
    def is_stopped(self) -> bool:
        return not {"timeout", "crash"}.isdisjoint(self.kinds)

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in KINDS if any(kind in verdict.symptoms for verdict in self.verdicts.values())]

    def shrink(self, kind: str, inputs_for: Callable[[Shape], Shapes]) -> None:
        """Tries ever smaller first inputs, for as long as one of them still fails in this way."""
        shape: Shape | None = self._failing(kind)[0].trial.shapes[0]
        most = len(self.verdicts) + _MOST_SHRINKS
        while shape is not None and len(self.verdicts) < most:
            shape = next((less for less in smaller(shape) if kind in self.attempt(inputs_for(less))), None)

    def findings(self, is_swept: bool) -> Iterator[Finding]:
        graph = self.graph
        packed = PACKINGS.index(graph.packing)
        for kind in self.kinds:
            failing = self._failing(kind)
            passing = [verdict for verdict in self.verdicts.values() if kind not in verdict.symptoms]
            symptom, shapes = failing[0].symptoms[kind], failing[0].trial.shapes
            text, evidence, pattern = symptom.text, symptom.evidence, ""
            if kind == "mismatch" and (moves := _first_with_moves(failing)):
                evidence, (here, there) = moves, next(iter(moves.moved.items()))
                text += (
                    f" In a result of shape {moves.layout.shape}, right values are in wrong places: "
                    f"the one at {here} belongs at {there}."
                )
            if shapes and not self.is_stopped:
                bad, good = ([verdict.trial.shapes[0] for verdict in side] for side in (failing, passing))
                pattern = describe(bad, good, packed, is_swept)
            values = dict.fromkeys(name for verdict in failing for name in verdict.symptoms[kind].values)
            if values and not set(VALUE_SETS) <= set(values):
                pattern += f" It takes {' or '.join(values)} values to show it."
            code = symptom.source.split("\n")[symptom.line - 1].strip() if symptom.line else ""
            cause = explain(kind, failing, passing, packed)
            said = text, pattern.strip(), cause, symptom.line, code, symptom.invocation
            yield Finding(kind, shapes, graph.storage, graph.packing, *said, evidence)

    def _failing(self, kind: str) -> list[Verdict]:
        failing = (verdict for verdict in self.verdicts.values() if kind in verdict.symptoms)
        return sorted(failing, key=lambda verdict: [*map(smallness, verdict.trial.shapes)])


def _first_with_moves(failing: list[Verdict]) -> Evidence | None:
    """In the very smallest failure, the place that a value has strayed to may be padding."""
    for verdict in failing[:_MOST_SEARCHED_FOR_MOVES]:
        evidence = verdict.symptoms["mismatch"].evidence
        if evidence and (moved := misplaced(evidence)):
            return replace(evidence, moved=moved)
    return None
