// Resizes an image by a separable filter of `taps` pixels along each axis.
// `filters` has two texels for each column of the result, then for each row: weights, and first source pixel.

struct Filter {
  ivec4 first;
  VALUE weights[4];
};

Filter filter_of(ivec4 entry) {
  Filter found;
  [[unroll]] for (int lane = 0; lane < 4; lane++) {
    VALUE weights = FROM_BITS(filters_texels[2 * entry[lane]]);
    [[unroll]] for (int tap = 0; tap < taps; tap++) found.weights[tap][lane] = weights[tap];
    found.first[lane] = filters_texels[2 * entry[lane] + 1].x;
  }
  return found;
}

// PyTorch filters uint8 in fixed point, and rounds after each axis.
vec4 settled(vec4 sum, int bits) { return sum; }
ivec4 settled(ivec4 sum, int bits) { return clamp((sum + (1 << bits - 1)) >> bits, 0, 255); }

void compute(ivec4 at) {
  Filter across = filter_of(lane_columns(at)), down = filter_of(result_sizes.x + lane_rows(at));
  VALUE sum = VALUE(0);
  [[unroll]] for (int j = 0; j < taps; j++) {
    VALUE line = VALUE(0);
    [[unroll]] for (int i = 0; i < taps; i++) {
      line += across.weights[i] * pixels(at, across.first + i, down.first + j);
    }
    sum += down.weights[j] * settled(line, weight_bits.x);
  }
  result_store(at, settled(sum, weight_bits.y));
}
