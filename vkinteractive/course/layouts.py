"""Puzzles on where elements lie. `Layout` and the device's own texels judge them."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from ..builder.graph import ComputeGraph
from ..builder.tensor import Tensor
from ..errors import Error
from ..layout import LANES, PACKINGS, Layout, Shape, row_major_strides
from ..views.grids import finite_span, places_in, texel_grid
from ..views.layout_drawing import footprint
from ..views.scene import titled
from ..views.text import count, crossed, shorten
from .drawings import numbered_elements, numbered_texels, side_by_side, texels_of
from .puzzles import Judgement, Puzzle, called, numbers, too, wrong_axes

_AXES = "nchw"


def counting(shape: Shape, **layout: Any) -> Tensor:
    """An input of a new graph, in which each element is its own number."""
    return ComputeGraph(**layout).input(np.arange(math.prod(shape), dtype=np.float32).reshape(shape), name="x")


def _named(layout: Layout) -> str:
    return f"a {layout.packing}-packed {layout.storage} of shape `{layout.shape}`"


def _content(index: Shape | None) -> str:
    return "padding" if index is None else f"element {index}"


def _which_lane(layout: Layout, index: Shape) -> Puzzle:
    def judge(answer: Any) -> Judgement:
        x, y, z, lane = numbers(answer, "x", "y", "z", "lane")
        if not all(0 <= at < end for at, end in zip((x, y, z, lane), (*layout.extents, LANES), strict=True)):
            message = f"That is outside the texture, which has {crossed(layout.extents)} texels of {LANES} lanes."
            return Judgement(False, message, side_by_side(numbered_elements(layout), numbered_texels(layout)))
        found = layout.index_at(x, y, z, lane)
        message = f"Lane {lane} of texel {x, y, z}, outlined, holds {_content(found)}."
        picture = side_by_side(numbered_elements(layout), numbered_texels(layout, [(x, y, z, lane)]))
        return Judgement(found == index, message, picture)

    question = f"In {_named(layout)}, where is element `{index}`? Answer `(x, y, z, lane)`."
    return Puzzle(question, judge, partial(numbered_elements, layout))


def _which_element(layout: Layout, place: tuple[int, int, int, int]) -> Puzzle:
    def judge(answer: Any) -> Judgement:
        index = numbers(answer, *_AXES)
        found = layout.locate(index)
        message = f"Element {index}, outlined, is in lane {found[3]} of texel {found[:3]}."
        return Judgement(found == place, message, numbered_texels(layout, [found]))

    question = f"In {_named(layout)}, what is in lane {place[3]} of texel `{place[:3]}`? Answer `(n, c, h, w)`."
    return Puzzle(question, judge, partial(numbered_elements, layout))


def judge_extents(layout: Layout, answer: Any) -> Judgement:
    wrong = wrong_axes(numbers(answer, "x", "y", "z"), layout.extents)
    return Judgement(not wrong, wrong or f"{footprint(layout)}.", numbered_texels(layout))


def _extents(layout: Layout) -> Puzzle:
    question = f"How many texels does {_named(layout)} have along each axis? Answer `(x, y, z)`."
    return Puzzle(question, partial(judge_extents, layout))


def _pack_by_hand(answer: Any) -> Judgement:
    shapes = (1, 4, 2, 3), (1, 8, 2, 3), (1, 6, 2, 3), (2, 5, 1, 2)
    for shape in shapes:
        x = counting(shape) + 1
        wanted, made = x.texels(), called(answer, x.numpy())
        if not (isinstance(made, np.ndarray) and made.dtype.kind in "fiu"):
            raise Error(f"The function must return a NumPy array of numbers; got {shorten(repr(made), 60)}.")
        if made.shape != wanted.shape:
            message = (
                f"For shape {shape} yours has shape {made.shape}, and the device's (z, y, x, 4) is {wanted.shape}."
            )
            return Judgement(False, message, texels_of("On the device", x))
        if wrong := places_in(made != wanted):
            yours = titled(
                "Yours", "wrong lanes are outlined", texel_grid(x.layout, made, wrong, span=finite_span(wanted))
            )
            message = f"For shape {shape}, yours differs in {count(len(wrong), 'lane')}."
            return Judgement(False, message, side_by_side(texels_of("On the device", x), yours))
    return Judgement(True, f"It matches the device at {len(shapes)} shapes.", texels_of("On the device", x))


def _count_padding(layout: Layout) -> Puzzle:
    def judge(answer: Any) -> Judgement:
        (given,) = numbers(answer, "the lanes")
        ok, lanes = given == layout.padding_lanes, math.prod(layout.extents) * LANES
        message = f"{lanes} lanes hold {layout.numel} elements." if ok else too(given, layout.padding_lanes)
        picture = numbered_texels(layout, places_in(~layout.real_lanes()))
        return Judgement(ok, f"{message} The padding is outlined.", picture)

    return Puzzle(f"How many lanes of {_named(layout)} are padding?", judge, partial(numbered_elements, layout))


def _least_padding(shape: Shape) -> Puzzle:
    def judge(answer: Any) -> Judgement:
        layout = Layout(shape, packing=answer)
        ok = layout.nbytes == min(Layout(shape, packing=packing).nbytes for packing in PACKINGS)
        message = f"That takes {footprint(layout)}. {'No' if ok else 'Another'} packing takes less."
        return Judgement(ok, message, numbered_texels(layout))

    question = f'Which packing makes the smallest texture of shape `{shape}`: `"width"`, `"height"` or `"channels"`?'
    return Puzzle(question, judge)


def _strides(layout: Layout) -> Puzzle:
    def judge(answer: Any) -> Judgement:
        for axis, (given, wanted) in enumerate(zip(numbers(answer, *_AXES), layout.strides or (), strict=True)):
            if given != wanted:
                step = tuple(int(other == axis) for other in range(4))
                inside = 0 <= given < layout.numel
                lands = _content(layout.index_at(given // LANES, 0, 0, given % LANES)) if inside else "nothing"
                number = row_major_strides(layout.shape)[axis]
                message = f"One step along {_AXES[axis]} must reach element {step}, numbered {number}."
                marked = [(given // LANES, 0, 0, given % LANES)] if inside else []
                return Judgement(False, f"{message} Offset {given} holds {lands}.", numbered_texels(layout, marked))
        return Judgement(
            True, "The packed axis has stride 1, and the others keep their order.", numbered_texels(layout)
        )

    question = f"What are the strides, in elements, of {_named(layout)}? Answer `(n, c, h, w)`."
    return Puzzle(question, judge, partial(numbered_elements, layout))


def _axis_map(wanted: Layout) -> Puzzle:
    def judge(answer: Any) -> Judgement:
        layout = Layout(wanted.shape, axis_map=numbers(answer, "W's axis", "H's axis", "C's axis", "batch axis"))
        message = f"That map gives {crossed(layout.extents)} texels."
        return Judgement(layout.extents == wanted.extents, message, numbered_texels(layout))

    question = f"Which axis map gives {_named(wanted)} the extents `{wanted.extents}`? Answer with its four numbers."
    return Puzzle(question, judge)


def _photo_bytes(layout: Layout) -> Puzzle:
    def judge(answer: Any) -> Judgement:
        (given,) = numbers(answer, "the bytes")
        hint = " That counts only the elements." if given == layout.numel * layout.dtype.itemsize else ""
        message = f"{footprint(layout)}." if given == layout.nbytes else too(given, layout.nbytes) + hint
        return Judgement(given == layout.nbytes, message, numbered_texels(layout))

    return Puzzle(f"ResNet-50's input, in {layout.dtype}, is {_named(layout)}. How many bytes does it take?", judge)


PUZZLES = {
    "which_lane": _which_lane(Layout((1, 7, 2, 3)), (0, 5, 1, 2)),
    "which_element": _which_element(Layout((2, 2, 2, 6), packing="width"), (1, 0, 3, 1)),
    "extents": _extents(Layout((2, 2, 6, 3), packing="height")),
    "pack_by_hand": Puzzle(
        "Write a function that takes a NumPy array `(N, C, H, W)` and returns its channels-packed texels, "
        "`(z, y, x, 4)`, with zero in spare lanes. It is tried on 4 channels, then 8, then 6, then a batch.",
        _pack_by_hand,
    ),
    "count_padding": _count_padding(Layout((2, 5, 2, 3))),
    "least_padding": _least_padding((1, 5, 7, 6)),
    "strides": _strides(Layout((2, 3, 2, 4), "buffer", "channels")),
    "axis_map": _axis_map(Layout((2, 3, 5, 3), axis_map=(1, 0, 2, 0))),
    "model_bytes": _photo_bytes(Layout((1, 3, 224, 224), dtype="float16")),
}
