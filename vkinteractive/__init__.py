"""Build, run and look inside Vulkan tensor graphs from a Jupyter notebook."""

from .builder.graph import ComputeGraph
from .builder.run import Run
from .builder.tensor import Tensor
from .errors import Error
from .gpu.selection import devices
from .layout import Layout
from .limits import Limits
from .ops import BY_ATEN_NAME as _BY_ATEN_NAME
from .photos import load_photo
from .runtime.profile import Profile
from .torch_import import from_torch

__version__ = "0.1.0"
__all__ = [
    "ComputeGraph",
    "Error",
    "Layout",
    "Limits",
    "Profile",
    "Run",
    "Tensor",
    "devices",
    "from_torch",
    "load_photo",
    "operators",
]


def operators() -> list[str]:
    """The ATen names that `ComputeGraph.call` knows."""
    return sorted(_BY_ATEN_NAME)
