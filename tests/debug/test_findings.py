"""Each planted fault gets its kind of finding, and right kernels get none."""

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.ops import OPERATORS

from ..helpers import DTYPES, LAYOUTS
from ..operator_cases import cases
from .planted import DOUBLE, NEUTRAL, PLANTED, RIGHT, SUM

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.mark.parametrize("name", PLANTED)
def test_planted_fault(name, request):
    planted = PLANTED[name]
    if planted.software_only:
        request.getfixturevalue("software")
    report = vki.check(planted.kernel, **planted.options)
    finding = next((finding for finding in report.findings if finding.kind == planted.kind), None)
    assert finding, report
    assert not report.ok
    for words in planted.says:
        assert words in finding.message
    assert finding.shapes[0] == (planted.smallest or finding.shapes[0])
    assert finding.message.split("\n")[0] in str(report)


@pytest.mark.parametrize("name", RIGHT)
def test_right_kernel(name):
    report = vki.check(RIGHT[name])
    assert report.ok, report
    assert report.layouts_tried == (9 if RIGHT[name] is NEUTRAL else 1)


@pytest.mark.parametrize("name", ["wrong factor", "sum of padding", "sigmoid of padding", "last column left out"])
def test_one_fault_gives_one_kind(name):
    assert [finding.kind for finding in vki.check(PLANTED[name].kernel).findings] == [PLANTED[name].kind]


@pytest.mark.parametrize("name", ["wrong factor", "max starts at zero", "not mirrored", "one batch only"])
def test_no_cause_is_made_up(name):
    assert not any(finding.cause for finding in vki.check(PLANTED[name].kernel).findings)


def test_the_cause_comes_before_its_side_effects():
    mismatch, strayed = vki.check(PLANTED["batch offset divided last"].kernel).findings
    assert (mismatch.kind, strayed.kind, strayed.cause) == ("mismatch", "padding_read", "")


def test_long_loop_that_ends_is_no_timeout():
    counting = DOUBLE.edit("  imageStore", "  int n = 0;\n  while (n < x_sizes.w * 150000) n++;\n  imageStore")
    report = vki.check(counting.edit("2.0", "float(n / 75000)"), shapes=[(1, 4, 1, 1)])
    assert report.ok, report


def test_loop_that_the_driver_cuts_short_is_a_timeout(monkeypatch):
    monkeypatch.setattr("vkinteractive.debug.symptoms.ends_long_loops", lambda adapter: True)
    cut = DOUBLE.edit("  imageStore", "  for (int n = 0; n < x_sizes.w * 65535; n++) {}\n  imageStore")
    (finding,) = vki.check(cut, shapes=[(1, 4, 1, 1)]).findings
    assert (finding.kind, finding.line) == ("timeout", 5)


def test_special_values_only_on_request():
    careless = DOUBLE.edit("2.0 * texelFetch(x, pos, 0)", "2.0 * clamp(texelFetch(x, pos, 0), -1e30, 1e30)")
    assert vki.check(careless).ok
    (finding,) = vki.check(careless, special_values=True).findings
    assert "NaN and infinite values" in finding.message


def test_values_that_glsl_leaves_undefined_are_no_finding():
    root = DOUBLE.edit("2.0 * texelFetch(x, pos, 0)", "sqrt(max(texelFetch(x, pos, 0), 0.0))")
    assert vki.check(root, np.sqrt).ok


def test_given_shapes_are_the_only_ones_tried():
    rounded = PLANTED["texels rounded down"].kernel
    assert vki.check(rounded, shapes=[(1, 8, 2, 2)]).ok
    (finding,) = vki.check(rounded, shapes=[(1, 7, 5, 5), (1, 8, 2, 2), (1, 6, 2, 2)]).findings
    assert (finding.shapes, finding.storage, finding.packing) == (((1, 6, 2, 2),), "texture3d", "channels")
    assert finding.pattern == "It fails at (1, 6, 2, 2) and (1, 7, 5, 5), but not at (1, 8, 2, 2)."
    (finding,) = vki.check(rounded, shapes=[(1, channels, 1, 1) for channels in range(1, 9)]).findings
    assert finding.pattern == "It fails at those of the given shapes where C % 4 != 0."
    assert vki.check(SUM, lambda x: x.sum(1), shapes=[(2, 0, 3, 3), (1, 3, 0, 2)]).ok


def test_a_shape_for_each_input():
    product = vki.Kernel(
        """void main() {
          int i = int(gl_GlobalInvocationID.x), row = i / b_sizes.x, column = i % b_sizes.x;
          if (i >= result_numel) return;
          float total = 0.0;
          for (int k = 0; k < a_sizes.x; k++) total += a[row * a_sizes.x + k] * b[k * b_sizes.x + column];
          result[i] = total;
        }""",
        ["a", "b"],
        out_shape=lambda a, b: (a[0], b[1]),
        grid=lambda a, b: a[0] * b[1],
    )
    assert vki.check(product, np.matmul, shapes=[((2, 3), (3, 5)), (4, 4)]).ok
    report = vki.check(product.edit("k * b_sizes.x", "k * a_sizes.x"), np.matmul, shapes=[((2, 3), (3, 5)), (4, 4)])
    assert report.findings[0].shapes == ((2, 3), (3, 5))


