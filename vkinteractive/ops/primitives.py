"""The few ways to make a value, which every operator's rule ends in."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from ..dtypes import FLOAT32, INT32, DType, Scalar, as_element, category, common_dtype, scalar_dtype
from ..errors import Error
from ..ir.index import Index
from ..ir.placement import INHERITED, Placement
from ..ir.scope import scope
from ..ir.values import Formula, Operand, Read, Value
from ..layout import Shape

type Term = Value | Read | Index | Scalar


def result_type(*terms: Value | Scalar) -> DType:
    """PyTorch's promotion: tensors with axes, then rank-0 tensors, then numbers, count only for their kind."""
    tensors = [term for term in terms if isinstance(term, Value)]
    tiers = (
        [tensor.dtype for tensor in tensors if tensor.rank],
        [tensor.dtype for tensor in tensors if not tensor.rank],
        [scalar_dtype(term) for term in terms if not isinstance(term, Value)],
    )
    return max((reduce(common_dtype, tier) for tier in tiers if tier), key=category)


def float_type(*terms: Value | Scalar) -> DType:
    """The result's type for an operator that turns integers into floats."""
    dtype = result_type(*terms)
    return dtype if dtype.kind == "f" else FLOAT32


def cast_number(number: Scalar, dtype: DType) -> Scalar:
    """A number as PyTorch casts an operand: floats round or overflow to infinity, and 8-bit integers wrap."""
    with np.errstate(over="ignore"):
        return np.array(float(number) if dtype.kind == "f" else as_element(number, INT32)).astype(dtype).item()


def broadcast_shape(*shapes: Shape) -> Shape:
    result = []
    for from_right in range(max(map(len, shapes), default=0), 0, -1):
        sizes = {shape[-from_right] for shape in shapes if len(shape) >= from_right} - {1}
        if len(sizes) > 1:
            raise Error(
                f"shapes {' and '.join(map(str, shapes))} do not broadcast: dim {-from_right} has sizes "
                f"{sorted(sizes)}. Lined up from the right, sizes must be equal or 1."
            )
        result.append(sizes.pop() if sizes else 1)
    return tuple(result)


def formula(
    expression: str,
    terms: Sequence[Term | Operand],
    shape: Shape,
    dtype: DType,
    *,
    compute: DType | None = None,
    exact: bool = False,
    placement: Placement = INHERITED,
    note: str | None = None,
) -> Value:
    """A value whose elements are a GLSL `expression` of `terms`.

    Tensors and numbers are converted to `compute` (by default `dtype`) and indices stay integers; an
    `Operand` names its own type. As in PyTorch, numbers are not rounded to float16.
    """
    compute = compute or dtype

    def as_operand(term: Term | Operand) -> Operand:
        if isinstance(term, Operand):
            return term
        if isinstance(term, Value | Read):
            return Operand(Read(term) if isinstance(term, Value) else term, compute)
        if isinstance(term, Index):
            return Operand(term, INT32)
        if compute.kind == "f":
            return Operand(cast_number(term, FLOAT32), FLOAT32)
        return Operand(cast_number(term, compute), INT32)

    recipe = Formula(expression, tuple(map(as_operand, terms)), exact)
    return scope().value(shape, dtype, recipe, placement, note)


def pointwise(
    expression: str,
    *terms: Value | Scalar | Operand,
    dtype: DType,
    compute: DType | None = None,
    exact: bool = False,
    placement: Placement = INHERITED,
    note: str | None = None,
) -> Value:
    """A `formula` of the elements at one position in tensors that broadcast together."""
    sources = (term.source if isinstance(term, Operand) else term for term in terms)
    tensors = [s.value if isinstance(s, Read) else s for s in sources if isinstance(s, Read | Value)]
    shape = broadcast_shape(*(tensor.shape for tensor in tensors))
    result = formula(expression, terms, shape, dtype, compute=compute, exact=exact, placement=placement, note=note)
    if tensors and all(tensor.size_class is tensors[0].size_class for tensor in tensors):
        result.size_class = tensors[0].size_class
    return result


def copy(x: Value, placement: Placement = INHERITED, note: str | None = None, dtype: DType | None = None) -> Value:
    """The same elements, by default in the layout of the node's result."""
    return pointwise("{0}", x, dtype=dtype or x.dtype, exact=True, placement=placement, note=note)


def moved(x: Value, shape: Shape, index: Sequence[Index | int] | Index, placement: Placement = INHERITED) -> Value:
    """A value of `shape` whose element is `x` at `index`: one entry for each axis of `x`, or an offset."""
    read = Read(x, index if isinstance(index, Index) else tuple(index))
    return formula("{0}", [read], shape, x.dtype, exact=True, placement=placement)
