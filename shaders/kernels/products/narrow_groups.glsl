// A convolution whose groups are too narrow for a matrix product, such as a depthwise one.
// An invocation makes four channels of PIXELS neighbouring pixels, which share their weights.
#extension GL_EXT_control_flow_attributes : require

// One input channel from the group of each of the result's four channels from `at.z`.
VEC inputs_for(ivec4 at, int member) {
  if (DEPTHWISE) return a_aligned(at, 0);
  ivec4 channel = divide(min(at.z + LANE, result_sizes.z - 1), by_group_outputs) * GROUP_INPUTS + member;
  return VEC(a_element(ivec4(at.xy, channel.x, at.w)), a_element(ivec4(at.xy, channel.y, at.w)),
             a_element(ivec4(at.xy, channel.z, at.w)), a_element(ivec4(at.xy, channel.w, at.w)));
}

void main() {
  ivec4 first = ivec4(0, 0, 0, linear_invocation());
  int quad = next_digit(first.w, quads, by_quads);
  first.z = 4 * quad;
  first.x = PIXELS * next_digit(first.w, runs, by_runs);
  first.y = next_digit(first.w, result_sizes.y, by_size_h);
  if (first.w >= result_sizes.w) return;

  VEC sums[PIXELS];
  [[unroll]] for (int p = 0; p < PIXELS; p++) sums[p] = VEC(0);
  for (int member = 0; member < GROUP_INPUTS; member++) {
    for (int y = 0; y < WINDOW_H; y++) {
      for (int x = 0; x < WINDOW_W; x++) {
        int tap = y * WINDOW_W + x;
        VEC weights = b_four((member * TAPS + tap) * quads + quad);
        [[unroll]] for (int p = 0; p < PIXELS; p++) {
          ivec4 at = first + ivec4(p, 0, 0, 0);
          bool inside = move_to_tap(at, tap);
          sums[p] += mix(VEC(0), inputs_for(at, member), bvec4(inside)) * weights;
        }
      }
    }
  }
  [[unroll]] for (int p = 0; p < PIXELS; p++) {
    if (first.x + p < result_sizes.x) result_store(first + ivec4(p, 0, 0, 0), sums[p]);
  }
}
