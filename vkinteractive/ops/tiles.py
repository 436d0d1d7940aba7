"""The sizes of a product, and the kinds of tile in which a workgroup can compute it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from ..dtypes import DType
from ..layout import LANES, ceil_div
from ..limits import Limits

_CHUNK_BYTES = 16


class Problem(NamedTuple):
    """`batches` products, each of `rows` x `columns` sums over `taps` x `depth` terms."""

    batches: int
    rows: int
    columns: int
    depth: int
    dtype: DType
    taps: int = 1


@dataclass(frozen=True)
class Tile(ABC):
    """See shaders/kernels/products/tile.glsl. The fields reach the shader as constants."""

    files: ClassVar[tuple[str, ...]]
    chunk_size: ClassVar[int] = LANES
    """The elements in one load. The depth is padded to a multiple of this."""

    rows: int
    step: int = field(default=LANES, kw_only=True)
    in_parts: bool = field(default=False, kw_only=True)

    @property
    @abstractmethod
    def height(self) -> int: ...

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    @abstractmethod
    def invocations(self) -> int: ...

    @property
    def constants(self) -> dict[str, int]:
        sizes = {**vars(self), "height": self.height, "width": self.width, "threads": self.invocations}
        return {name.upper(): size for name, size in sizes.items()}

    def count(self, problem: Problem) -> int:
        return problem.batches * ceil_div(problem.rows, self.height) * ceil_div(problem.columns, self.width)

    def chunks(self, problem: Problem) -> int:
        """In the depth of one tap."""
        return ceil_div(problem.depth, self.chunk_size)

    def steps(self, problem: Problem) -> int:
        return ceil_div(problem.taps * self.chunks(problem) * self.chunk_size, self.step)


@dataclass(frozen=True)
class DirectTile(Tile):
    """Each invocation holds `rows` whole rows of sums."""

    files = ("direct.glsl",)

    columns: int
    threads: int

    @property
    def height(self) -> int:
        return self.rows * self.threads

    @property
    def width(self) -> int:
        return self.columns

    @property
    def invocations(self) -> int:
        return self.threads


@dataclass(frozen=True, kw_only=True)
class Staged(Tile):
    """See shaders/kernels/products/staged.glsl."""

    split: int = 1
    rounds: int = 1

    @property
    def shared_chunks(self) -> int:
        operands = self.height * (self.step // self.chunk_size + 1) + self.step * (self.width // self.chunk_size + 1)
        return max(operands, self.split * self.height // self.rounds * (self.width // LANES + 2))

    @property
    def constants(self) -> dict[str, int]:
        return {**super().constants, "CHUNK_SIZE": self.chunk_size, "SHARED_CHUNKS": self.shared_chunks}

    def fits(self, limits: Limits) -> bool:
        return (
            self.invocations <= min(limits.max_invocations, limits.max_local_size[0])
            and _CHUNK_BYTES * self.shared_chunks <= limits.max_shared_bytes
            and not any(self.invocations % (size // self.chunk_size) for size in (self.step, self.width))
        )


@dataclass(frozen=True)
class PlainTile(Staged):
    """Each invocation holds `rows` x `quads` texels of sums."""

    files = ("staged.glsl", "plain_sums.glsl")

    quads: int
    row_threads: int
    column_threads: int

    @property
    def height(self) -> int:
        return self.rows * self.row_threads

    @property
    def width(self) -> int:
        return LANES * self.quads * self.column_threads

    @property
    def invocations(self) -> int:
        return self.split * self.row_threads * self.column_threads


@dataclass(frozen=True)
class CooperativeTile(Staged):
    files = ("staged.glsl", "cooperative_sums.glsl")
    chunk_size = 8

    columns: int
    row_groups: int
    column_groups: int
    side: int = 16
    subgroup: int = 32

    @property
    def height(self) -> int:
        return self.rows * self.row_groups * self.side

    @property
    def width(self) -> int:
        return self.columns * self.column_groups * self.side

    @property
    def invocations(self) -> int:
        return self.row_groups * self.column_groups * self.split * self.subgroup

    def fits(self, limits: Limits) -> bool:
        return self.step >= self.split * self.side and super().fits(limits)
