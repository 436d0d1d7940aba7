"""Puzzles whose answer is a shader. `check` judges them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..debug import Kernel, check
from ..dtypes import Array
from ..errors import Error
from ..layout import Shape
from ..views.text import shorten
from .puzzles import Judgement, Puzzle


def _shader_puzzle(
    question: str, reference: Callable[[Array], Array], packing: str = "channels", shapes: Sequence[Shape] | None = None
) -> Puzzle:
    def judge(answer: Any) -> Judgement:
        if not isinstance(answer, Kernel) or len(answer.inputs) != 1:
            raise Error(f"The answer is a kernel with one input, from %%kernel; got {shorten(repr(answer), 60)}.")
        report = check(answer, reference, shapes=shapes, storage="texture3d", packing=packing)
        advice = "Edit the kernel, run its cell, and then run this one again."
        return Judgement(report.ok, "The check finds nothing wrong." if report.ok else advice, report)

    return Puzzle(question, judge)


PUZZLES = {
    "mirror": _shader_puzzle(
        "Write a shader that mirrors a channels-packed texture from left to right, like `x[..., ::-1]`.",
        lambda x: x[..., ::-1],
        shapes=[(1, 4, 2, 3), (1, 3, 3, 4), (2, 6, 5, 17)],
    ),
    "running_sum": _shader_puzzle(
        "This shader should give the running sum along each row of up to 16 pixels. Add the barriers that it needs.",
        lambda x: x.cumsum(axis=3),
        shapes=[(1, 4, 1, 4), (1, 4, 2, 16), (2, 6, 3, 11)],
    ),
    "baked_size": _shader_puzzle(
        "This shader turns a texture upside down, like `x[:, :, ::-1]`, but only at the size that its author tried. "
        "Make it right at every size.",
        lambda x: x[:, :, ::-1],
    ),
    "clean_padding": _shader_puzzle(
        "This shader adds 1 to a channels-packed texture. Every element is right, and yet it fails. Fix it.",
        lambda x: x + 1,
    ),
    "channel_mean": _shader_puzzle(
        "This shader should give each pixel's mean over the channels. It has more than one packing bug. Fix them all.",
        lambda x: x.mean(axis=1, keepdims=True),
    ),
    "mirror_lanes": _shader_puzzle(
        "Mirror from left to right again, but now the texture is width-packed, so values must change lanes.",
        lambda x: x[..., ::-1],
        packing="width",
    ),
}
