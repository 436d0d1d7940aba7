"""Explains the well-known mistakes, by testing each against the failures that were seen."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..dtypes import Array
from ..glsl.library import without_comments
from ..layout import LANES, C, N
from .report import Evidence
from .sweep import VALUE_SETS
from .symptoms import Symptom
from .tolerance import departures
from .trials import Refused, Trial

_MOST_FAILURES_TESTED = 8
_NOUNS = ("width", "height", "channels")


class Verdict(NamedTuple):
    trial: Trial
    symptoms: Mapping[str, Symptom]

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of the first input: W, H, C, N."""
        return (self.trial.inputs or self.trial.node.values)[0].layout.sizes


def explain(kind: str, failing: Sequence[Verdict], passing: Sequence[Verdict], packed: int) -> str:
    """`failing` comes smallest first."""
    if kind == "padding_written":
        return _padding_filled(failing[0], packed)
    if kind in ("crash", "timeout", "race") or not failing[0].trial.inputs:
        return ""
    if kind == "out_of_bounds":
        return _idle_invocation(failing[0]) or _batch_offset(failing, passing, packed)
    if kind == "padding_read":
        # A kernel that is wrong even from clean inputs may only have strayed into the padding.
        is_right_when_clean = any("mismatch" not in verdict.symptoms for verdict in failing)
        return _padding_taken_in(failing, packed) or (_dirty_padding(packed) if is_right_when_clean else "")
    return (
        _batch_offset(failing, passing, packed)
        or (_padding_taken_in(failing, packed) if kind == "mismatch" else "")
        or _rounded_down(kind, failing, packed)
    )


def misplaced(evidence: Evidence) -> dict[tuple[int, ...], tuple[int, ...]]:
    """Where the wrong values belong, if most are right values of other elements."""
    layout = evidence.layout
    expected, actual = (layout.unpack(a).astype(np.float64).ravel() for a in (evidence.expected, evidence.actual))
    wrong = np.flatnonzero(layout.unpack(evidence.wrong.astype(layout.dtype)).ravel() * (actual != 0))
    order, slack = np.argsort(expected), 1e-6 * np.abs(actual[wrong])
    low = np.searchsorted(expected[order], actual[wrong] - slack, "left")
    unique = np.searchsorted(expected[order], actual[wrong] + slack, "right") == low + 1
    if 2 * unique.sum() <= len(wrong):
        return {}
    here, there = (np.transpose(np.unravel_index(a, layout.shape or (1,))) for a in (wrong[unique], order[low[unique]]))
    return dict(zip(map(tuple, here.tolist()), map(tuple, there.tolist()), strict=True))


def _idle_invocation(verdict: Verdict) -> str:
    invocation, grid = verdict.symptoms["out_of_bounds"].invocation, verdict.trial.steps[-1].traces[0].dispatch.grid
    if not invocation or all(map(int.__lt__, invocation, grid)):
        return ""
    return (
        f"Likely cause: that invocation is outside the grid {grid}. Workgroups are launched whole, so the spare "
        "invocations must return before they touch a tensor."
    )


def _padding_filled(verdict: Verdict, packed: int) -> str:
    """What is made of zero padding is the same whatever the inputs hold. Anything else came from real elements."""
    evidence = verdict.symptoms["padding_written"].evidence
    assert evidence
    step = next(step for step in verdict.trial.steps if step.result.layout is evidence.layout)
    left = [trace.texels[evidence.wrong] for trace in step.traces[: len(VALUE_SETS)]]
    if all(np.array_equal(left[0], other, equal_nan=True) for other in left):
        cause = "a whole texel is stored, and the function does not keep zero at zero"
    elif "mismatch" in verdict.symptoms and np.isin(evidence.actual[evidence.wrong], evidence.expected).all():
        return (
            "Likely cause: values that belong in real lanes are put in the padding, as when whole texels are reversed "
            f"or shifted. Work out each lane's place from the true {_NOUNS[packed]}."
        )
    else:
        cause = "what is computed from real elements goes to every lane, as with vec4(value)"
    return f"Likely cause: {cause}. A later kernel may count on zero padding, so store zero in those lanes."


def _dirty_padding(packed: int) -> str:
    return (
        "Likely cause: the padding lanes of the last texel go into the result, as in a sum, a mean or a dot product. "
        "That is right only while they hold zero: padding left dirty by an earlier kernel changes the answer. "
        f"Leave out the lanes past the {_NOUNS[packed]}."
    )


