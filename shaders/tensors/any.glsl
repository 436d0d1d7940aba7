// Accessors for a tensor in any layout. NAME is the tensor's name; VEC and SCALAR are vec4 and float
// for floats, else ivec4 and int. `at` is an index as (w, h, c, n).

// Which of the four elements from `at` exist.
bvec4 NAME_real(ivec4 at) { return lessThan(at[NAME_lanes] + LANE, ivec4(NAME_sizes[NAME_lanes])); }

VEC NAME_gather(ivec4 at) {
  ivec4 stride = ivec4(equal(LANE, ivec4(NAME_lanes))), last = NAME_sizes - 1;
  return VEC(NAME_element(at), NAME_element(min(at + stride, last)),
             NAME_element(min(at + 2 * stride, last)), NAME_element(min(at + 3 * stride, last)));
}

// Four elements from `at`, with zero for those past the end.
VEC NAME_load(ivec4 at) {
  return mix(VEC(0), NAME_lanes == NAME_packed ? NAME_texel(at) : NAME_gather(at), NAME_real(at));
}

// The texel at an index of a larger tensor: an axis of size 1 repeats.
VEC NAME_broadcast(ivec4 at) {
  VEC texel = NAME_texel(min(at, NAME_sizes - 1));
  return NAME_sizes[NAME_packed] == 1 ? texel.xxxx : texel;
}

// The index of the first element in the texel at a position of the grid.
ivec4 NAME_index(ivec3 pos) {
  ivec4 at;
  UNSTACK
  at[NAME_packed] *= 4;
  return at;
}
