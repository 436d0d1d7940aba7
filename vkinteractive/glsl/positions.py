"""Turns index expressions into GLSL, and keeps track of how each varies over a texel's four lanes.

That decides the cost of a load: lanes that run along a tensor's own lane axis take one fetch, and
any others take four.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from ..ir.index import MINIMUM, Apply, Axis, Function, Index, Offset, axes, unflatten
from ..ir.values import ParameterValue, Value
from ..layout import Shape
from .tensors import COMPONENTS


class Lanes(Enum):
    SAME = "an int that holds for all four"
    RUN = "an int, a multiple of 4, from which they count up"
    ANY = "an ivec4"


class Coordinate(NamedTuple):
    text: str
    lanes: Lanes = Lanes.SAME
    last: str = ""
    """For a run, the position at which lanes past the end stop."""


ZERO = Coordinate("0")


@dataclass(eq=False)
class Position:
    """Where, in a tensor of `shape`, the four lanes are: as an index, W first, or as a row-major offset."""

    shape: Shape
    size_class: object | None
    """A value of another size class may be broadcast, so its position must be clamped."""
    index: list[Coordinate] | None = None
    offset: Coordinate | None = None
    whcn: str | None = None
    """An ivec4 that already holds the index."""


@dataclass
class Block:
    """GLSL statements under construction, and the parameters that they use."""

    lines: list[str] = field(default_factory=list)
    parameters: dict[str, ParameterValue] = field(default_factory=dict)
    _known: dict[Hashable, Any] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)
    _indent: str = ""

    def add(self, line: str) -> None:
        self.lines.append(self._indent + line)

    def variable(self, kind: str, text: str, stem: str, comment: str = "") -> str:
        name = self._name(stem)
        self.add(f"{kind} {name} = {text};" + (f"  // {comment}" if comment else ""))
        return name

    def parameter(self, value: ParameterValue) -> str:
        name = self._name("p")
        self.parameters[name] = value
        return name

    def recall(self, key: Hashable) -> Any:
        return self._known.get(key)

    def remember[T](self, key: Hashable, result: T) -> T:
        self._known[key] = result
        return result

    def once[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gave for this key, if the variables that it declared are still in scope."""
        return self.recall(key) or self.remember(key, make())

    @contextmanager
    def only_if(self, condition: str) -> Iterator[None]:
        known, indent = self._known.copy(), self._indent
        self.add(f"if ({condition}) {{")
        self._indent += "  "
        yield
        self._known, self._indent = known, indent
        self.add("}")

    def _name(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem] - 1}"


def _at_least_four(shape: Shape) -> Shape:
    return (1,) * (4 - len(shape)) + shape


