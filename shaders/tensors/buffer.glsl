// Accessors for a buffer. NAME is its scalars, and NAME_texels the same memory in fours.

const int NAME_packed = LANE_AXIS;

int NAME_offset(ivec4 at) {
  at *= NAME_steps;
  return at.x + at.y + at.z + at.w;
}

SCALAR NAME_scalar(int offset) { return SCALAR(WIDE_SCALAR(NAME[offset])); }

SCALAR NAME_element(ivec4 at) { return NAME_scalar(NAME_offset(at)); }

VEC NAME_scalars(ivec4 offset) {
  return VEC(NAME_scalar(offset.x), NAME_scalar(offset.y), NAME_scalar(offset.z), NAME_scalar(offset.w));
}

VEC NAME_four(int texel) { return VEC(WIDE_VEC(NAME_texels[texel])); }

// The texel `further` on from `at`, for a kernel that knows the lane axis to be a multiple of 4 long.
VEC NAME_aligned(ivec4 at, int further) { return NAME_four((NAME_offset(at) >> 2) + further); }

// Four neighbours in memory. Those past the end of the row belong to the next one.
VEC NAME_texel(ivec4 at) {
  int offset = NAME_offset(at);
  if ((offset & 3) == 0) return NAME_four(offset >> 2);
  return NAME_scalars(min(offset + LANE, NAME_numel - 1));
}

void NAME_set(int offset, SCALAR element) { NAME[offset] = STORED_SCALAR(WIDE_SCALAR(element)); }

// Writes those of the four elements that exist. Whoever writes the first element also clears the tail.
void NAME_write(ivec4 at, VEC texel) {
  int offset = NAME_offset(at), stride = NAME_steps[NAME_lanes];
  bvec4 real = NAME_real(at);
  if (NAME_lanes == NAME_packed && (offset & 3) == 0 && real.w) {
    NAME_texels[offset >> 2] = STORED_VEC(WIDE_VEC(texel));
  } else {
    NAME_set(offset, texel.x);
    if (real.y) NAME_set(offset + stride, texel.y);
    if (real.z) NAME_set(offset + 2 * stride, texel.z);
    if (real.w) NAME_set(offset + 3 * stride, texel.w);
  }
  if (offset == 0) {
    for (int tail = NAME_numel; (tail & 3) != 0; tail++) NAME_set(tail, SCALAR(0));
  }
}

// The four elements that this invocation owns; false if it is idle.
bool NAME_locate(out ivec4 at) {
  at = NAME_index(ivec3(linear_invocation(), 0, 0));
  return at.w < NAME_sizes.w;
}
