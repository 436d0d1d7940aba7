// Accessors for a buffer. NAME is its scalars. NAME_pairs, NAME_texels and NAME_chunks are the same memory
// in twos, in fours and in 16 bytes.

const int NAME_packed = LANE_AXIS;

int NAME_offset(ivec4 at) {
  ivec4 far = at * NAME_steps;
  far[NAME_packed] = at[NAME_packed];
  return far.x + far.y + far.z + far.w;
}

SCALAR NAME_scalar(int offset) { return SCALAR(WIDE_SCALAR(NAME[offset])); }

SCALAR NAME_element(ivec4 at) { return NAME_scalar(NAME_offset(at)); }

VEC NAME_scalars(ivec4 offset) {
  return VEC(NAME_scalar(offset.x), NAME_scalar(offset.y), NAME_scalar(offset.z), NAME_scalar(offset.w));
}

VEC NAME_four(int texel) { return VEC(WIDE_VEC(NAME_texels[texel])); }

// Four neighbours that a whole subgroup reads. `offset` must be inside even where no invocation is active.
VEC NAME_common(int offset) {
  return VEC(WIDE_SCALAR(NAME_unchecked[offset]), WIDE_SCALAR(NAME_unchecked[offset + 1]),
             WIDE_SCALAR(NAME_unchecked[offset + 2]), WIDE_SCALAR(NAME_unchecked[offset + 3]));
}

// The texel `further` on from `at`, for a kernel that knows the lane axis to be a multiple of 4 long.
VEC NAME_aligned(ivec4 at, int further) { return NAME_four((NAME_offset(at) >> 2) + further); }

// The same for eight float16 as they are stored, where it is a multiple of 8 long.
uvec4 NAME_aligned_halves(ivec4 at, int further) { return NAME_chunks[(NAME_offset(at) >> 3) + further]; }

// Four neighbours in memory. Those past the end of the row belong to the next one.
VEC NAME_texel(ivec4 at) {
  int offset = NAME_offset(at);
  if ((offset & 3) == 0) return NAME_four(offset >> 2);
  return NAME_scalars(min(offset + LANE, NAME_numel - 1));
}

// Four elements whose indices differ only along the packed axis, where they are `along`.
VEC NAME_picked(ivec4 at, ivec4 along) {
  at[NAME_packed] = 0;
  return NAME_scalars(NAME_offset(at) + along);
}

void NAME_set(int offset, SCALAR element) { NAME[offset] = STORED_SCALAR(WIDE_SCALAR(element)); }

// Writes those of the four elements that exist. Whoever writes the first element also clears the tail.
void NAME_write(ivec4 at, VEC texel) {
  int offset = NAME_offset(at), stride = NAME_steps[NAME_lanes];
  bvec4 real = NAME_real(at);
  bool is_whole = NAME_lanes == NAME_packed && real.w;
  if (is_whole && (offset & 3) == 0) {
    NAME_texels[offset >> 2] = STORED_VEC(WIDE_VEC(texel));
  } else if (is_whole && NAME_sizes[NAME_packed] > 32) {
    // Fewer stores are faster, as long as a subgroup stays in few rows and so takes one path.
    bool is_odd = (offset & 1) != 0;
    NAME_pairs[(offset + 1) >> 1] = STORED_PAIR(WIDE_VEC(is_odd ? texel.yzwx : texel).xy);
    if (is_odd) {
      NAME_set(offset, texel.x);
      NAME_set(offset + 3, texel.w);
    } else {
      NAME_pairs[(offset >> 1) + 1] = STORED_PAIR(WIDE_VEC(texel).zw);
    }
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

bool NAME_has_four(int texel) { return texel < (NAME_numel + 3) >> 2; }

// The index of the element at an offset.
ivec4 NAME_index_at(int offset) {
  ivec4 at;
  at[NAME_packed] = next_digit(offset, NAME_sizes[NAME_packed], NAME_by_row);
  OUTER_DIGITS
  at.w = offset;
  return at;
}

// The four elements that go with four neighbours in the result, a buffer in the same order.
VEC NAME_beside(int texel) {
  if (NAME_numel == result_numel) return NAME_four(texel);
  if ((result_sizes[NAME_packed] & 3) == 0) {
    ivec4 at = min(result_index_at(4 * texel), NAME_sizes - 1);
    return NAME_sizes[NAME_packed] == 1 ? VEC(NAME_element(at)) : NAME_aligned(at, 0);
  }
  ivec4 offset = min(4 * texel + LANE, result_numel - 1), last = NAME_sizes - 1;
  return VEC(NAME_element(min(result_index_at(offset.x), last)), NAME_element(min(result_index_at(offset.y), last)),
             NAME_element(min(result_index_at(offset.z), last)), NAME_element(min(result_index_at(offset.w), last)));
}

// Writes four neighbours in memory, with zero for those past the end.
void NAME_write_four(int texel, VEC four) {
  NAME_texels[texel] = STORED_VEC(WIDE_VEC(mix(VEC(0), four, lessThan(LANE, ivec4(NAME_numel - 4 * texel)))));
}

// The four elements that this invocation owns; false if it is idle.
bool NAME_locate(out ivec4 at) {
  at = NAME_index(ivec3(linear_invocation(), 0, 0));
  return at.w < NAME_sizes.w;
}
