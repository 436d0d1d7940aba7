# Written by `make generate` from the definitions in vkinteractive/ops/.
from collections.abc import Mapping, Sequence
from inspect import Signature
from typing import Any

from numpy.typing import DTypeLike

from ..ops import Operator
from .tensor import Tensor

def method_signature(operator: Operator) -> Signature: ...
def record_method(tensor: Tensor, aten_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Tensor: ...

class OperatorMethods:
    def abs(self) -> Tensor:
        """The absolute value."""
    def adaptive_avg_pool2d(self, output_size: int | Sequence[int]) -> Tensor:
        """The means of windows that tile the image as (H, W) = `output_size`. With 1, it is global average
        pooling."""
    def add(self, other: Tensor | float, alpha: float = 1) -> Tensor:
        """x + alpha * other."""
    def addmm(self, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
        """beta * x + alpha * (mat1 @ mat2)."""
    def alias(self) -> Tensor:
        """The same elements. Tensors never change, so this is `clone`."""
    def all(self, dim: int | Sequence[int] | None = None, keepdim: bool = False) -> Tensor:
        """Whether no element along `dim`, or anywhere, is zero."""
    def amax(self, dim: int | Sequence[int] = (), keepdim: bool = False) -> Tensor:
        """The largest element along `dim`, or of all. Any NaN gives NaN."""
    def amin(self, dim: int | Sequence[int] = (), keepdim: bool = False) -> Tensor:
        """The smallest element along `dim`, or of all. Any NaN gives NaN."""
    def any(self, dim: int | Sequence[int] | None = None, keepdim: bool = False) -> Tensor:
        """Whether some element along `dim`, or anywhere, is not zero."""
    def argmax(self, dim: int | None = None, keepdim: bool = False) -> Tensor:
        """Where the first largest element, or the first NaN, is: along `dim`, or in row-major order."""
    def argmin(self, dim: int | None = None, keepdim: bool = False) -> Tensor:
        """Where the first smallest element, or the first NaN, is: along `dim`, or in row-major order."""
    def argsort(self, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Tensor:
        """The positions that `sort` gives."""
    def atan(self) -> Tensor:
        """The inverse tangent."""
    def atan2(self, other: Tensor) -> Tensor:
        """The angle of the point (other, y), from -pi to pi."""
    def avg_pool2d(
        self,
        kernel_size: int | Sequence[int],
        stride: int | Sequence[int] | None = None,
        padding: int | Sequence[int] = (0,),
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        """The mean of each window. Sizes are (H, W) or one number, and the stride is by default the window's
        size."""
    def baddbmm(self, batch1: Tensor, batch2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
        """`addmm` for stacks of matrices."""
    def batch_norm(
        self,
        weight: Tensor | None,
        bias: Tensor | None,
        running_mean: Tensor,
        running_var: Tensor,
        training: bool = False,
        momentum: float = 0.1,
        eps: float = 1e-05,
        cudnn_enabled: bool = True,
    ) -> Tensor:
        """Normalizes each channel by its running statistics. The arguments are in the order of
        `torch.batch_norm`."""
    def bitwise_and(self, other: Tensor | float) -> Tensor:
        """x & other."""
    def bitwise_not(self) -> Tensor:
        """~x."""
    def bitwise_or(self, other: Tensor | float) -> Tensor:
        """x | other."""
    def bitwise_xor(self, other: Tensor | float) -> Tensor:
        """x ^ other."""
    def bmm(self, mat2: Tensor) -> Tensor:
        """The products of two stacks of matrices."""
    def ceil(self) -> Tensor:
        """Rounds up."""
    def chunk(self, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
        """At most `chunks` pieces along `dim`, of one size but for the last."""
    def clamp(self, min: float | None = None, max: float | None = None) -> Tensor:
        """Limits each element to `min` and `max`. Either may be left out."""
    def clone(self) -> Tensor:
        """A copy in the same layout."""
    def constant_pad_nd(self, pad: int | Sequence[int], value: float = 0) -> Tensor:
        """A border of `value`. `pad` is (before, after) for the last axis, then the one before it; negatives
        crop."""
    def conv1d(
        self,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: int | Sequence[int] = (1,),
        padding: int | Sequence[int] | str = (0,),
        dilation: int | Sequence[int] = (1,),
        groups: int = 1,
    ) -> Tensor:
        """`convolution` along W. `padding` may be "same" or "valid"."""
    def conv2d(
        self,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: int | Sequence[int] = (1,),
        padding: int | Sequence[int] | str = (0,),
        dilation: int | Sequence[int] = (1,),
        groups: int = 1,
    ) -> Tensor:
        """`convolution` along H and W. `padding` may be "same" or "valid"."""
    def conv_transpose1d(
        self,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: int | Sequence[int] = (1,),
        padding: int | Sequence[int] = (0,),
        output_padding: int | Sequence[int] = (0,),
        groups: int = 1,
        dilation: int | Sequence[int] = (1,),
    ) -> Tensor:
        """The transposed `convolution` along W."""
    def conv_transpose2d(
        self,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: int | Sequence[int] = (1,),
        padding: int | Sequence[int] = (0,),
        output_padding: int | Sequence[int] = (0,),
        groups: int = 1,
        dilation: int | Sequence[int] = (1,),
    ) -> Tensor:
        """The transposed `convolution` along H and W."""
    def convolution(
        self,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: int | Sequence[int] = (1,),
        padding: int | Sequence[int] = (0,),
        dilation: int | Sequence[int] = (1,),
        transposed: bool = False,
        output_padding: int | Sequence[int] = (0,),
        groups: int = 1,
    ) -> Tensor:
        """A convolution of (N, C, W) or (N, C, H, W), or its transpose."""
    def cos(self) -> Tensor:
        """The cosine, accurate for angles of any size."""
    def cumsum(self, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
        """The running sum along `dim`. Integers give int32; a sum that does not fit is an error."""
    def div(self, other: Tensor | float, *, rounding_mode: str | None = None) -> Tensor:
        """x / other, as floats. With rounding_mode="trunc" or "floor" it is rounded, and integers stay
        integers."""
    def elu(self, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
        """`scale` times: x above zero, else alpha * (exp(x * input_scale) - 1)."""
    def embedding(
        self, indices: Tensor, padding_idx: int = -1, scale_grad_by_freq: bool = False, sparse: bool = False
    ) -> Tensor:
        """The row of `weight` for each index. The other arguments bear only on gradients."""
    def eq(self, other: Tensor | float) -> Tensor:
        """x == other."""
    def erf(self) -> Tensor:
        """The error function."""
    def exp(self) -> Tensor:
        """e to the power x."""
    def expand(self, *each: int | Sequence[int], size: int | Sequence[int] = (), implicit: bool = False) -> Tensor:
        """Repeats axes of size 1, and adds axes in front, to reach `size`. A -1 keeps a size."""
    def expm1(self) -> Tensor:
        """exp(x) - 1, accurate near 0."""
    def flatten(self, start_dim: int = 0, end_dim: int = -1) -> Tensor:
        """Merges the axes from `start_dim` to `end_dim` into one."""
    def flip(self, *each: int | Sequence[int], dims: int | Sequence[int] = ()) -> Tensor:
        """Reverses these axes."""
    def floor(self) -> Tensor:
        """Rounds down."""
    def floor_divide(self, other: Tensor | float) -> Tensor:
        """x // other: the quotient, rounded down."""
    def fmod(self, other: Tensor | float) -> Tensor:
        """The remainder that has the sign of x."""
    def full_like(self, fill_value: float, *, dtype: DTypeLike | None = None) -> Tensor:
        """One value, in the input's shape and type."""
    def gather(self, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
        """In the shape of `index`: the element at each position, but along `dim` at the position that `index`
        holds."""
    def ge(self, other: Tensor | float) -> Tensor:
        """x >= other."""
    def gelu(self, *, approximate: str = "none") -> Tensor:
        """x times the normal distribution's CDF at x; with approximate="tanh", its tanh estimate."""
    def grid_sampler_2d(
        self,
        grid: Tensor,
        interpolation_mode: int | str = "bilinear",
        padding_mode: int | str = "zeros",
        align_corners: bool = False,
    ) -> Tensor:
        """The image at each (x, y) in a grid of shape (N, H, W, 2). From -1 to 1 spans the image."""
    def group_norm(
        self,
        num_groups: int,
        weight: Tensor | None = None,
        bias: Tensor | None = None,
        eps: float = 1e-05,
        cudnn_enabled: bool = True,
    ) -> Tensor:
        """Gives each sample's groups of channels mean 0 and variance 1, then applies each channel's weight and
        bias."""
    def gt(self, other: Tensor | float) -> Tensor:
        """x > other."""
    def hardshrink(self, lambd: float = 0.5) -> Tensor:
        """0 where |x| <= lambd, else x."""
    def hardsigmoid(self) -> Tensor:
        """clamp(x + 3, 0, 6) / 6."""
    def hardswish(self) -> Tensor:
        """x * clamp(x + 3, 0, 6) / 6."""
    def hardtanh(self, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
        """`clamp` that keeps an integer input's type."""
    def index(self, indices: Sequence[Tensor | None]) -> Tensor:
        """x[i, j, ...] for tensors of indices that broadcast together. None stands for a whole axis."""
    def index_select(self, dim: int, index: Tensor) -> Tensor:
        """The positions along `dim` that `index` lists."""
    def isinf(self) -> Tensor:
        """Whether each element is infinite."""
    def isnan(self) -> Tensor:
        """Whether each element is NaN."""
    def layer_norm(
        self,
        normalized_shape: int | Sequence[int],
        weight: Tensor | None = None,
        bias: Tensor | None = None,
        eps: float = 1e-05,
        cudnn_enable: bool = True,
    ) -> Tensor:
        """Gives the last dims, of `normalized_shape`, mean 0 and variance 1, then applies the weight and bias."""
    def le(self, other: Tensor | float) -> Tensor:
        """x <= other."""
    def leaky_relu(self, negative_slope: float = 0.01) -> Tensor:
        """x above zero, else x * negative_slope."""
    def linear(self, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        """x @ weight.T + bias."""
    def log(self) -> Tensor:
        """The natural logarithm."""
    def log10(self) -> Tensor:
        """The logarithm to base 10."""
    def log1p(self) -> Tensor:
        """log(1 + x), accurate near 0."""
    def log2(self) -> Tensor:
        """The logarithm to base 2."""
    def log_softmax(self, dim: int, dtype: DTypeLike | None = None) -> Tensor:
        """The logarithm of `softmax`, accurate also where that would round to 0."""
    def logical_and(self, other: Tensor) -> Tensor:
        """Whether both are other than zero."""
    def logical_not(self) -> Tensor:
        """Whether each element is zero."""
    def logical_or(self, other: Tensor) -> Tensor:
        """Whether either is other than zero."""
    def logical_xor(self, other: Tensor) -> Tensor:
        """Whether exactly one is other than zero."""
    def lt(self, other: Tensor | float) -> Tensor:
        """x < other."""
    def masked_fill(self, mask: Tensor, value: Tensor | float) -> Tensor:
        """`value` where `mask` holds, else x."""
    def matmul(self, other: Tensor) -> Tensor:
        """The matrix product, as `@`: leading axes broadcast, and a vector stands for one row or column."""
    def max(self, dim: int | None = None, keepdim: bool = False) -> Any:
        """The largest element or, with `dim`, the pair (`amax`, `argmax`)."""
    def max_pool2d(
        self,
        kernel_size: int | Sequence[int],
        stride: int | Sequence[int] | None = None,
        padding: int | Sequence[int] = (0,),
        dilation: int | Sequence[int] = (1,),
        ceil_mode: bool = False,
    ) -> Tensor:
        """The maximum of each window. Sizes are (H, W) or one number, and the stride is by default the
        window's size."""
    def max_pool2d_with_indices(
        self,
        kernel_size: int | Sequence[int],
        stride: int | Sequence[int] | None = None,
        padding: int | Sequence[int] = (0,),
        dilation: int | Sequence[int] = (1,),
        ceil_mode: bool = False,
    ) -> tuple[Tensor, ...]:
        """`max_pool2d`, and where in its channel each maximum is, as row * W + column."""
    def maximum(self, other: Tensor | float) -> Tensor:
        """The greater of each two elements, or NaN if either is."""
    def mean(
        self, dim: int | Sequence[int] | None = None, keepdim: bool = False, *, dtype: DTypeLike | None = None
    ) -> Tensor:
        """The mean over `dim`, or of everything."""
    def min(self, dim: int | None = None, keepdim: bool = False) -> Any:
        """The smallest element or, with `dim`, the pair (`amin`, `argmin`)."""
    def minimum(self, other: Tensor | float) -> Tensor:
        """The lesser of each two elements, or NaN if either is."""
    def mm(self, mat2: Tensor) -> Tensor:
        """The product of two matrices."""
    def mul(self, other: Tensor | float) -> Tensor:
        """x * other."""
    def native_group_norm(
        self, weight: Tensor | None, bias: Tensor | None, N: int, C: int, HxW: int, group: int, eps: float
    ) -> tuple[Tensor, ...]:
        """`group_norm`, with each group's mean and 1 / standard deviation. N and HxW follow a resize."""
    def native_layer_norm(
        self, normalized_shape: int | Sequence[int], weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> tuple[Tensor, ...]:
        """`layer_norm`, with each row's mean and 1 / standard deviation."""
    def ne(self, other: Tensor | float) -> Tensor:
        """x != other."""
    def neg(self) -> Tensor:
        """-x."""
    def ones_like(self, *, dtype: DTypeLike | None = None) -> Tensor:
        """Ones, in the input's shape and type."""
    def pad(self, pad: int | Sequence[int], mode: str = "constant", value: float | None = None) -> Tensor:
        """`constant_pad_nd`, or a border from the tensor itself: mode "reflect", "replicate" or "circular"."""
    def permute(self, *each: int | Sequence[int], dims: int | Sequence[int] = ()) -> Tensor:
        """Reorders the axes: axis i of the result is axis dims[i] of the input."""
    def pixel_shuffle(self, upscale_factor: int) -> Tensor:
        """Spreads each r * r channels over r by r pixels: (C * r * r, H, W) becomes (C, H * r, W * r)."""
    def pow(self, exponent: Tensor | float) -> Tensor:
        """x to the power `exponent`."""
    def reciprocal(self) -> Tensor:
        """1 / x."""
    def relu(self) -> Tensor:
        """max(x, 0)."""
    def relu6(self) -> Tensor:
        """clamp(x, 0, 6)."""
    def remainder(self, other: Tensor | float) -> Tensor:
        """x % other, which has the sign of `other`."""
    def repeat(self, *each: int | Sequence[int], repeats: int | Sequence[int] = ()) -> Tensor:
        """Lays copies of the tensor end to end, `repeats[i]` along axis i."""
    def repeat_interleave(self, repeats: int, dim: int | None = None, *, output_size: int | None = None) -> Tensor:
        """Each element `repeats` times in a row, along `dim` or in the flattened tensor."""
    def reshape(self, *each: int | Sequence[int], shape: int | Sequence[int] = ()) -> Tensor:
        """The same as `view`: any layout can be viewed in any shape."""
    def roll(self, shifts: int | Sequence[int], dims: int | Sequence[int] = ()) -> Tensor:
        """Shifts elements along `dims`, or in the flattened tensor. Those that fall off come back at the
        start."""
    def round(self, *, decimals: int = 0) -> Tensor:
        """Rounds to `decimals` places. A tie goes to the even neighbour."""
    def rsqrt(self) -> Tensor:
        """1 / sqrt(x)."""
    def scatter(self, dim: int, index: Tensor, src: Tensor | float) -> Tensor:
        """The inverse of `gather`: a copy with each of `src` where `index` says along `dim`. Of several, the
        last stays."""
    def scatter_add(self, dim: int, index: Tensor, src: Tensor) -> Tensor:
        """`scatter`, but each of `src` is added. The order is fixed, so every run gives one result."""
    def select(self, dim: int, index: int) -> Tensor:
        """x[index] along `dim`, which is dropped."""
    def sigmoid(self) -> Tensor:
        """1 / (1 + exp(-x))."""
    def sign(self) -> Tensor:
        """1 above zero, -1 below it, and else 0."""
    def silu(self) -> Tensor:
        """x * sigmoid(x)."""
    def sin(self) -> Tensor:
        """The sine, accurate for angles of any size."""
    def slice(self, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1) -> Tensor:
        """x[start:end:step] along `dim`."""
    def softmax(self, dim: int, dtype: DTypeLike | None = None) -> Tensor:
        """exp(x), scaled to add up to 1 along `dim`."""
    def softplus(self, beta: float = 1, threshold: float = 20) -> Tensor:
        """log(1 + exp(beta * x)) / beta, or x where beta * x is over `threshold`."""
    def sort(self, dim: int = -1, descending: bool = False, *, stable: bool | None = False) -> tuple[Tensor, ...]:
        """The elements in order along `dim`, and where each was. It is always stable, and NaN is the greatest."""
    def split(self, split_size: int | int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
        """Pieces along `dim`: of one size, with a smaller last one, or of each size in a list."""
    def split_with_sizes(self, split_sizes: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
        """Pieces of these sizes along `dim`."""
    def sqrt(self) -> Tensor:
        """The square root."""
    def squeeze(self, *each: int | Sequence[int], dim: int | Sequence[int] | None = None) -> Tensor:
        """Drops axes of size 1: all of them, or those among `dim`."""
    def sub(self, other: Tensor | float, alpha: float = 1) -> Tensor:
        """x - alpha * other."""
    def sum(
        self, dim: int | Sequence[int] | None = None, keepdim: bool = False, *, dtype: DTypeLike | None = None
    ) -> Tensor:
        """The sum over `dim`, or of everything. Integers give int32; a sum that does not fit is an error."""
    def tan(self) -> Tensor:
        """The tangent, accurate for angles of any size."""
    def tanh(self) -> Tensor:
        """The hyperbolic tangent."""
    def topk(self, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> tuple[Tensor, ...]:
        """The `k` largest or smallest elements along `dim`, in order, and where each was. Of ties, the first
        are taken."""
    def transpose(self, dim0: int, dim1: int) -> Tensor:
        """Swaps two axes."""
    def tril(self, diagonal: int = 0) -> Tensor:
        """Zeros above a diagonal of the last two axes. Diagonals above the main one are positive."""
    def triu(self, diagonal: int = 0) -> Tensor:
        """Zeros below a diagonal of the last two axes. Diagonals above the main one are positive."""
    def trunc(self) -> Tensor:
        """Rounds toward zero."""
    def unbind(self, dim: int = 0) -> tuple[Tensor, ...]:
        """`select` at every position along `dim`."""
    def unfold(self, dimension: int, size: int, step: int) -> Tensor:
        """Windows of `size`, `step` apart along `dimension`. A new last axis runs through each window."""
    def unsqueeze(self, dim: int) -> Tensor:
        """Adds an axis of size 1 at `dim`."""
    def upsample_bicubic2d(
        self,
        output_size: int | Sequence[int] | None = None,
        align_corners: bool = False,
        scale_factors: float | Sequence[float] | None = None,
    ) -> Tensor:
        """Resizes H and W, up or down, by a cubic through the 16 nearest pixels. Give a size or a scale."""
    def upsample_bilinear2d(
        self,
        output_size: int | Sequence[int] | None = None,
        align_corners: bool = False,
        scale_factors: float | Sequence[float] | None = None,
    ) -> Tensor:
        """Resizes H and W, up or down, by blending the 4 nearest pixels. Give a size or a scale."""
    def upsample_nearest2d(
        self, output_size: int | Sequence[int] | None = None, scale_factors: float | Sequence[float] | None = None
    ) -> Tensor:
        """Resizes H and W, up or down, by taking the nearest pixel. Give a size or a scale: (H, W) or one
        number."""
    def var(
        self,
        dim: int | Sequence[int] | None = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Tensor:
        """The variance over `dim`, or of everything. It divides by the count less `correction`, by default 1."""
    def view(self, *each: int | Sequence[int], size: int | Sequence[int] = ()) -> Tensor:
        """The same elements, in row-major order, in another shape. One size may be -1."""
    def zeros_like(self, *, dtype: DTypeLike | None = None) -> Tensor:
        """Zeros, in the input's shape and type."""
