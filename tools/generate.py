"""Writes the files that come from the operator definitions. With --check, fails if one is stale."""

import argparse
import inspect
import subprocess
import sys
import textwrap
from pathlib import Path

from vkinteractive.builder.methods import method_signature
from vkinteractive.ops import OPERATORS, Operator

ROOT = Path(__file__).parent.parent
STUB_START = """\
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
"""
TABLE_START = """\
# Operators

`make generate` writes this page from the definitions in `vkinteractive/ops/`.

Every operator takes every storage, packing and axis map, and follows a resize. Arguments, defaults,
dtypes and results are PyTorch's. `g.call(aten_name, ...)` reaches each one; `t.` marks a tensor method.
ATen names are shown without `aten.` and `.default`.
"""


def stub() -> str:
    methods = [
        f"    def {op.name}{method_signature(op).format(quote_annotation_strings=False)}:\n"
        f'        """{textwrap.fill(summary(op), 100, subsequent_indent=" " * 8)}"""\n'
        for op in sorted(OPERATORS, key=lambda op: op.name)
        if op.method
    ]
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "methods.pyi"]
    text = STUB_START + "".join(methods)
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True, cwd=ROOT).stdout


def summary(op: Operator) -> str:
    return " ".join(inspect.getdoc(op.rule).split("\n\n")[0].split())


def table() -> str:
    lines = [TABLE_START.rstrip()]
    for module in dict.fromkeys(op.rule.__module__ for op in OPERATORS):
        lines += ["", f"## {module.rpartition('.')[2].replace('_', ' ').capitalize()}", ""]
        lines += ["| Call | ATen names | Meaning |", "| --- | --- | --- |"]
        lines += [row(op) for op in OPERATORS if op.rule.__module__ == module]
    return "\n".join(lines) + "\n"


def row(op: Operator) -> str:
    parameters = [p.replace(annotation=p.empty) for p in op.signature.parameters.values()]
    call = f"{'t.' * op.method}{op.name}{inspect.Signature(parameters[op.method :])}"
    names = ", ".join(f"`{name.removeprefix('aten.').removesuffix('.default')}`" for name in op.aten_names)
    meaning = summary(op).replace("|", r"\|").replace("*", r"\*")
    return f"| `{call}` | {names} | {meaning} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    for path, text in (("vkinteractive/builder/methods.pyi", stub()), ("docs/operators.md", table())):
        if not check:
            (ROOT / path).write_text(text)
        elif (ROOT / path).read_text() != text:
            sys.exit(f"{path} is stale: run `make generate`.")


if __name__ == "__main__":
    main()
