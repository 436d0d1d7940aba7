// Resizes an image by a separable filter of `taps` pixels along each axis.
// `filters` has two texels for each column of the result, then for each row: weights, and first source pixel.
// An invocation goes down `strip` rows of the result, and filters each source row that they need once.

// PyTorch filters uint8 in fixed point, and rounds after each axis.
vec4 settled(vec4 sum, int bits) { return sum; }
ivec4 settled(ivec4 sum, int bits) { return clamp((sum + (1 << bits - 1)) >> bits, 0, 255); }

ivec4 first_columns;
VALUE column_weights[4];

// Where the lanes run down, all four hold the same.
VALUE filtered_row(ivec4 at, int row) {
  VALUE line = VALUE(0);
  [[unroll]] for (int i = 0; i < taps; i++) line += column_weights[i] * pixels(at, first_columns + i, ivec4(row));
  return settled(line, weight_bits.x);
}

void compute(ivec4 at) {
  ivec4 columns = lane_columns(at);
  [[unroll]] for (int lane = 0; lane < 4; lane++) {
    VALUE weights = FROM_BITS(filters_texels[2 * columns[lane]]);
    [[unroll]] for (int i = 0; i < taps; i++) column_weights[i][lane] = weights[i];
    first_columns[lane] = filters_texels[2 * columns[lane] + 1].x;
  }
  VALUE lines[4], texel = VALUE(0);
  int top = -2 * taps, end = min(at.y + strip, result_sizes.y);
  [[dont_unroll]] for (int y = at.y; y < end; y++) {
    VALUE weights = FROM_BITS(filters_texels[2 * (result_sizes.x + y)]), sum = VALUE(0);
    int first = filters_texels[2 * (result_sizes.x + y) + 1].x;
    if (first - top >= taps) {
      top = first;
      [[unroll]] for (int j = 0; j < taps; j++) lines[j] = filtered_row(at, top + j);
    }
    [[dont_unroll]] for (; top < first; top++) {
      [[unroll]] for (int j = 1; j < taps; j++) lines[j - 1] = lines[j];
      lines[taps - 1] = filtered_row(at, top + taps);
    }
    [[unroll]] for (int j = 0; j < taps; j++) sum += weights[j] * lines[j];
    sum = settled(sum, weight_bits.y);
    if (result_lanes != 1) {
      result_store(ivec4(at.x, y, at.zw), sum);
    } else {
      texel = mix(texel, sum.xxxx, equal(LANE, ivec4(y & 3)));
      if ((y & 3) == 3 || y == end - 1) result_store(ivec4(at.x, y & ~3, at.zw), texel);
    }
  }
}
