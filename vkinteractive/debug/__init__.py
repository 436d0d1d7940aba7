"""Users' own kernels, and the tools that find what is wrong with a kernel or a graph."""

from .comparison import Comparison
from .graphs import first_departure, first_nan, float16_drift

__all__ = ["Comparison", "first_departure", "first_nan", "float16_drift"]
