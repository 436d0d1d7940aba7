"""Puzzles on what operators move. Each answer is judged by a run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..builder.graph import ComputeGraph
from ..builder.tensor import Tensor
from ..dtypes import Array
from ..photos import load_photo
from ..views.grids import texel_grid
from ..views.scene import Scene, titled
from ..views.text import count
from .drawings import elements_of, lanes_read, photos_scene, show_move, side_by_side, texels_of
from .layouts import counting
from .puzzles import Judgement, Puzzle, numbers, recorded, too

_PERMUTED_SHAPE, _WANTED_DIMS = (1, 2, 3, 4), (0, 3, 1, 2)
_GATHERED_TEXEL = (1, 0, 0)
_COLUMNS, _STRETCHED_COLUMNS = 3, 7
_ORANGE = np.reshape([0.9, 0.4, 0], (1, 3, 1, 1))


def small_photo() -> Array:
    return load_photo(longest_side=200)


def judge_photo(made: Array, wanted: Array) -> Judgement:
    photos = {"Wanted": wanted, "Yours": made}
    if made.shape != wanted.shape:
        is_photo = made.size and made.ndim == 4 and made.shape[:2] == (1, 3)
        picture = photos_scene(photos if is_photo else {"Wanted": wanted})
        return Judgement(False, f"Yours has shape {made.shape}, and should have {wanted.shape}.", picture)
    wrong = ~np.isclose(made, wanted, atol=1e-4)
    if not wrong.any():
        return Judgement(True, "Every pixel matches.", photos_scene({"Yours": made}))
    picture = photos_scene(
        {**photos, "Orange where wrong": np.where(wrong.any(axis=1, keepdims=True), _ORANGE, wanted)}
    )
    return Judgement(False, f"{wrong.sum():,} of {wrong.size:,} elements differ.", picture)


def _photo_puzzle(question: str, reference: Callable[[Array], Array]) -> Puzzle:
    def judge(answer: Any) -> Judgement:
        photo = small_photo()
        return judge_photo(recorded(answer, ComputeGraph().input(photo, name="x")).numpy(), reference(photo))

    return Puzzle(question, judge, lambda: photos_scene({"x": small_photo(), "Wanted": reference(small_photo())}))


def _permuted(*others: Scene) -> Scene:
    x = counting(_PERMUTED_SHAPE)
    return side_by_side(*(others or [elements_of("x", x)]), elements_of("Wanted", x.permute(_WANTED_DIMS)))


def _which_permute(answer: Any) -> Judgement:
    x = counting(_PERMUTED_SHAPE)
    dims = numbers(answer, *(f"dims[{axis}]" for axis in range(4)))
    y = x.permute(dims)
    ok = np.array_equal(y.numpy(), x.permute(_WANTED_DIMS).numpy())
    return Judgement(ok, f"permute{dims} turns {x.shape} into {y.shape}.", _permuted(elements_of("Yours", y)))


def _gather() -> tuple[Tensor, Tensor]:
    x = counting((1, 4, 2, 3))
    return x, x.permute(0, 3, 2, 1)


def _texels_read(answer: Any) -> Judgement:
    (given,) = numbers(answer, "the texels")
    wanted = len({place[:3] for place in lanes_read(*_gather(), _GATHERED_TEXEL)})
    message = "One for each real lane." if given == wanted else f"{too(given, wanted)} Follow the outlined values."
    return Judgement(given == wanted, message, show_move(*_gather(), _GATHERED_TEXEL).scene)


def _upsample_sources(answer: Any) -> Judgement:
    given = np.array(numbers(answer, *(f"w{column}" for column in range(_STRETCHED_COLUMNS))))
    y = counting((1, 1, 1, _COLUMNS), packing="width").upsample_nearest2d(output_size=(1, _STRETCHED_COLUMNS))
    wrong = np.flatnonzero(given != y.numpy().ravel()).tolist()
    grid = texel_grid(y.layout, y.layout.pack(given.reshape(y.shape)), [y.layout.locate((0, 0, 0, w)) for w in wrong])
    rule = f"Column w reads floor(w × {_COLUMNS} / {_STRETCHED_COLUMNS})."
    message = f"The device disagrees in {count(len(wrong), 'column')}, outlined. {rule}" if wrong else rule
    return Judgement(not wrong, message, titled("Yours", "the column that each lane reads", grid))


PUZZLES = {
    "first_chain": _photo_puzzle(
        "Write a function that turns a tensor `x` into its negative (`1 - x`), with height and width swapped.",
        lambda photo: 1 - photo.swapaxes(2, 3),
    ),
    "which_permute": Puzzle("Which four `dims` make `x.permute(dims)` the wanted tensor?", _which_permute, _permuted),
    "texels_read": Puzzle(
        f"`y = x.permute(0, 3, 2, 1)`, and both are channels-packed. How many texels of `x` are read to fill texel "
        f"`{_GATHERED_TEXEL}` of `y`?",
        _texels_read,
        lambda: texels_of("x", _gather()[0]),
    ),
    "upsample_sources": Puzzle(
        f"`upsample_nearest2d` stretches {_COLUMNS} columns to {_STRETCHED_COLUMNS}. Which column of the input does "
        f"each one read? Answer with a list of {_STRETCHED_COLUMNS} numbers.",
        _upsample_sources,
    ),
}
