// Samples an image where `grid` says. Its last axis holds (x, y), from -1 to 1 over the image.
// An invocation works out its taps once, for channels that are `strip` apart.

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

// Keys's cubic filter with a = -0.75, for the pixel `tap` - 1 places after the one that `t` is past.
vec4 cubic_weight(vec4 t, int tap) {
  vec4 d = abs(t + float(1 - tap));
  return tap == 1 || tap == 2 ? (1.25 * d - 2.25) * d * d + 1.0 : ((-0.75 * d + 3.75) * d - 6.0) * d + 3.0;
}

const int TAPS = interpolation_mode == NEAREST ? 1 : interpolation_mode == BILINEAR ? 2 : 4;

// Along one axis. The places may be far outside.
struct Taps {
  ivec4 places[4];
  vec4 weights[4];
};

Taps taps_along(ivec4 at, int axis) {
  vec4 exact = coordinates(at, axis);
  if (interpolation_mode != BICUBIC) exact = padded(exact, axis);
  vec4 whole = interpolation_mode == NEAREST ? roundEven(exact) : floor(exact), past = exact - whole;
  Taps found;
  [[unroll]] for (int tap = 0; tap < TAPS; tap++) {
    if (interpolation_mode == BICUBIC) {
      found.places[tap] = truncate_to_int(padded(whole + float(tap - 1), axis));
      found.weights[tap] = cubic_weight(past, tap);
    } else {
      found.places[tap] = truncate_to_int(whole + float(tap));
      found.weights[tap] = interpolation_mode == NEAREST ? vec4(1) : tap == 0 ? 1.0 - past : past;
    }
  }
  return found;
}

void compute(ivec4 at) {
  Taps across = taps_along(at, 0), down = taps_along(at, 1);
  [[dont_unroll]] for (; at.z < result_sizes.z; at.z += strip) {
    vec4 answer = vec4(0);
    [[unroll]] for (int j = 0; j < TAPS; j++) {
      vec4 line = vec4(0);
      [[unroll]] for (int i = 0; i < TAPS; i++) {
        ivec4 column = across.places[i], row = down.places[j];
        vec4 found = pixels(at, column, row);
        if (padding_mode == ZEROS || TAPS == 2) found = mix(vec4(0), found, in_image(column, row));
        line += across.weights[i] * found;
      }
      answer += down.weights[j] * line;
    }
    result_store(at, answer);
  }
}
