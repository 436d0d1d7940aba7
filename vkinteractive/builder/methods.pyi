# Written by `make generate` from the definitions in vkinteractive/ops/.
from collections.abc import Sequence
from inspect import Signature

from numpy.typing import DTypeLike

from ..ops import Operator
from .tensor import Tensor

def method_signature(operator: Operator) -> Signature: ...

class OperatorMethods:
    def abs(self) -> Tensor:
        """The absolute value."""
    def clamp(self, min: float | None = None, max: float | None = None) -> Tensor:
        """Limits each element to `min` and `max`. Either may be left out."""
    def clone(self) -> Tensor:
        """A copy in the same layout."""
    def cos(self) -> Tensor:
        """The cosine, accurate for angles of any size."""
    def exp(self) -> Tensor:
        """e to the power x."""
    def full_like(self, fill_value: float, *, dtype: DTypeLike | None = None) -> Tensor:
        """One value, in the input's shape and type."""
    def gelu(self, *, approximate: str = "none") -> Tensor:
        """x times the normal distribution's CDF at x; with approximate="tanh", its tanh estimate."""
    def hardshrink(self, lambd: float = 0.5) -> Tensor:
        """0 where |x| <= lambd, else x."""
    def hardsigmoid(self) -> Tensor:
        """clamp(x + 3, 0, 6) / 6."""
    def hardswish(self) -> Tensor:
        """x * clamp(x + 3, 0, 6) / 6."""
    def hardtanh(self, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
        """`clamp` that keeps an integer input's type."""
    def neg(self) -> Tensor:
        """-x."""
    def ones_like(self, *, dtype: DTypeLike | None = None) -> Tensor:
        """Ones, in the input's shape and type."""
    def permute(self, *each: int | Sequence[int], dims: int | Sequence[int] = ()) -> Tensor:
        """Reorders the axes: axis i of the result is axis dims[i] of the input."""
    def relu(self) -> Tensor:
        """max(x, 0)."""
    def reshape(self, *each: int | Sequence[int], shape: int | Sequence[int] = ()) -> Tensor:
        """The same as `view`: any layout can be viewed in any shape."""
    def rsqrt(self) -> Tensor:
        """1 / sqrt(x)."""
    def sigmoid(self) -> Tensor:
        """1 / (1 + exp(-x))."""
    def sin(self) -> Tensor:
        """The sine, accurate for angles of any size."""
    def sqrt(self) -> Tensor:
        """The square root."""
    def squeeze(self, *each: int | Sequence[int], dim: int | Sequence[int] | None = None) -> Tensor:
        """Drops axes of size 1: all of them, or those among `dim`."""
    def tanh(self) -> Tensor:
        """The hyperbolic tangent."""
    def unsqueeze(self, dim: int) -> Tensor:
        """Adds an axis of size 1 at `dim`."""
    def upsample_nearest2d(
        self, output_size: int | Sequence[int] | None = None, scale_factors: float | Sequence[float] | None = None
    ) -> Tensor:
        """Resizes H and W, up or down, by taking the nearest pixel. Give a size or a scale: (H, W) or one
        number."""
    def view(self, *each: int | Sequence[int], size: int | Sequence[int] = ()) -> Tensor:
        """The same elements, in row-major order, in another shape. One size may be -1."""
    def zeros_like(self, *, dtype: DTypeLike | None = None) -> Tensor:
        """Zeros, in the input's shape and type."""
