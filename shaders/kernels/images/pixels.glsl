// Reads the image x for a kernel whose invocations each own a texel of the result, in any packing.

// The column and the row of each lane of the texel at `at`. Padding repeats the last one.
ivec4 lane_columns(ivec4 at) { return result_lanes == 0 ? min(at.x + LANE, result_sizes.x - 1) : at.xxxx; }
ivec4 lane_rows(ivec4 at) { return result_lanes == 1 ? min(at.y + LANE, result_sizes.y - 1) : at.yyyy; }

// For each lane, its channel at the nearest pixel inside x. Lanes along the channels share one pixel.
VALUE pixels(ivec4 at, ivec4 column, ivec4 row) {
  column = clamp(column, 0, x_sizes.x - 1);
  row = clamp(row, 0, x_sizes.y - 1);
  if (result_lanes == 2) return VALUE(x_load(ivec4(column.x, row.x, at.zw)));
  return VALUE(x_element(ivec4(column.x, row.x, at.zw)), x_element(ivec4(column.y, row.y, at.zw)),
               x_element(ivec4(column.z, row.z, at.zw)), x_element(ivec4(column.w, row.w, at.zw)));
}

bvec4 in_image(ivec4 column, ivec4 row) { return bvec4(within(column, x_sizes.x) & within(row, x_sizes.y)); }
