"""What a graph would cost after some edits, and whether one version really beats another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..builder.graph import ComputeGraph
from ..glsl.parameters import pack
from ..gpu.pipelines import compile_together
from ..ir.nodes import Ref
from ..ir.values import Input
from ..planning import Dispatch, Plan, make_plan
from ..planning.transfers import plan_download, plan_upload
from .edits import Draft, Edits, has_own_kernel
from .timer import Job, Timer

_FIRST_ROUNDS, _DECIDING_ROUNDS = 3, 9
_LEAST_GAIN = 0.03


class Version(NamedTuple):
    """The graph after some edits."""

    draft: Draft
    plan: Plan
    dispatches: list[Dispatch]
    """All but those of the user's own kernels, which might never end on other data."""
    transfers: list[Job]
    """The conversions of inputs and outputs."""

    @property
    def jobs(self) -> list[Job]:
        return [*self.dispatches, *self.transfers]


class Duel(NamedTuple):
    """Medians of fresh times of all that the two sides do not share."""

    incumbent_us: float
    challenger_us: float
    is_won: bool


def signature(job: Job) -> Hashable:
    """Equal for jobs that do the same work."""
    if not isinstance(job, Dispatch):
        return job
    layouts = tuple(value.layout for value in (*job.reads, job.result))
    return job.shader.source, job.constants, pack(job.shader.parameters), job.workgroups, layouts


class Bench:
    def __init__(self, graph: ComputeGraph, targets: Sequence[Ref]) -> None:
        self.graph, self.targets = graph, targets
        self._timer = Timer(graph.session)
        self._untimed = {node.origin.id for node in graph.ir.nodes if has_own_kernel(node)}
        self._times_us: dict[Hashable, float] = {}
        self._duels: dict[Hashable, Duel] = {}

    def version(self, edits: Edits) -> Version:
        """Raises if a node or the device refuses the edits."""
        draft, limits = Draft(self.graph.ir, self.targets, edits), self.graph.ir.limits
        plan = make_plan(list(map(draft.value, self.targets)), limits, self.graph.fuse)
        transfers = [plan_upload(value, limits) for value in plan.sources if isinstance(value.recipe, Input)]
        transfers += [plan_download(value, limits) for value in plan.targets]
        timed = [d for d in plan.dispatches if self._untimed.isdisjoint(origin.id for origin in d.origins)]
        return Version(draft, plan, timed, [transfer.conversion or transfer.value.layout for transfer in transfers])

    def compile(self, jobs: Iterable[Job]) -> None:
        """Ahead of timing them, since many compile at once."""
        compile_together(self.graph.session.device, (job for job in jobs if isinstance(job, Dispatch)))

    def time_us(self, jobs: Iterable[Job], give_up_at: float = np.inf) -> float:
        """The sum of their times. Each is timed alone, and only the first time that it is met."""
        keyed = [(signature(job), job) for job in jobs]
        total = 0.0
        for key, job in sorted(keyed, key=lambda item: item[0] not in self._times_us):
            if key not in self._times_us:
                if total >= give_up_at:
                    return np.inf
                self._times_us[key] = self._median_us(job)
            total += self._times_us[key]
        return total

    def time_again(self, jobs: Iterable[Job]) -> None:
        """Each keeps the lesser of its two times, since whatever disturbs a timing adds to it."""
        for key, job in {signature(job): job for job in jobs}.items():
            self._times_us[key] = min(self._times_us[key], self._median_us(job))

    def _median_us(self, job: Job) -> float:
        return float(np.median(self._timer.samples_us([job], _FIRST_ROUNDS)))

    @staticmethod
    def unshared(jobs: Sequence[Job], others: Sequence[Job]) -> list[Job]:
        """What is left of `jobs` once each of `others` has cancelled one that is equal to it."""
        by_key = {signature(job): job for job in jobs}
        return [by_key[key] for key in (Counter(map(signature, jobs)) - Counter(map(signature, others))).elements()]

    def duel(self, incumbent: Sequence[Job], challenger: Sequence[Job]) -> Duel:
        """Times both afresh, since the best of many first times is partly luck."""
        jobs = {signature(job): job for job in (*incumbent, *challenger)}
        old = Counter(map(signature, self.unshared(incumbent, challenger)))
        new = Counter(map(signature, self.unshared(challenger, incumbent)))
        key = frozenset(old.items()), frozenset(new.items())
        if key not in self._duels:
            timed = [*old, *new]
            samples = self._timer.samples_us([jobs[job] for job in timed], _DECIDING_ROUNDS)
            before, after = (
                np.percentile(samples @ np.array([side[job] for job in timed]), (25, 50, 75)).tolist()
                for side in (old, new)
            )
            self._duels[key] = Duel(before[1], after[1], _beats(after, before))
        return self._duels[key]


def _beats(quartiles: Sequence[float], others: Sequence[float]) -> bool:
    return quartiles[2] < others[0] and quartiles[1] < (1 - _LEAST_GAIN) * others[1]
