"""What many tests share."""

import itertools
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import vkinteractive as vki
from vkinteractive.layout import PACKINGS, STORAGES

LAYOUTS = list(itertools.product(STORAGES, PACKINGS))
AXIS_MAPS = [(*order, batch) for order in itertools.permutations(range(3)) for batch in range(3)]
DTYPES = ["float32", "float16", "int32", "int8", "uint8", "bool"]
# float16's is one unit in the last place.
TOLERANCES = {"float32": 1e-5, "float16": 1e-3}


def sample(shape, dtype="float32", seed=0):
    """Random values of both signs; integers span their whole range."""
    rng = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return np.asarray(3 * rng.standard_normal(shape)).astype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    wide = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, endpoint=True)
    return np.where(rng.random(shape) < 0.5, wide, wide % 7).astype(dtype)


def assert_matches(actual, expected, exact=False, note=""):
    """The same shape, dtype, NaNs and infinities; floats within the tolerance, relative plus absolute."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), note
    if exact or actual.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected, err_msg=note)
    else:
        tolerance = TOLERANCES[actual.dtype.name]
        wide = (array.astype(np.float64) for array in (actual, expected))
        np.testing.assert_allclose(*wide, rtol=tolerance, atol=tolerance, err_msg=note)


def assert_zero_padded(tensor, elements):
    """The device holds `elements` where the layout says, and zero elsewhere."""
    np.testing.assert_array_equal(tensor.texels(), tensor.layout.pack(elements))


def limits(**changes):
    """This device's limits, with some lowered."""
    return replace(vki.ComputeGraph().device.limits, **changes)


def gpu_limits():
    """Limits under which the planner takes the paths meant for a GPU, also on the software driver."""
    return limits(is_software=False)


def watched_limits():
    """For tests of barriers and shared slots: the validation layer cannot follow a buffer reached by address."""
    return limits(software_shortcuts=False)


def run_python(*arguments, **environment):
    """Runs another interpreter in the checkout."""
    command = [sys.executable, *map(str, arguments)]
    variables = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    root = Path(__file__).parent.parent
    return subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True, timeout=300)
