// Where a convolution's window lies. A tap is one position in the window.

const int TAPS = WINDOW_W * WINDOW_H;

// Moves from a pixel of the result to the pixel of `a` under a tap. False if that is in the padding,
// where `at` then is the nearest real pixel.
bool move_to_tap(inout ivec4 at, int tap) {
  ivec2 stride = ivec2(STRIDE_W, STRIDE_H);
  ivec2 reach = ivec2(tap % WINDOW_W, tap / WINDOW_W) * ivec2(DILATION_W, DILATION_H);
  ivec2 pixel = at.xy * stride + reach - padding;
  bool exists = true;
  if (TRANSPOSED) {
    ivec2 spread = at.xy + padding - reach;
    pixel = max(spread, 0) / stride;
    exists = pixel * stride == spread;
  }
  at.xy = clamp(pixel, ivec2(0), a_sizes.xy - 1);
  return exists && at.xy == pixel;
}
