"""Checks and times one call of one operator."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

import vkinteractive as vki
from tests.operator_cases import as_list
from vkinteractive.gpu.pipelines import pipeline_for
from vkinteractive.ir.placement import ROW_MAJOR, Placement
from vkinteractive.ir.values import Launch, needed_for
from vkinteractive.planning import make_plan
from vkinteractive.planning.transfers import plan_download, plan_upload
from vkinteractive.runtime.executable import Executable
from vkinteractive.runtime.profiler import dispatch_times_us
from vkinteractive.tuning.timer import Timer

from .calls import multiplications
from .tiles import TiledCase

type Turn = Callable[[], AbstractContextManager[Any]]

PLACES = 8192
TOLERANCES = {"float32": 1e-4, "float16": 2e-3}


class Row(NamedTuple):
    operator: str
    arguments: str
    dtype: str
    layout: str
    size: str
    dispatches: int
    bytes: int
    padded_bytes: int
    multiplications: int | None
    us: float | None
    """None if the result was wrong."""


class Trial:
    """Making one raises vki.Error if the operator or the layout does not take these arguments."""

    def __init__(self, case: TiledCase, storage: str, packing: str) -> None:
        self.case = case
        self.graph = vki.ComputeGraph(storage, packing)
        self.inputs: list[vki.Tensor] = []
        self.arguments = case.arguments(self._repeated)
        self.results = as_list(self.graph.call(case.thin.operator.aten_names[0], *self.arguments, **case.thin.kwargs))
        self.plan = self._plan(self.results, self.inputs)

    def moved_bytes(self, padded: bool = False) -> int:
        """Formulas read at most one element of an input for each that they write, so a slice reads only a part."""
        values = needed_for(self.plan.targets, self.plan.sources)
        reads_all = any(isinstance(value.recipe, Launch) for value in values)
        written = sum(value.layout.numel for value in self.plan.targets)
        total = 0.0
        for value in (*(t.value for t in self.inputs if t.value in self.plan.sources), *self.plan.targets):
            layout = value.layout
            part = 1 if reads_all or layout.numel <= written else written / layout.numel
            total += part * (layout.nbytes if padded else layout.numel * layout.dtype.itemsize)
        return round(total)

    def row(self, dtype: str, size: str, turn: Turn) -> Row:
        first = self.inputs[0].layout.numel if self.inputs else 0
        return Row(
            self.case.thin.operator.name,
            ", ".join(map(_shown, [*self.arguments, *self.case.thin.kwargs.values()])),
            dtype,
            f"{self.graph.storage}/{self.graph.packing}",
            size,
            len(self.plan.dispatches),
            self.moved_bytes(),
            self.moved_bytes(padded=True),
            multiplications(self.case.thin, self.results[0].layout.numel, first),
            self._checked_us(turn),
        )

    def _checked_us(self, turn: Turn) -> float | None:
        """Only what needs the device happens during the turn."""
        session, limits = self.graph.session, self.graph.ir.limits
        references = self.case.thin.reference([result.dtype for result in self.results])
        spots = [self._spots(*each) for each in zip(self.results, references, strict=True) if each[1].size]
        filling, picking = self._plan(self.inputs, ()), self._plan([tensor for tensor, _ in spots], self.results)
        downloads = [plan_download(value, limits) for value in picking.targets]
        uploads = [plan_upload(v, limits) for plan in (filling, picking) for v in plan.sources if v.is_source]
        conversions = filter(None, (transfer.conversion for transfer in (*uploads, *downloads)))
        for dispatch in (*filling.dispatches, *self.plan.dispatches, *picking.dispatches, *conversions):
            pipeline_for(session.device, dispatch)

        def run(executable: Executable) -> Executable:
            session.execute(executable)
            return executable

        def made(executable: Executable) -> dict[Any, Any]:
            return {value: executable.resources[value] for value in executable.plan.targets}

        with turn():
            timed = session.borrow(self.plan, run, given=made(session.borrow(filling, run)))
            picked = session.borrow(picking, run, downloads, made(timed))
            found = [port.staging.read() for port in picked.downloads]
            _timer().wake()
            samples = dispatch_times_us(timed, 1 if limits.is_software else 7)
            del timed, picked
        is_right = all(_is_close(actual, expected) for actual, (_, expected) in zip(found, spots, strict=True))
        return float(np.median(samples.sum(1))) if is_right else None

    def _spots(self, result: vki.Tensor, thin: np.ndarray) -> tuple[vki.Tensor, np.ndarray]:
        """The result at random places and at both ends, and what should be there."""
        count = result.layout.numel
        places = np.append(np.random.default_rng(0).integers(count, size=PLACES), [0, count - 1])
        index = zip(np.unravel_index(places, result.shape or 1), thin.shape or (1,), strict=True)
        expected = np.atleast_1d(thin)[tuple(at % size for at, size in index)]
        flat = self.graph.record("aten.view.default", (result, [-1]), {}, ROW_MAJOR)
        return flat.index_select(0, self._input(places)), expected

    def _input(self, array: np.ndarray) -> vki.Tensor:
        return self.graph.input(array, storage="buffer", packing="width")

    def _repeated(self, array: np.ndarray, counts: list[int]) -> vki.Tensor:
        placement = Placement.asked(self.graph.storage, self.graph.packing)
        self.inputs.append(self.graph.record("aten.repeat.default", (self._input(array), counts), {}, placement))
        return self.inputs[-1]

    def _plan(self, targets: Sequence[vki.Tensor], given: Sequence[vki.Tensor]) -> Any:
        return make_plan([t.value for t in targets], self.graph.ir.limits, given={t.value for t in given})


@cache
def _timer() -> Timer:
    return Timer(vki.ComputeGraph().session)


def _is_close(actual: np.ndarray, expected: np.ndarray) -> bool:
    if actual.dtype.kind != "f":
        return np.array_equal(actual, expected)
    tolerance, wide = TOLERANCES[actual.dtype.name], expected.astype(np.float64)
    typical = max(np.median(np.abs(np.nan_to_num(wide, posinf=0, neginf=0))), 1)
    return np.allclose(actual.astype(np.float64), wide, tolerance, tolerance * typical, equal_nan=True)


def _shown(argument: Any) -> str:
    if isinstance(argument, vki.Tensor):
        return "×".join(map(str, argument.shape)) or "scalar"
    return f"[{', '.join(map(_shown, argument))}]" if isinstance(argument, list) else str(argument)
