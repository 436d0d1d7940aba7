"""Users' own kernels, and the tools that find what is wrong with a kernel or a graph."""

from .checking import check
from .comparison import Comparison
from .graphs import first_departure, first_nan, float16_drift
from .kernel import Kernel
from .probes import probes_of
from .report import Finding, Report

__all__ = [
    "Comparison",
    "Finding",
    "Kernel",
    "Report",
    "check",
    "first_departure",
    "first_nan",
    "float16_drift",
    "probes_of",
]
