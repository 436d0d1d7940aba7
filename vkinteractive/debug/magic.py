"""The cell magic `%%kernel`."""

from __future__ import annotations

import ast
import re
from typing import Any

from ..errors import Error
from .kernel import Kernel

_USAGE = "%%kernel NAME INPUT... [option=value, ...]"


def add_magic(shell: Any) -> None:
    def kernel(line: str, cell: str) -> None:
        """%%kernel NAME INPUT... [option=value, ...]

        Defines NAME as a `vki.Kernel` from the GLSL in the cell. The options are Kernel's keywords, in Python:

            %%kernel scale x parameters={"by": 2.0}, local_size=(8, 8, 1)
        """
        first_option = re.search(r"\w+\s*=", line)
        split = first_option.start() if first_option else len(line)
        name, *inputs = line[:split].replace(",", " ").split() or [""]
        if not name.isidentifier():
            raise Error(f"%%kernel: the line must be {_USAGE}, got {line!r}.")
        try:
            options = ast.parse(f"dict({line[split:]}\n)", mode="eval")
        except SyntaxError:
            raise Error(f"%%kernel: options are Python keywords with commas between them: {_USAGE}.") from None
        given = eval(compile(options, "%%kernel", "eval"), {**shell.user_ns, "dict": dict})
        # The blank line stands for the magic's own, so that line numbers are the cell's.
        shell.user_ns[name] = Kernel(f"\n{cell}", inputs or ["x"], **{"name": name, **given})

    shell.register_magic_function(kernel, "cell")
