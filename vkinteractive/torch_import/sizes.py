"""A program's symbolic sizes: how each follows from the inputs' shapes, and which shapes it is valid for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy
import torch

from ..errors import Error
from ..ir.nodes import Derived, Ref
from ..layout import Shape

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
# PyTorch traces a dynamic size as if it were at least 2, and itself runs the program for 0 and 1 too.
_LEAST_TRACED = 2
_SIZE = sympy.Dummy(integer=True)


class Sizes:
    def __init__(self, inputs: Mapping[Ref, torch.Tensor], ranges: Mapping[Any, Any]) -> None:
        self._shapes = {ref: [_expression(size) for size in fake.shape] for ref, fake in inputs.items()}
        self._ranges = ranges
        self._conditions: list[tuple[Any, bool]] = []
        self._derived: dict[Any, Derived] = {}
        self._sources: dict[Any, tuple[Ref, int, Any]] = {}
        """For each symbol: an input, one of its dims, and the symbol in terms of that dim's size."""
        dims = [(size, ref, dim) for ref, shape in self._shapes.items() for dim, size in enumerate(shape)]
        for size, ref, dim in sorted(dims, key=lambda found: not found[0].is_Symbol):
            if len(unknown := size.free_symbols - self._sources.keys()) == len(size.free_symbols) == 1:
                symbol = unknown.pop()
                solved = _SIZE if size.is_Symbol else sympy.floor(sympy.solve(size - _SIZE, symbol)[0])
                self._sources[symbol] = ref, dim, solved

    def knows(self, number: Any) -> bool:
        """Whether it follows from the inputs' shapes, and not from their elements."""
        return bool(_expression(number).free_symbols <= self._sources.keys())

    def argument(self, number: Any) -> Any:
        """A symbolic number as a node's argument."""
        expression = _expression(number)
        kind = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}[type(number)]
        if not expression.free_symbols:
            return kind(expression)
        if (expression, kind) not in self._derived:
            symbols = sorted(expression.free_symbols, key=str)
            sources = [self._sources[symbol] for symbol in symbols]

            @lru_cache(maxsize=1)
            def compute(*shapes: Shape) -> Any:
                found = (_solved(rule, shape[dim]) for (_, dim, rule), shape in zip(sources, shapes, strict=True))
                return kind(expression.xreplace(dict(zip(symbols, found, strict=True))))

            refs = tuple(ref for ref, _, _ in sources)
            self._derived[expression, kind] = Derived(refs, compute, self._text(expression))
        return self._derived[expression, kind]

    def require(self, condition: Any, *, is_branch: bool = False) -> None:
        """Adds something that the program assumes of its sizes. A branch is what the model's own code asked."""
        condition = _expression(condition)
        if condition.free_symbols and self.knows(condition):
            self._conditions.append((condition, is_branch))

    def check(self) -> None:
        """Refuses the inputs' current shapes if sizes that export wrote into the program would be wrong for them."""
        shapes: dict[Ref, Shape] = {ref: ref.node.args[0] for ref in self._shapes}
        for ref, shape in shapes.items():
            if len(shape) != len(self._shapes[ref]):
                raise Error(f"input {ref.name!r} must have {len(self._shapes[ref])} axes, got shape {shape}.")
        values = {symbol: _solved(rule, shapes[ref][dim]) for symbol, (ref, dim, rule) in self._sources.items()}
        for ref, shape in shapes.items():
            for dim, (size, traced) in enumerate(zip(shape, self._shapes[ref], strict=True)):
                if rule := self._broken_rule(size, traced, values):
                    raise Error(
                        f"input {ref.name!r} has shape {shape}, but the model was exported with dim {dim} {rule}. "
                        "Import it again with an example of this shape, or with dynamic_shapes= for the sizes that "
                        'change: "auto" frees all that are over 1 in the example.'
                    )
        for condition, is_branch in self._conditions:
            if not condition.xreplace(values) and (is_branch or not _only_excludes_one(condition, values)):
                given = ", ".join(f"{ref.name} {shape}" for ref, shape in shapes.items())
                raise Error(
                    f"the model was exported for sizes with {self._text(condition)}, got {given}. "
                    "Import it again with an example of these shapes."
                )

    def _broken_rule(self, size: int, traced: Any, values: Mapping[Any, Any]) -> str | None:
        if size != traced.xreplace(values):
            return f"equal to {self._text(traced)}"
        bounds = self._ranges.get(traced)
        if bounds is not None and size > bounds.upper:
            return f"at most {bounds.upper}"
        if bounds is not None and bounds.lower > max(size, _LEAST_TRACED):
            return f"at least {bounds.lower}"
        return None

    def _text(self, expression: Any) -> str:
        named = {
            symbol: rule.xreplace({_SIZE: sympy.Symbol(f"{ref.name}.shape[{dim}]", integer=True)})
            for symbol, (ref, dim, rule) in self._sources.items()
        }
        return str(expression.xreplace(named))


def _only_excludes_one(condition: Any, values: Mapping[Any, Any]) -> bool:
    """PyTorch assumes that no intermediate size is 1, to work out strides. Results do not depend on that."""
    if not isinstance(condition, sympy.Ne | sympy.Gt | sympy.Lt) or "Mod" in str(condition):
        return False
    return 1 in condition.args and all(side.xreplace(values) == 1 for side in condition.args)


def same_shape(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Whether the shapes are equal at every size. Comparing symbolic sizes would tie the program to the answer."""
    return list(map(_expression, a.shape)) == list(map(_expression, b.shape))


def same_elements(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Whether two views of one memory read it alike."""

    def steps(view: torch.Tensor) -> list[Any]:
        strides = (stride for size, stride in zip(view.shape, view.stride(), strict=True) if _expression(size) != 1)
        return list(map(_expression, [view.storage_offset(), *strides]))

    return same_shape(a, b) and steps(a) == steps(b)


def _expression(number: Any) -> Any:
    return number.node.expr if isinstance(number, SYMBOLIC) else sympy.sympify(number)


def _solved(rule: Any, size: int) -> Any:
    return rule.xreplace({_SIZE: sympy.Integer(size)})
