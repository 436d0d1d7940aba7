// The main of a kernel that reads the image x, and whose invocations each own a texel of the result, or a strip.
// The kernel defines `compute`. VALUE is vec4 or ivec4.
#extension GL_EXT_control_flow_attributes : require

void compute(ivec4 at);

bool reads_aligned = false;

#ifdef STRIP_ORDER
// The first texel of this invocation's strip. Strips are numbered in the order of the result's memory.
bool locate(out ivec4 at) {
  int number = linear_invocation();
  at[STRIP_ORDER.x] = next_digit(number, strip_counts.x, by_strips_x);
  at[STRIP_ORDER.y] = next_digit(number, strip_counts.y, by_strips_y);
  at[STRIP_ORDER.z] = next_digit(number, strip_counts.z, by_strips_z);
  at.w = number;
  at *= strip_spacing;
  return at.w < result_sizes.w;
}
#else
bool locate(out ivec4 at) { return result_locate(at); }
#endif

void main() {
  ivec4 at;
  if (!locate(at)) return;
  // Asking once leaves no branch between two loads, where the second would wait for the first.
  if (result_lanes == 2 && x_packed == 2 && ALIGNED) {
    reads_aligned = true;
    compute(at);
  } else {
    compute(at);
  }
}

// The column and the row of each lane of the texel at `at`. Padding repeats the last one.
ivec4 lane_columns(ivec4 at) { return result_lanes == 0 ? min(at.x + LANE, result_sizes.x - 1) : at.xxxx; }
ivec4 lane_rows(ivec4 at) { return result_lanes == 1 ? min(at.y + LANE, result_sizes.y - 1) : at.yyyy; }

// For each lane, its channel at the nearest pixel inside x. Lanes along the channels share one pixel.
VALUE pixels(ivec4 at, ivec4 column, ivec4 row) {
  column = clamp(column, 0, x_sizes.x - 1);
  row = clamp(row, 0, x_sizes.y - 1);
  ivec4 first = ivec4(column.x, row.x, at.zw);
  if (result_lanes == 2) return reads_aligned ? x_aligned(first, 0) : x_load(first);
  return VALUE(x_element(first), x_element(ivec4(column.y, row.y, at.zw)),
               x_element(ivec4(column.z, row.z, at.zw)), x_element(ivec4(column.w, row.w, at.zw)));
}

bvec4 in_image(ivec4 column, ivec4 row) { return bvec4(within(column, x_sizes.x) & within(row, x_sizes.y)); }
