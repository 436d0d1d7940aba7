"""Turns an operator's samples into calls, and makes each call here, in PyTorch and in NumPy."""

from dataclasses import dataclass

import numpy as np

from vkinteractive.ops import Operator

from .helpers import sample

SHAPES = [(2, 3, 5, 7), (1, 8, 4, 4), (3, 1, 5), (5, 3), (7,), (), (2, 1, 3, 2, 5), (2, 0, 3, 5)]
NARROWER = {"int64": "int32", "float64": "float32"}


def map_arguments(argument, array, dtype=lambda dtype: dtype):
    if isinstance(argument, np.ndarray):
        return array(argument)
    if isinstance(argument, np.dtype):
        return dtype(argument)
    if isinstance(argument, list | tuple):
        return [map_arguments(item, array, dtype) for item in argument]
    if isinstance(argument, dict):
        return {key: map_arguments(item, array, dtype) for key, item in argument.items()}
    return argument


def as_list(results):
    return list(results) if isinstance(results, list | tuple) else [results]


@dataclass
class Case:
    operator: Operator
    args: list
    kwargs: dict
    sample: int = 0
    """Which of the operator's samples it is, at any shape."""
    shape: tuple = ()

    def __str__(self):
        shown = map_arguments([self.args, self.kwargs], lambda array: f"{array.dtype}{list(array.shape)}")
        return f"{self.operator.name}: {shown}"

    def record(self, graph, aten_name, make_tensor):
        args, kwargs = map_arguments([self.args, self.kwargs], make_tensor)
        return as_list(graph.call(aten_name, *args, **kwargs))

    def reference(self, dtypes):
        with np.errstate(all="ignore"):
            results = self.operator.reference(*self.operator.arguments(*self.args, **self.kwargs).values())
            return [np.asarray(result).astype(dtype) for result, dtype in zip(as_list(results), dtypes, strict=True)]

    def pytorch(self, torch):
        """For each ATen name whose schema takes these arguments and whose kernel takes these dtypes, its results."""
        answers = {}
        for aten_name in self.operator.aten_names:
            _, stem, overload = aten_name.split(".")
            function = getattr(getattr(torch.ops.aten, stem), overload)
            args, kwargs = map_arguments(
                [self.args, self.kwargs], lambda array: torch.tensor(array), lambda dtype: getattr(torch, dtype.name)
            )
            try:
                results = [result.numpy() for result in as_list(function(*args, **kwargs))]
            except (RuntimeError, IndexError, TypeError, ValueError):
                continue
            answers[aten_name] = [r.astype(NARROWER.get(r.dtype.name, r.dtype)) for r in results]
        return answers


def cases(operator, dtype, shapes=SHAPES):
    for shape in shapes:
        for number, call in enumerate(operator.samples(sample(shape, dtype))):
            has_keywords = isinstance(call[-1], dict)
            yield Case(
                operator, list(call[: len(call) - has_keywords]), call[-1] if has_keywords else {}, number, shape
            )
