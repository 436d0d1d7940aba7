"""Times other layouts, workgroups and dtypes for a node or a whole graph, and applies those that win."""

from .arithmetic import peak_gflop_per_s
from .trials import WhatIf, WhatIfs, what_ifs
from .whole import Tuning, tune

__all__ = ["Tuning", "WhatIf", "WhatIfs", "peak_gflop_per_s", "tune", "what_ifs"]