@pytest.mark.parametrize("dtype", DTYPES)
def test_any_dtype(dtype):
    copy = NEUTRAL.edit("cos(x_load(at) / 8.0)", "x_load(at)")
    options = {"dtype": dtype, "storage": ["texture3d", "buffer"], "packing": "width", "shapes": [(2, 3, 5, 7)]}
    assert vki.check(copy, lambda x: x, **options).ok
    assert not vki.check(copy, lambda x: x[::-1], **options).ok


@pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.name)
def test_built_in_shaders(operator):
    """The first of an operator's samples that has a shader. Operators take the layouts in turn."""
    graph = vki.ComputeGraph(*LAYOUTS[sum(operator.name.encode()) % len(LAYOUTS)])
    for case in (case for dtype in ("float32", "int32", "bool") for case in cases(operator, dtype)):
        try:
            tensor = case.record(graph, operator.aten_names[0], graph.input)[0]
            kernel = vki.Kernel.of(tensor)
        except vki.Error:
            continue
        report = vki.check(kernel, shapes=[[layout.shape for layout in kernel.template.layouts]])
        assert report.ok, f"{case}\n{report}"
        return
    assert tensor.value.origin is not tensor.ref.node.origin, "an operator has a shader unless it returns its input"


def test_instrumenting_keeps_the_meaning_of_intricate_glsl():
    intricate = vki.Kernel(
        """
        #extension GL_KHR_shader_subgroup_basic : require
        #define slot(i) table[(i) % 2].parts[(i) / 2]
        struct Entry { vec2 parts[2]; };
        shared uint arrived;
        shared vec2 pairs[4][2];
        void halve(inout float value) { value /= 2.0; }
        int find(float values[4], float wanted) {
          for (int i = 0; ; i++) { if (i == 3 || values[i] == wanted) return i; }
        }
        void main() {
          int i = int(gl_GlobalInvocationID.x), me = int(gl_LocalInvocationID.x), k = 0;
          if (me == 0) arrived = 0;
          pairs[me][i % 2][me % 2] = 1.0;
          barrier();
          atomicAdd(arrived, 1);
          barrier();
          Entry table[2];
          mat2 twice = mat2(2);
          float values[4], value = i < x_numel ? x[i] : 0.0;
          do { values[k] = float(k); slot(k)[k % 2] = value * twice[k % 2][k % 2]; } while (++k < 4 && values[0] < 1);
          for (k = 0; k < 4; values[k++] += 1.0) {
            switch (k) { case 1: continue; case 2: halve(slot(k)[0]); }
          }
          if (i < x_numel && (x[i] == value || x[-i] > 0)) {
            result[i] = slot(find(values, 3.0)).x * float(arrived) * pairs[3 - me][1 - i % 2][1 - me % 2];
          }
        }""",
        grid=lambda shape: np.prod(shape),
        local_size=(4, 1, 1),
    )
    report = vki.check(intricate, lambda x: 4 * x, shapes=[(3, 5)])
    assert report.ok, report
    assert intricate(vki.ComputeGraph("buffer").input([1.0, -2.0])).numpy().tolist() == [4, -8]


def test_edited_built_in_shader_is_checked_against_its_operator():
    x = vki.ComputeGraph().input(np.ones((2, 6, 5, 7)))
    product = vki.Kernel.of(x.mul(x.relu()))
    assert vki.check(product).ok
    (finding,) = vki.check(product.edit("result_write(at, ", "result_write(at, -")).findings
    assert (finding.kind, finding.shapes) == ("mismatch", ((1, 1, 1, 1),) * 2)


def test_a_read_before_a_write_is_a_race_even_within_one_subgroup():
    """These four invocations run in step on every driver, so the result is right and only the watch can tell."""
    source = """
shared vec4 row[4];
void main() {
  ivec3 pos = ivec3(gl_GlobalInvocationID);
  int i = int(gl_LocalInvocationID.x);
  row[i] = texelFetch(x, pos, 0);
  barrier();
  vec4 left = i > 0 ? row[i - 1] : vec4(0);
  row[i] += left;
  imageStore(result, pos, row[i]);
}"""
    kernel = vki.Kernel(source, inputs=["x"], local_size=(4, 1, 1))
    report = vki.check(kernel, lambda x: x + np.pad(x, [(0, 0)] * 3 + [(1, 0)])[..., :4], shapes=[(1, 4, 1, 4)])
    assert "race" in {finding.kind for finding in report.findings}