class Indexer:
    """Writes the index arithmetic of one block."""

    def __init__(self, block: Block, look_up: Callable[[Any, Position], Coordinate]) -> None:
        self._block = block
        self._look_up = look_up

    def start(self, result: Value, lane_axis: int) -> Position:
        """The position of the result's texel, which the shader has in `at`."""
        index = [
            Coordinate(f"at.{name}", Lanes.RUN, f"result_sizes.{name} - 1")
            if axis == lane_axis
            else Coordinate(f"at.{name}")
            for axis, name in enumerate(COMPONENTS)
        ]
        if result.rank > 4:
            batch = Position(result.shape[:-3], None, offset=index.pop())
            index += [self.evaluate(part, batch) for part in reversed(unflatten(Offset(), batch.shape))]
            return Position(result.shape, result.size_class, index)
        return Position(result.shape, result.size_class, index, whcn="at")

    def start_in_memory(self, result: Value) -> Position:
        """The position of four neighbours in a buffer, whose number the shader has in `at`."""
        offset = Coordinate(self._block.variable("ivec4", "min(4 * at + LANE, result_numel - 1)", "i"), Lanes.ANY)
        if result.layout.is_row_major:
            return Position(result.shape, result.size_class, offset=offset)
        outer_first = result.layout.memory_order[::-1]
        stored = Position(tuple(result.shape[-1 - axis] for axis in outer_first), None, offset=offset)
        parts = dict(zip(outer_first, unflatten(Offset(), stored.shape), strict=True))
        index = [self.evaluate(parts[axis], stored) if axis in parts else ZERO for axis in range(max(result.rank, 4))]
        return Position(result.shape, result.size_class, index)

    def index(self, position: Position) -> list[Coordinate]:
        """At least four coordinates, W first."""

        def from_offset() -> list[Coordinate]:
            parts = unflatten(Offset(), _at_least_four(position.shape))
            return [self.evaluate(part, position) for part in reversed(parts)]

        return position.index or self._block.once((position, "index"), from_offset)

    def offset(self, position: Position) -> Coordinate:
        def from_index() -> Coordinate:
            shape = _at_least_four(position.shape)
            offset, *inner = axes(len(shape))
            for size, at in zip(shape[1:], inner, strict=True):
                offset = offset * size + at
            return self.evaluate(offset, position)

        return position.offset or self._block.once((position, "offset"), from_index)

    def whcn(self, position: Position) -> list[Coordinate]:
        """The index as accessors take it, with the axes beyond the fourth merged into N."""
        index = self.index(position)
        if len(index) == 4:
            return index
        return [*index[:3], self.offset(Position(position.shape[:-3], None, [*index[3:], ZERO, ZERO]))]

    def inside(self, position: Position, value: Value) -> Position:
        """The position within `value`, whose axes of size 1 may be broadcast to reach `position`."""
        if position.size_class is value.size_class:
            return position

        def clamp() -> Position:
            pairs = zip(self.index(position), reversed(value.shape), strict=False)
            index = [self._at_most(at, size - 1) for at, size in pairs]
            return Position(value.shape, None, index + [ZERO] * (4 - len(index)))

        return self._block.once((position, value.size_class), clamp)

    def follow(self, index: tuple[Index | int, ...] | Index, position: Position, value: Value) -> Position:
        """The position in `value` that `index` gives."""
        if isinstance(index, Index):
            return Position(value.shape, value.size_class, offset=self.evaluate(index, position))
        parts = [self.evaluate(part, position) for part in reversed(index)]
        stretched = position.size_class is None and any(part.lanes is Lanes.RUN for part in parts)
        return Position(value.shape, None if stretched else value.size_class, parts + [ZERO] * (4 - len(parts)))

    def evaluate(self, expression: Any, position: Position) -> Coordinate:
        match expression:
            case Axis(from_right):
                return self.index(position)[from_right]
            case Offset():
                return self.offset(position)
            case Apply(function, arguments):
                return self._block.once(
                    (expression, position),
                    lambda: self._apply(function, [self.evaluate(argument, position) for argument in arguments]),
                )
            case Index():
                return self._block.once((expression, position), lambda: self._look_up(expression, position))
        return Coordinate(self._block.parameter(expression))

    def spelled_out(self, at: Coordinate) -> Coordinate:
        """A run as an ivec4, in which the lanes past the end repeat the last element."""
        if at.lanes is not Lanes.RUN:
            return at
        text = f"min({at.text} + LANE, {at.last})"
        return self._block.once(at, lambda: Coordinate(self._block.variable("ivec4", text, "i"), Lanes.ANY))

    def _apply(self, function: Function, arguments: list[Coordinate]) -> Coordinate:
        arguments = [self.spelled_out(argument) for argument in arguments]
        varies = any(argument.lanes is Lanes.ANY for argument in arguments)
        text = function.glsl.format(*(argument.text for argument in arguments))
        name = self._block.variable("ivec4" if varies else "int", text, "i")
        return Coordinate(name, Lanes.ANY if varies else Lanes.SAME)

    def _at_most(self, at: Coordinate, most: int) -> Coordinate:
        limit = Coordinate(self._block.parameter(most))
        first = self._apply(MINIMUM, [Coordinate(at.text) if at.lanes is Lanes.RUN else at, limit])
        return Coordinate(first.text, Lanes.RUN, limit.text) if at.lanes is Lanes.RUN else first
