// The average or the maximum of a window, or where that maximum is.
// A window too large for one invocation is cut into parts, which lie along N of the result.

// The pixels of a window along one axis, for each lane.
struct Span {
  ivec4 start, end;
};

#ifdef ADAPTIVE
// i * size / count, rounded down or up. The product may wrap, but what a rough quotient leaves does not.
ivec4 boundary(ivec4 i, int size, int count, int round_up) {
  ivec4 rough = ivec4(vec4(i) * (float(size) / float(count) * 0.999999));
  return rough + (i * size - rough * count + round_up * (count - 1)) / count;
}

Span span_of(ivec4 i, int axis) {
  int size = x_sizes[axis], count = result_sizes[axis];
  return Span(boundary(i, size, count, 0), boundary(i + 1, size, count, 1));
}
#else
Span span_of(ivec4 i, int axis) {
  ivec4 start = i * window_stride[axis] - window_padding[axis];
  return Span(start, start + window_size[axis] * window_dilation[axis]);
}
#endif

// How many of a span's pixels an average counts, where `margin` pixels of padding count too.
vec4 counted(Span span, int axis, int margin) {
  return vec4(min(span.end, x_sizes[axis] + margin) - max(span.start, -margin));
}

void compute(ivec4 target) {
  ivec4 at = target;
  int first = 0, end = known_taps > 0 ? known_taps : window_size.x * window_size.y;
  if (in_parts) {
    at.w = target.w % x_sizes.w;
    first = target.w / x_sizes.w * part_taps;
    end = min(first + part_taps, end);
  }
  // Known steps show the compiler which pixels the lanes' windows share, so it loads them once.
  Span across = span_of(known_taps > 0 && result_lanes == 0 ? at.x + LANE : lane_columns(at), 0);
  Span down = span_of(lane_rows(at), 1);

  VALUE answer = VALUE(START);
  ivec4 position = ivec4(-1);
  UNROLL for (int tap = first; tap < end; tap++) {
    int tap_row = known_taps > 0 ? tap / known_width : divide(tap, by_window_width);
    ivec4 column = across.start + (tap - tap_row * window_size.x) * window_dilation.x;
    if (known_taps > 0) {
      column = across.start.x + (LANE * (result_lanes == 0 ? known_stride : 0) + tap % known_width * known_dilation);
    }
    ivec4 row = down.start + tap_row * window_dilation.y;
    bvec4 real = in_image(column, row);
#ifdef ADAPTIVE
    real = bvec4(ivec4(real) & ivec4(lessThan(column, across.end)) & ivec4(lessThan(row, down.end)));
#endif
    VALUE pixel = pixels(at, column, row);
    if (!repeats_edge) pixel = mix(VALUE(START), pixel, real);
#if defined(AVERAGE)
    answer += pixel;
#elif defined(POSITION)
    // As in PyTorch: the first of equal pixels, but the last NaN.
    ivec4 wins = ivec4(greaterThan(pixel, answer)) | ivec4(isnan(vec4(pixel))) | ivec4(lessThan(position, ivec4(0)));
    position = mix(position, row * x_sizes.x + column, bvec4(wins & ivec4(real)));
    answer = maximum(answer, pixel);
#else
    answer = maximum(answer, pixel);
#endif
  }

#if defined(AVERAGE)
  vec4 count = counted(across, 0, counted_padding.x) * counted(down, 1, counted_padding.y);
  result_store(target, answer / (divisor == 0.0 ? count : vec4(divisor)));
#elif defined(POSITION)
  result_store(target, position);
#else
  result_store(target, answer);
#endif
}
