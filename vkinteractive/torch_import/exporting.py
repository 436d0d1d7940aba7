"""Gets an ExportedProgram from what the user gave."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.export import Dim, ExportedProgram
from torch.fx import traceback as fx_traceback
from torch.nn.modules import transformer
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

from ..errors import Error

type Arguments = tuple[tuple[Any, ...], dict[str, Any]]

TORCH_FOLDER, _OWN_FOLDER = (f"{Path(file).parent}{os.sep}" for file in (torch.__file__, __file__))


def is_the_models(filename: str | None) -> bool:
    """Whether code that ran while tracing is neither PyTorch's nor the importer's."""
    return filename is not None and not filename.startswith((TORCH_FOLDER, _OWN_FOLDER))


def training_error(evidence: str) -> Error:
    return Error(f"the model is in training mode ({evidence}). Call .eval() on it before importing or exporting it.")


def as_program(model: Any, example: Any, dynamic_shapes: Any) -> tuple[ExportedProgram, Arguments | None]:
    """The program, and example arguments for it if there are any."""
    arguments = None if example is None else _as_arguments(example)
    if isinstance(model, ExportedProgram):
        if dynamic_shapes is not None:
            raise Error("an ExportedProgram's dynamic shapes are settled. Give them to torch.export.export.")
        return model, arguments or model.example_inputs
    if not isinstance(model, torch.nn.Module):
        raise Error(f"the model must be a torch.nn.Module or an ExportedProgram, got {type(model).__name__}.")
    # An exported program's module() has no eval(). Its operators show the mode, and are checked later.
    for path, module in () if isinstance(model, torch.fx.GraphModule) else model.named_modules():
        if module.training:
            raise training_error(f"{path or 'model'}.training is True")
    if arguments is None:
        raise Error("a Module needs example inputs, as in vki.from_torch(model, (example,)).")
    if dynamic_shapes == "auto":
        dynamic_shapes = torch.export.ShapesCollection()  # type: ignore[no-untyped-call]
        for tensor in filter(torch.is_tensor, pytree.tree_leaves(arguments)):
            dynamic_shapes[tensor] = [Dim.AUTO if size > 1 else Dim.STATIC for size in tensor.shape]
    with (
        tracing("trace the model with these inputs"),
        _without_caches(model),
        _without_mask_detection(),
        torch.no_grad(),
        fx_traceback.preserve_node_meta(),
        _InnermostLines(),
    ):
        return torch.export.export(model, *arguments, dynamic_shapes=dynamic_shapes), arguments


class _InnermostLines(TorchFunctionMode):
    """Gives each node the line that called its operator. By itself, export sees only functions named `forward`."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.startswith(TORCH_FOLDER):
            frame = frame.f_back
        file = frame.f_code.co_filename
        fx_traceback.set_stack_trace([f'File "{file}", line {frame.f_lineno}, in _'] * is_the_models(file))
        try:
            return func(*args, **(kwargs or {}))
        finally:
            fx_traceback.set_stack_trace([])


@contextmanager
def tracing(task: str) -> Iterator[None]:
    """Tracing runs the user's code, so may raise anything."""
    try:
        yield
    except Exception as error:
        raise Error(f"torch.export cannot {task}. {type(error).__name__}: {error}") from error


def _as_arguments(example: Any) -> Arguments:
    if isinstance(example, Mapping):
        args, kwargs = (), dict(example)
    else:
        args, kwargs = tuple(example) if isinstance(example, tuple | list) else (example,), {}
    # Copies, because export takes one tensor given twice for one input.
    copies = pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.detach().clone(), (args, kwargs))
    return pytree.tree_map_only(np.ndarray, _as_tensor, copies)


def _as_tensor(array: Any) -> torch.Tensor:
    return torch.from_numpy(array.astype(np.float32 if array.dtype == np.float64 else array.dtype, order="C"))


@contextmanager
def _without_caches(model: torch.nn.Module) -> Iterator[None]:
    """By default Hugging Face's language models also return a cache object, which cannot be exported."""
    configs: list[Any] = [vars(module).get("config") for module in model.modules()]
    caching = [config for config in configs if getattr(config, "use_cache", None) is True]
    for config in caching:
        config.use_cache = False
    try:
        yield
    finally:
        for config in caching:
            config.use_cache = True


@contextmanager
def _without_mask_detection() -> Iterator[None]:
    """nn.Transformer reads a mask's elements to see if it is causal. That cannot be exported, and is only a hint."""
    names = vars(transformer)
    detect = names["_detect_is_causal_mask"]
    names["_detect_is_causal_mask"] = lambda mask, is_causal=None, size=None: is_causal is True
    try:
        yield
    finally:
        names["_detect_is_causal_mask"] = detect
