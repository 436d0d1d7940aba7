"""Turns a PyTorch model into a graph. Only this file may be imported without PyTorch."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ..builder.sources import about
from ..errors import Error

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from .imported import ImportedGraph


def from_torch(
    model: Any,
    example: Any = None,
    *,
    dynamic_shapes: Any = None,
    storage: str = "auto",
    dtype: DTypeLike | None = None,
    fuse: bool = True,
    **graph_options: Any,
) -> ImportedGraph:
    """The graph of a `torch.nn.Module` in eval mode, or of an `ExportedProgram`.

    `example` holds the module's arguments, as a tuple or by name as a dict, and gives the inputs their first
    values. `dynamic_shapes` says which sizes may change: as for `torch.export.export`, or "auto" for all over 1.
    With dtype="float16", weights and most activations are float16.
    `packing=`, `device=` and `limits=` go to `ComputeGraph`.
    """
    with about("from_torch"):
        if not find_spec("torch"):
            raise Error("it needs PyTorch. Install it with: pip install torch")
        from .exporting import as_program
        from .imported import ImportedGraph

        program, arguments = as_program(model, example, dynamic_shapes)
        return ImportedGraph(program, arguments, dtype, storage=storage, fuse=fuse, **graph_options)
