"""Right kernels, and faults to plant in them one at a time."""

from dataclasses import dataclass, field

import numpy as np

import vkinteractive as vki

START = """
void main() {
  ivec3 pos = ivec3(gl_GlobalInvocationID);
  if (any(greaterThanEqual(pos, result_limits))) return;
"""
GUARD = "if (any(greaterThanEqual(pos, result_limits))) return;"


def over_channels(shape):
    return shape[0], 1, *shape[2:]


DOUBLE = vki.Kernel(START + "  imageStore(result, pos, 2.0 * texelFetch(x, pos, 0));\n}", reference=lambda x: 2 * x)

GRIDDED = DOUBLE.edit(grid=lambda s: (s[3], s[2], s[0] * ((s[1] + 3) // 4)))

SIGMOID = vki.Kernel(
    START
    + """  vec4 y = 1.0 / (1.0 + exp(-texelFetch(x, pos, 0)));
  imageStore(result, pos, mix(vec4(0), y, result_real(result_index(pos))));
}""",
    reference=lambda x: 1 / (1 + np.exp(-x)),
)

SUM = vki.Kernel(
    START
    + """  int channels = x_sizes.z;
  int texels = (channels + 3) / 4;
  int first = pos.z * texels;
  float total = 0.0;
  for (int t = 0; t < texels; t++) {
    vec4 texel = texelFetch(x, ivec3(pos.xy, first + t), 0);
    bvec4 real = lessThan(4 * t + ivec4(0, 1, 2, 3), ivec4(channels));
    total += dot(mix(vec4(0), texel, real), vec4(1));
  }
  imageStore(result, pos, vec4(total, 0, 0, 0));
}""",
    out_shape=over_channels,
    reference=lambda x: x.sum(1, keepdims=True),
)

MEAN = SUM.edit("vec4(total,", "vec4(total / float(channels),", reference=lambda x: x.mean(1, keepdims=True))

MAX = (
    SUM.edit("total = 0.0", "total = -INFINITY", reference=lambda x: x.max(1, keepdims=True))
    .edit("total += dot(mix(vec4(0), texel, real), vec4(1));", "texel = mix(vec4(-INFINITY), texel, real);\n    MORE")
    .edit("MORE", "total = max(total, max(max(texel.x, texel.y), max(texel.z, texel.w)));")
)

MIRROR = vki.Kernel(
    """
vec4 fetch(sampler3D tensor, ivec3 pos) { return texelFetch(tensor, pos, 0); }"""
    + START
    + "  imageStore(result, pos, fetch(x, ivec3(x_limits.x - 1 - pos.x, pos.yz)));\n}",
    reference=lambda x: x[..., ::-1],
)

ADD = vki.Kernel(
    """
void main() {
  int first = 4 * int(gl_GlobalInvocationID.x);
  for (int i = first; i < min(first + 4, result_numel); i++) {
    result[i] = a[i] + alpha * b[i];
  }
}""",
    ["a", "b"],
    parameters={"alpha": 0.5},
    reference=lambda a, b, alpha: a + alpha * b,
)

ROW_SUM = vki.Kernel(
    """
shared vec4 partial[8];
void main() {
  ivec3 pos = ivec3(gl_GlobalInvocationID);
  int me = pos.x;
  vec4 total = vec4(0);
  for (int w = me; w < x_limits.x; w += 8) total += texelFetch(x, ivec3(w, pos.yz), 0);
  partial[me] = total;
  barrier();
  if (me != 0) return;
  for (int other = 1; other < 8; other++) total += partial[other];
  imageStore(result, ivec3(0, pos.yz), total);
}""",
    out_shape=lambda s: (*s[:3], 1),
    grid=lambda s: (8, s[2], s[0] * ((s[1] + 3) // 4)),
    local_size=(8, 1, 1),
    reference=lambda x: x.sum(3, keepdims=True),
)

NEUTRAL = vki.Kernel(
    """
void main() {
  ivec4 at;
  if (!result_locate(at)) return;
  result_write(at, cos(x_load(at) / 8.0));
}""",
    reference=lambda x: np.cos(x / 8),
)

RIGHT = {name: value for name, value in globals().items() if isinstance(value, vki.Kernel)}


@dataclass
class Planted:
    kind: str
    kernel: vki.Kernel
    says: tuple[str, ...] = ()
    smallest: tuple[int, ...] | None = None
    options: dict = field(default_factory=dict)
    software_only: bool = False


ROUNDED = "channels / 4 is rounded down"
RAGGED = "fails when C % 4 != 0"
BATCH = "batch offset comes from the unrounded channel count on line 7"
ONE = (1, 1, 1, 1)

PLANTED = {
    "wrong factor": Planted("mismatch", DOUBLE.edit("2.0", "2.01"), ("every shape", "At line 5"), ONE),
    "lanes swapped": Planted("mismatch", DOUBLE.edit("0));", "0).xywz);"), ("belongs at", "C > 2"), (1, 3, 1, 1)),
    "wrong for negatives": Planted("mismatch", DOUBLE.edit("* texelFetch(x, pos, 0)", "* abs(texelFetch(x, pos, 0))")),
    "not mirrored": Planted(
        "mismatch",
        MIRROR.edit("x_limits.x - 1 - pos.x", "pos.x"),
        ("the one at (0, 0, 0, 0) belongs at (0, 0, 0, 1)", "W > 1"),
        (1, 1, 1, 2),
    ),
    "texels rounded down": Planted(
        "mismatch", SUM.edit("(channels + 3) / 4", "channels / 4"), (f"{ROUNDED} on line 6", RAGGED), ONE
    ),
    "grid rounded down": Planted(
        "unwritten", DOUBLE.edit(grid=lambda s: (s[3], s[2], s[0] * (s[1] // 4))), (ROUNDED, RAGGED), ONE
    ),
    "batch offset divided last": Planted(
        "mismatch", SUM.edit("pos.z * texels", "pos.z * channels / 4"), (BATCH, "N > 1"), (2, 1, 1, 1)
    ),
    "batch offset in channels": Planted(
        "mismatch", SUM.edit("pos.z * texels", "pos.z * channels"), (BATCH, "N > 1 and C > 1"), (2, 2, 1, 1)
    ),
    "mean of whole texels": Planted(
        "mismatch", MEAN.edit("float(channels)", "float(4 * texels)"), ("a mean", "takes in the padding", RAGGED)
    ),
    "max starts at zero": Planted("mismatch", MAX.edit("total = -INFINITY", "total = 0.0"), ("all-negative",), ONE),
    "max of padding": Planted(
        "padding_read", MAX.edit("mix(vec4(-INFINITY), texel, real)", "texel"), ("a max takes in the padding", RAGGED)
    ),
    "sum of padding": Planted(
        "padding_read", SUM.edit("mix(vec4(0), texel, real)", "texel"), ("left dirty by an earlier kernel", RAGGED), ONE
    ),
    "sigmoid of padding": Planted(
        "padding_written",
        SIGMOID.edit("mix(vec4(0), y,", "mix(y, y,"),
        ("leaves 0.5 in the padding", "keep zero", RAGGED),
        ONE,
    ),
    "lanes of a mirror": Planted(
        "padding_written",
        MIRROR.edit("pos.yz)));", "pos.yz)).wzyx);"),
        ("values that belong in real lanes are put in the padding", "true width"),
        options={"packing": "width"},
    ),
    "sum in every lane": Planted("padding_written", SUM.edit("total, 0, 0, 0", "total"), ("goes to every lane",)),
    "buffer's tail filled": Planted(
        "padding_written",
        ADD.edit("  }\n", "  }\n  if (first == 0 && result_numel % 4 != 0) result[result_numel] = 1.0;\n"),
        ("numel % 4 != 0",),
    ),
    "last column left out": Planted("unwritten", DOUBLE.edit("result_limits)", "result_limits - ivec3(1, 0, 0))")),
    "one batch only": Planted(
        "unwritten", DOUBLE.edit(grid=lambda s: (s[3], s[2], (s[1] + 3) // 4)), ("fails when N > 1",), (2, 1, 1, 1)
    ),
    "three of four": Planted("unwritten", ADD.edit("first + 4", "first + 3")),
    "no guard": Planted("out_of_bounds", DOUBLE.edit(GUARD, ""), ("outside the grid", "At line 5"), ONE),
    "guard off by one": Planted("out_of_bounds", DOUBLE.edit("greaterThanEqual", "greaterThan")),
    "no guard in 2d": Planted("out_of_bounds", DOUBLE.edit(GUARD, ""), options={"storage": "texture2d"}),
    "mirror off by one": Planted(
        "out_of_bounds", MIRROR.edit("x - 1 -", "x -"), ("at (1, 0, 0), outside its extents (1, 1, 1)", "At line 2")
    ),
    "reads before a buffer": Planted("out_of_bounds", ADD.edit("b[i]", "b[i - 1]"), ("reads b[-1]", "At line 5")),
    "past shared memory": Planted("out_of_bounds", ROW_SUM.edit("other < 8", "other <= 8"), ("partial[8]",)),
    "past an accessor's tensor": Planted(
        "out_of_bounds",
        NEUTRAL.edit("x_load(at)", "x_load(at + ivec4(0, 0, 0, 1))"),
        ("At line 5",),
        options={"storage": "texture3d", "packing": "width"},
    ),
    "wild write": Planted(
        "out_of_bounds", ADD.edit("result[i]", "result[i + 400000000]"), ("writes result[4000000",), software_only=True
    ),
    "columns collide": Planted("race", DOUBLE.edit("result, pos,", "result, ivec3(pos.x / 2, pos.yz),"), ("W > 1",)),
    "ranges overlap": Planted("race", ADD.edit("first + 4", "first + 5"), ("(0, 0, 0) and (1, 0, 0) both write",)),
    "all invocations store": Planted("race", ROW_SUM.edit("if (me != 0) return;", "")),
    "no barrier": Planted("race", ROW_SUM.edit("barrier();", ""), ("shared partial", "no barrier()")),
    "loop never advances": Planted(
        "timeout", SUM.edit("t++", "t += 0"), ("At line 9",), ONE, {"timeout": 0.1}, software_only=True
    ),
    "empty endless loop": Planted(
        "timeout", DOUBLE.edit(GUARD, "while (true) {}"), ("At line 4",), ONE, {"timeout": 0.1}, software_only=True
    ),
    "endless outer loop": Planted(
        "timeout",
        SUM.edit("  for (", "  while (total < 1e38)\n  for ("),
        ("At line 9",),
        options={"timeout": 0.1},
        software_only=True,
    ),
}
