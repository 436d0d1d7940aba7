"""Walks a program's FX graph, and collects every operator that cannot be translated."""

from __future__ import annotations

import operator
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch._ops import OpOverload
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg

from ..errors import Error
from ..source_lines import source_line
from .exporting import TORCH_FOLDER, training_error
from .folding import arguments_of, batch_norm_after, fold, foldable_product
from .recorder import Recorder, Site
from .traced import Unsupported, leaves, map_leaves
from .translator import Translator

_FRAME = re.compile(r'File "(.*)", line (\d+), in .*\n? *(.*)')
_MOST_MODULES_LISTED = 4
# Blocks under no_grad or autocast, and the position of each one's body among its arguments.
_BLOCKS = {"wrap_with_set_grad_enabled": 1, "wrap_with_autocast": 4}


class Walker:
    def __init__(self, recorder: Recorder, translator: Translator) -> None:
        self.values: dict[Node, Any] = {}
        self.folded: set[Node] = set()
        """Products whose value here includes the batch norm after them."""
        self._recorder = recorder
        self._translator = translator
        self._unsupported: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def walk(self, module: GraphModule, inputs: Sequence[Any]) -> Any:
        """The module's outputs."""
        self.values.update(zip(module.graph.find_nodes(op="placeholder"), inputs, strict=True))
        for node in module.graph.nodes:
            if node.op == "get_attr":
                self.values[node] = operator.attrgetter(node.target)(module)
            elif node.op == "call_function":
                self._recorder.site = _site(node)
                try:
                    self.values[node] = self._call(node)
                except Unsupported as reason:
                    self._unsupported[str(node.target), str(reason)].append(self._recorder.site.module)
                    self.values[node] = map_leaves(self._recorder.stand_in, node.meta.get("val"))
        return self._values_in(module.graph.output_node().args[0])

    def require_all_supported(self) -> None:
        if not self._unsupported:
            return
        lines = ["the model has operators that cannot run on Vulkan here:"]
        for (op, reason), modules in self._unsupported.items():
            paths = [module or "forward()" for module in dict.fromkeys(modules)]
            if len(paths) > _MOST_MODULES_LISTED + 1:
                paths[_MOST_MODULES_LISTED:] = [f"and {len(paths) - _MOST_MODULES_LISTED} more"]
            lines.append(f"  {op} in {', '.join(paths)}" + (f" ({reason})" if reason else ""))
        lines.append("Write those parts with vki.operators(), or import the model without them.")
        raise Error("\n".join(lines))

    def _values_in(self, nested: Any) -> Any:
        return map_arg(nested, self.values.__getitem__)

    def _call(self, node: Node) -> Any:
        op, expected = node.target, node.meta.get("val")
        args, kwargs = self._values_in(node.args), self._values_in(node.kwargs)
        if op is operator.getitem:
            return args[0][args[1]] if args[0] else map_leaves(self._recorder.stand_in, expected)
        if (body := _BLOCKS.get(getattr(op, "__name__", ""))) is not None:
            return self.walk(args[body], args[body + 1 :])
        if op is torch.ops.aten._assert_scalar.default:
            return self._recorder.sizes.require(args[0])
        if not any(isinstance(result, torch.Tensor) for result in leaves(expected)):
            if isinstance(op, OpOverload) and torch.Tag.data_dependent_output in op.tags:
                raise Unsupported("it reads a tensor's element into Python")
            return expected  # arithmetic on sizes, which is symbolic already, or an assertion
        if not isinstance(op, OpOverload):
            raise Unsupported
        if _updates_statistics(node):
            raise training_error("a batch norm updates its statistics")
        if node.args[:1] and node.args[0] in self.folded:
            return args[0] if isinstance(expected, torch.Tensor) else [args[0]]
        if folded := self._with_batch_norm(node):
            args, kwargs = folded, {}
        return self._translator.call(op, args, kwargs, expected)

    def _with_batch_norm(self, node: Node) -> list[Any] | None:
        norm = batch_norm_after(node)
        product = norm and foldable_product(node)
        if not (norm and product and all(each in self.values for each in norm.statistics if each)):
            return None
        args = self._values_in(arguments_of(node)[: max(len(node.args), 3)] if not node.kwargs else arguments_of(node))
        self._recorder.site = _site(norm.node)
        folded = fold(self._recorder, product, list(args), self._values_in(norm.statistics), norm.eps)
        self._recorder.site = _site(node)
        if folded:
            self.folded.add(node)
        return folded


def _updates_statistics(node: Node) -> bool:
    names = ("aten.batch_norm.", "aten.native_batch_norm.", "aten._native_batch_norm_legit_functional.")
    return str(node.target).startswith(names) and node.args[3] is not None and bool(node.args[5])


def _site(node: Node) -> Site:
    """The innermost module, and the innermost line that is not PyTorch's own."""
    paths = [path for path, _ in (node.meta.get("nn_module_stack") or {}).values()]
    frames = [f for f in _FRAME.findall(node.meta.get("stack_trace") or "") if not f[0].startswith(TORCH_FOLDER)]
    line = source_line(frames[-1][0], int(frames[-1][1]), frames[-1][2]) if frames else None
    return Site(paths[-1] if paths else "", line)
