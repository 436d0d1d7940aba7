// Multiplies and adds as fast as the device can: CHAINS sums that wait neither for each other nor for memory.
#extension GL_EXT_control_flow_attributes : require

void main() {
  ivec4 at;
  if (!result_locate(at)) return;
  vec4 sums[CHAINS];
  [[unroll]] for (int i = 0; i < CHAINS; i++) sums[i] = vec4(at.x + 4 * i) + vec4(0, 1, 2, 3);
  [[dont_unroll]] for (int done = 0; done < steps; done++) {
    [[unroll]] for (int i = 0; i < CHAINS * UNROLLED; i++) {
      sums[i % CHAINS] = fma(sums[i % CHAINS], vec4(gain), vec4(gain));
    }
  }
  vec4 total = vec4(0);
  [[unroll]] for (int i = 0; i < CHAINS; i++) total += sums[i];
  result_store(at, total);
}
