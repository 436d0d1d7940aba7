// Samples an image where `grid` says. Its last axis holds (x, y), from -1 to 1 over the image.

const int BILINEAR = 0, NEAREST = 1, BICUBIC = 2;
const int ZEROS = 0, BORDER = 1, REFLECTION = 2;

// Where each lane samples along one axis, in pixels.
vec4 coordinates(ivec4 at, int axis) {
  ivec4 column = lane_columns(at), row = lane_rows(at);
  vec4 given;
  [[unroll]] for (int lane = 0; lane < 4; lane++) {
    given[lane] = grid_element(ivec4(axis, column[lane], row[lane], at.w));
  }
  float edge = align_corners ? 0.0 : -0.5;
  precise vec4 scaled = fma(given + 1.0, vec4(0.5 * float(x_sizes[axis] - 1) - edge), vec4(edge));
  return scaled;
}

// Brings coordinates inside the image, unless the outside is zeros. As in PyTorch, NaN becomes 0.
vec4 padded(vec4 at, int axis) {
  if (padding_mode == ZEROS) return at;
  float last = float(x_sizes[axis] - 1);
  if (padding_mode == REFLECTION) {
    float edge = align_corners ? 0.0 : -0.5, period = 2.0 * (last - 2.0 * edge);
    precise vec4 away = abs(at - edge), left = away - trunc(away / period) * period;
    at = min(abs(left), period - left) + edge;
  }
  return mix(vec4(0), min(at, last), greaterThan(at, vec4(0)));
}

// The pixels at whole coordinates, which may be far outside or NaN.
vec4 sampled(ivec4 at, vec4 x, vec4 y) {
  ivec4 column = truncate_to_int(x), row = truncate_to_int(y);
  return mix(vec4(0), pixels(at, column, row), in_image(column, row));
}

// Keys's cubic filter with a = -0.75, for the pixel `tap` - 1 places after the one that `t` is past.
vec4 cubic_weight(vec4 t, int tap) {
  vec4 d = abs(t + float(1 - tap));
  return tap == 1 || tap == 2 ? (1.25 * d - 2.25) * d * d + 1.0 : ((-0.75 * d + 3.75) * d - 6.0) * d + 3.0;
}

void compute(ivec4 at) {
  vec4 x = coordinates(at, 0), y = coordinates(at, 1), answer = vec4(0);
  if (interpolation_mode != BICUBIC) {
    x = padded(x, 0);
    y = padded(y, 1);
  }
  vec4 left = floor(x), top = floor(y);
  if (interpolation_mode == NEAREST) {
    answer = sampled(at, roundEven(x), roundEven(y));
  } else if (interpolation_mode == BILINEAR) {
    [[unroll]] for (int tap = 0; tap < 4; tap++) {
      vec4 weight = (tap % 2 == 0 ? 1.0 - (x - left) : x - left) * (tap < 2 ? 1.0 - (y - top) : y - top);
      answer += weight * sampled(at, left + float(tap % 2), top + float(tap / 2));
    }
  } else {
    [[unroll]] for (int j = 0; j < 4; j++) {
      vec4 line = vec4(0), row = padded(top + float(j - 1), 1);
      [[unroll]] for (int i = 0; i < 4; i++) {
        line += cubic_weight(x - left, i) * sampled(at, padded(left + float(i - 1), 0), row);
      }
      answer += cubic_weight(y - top, j) * line;
    }
  }
  result_store(at, answer);
}
