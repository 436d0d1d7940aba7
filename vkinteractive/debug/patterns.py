"""Says what the failing shapes share."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np

from ..dtypes import Array
from ..layout import Shape, whcn

_AXES = "WHCN"
_MOST_LISTED = 6


def describe(failing: Collection[Shape], passing: Collection[Shape], packed: int, is_swept: bool) -> str:
    """Only the default sweep is wide enough to give a rule for shapes that were not tried."""
    total = len(failing) + len(passing)
    if not passing:
        return "It fails at every shape tried." if total > 1 else ""
    if not is_swept and total <= _MOST_LISTED:
        return f"It fails at {' and '.join(map(str, failing))}, but not at {' or '.join(map(str, passing))}."
    sizes = np.array([whcn(shape) for shape in (*failing, *passing)]).T
    fails = np.arange(total) < len(failing)
    conditions = dict(_conditions(sizes, fails, packed))
    necessary = {text: holds for text, holds in conditions.items() if holds[fails].all() and not holds.all()}
    # Any more freedom would fit the few shapes tried by chance.
    ragged = [text for text in conditions if text.endswith("% 4 != 0") and fails[conditions[text]].all()]
    attempts = [(" and ", np.all, texts) for count in (1, 2) for texts in combinations(necessary, count)]
    attempts += [(" or ", np.any, texts) for count in (2, 3) for texts in combinations(ragged, count)]
    for word, join, texts in attempts:
        if (join([conditions[text] for text in texts], axis=0) == fails).all():
            rule = word.join(texts)
            return f"It fails when {rule}." if is_swept else f"It fails at those of the given shapes where {rule}."
    share = f"{len(failing)} of the {total} shapes tried"
    # One that rules out only a few of the shapes that pass is likely chance.
    if telling := [text for text, holds in necessary.items() if 2 * holds[~fails].sum() <= len(passing)]:
        return f"It fails at {share}, only when {min(telling, key=lambda text: necessary[text].sum())}."
    return f"It fails at {share}."


def _conditions(sizes: Array, fails: Array, packed: int) -> Iterator[tuple[str, Array]]:
    """The likeliest first."""
    order: Sequence[int] = (3, *sorted(range(3), key=lambda axis: axis != packed))
    yield "N > 1", sizes[3] > 1
    for axis in order[1:]:
        yield f"{_AXES[axis]} % 4 != 0", sizes[axis] % 4 != 0
    yield "H != W", sizes[0] != sizes[1]
    for axis in order:
        name, size = _AXES[axis], sizes[axis]
        # The tightest bounds around the failures, and the loosest beyond which all fail.
        for bound in dict.fromkeys([size[fails].min() - 1, size[~fails].max()]):
            yield f"{name} > {bound}", size > bound
        for bound in dict.fromkeys([size[fails].max() + 1, size[~fails].min()]):
            yield f"{name} == 1" if bound == 2 else f"{name} < {bound}", size < bound
    for axis in order[1:]:
        for divisor in (2, 8):
            yield f"{_AXES[axis]} % {divisor} != 0", sizes[axis] % divisor != 0
        for remainder in range(4):
            yield f"{_AXES[axis]} % 4 == {remainder}", sizes[axis] % 4 == remainder
    yield "numel % 4 != 0", sizes.prod(axis=0) % 4 != 0
