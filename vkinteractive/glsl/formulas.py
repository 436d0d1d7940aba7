"""Writes fused formulas as the GLSL that computes one texel of their result."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence

from ..dtypes import INT32, vector_type
from ..ir.index import Index
from ..ir.values import Formula, Lookup, Operand, Read, Value
from ..layout import LANES
from .positions import Block, Coordinate, Indexer, Lanes, Position
from .tensors import COMPONENTS
from .types import converted, narrowed

# The result's own coordinates, parameters and zero.
_KNOWN_AT_THE_START = re.compile(r"at\.[xyzw]|p\d+|0")


class FormulaWriter:
    """Works back from the result: each formula asks for its operands at the positions that it needs."""

    def __init__(self, fused: Collection[Value], given: Value | None = None, across: int | None = None) -> None:
        """`fused` are computed here, `given` is in the variable `texel`, and the rest are loaded.

        `across` offers that an invocation make four neighbouring texels along that axis, one at each `turn`.
        """
        self.block = Block()
        self.loaded: dict[Value, str] = {}
        self.shared_loads: list[str] = []
        """Statements that load for all four turns, where a source's lanes run `across`."""
        self._across = across
        self._fused = fused
        self._given = given

    @property
    def _indexer(self) -> Indexer:
        # Not stored: it refers back to this writer, and the cycle would keep weights alive.
        return Indexer(self.block, self._look_up)

    def write(self, result: Value, lane_axis: int) -> str:
        """Fills `block` with the statements that compute the four elements from `at`, and names their variable."""
        return self._value(result, self._indexer.start(result, lane_axis))

    def _value(self, value: Value, position: Position) -> str:
        known: str | None = self.block.recall((value, position))
        if known:
            return known
        recipe, comment = value.recipe, ""
        if value is self._given:
            text = narrowed("texel", value.dtype)
        elif value in self._fused and isinstance(recipe, Formula):
            text = recipe.expression.format(*[self._operand(o, value, position) for o in recipe.operands])
            text = text if recipe.exact else narrowed(text, value.dtype)
            comment = value.origin.label
        else:
            text = self._load(value, position)
        if not text.isidentifier():
            text = self.block.variable(vector_type(value.dtype), text, "v", comment)
        return self.block.remember((value, position), text)

    def _operand(self, operand: Operand, owner: Value, position: Position) -> str:
        source, dtype = operand.source, operand.dtype
        if not isinstance(source, Read | Index):
            number = float(source) if dtype.kind == "f" else int(source)
            return f"{vector_type(dtype)}({self.block.parameter(number)})"
        if isinstance(source, Read) and source.index is None and source.when is None:
            return converted(self._value(source.value, position), source.value.dtype, dtype)
        position = self._indexer.inside(position, owner)
        if isinstance(source, Read):
            return converted(self._guarded(source, position), source.value.dtype, dtype)
        return converted(f"ivec4({self._lanes(source, position).text})", INT32, dtype)

    def _lanes(self, expression: Index, position: Position) -> Coordinate:
        return self._indexer.spelled_out(self._indexer.evaluate(expression, position))

    def _guarded(self, read: Read, position: Position) -> str:
        if read.when is None:
            return self._value(read.value, self._target(read, position))
        kind = vector_type(read.value.dtype)
        name = self.block.variable(kind, f"{kind}(0)", "v")
        with self.block.only_if(f"ivec4({self._lanes(read.when, position).text}) != ivec4(0)"):
            self.block.add(f"{name} = {self._value(read.value, self._target(read, position))};")
        return name

    def _target(self, read: Read, position: Position) -> Position:
        return position if read.index is None else self._indexer.follow(read.index, position, read.value)

    def _look_up(self, lookup: Lookup, position: Position) -> Coordinate:
        # Element by element, because padding is no index and must not be checked as one.
        target = self._target(lookup.read, position)
        index = [self._indexer.spelled_out(at) for at in self._indexer.index(target)]
        value = lookup.read.value
        texel = self._value(value, Position(target.shape, target.size_class, index))
        varies = any(at.lanes is Lanes.ANY for at in index)
        size, node = self.block.parameter(lookup.size), self.block.parameter(lookup.origin.id)
        text = f"checked_index({texel}{'' if varies else '.x'}, {size}, {str(lookup.wraps).lower()}, {node})"
        name = self.block.variable("ivec4" if varies else "int", text, "i")
        return Coordinate(name, Lanes.ANY if varies else Lanes.SAME)

    def _name(self, value: Value) -> str:
        return self.loaded.setdefault(value, f"in{len(self.loaded)}")

    def _load(self, value: Value, position: Position) -> str:
        name = self._name(value)
        kind = vector_type(value.dtype)
        broadcast = position.size_class is not value.size_class
        if position.offset and value.layout.is_row_major and not broadcast:
            return f"{name}_scalars(ivec4({self._indexer.spelled_out(position.offset).text}))"
        if broadcast and len(self._indexer.index(position)) > 4:
            position = self._indexer.inside(position, value)
        index = self._indexer.whcn(position)
        varying = [axis for axis, at in enumerate(index) if at.lanes is not Lanes.SAME]
        fetch = f"{name}_{'broadcast' if broadcast else 'texel'}"
        if varying == [value.layout.lane_axis] and index[varying[0]].lanes is Lanes.RUN:
            return f"{fetch}({position.whcn or _vector(at.text for at in index)})"
        if len(varying) == 1 and self._is_transposed(index, value.layout.lane_axis):
            return self._shared_load(kind, fetch, index)
        index = [self._indexer.spelled_out(at) for at in index]
        if varying == [value.layout.lane_axis] and not broadcast:
            row = _vector("0" if at.lanes is Lanes.ANY else at.text for at in index)
            return f"{name}_picked({row}, {index[varying[0]].text})"

        def element(lane: str) -> str:
            at = _vector(f"{at.text}.{lane}" if at.lanes is Lanes.ANY else at.text for at in index)
            return f"{name}_element({f'min({at}, {name}_sizes - 1)' if broadcast else at})"

        return f"{kind}({',\n      '.join(map(element, COMPONENTS if varying else 'x'))})"

    def _is_transposed(self, index: Sequence[Coordinate], lane_axis: int) -> bool:
        """Whether the turns differ only in the lane that they take from the same four texels."""
        if self._across is None or not all(_KNOWN_AT_THE_START.fullmatch(at.text) for at in index):
            return False
        turning = Coordinate(f"at.{COMPONENTS[self._across]}")
        return [axis for axis, at in enumerate(index) if at == turning] == [lane_axis]

    def _shared_load(self, kind: str, fetch: str, index: Sequence[Coordinate]) -> str:
        name = f"square{len(self.shared_loads)}"
        places = (
            _vector(f"min({at.text} + {lane}, {at.last})" if at.lanes is Lanes.RUN else at.text for at in index)
            for lane in range(LANES)
        )
        self.shared_loads.append(f"{kind} {name}[4] = {{{','.join(f'\n    {fetch}({at})' for at in places)}}};")
        return f"{kind}({', '.join(f'{name}[{lane}][turn]' for lane in range(LANES))})"


class FlatWriter(FormulaWriter):
    """For pointwise formulas over buffers in one order. `at` numbers the result's memory in fours."""

    def write(self, result: Value, lane_axis: int) -> str:
        return self._value(result, Position(result.shape, result.size_class))

    def _load(self, value: Value, position: Position) -> str:
        return f"{self._name(value)}_{'four' if position.size_class is value.size_class else 'beside'}(at)"


class LaneWriter(FormulaWriter):
    """For any formula whose result is a buffer. `at` numbers its memory in fours, and each lane finds its own index."""

    def write(self, result: Value, lane_axis: int) -> str:
        return self._value(result, self._indexer.start_in_memory(result))


def _vector(coordinates: Iterable[str]) -> str:
    return f"ivec4({', '.join(coordinates)})"
