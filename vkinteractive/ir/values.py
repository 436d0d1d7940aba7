"""Values: tensors at their current sizes, each with the recipe that computes it.

Every operator lowers to two kinds of recipe. A `Formula` gives each element from elements of other
values, and fuses with its neighbours. A `Launch` runs a kernel that has a `main` of its own.
"""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..dtypes import Array, DType, Scalar
from ..layout import Layout, Shape, Triple
from .index import Divisor, Index, leaves
from .origin import Origin

type ParameterValue = Scalar | Divisor | tuple[int, ...] | tuple[float, ...]

# As a Lookup's size: its tensor holds -1 where an integer divisor is zero, which fails the run, and else 0.
DIVISOR_CHECK = -1
# The same, where a sum of integers does not fit int32.
SUM_CHECK = -2
# And where other arithmetic that PyTorch does in 64 bits does not.
OVERFLOW_CHECK = -3

_serials = itertools.count()


@dataclass(frozen=True, eq=False)
class Read:
    """An element of another value.

    With no `index` it is the element at the result's own position, broadcast. A tuple has one entry for
    each axis of `value`; a lone `Index` is a row-major offset. Indices must stay inside `value`, and
    a bare `Axis` may stand only for an axis of the same size.
    """

    value: Value
    index: tuple[Index | int, ...] | Index | None = None
    when: Index | None = None
    """Where this is 0 the element is not needed, and its value is unspecified."""


@dataclass(frozen=True, eq=False)
class Lookup(Index):
    """An index that a tensor holds. One outside 0 to `size` - 1 fails the run, and reads position 0."""

    read: Read
    size: int
    origin: Origin
    """The node to blame."""
    wraps: bool = False
    """Whether negative indices count from the end."""


@dataclass(frozen=True, eq=False)
class Operand:
    """What fills one placeholder of a formula, and the type that it is converted to first."""

    source: Read | Index | Scalar
    dtype: DType


@dataclass(frozen=True, eq=False)
class Formula:
    """A GLSL expression over four lanes: `vec4` for floats, `ivec4` for integers and bools."""

    expression: str
    """With {0}, {1}, ... for the operands."""
    operands: tuple[Operand, ...]
    exact: bool = False
    """Whether the result always fits its dtype, so needs no rounding or wrapping."""
    is_spare: bool = False
    """Whether its first operand's memory holds the result at these sizes, though it may not after a resize."""

    @cached_property
    def lookups(self) -> tuple[Lookup, ...]:
        return tuple(dict.fromkeys(found for o in self.operands for found in _lookups(o.source)))

    @cached_property
    def reads(self) -> tuple[Read, ...]:
        direct = (operand.source for operand in self.operands if isinstance(operand.source, Read))
        return (*direct, *(lookup.read for lookup in self.lookups))


@dataclass(frozen=True, eq=False)
class Launch:
    """A kernel with its own `main`. Declarations and accessors are generated around `source`."""

    name: str
    source: str
    inputs: Mapping[str, Value]
    grid: Triple | None = None
    """Invocations along x, y and z. None is one for each texel of the result."""
    local_size: Triple | None = None
    parameters: Mapping[str, ParameterValue] = field(default_factory=dict)
    constants: Mapping[str, Scalar] = field(default_factory=dict)
    """Specialization constants."""
    lanes: Mapping[str, int] = field(default_factory=dict)
    """For a tensor's name, the axis that its `_load` or `_store` runs along, if not its own lane axis."""
    linear: bool = False
    """Whether the kernel numbers its work with `linear_invocation` or `linear_workgroup`."""
    fuses: bool = False
    """Whether it writes only through `result_store`, so that pointwise operators can follow in there."""


@dataclass(frozen=True, eq=False)
class Constant:
    data: Array


class Input:
    """The recipe of a value that each run may replace."""


type Recipe = Formula | Launch | Constant | Input


@dataclass(eq=False, repr=False)
class Value:
    layout: Layout
    recipe: Recipe
    origin: Origin
    local_size: Triple
    """The workgroup of a dispatch with one invocation for each of this value's texels."""
    flat_reach: int = 0
    """See `choose_flat_reach`."""
    note: str | None = None
    """Why the layout is not the one that the user would expect."""
    size_class: object = field(default_factory=object)
    """Values that share this object have one shape through every resize."""
    serial: int = field(default_factory=lambda: next(_serials))
    varies: bool = field(init=False)
    """Whether its elements depend on an input."""

    def __post_init__(self) -> None:
        self.varies = isinstance(self.recipe, Input) or any(operand.varies for operand in self.operands)

    def __repr__(self) -> str:
        return f"<Value of {self.origin.name!r}: {self.layout}>"

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    @property
    def dtype(self) -> DType:
        return self.layout.dtype

    @property
    def rank(self) -> int:
        return len(self.layout.shape)

    @property
    def is_source(self) -> bool:
        return isinstance(self.recipe, Constant | Input)

    @cached_property
    def operands(self) -> tuple[Value, ...]:
        """The values that the recipe reads, each once."""
        if isinstance(self.recipe, Formula):
            return tuple(dict.fromkeys(read.value for read in self.recipe.reads))
        return tuple(dict.fromkeys(self.recipe.inputs.values())) if isinstance(self.recipe, Launch) else ()


def needed_for(targets: Iterable[Value], given: Container[Value] = ()) -> list[Value]:
    """The targets and all that they are computed from, operands first, as far back as those `given`."""
    found = set(targets)
    waiting = list(found)
    while waiting:
        value = waiting.pop()
        fresh = [] if value in given else [operand for operand in value.operands if operand not in found]
        found.update(fresh)
        waiting += fresh
    return sorted(found, key=lambda value: (value.origin.id, value.serial))


def _lookups(source: Read | Index | Scalar | None) -> Iterator[Lookup]:
    if isinstance(source, Read):
        for part in (*(source.index if isinstance(source.index, tuple) else [source.index]), source.when):
            yield from _lookups(part)
        return
    for leaf in leaves(source):
        if isinstance(leaf, Lookup):
            yield leaf
            yield from _lookups(leaf.read)
