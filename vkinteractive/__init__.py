"""Build, run and look inside Vulkan tensor graphs from a Jupyter notebook."""

# From Python 3.15, what only a device needs loads with the first graph.
__lazy_modules__ = ["vkinteractive.gpu.selection", "vkinteractive.runtime.profile"]

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from .debug import Kernel, Report, check

__version__ = "0.1.0"
__all__ = [
    "ComputeGraph",
    "Error",
    "Kernel",
    "Layout",
    "Limits",
    "Profile",
    "Report",
    "Run",
    "Tensor",
    "check",
    "devices",
    "from_torch",
    "load_ipython_extension",
    "load_photo",
    "operators",
]


def operators() -> list[str]:
    """The ATen names that `ComputeGraph.call` knows."""
    return sorted(_BY_ATEN_NAME)


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext vkinteractive` calls this to add the cell magic `%%kernel`."""
    _import_module(".debug.magic", __name__).add_magic(shell)


def __getattr__(name: str) -> Any:
    """The debugging tools load on first use."""
    if name not in ("debug", "Kernel", "Report", "check"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    debug = _import_module(".debug", __name__)
    return debug if name == "debug" else getattr(debug, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "debug"})