def _padding_taken_in(failing: Sequence[Verdict], packed: int) -> str:
    def zero_padded(array: Array) -> Array:
        return np.pad(array, [(0, -n % LANES * (dim == array.ndim - 1 - packed)) for dim, n in enumerate(array.shape)])

    wrong = [verdict for verdict in failing if "mismatch" in verdict.symptoms][:_MOST_FAILURES_TESTED]
    if not wrong or not all(_behaves_as(verdict, zero_padded) for verdict in wrong):
        return ""
    values = {values for verdict in wrong for values in verdict.symptoms["mismatch"].values}
    start = f"Likely cause: the result is what the reference gives with the {_NOUNS[packed]} padded by zeros, so"
    if "all-positive" not in values:
        return f"{start} a max takes in the padding, and zero beats negative values. Give those lanes -INFINITY."
    if "all-negative" not in values:
        return f"{start} a min takes in the padding, and zero beats positive values. Give those lanes INFINITY."
    return (
        f"{start} a mean, a count, a normalising sum or a reversal takes in the padding. "
        "Leave out those lanes, and work from the true size."
    )


def _rounded_down(kind: str, failing: Sequence[Verdict], packed: int) -> str:
    if any(verdict.sizes[packed] % LANES == 0 for verdict in failing):
        return ""

    def whole_texels(array: Array) -> Array:
        cleared = array.copy()
        if packed < array.ndim:
            np.moveaxis(cleared, -1 - packed, 0)[array.shape[-1 - packed] // LANES * LANES :] = 0
        return cleared

    def skips_last_texel(verdict: Verdict) -> bool:
        evidence = verdict.symptoms[kind].evidence
        if kind == "mismatch" or not evidence:
            return _behaves_as(verdict, whole_texels)
        layout = evidence.layout
        return np.array_equal(layout.unpack(evidence.written.astype(layout.dtype)), whole_texels(np.ones(layout.shape)))

    line = _line_with(failing[0], packed, r"{size}\s*\)?\s*(/\s*4|>>\s*2)\b")
    tested = [verdict for verdict in failing if verdict.sizes[N] == 1][:_MOST_FAILURES_TESTED]
    if not line and not (tested and all(map(skips_last_texel, tested))):
        return ""
    noun, letter = _NOUNS[packed], "WHC"[packed]
    return (
        f"Likely cause: {noun} / 4 is rounded down{line}, which drops the last, partly filled texel. "
        f"Round up: ({letter} + 3) / 4."
    )


def _batch_offset(failing: Sequence[Verdict], passing: Sequence[Verdict], packed: int) -> str:
    first = failing[0].trial.inputs[0].layout
    if packed != C or not first.is_texture or any(verdict.sizes[N] == 1 for verdict in failing):
        return ""
    batched = {verdict.sizes[C] for verdict in passing if verdict.sizes[N] > 1}
    only_ragged = all(verdict.sizes[C] % LANES for verdict in failing)
    line = _line_with(failing[0], C, r"[*/%]\s*\(?\s*{size}(?!\s*\+\s*3)|{size}\s*(\*|/\s*4|>>\s*2)")
    # Such an offset is right by luck when C is 1 or, if it is divided by 4 afterwards, a multiple of 4.
    if not (batched == {1} or (only_ragged and batched) or (line and not batched)):
        return ""
    return (
        f"Likely cause: the batch offset comes from the unrounded channel count{line}. Each batch is rounded up to "
        "whole texels, so batch n starts at z = n * ((C + 3) / 4)."
    )


def _behaves_as(verdict: Verdict, change: Callable[[Array], Array]) -> bool:
    """Whether the kernel gave what the reference gives for inputs that are changed so."""
    trial = verdict.trial
    step = trial.steps[-1]
    for feed, trace in zip(trial.clean, step.traces, strict=False):
        try:
            (expected,) = trial.reference([change(array) for array in feed.arrays]) or []
        except (Refused, ValueError):
            return False
        actual = step.result.layout.unpack(trace.texels)
        if expected.ndim == actual.ndim:
            expected = expected[tuple(map(slice, actual.shape))]
        if expected.shape != actual.shape or departures(actual, expected, trial.subject.tolerance).any():
            return False
    return True


def _line_with(verdict: Verdict, axis: int, pattern: str) -> str:
    """Words that name the first line to match, where {size} is a tensor's size along an axis or a copy of it."""
    code = without_comments(verdict.trial.subject.kernel.source)
    size = rf"\w+_sizes(?:\.[{'xyz'[axis]}{'rgb'[axis]}]|\[{axis}\])"
    names = "|".join([size, *re.findall(rf"(\w+)\s*=\s*{size}\s*[,;]", code)])
    found = re.search(pattern.replace("{size}", rf"\b(?:{names})(?!\w)"), code)
    return f" on line {code.count('\n', 0, found.start()) + 1}" if found else ""
