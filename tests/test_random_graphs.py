"""Random graphs through random resizes: fused against unfused, and both against NumPy."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import vkinteractive as vki

from .helpers import AXIS_MAPS, LAYOUTS, assert_matches, assert_zero_padded, gpu_limits, sample

shapes = st.tuples(*[st.integers(1, 5)] * 4)


def step(on_tensor, on_array):
    """Both take the tensor that the step continues from, and one made earlier."""
    return st.just((on_tensor, on_array))


def permuting(order):
    return step(lambda x, _: x.permute(order), lambda x, _: x.transpose(order))


def converting(layout_and_map):
    (storage, packing), axis_map = layout_and_map
    return step(lambda x, _: x.to(storage=storage, packing=packing, axis_map=axis_map), lambda x, _: x)


def corner(x):
    return x[:1, :1, :1, :1]


# Every step keeps rank 4 and is exact, so that the comparison can be too.
steps = st.one_of(
    step(lambda x, _: x.relu(), lambda x, _: np.maximum(x, 0)),
    step(lambda x, _: x.neg(), lambda x, _: -x),
    step(lambda x, _: x.clamp(-2, 3), lambda x, _: x.clip(-2, 3)),
    step(lambda x, _: x.maximum(x.neg()), lambda x, _: np.abs(x)),
    step(lambda x, other: x.minimum(corner(other)), lambda x, other: np.minimum(x, corner(other))),
    step(lambda x, _: x.maximum(x[:, :1]), lambda x, _: np.maximum(x, x[:, :1])),
    step(lambda x, _: x.to(dtype="float16").to(dtype="float32"), lambda x, _: x.astype("f2").astype("f4")),
    step(lambda x, _: x.upsample_nearest2d(scale_factors=(2, 1))[:, :, :9], lambda x, _: x.repeat(2, 2)[:, :, :9]),
    step(lambda x, _: x.view(1, -1, 1, 1)[:, :30], lambda x, _: x.reshape(1, -1, 1, 1)[:, :30]),
    step(lambda x, _: x.unsqueeze(1).permute(1, 4, 0, 2, 3).squeeze(0), lambda x, _: x.transpose(3, 0, 1, 2)),
    st.permutations(range(4)).flatmap(permuting),
    st.tuples(st.sampled_from(LAYOUTS), st.sampled_from(AXIS_MAPS)).flatmap(converting),
)
# Each step with how far back its two operands are, and whether its result is an output.
programs = st.lists(st.tuples(steps, st.sampled_from([1, 1, 1, 2]), st.integers(1, 4), st.integers(0, 4)), max_size=8)


def follow(program, first, side):
    made, outputs = [first], []
    for functions, back, other_back, mark in program:
        made.append(functions[side](made[-min(back, len(made))], made[-min(other_back, len(made))]))
        outputs += made[-1:] * (mark == 0)
    return made, [*outputs, made[-1]]


@settings(max_examples=100)
@given(programs, st.sampled_from(LAYOUTS), st.lists(shapes, min_size=2, max_size=3), st.booleans(), st.data())
def test_fused_and_unfused_agree_through_resizes(program, layout, sizes, as_on_gpu, data):
    for fuse in (True, False):
        graph = vki.ComputeGraph(*layout, fuse=fuse, limits=gpu_limits() if as_on_gpu else None)
        tensors, outputs = follow(program, graph.input(sizes[0], name="x"), 0)
        for number, tensor in enumerate(outputs):
            tensor.output(f"output {number}")
        for shape in sizes:
            arrays, expected = follow(program, sample(shape), 1)
            for actual, wanted in zip(graph.run(x=sample(shape)), expected, strict=True):
                assert_matches(actual, wanted, exact=True)
        looked_at = data.draw(st.integers(0, len(tensors) - 1))
        assert_zero_padded(tensors[looked_at], arrays[looked_at])
