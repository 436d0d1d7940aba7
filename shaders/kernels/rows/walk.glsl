// Gives each invocation its share of a row: the texels of x that differ only along the reduced dims.
// A team of invocations works on a row, or on one part of it when there are too few rows to go round.
// VALUE is vec4 or ivec4, and TERM turns a texel of x into one.
#extension GL_EXT_control_flow_attributes : require

int row, part, member, team;
bool has_row;
ivec4 row_start, row_target;  // The row's first element in x, and its place in a reduced result.
int part_start, part_end;
VALUE pivot = VALUE(0);

// Takes the lowest digit off a number. `radix` is its base, then the base as a divisor.
int take_digit(inout int number, ivec4 radix) {
  int rest = divide(number, uvec2(radix.yz)), digit = number - rest * radix.x;
  number = rest;
  return digit;
}

// The index in x of the row's i-th texel in memory, and its position in the row in PyTorch's order.
ivec4 texel_at(int i, out int position) {
  ivec4 at = row_start;
  position = 0;
  [[unroll]] for (int d = 0; d < reduced_digits; d++) {
    int digit = d == reduced_digits - 1 ? i : take_digit(i, reduced_radix[d]);
    at += digit * reduced_step[d];
    position += digit * reduced_radix[d].w;
  }
  return at;
}
ivec4 texel_at(int i) {
  int position;
  return texel_at(i, position);
}

void take_share(int thread) {
  // Neighbouring invocations take 2^abreast_bits neighbouring rows, so that their loads coalesce.
  team = 1 << team_bits;
  member = (thread >> abreast_bits) & (team - 1);
  int row_in_group = (thread >> (abreast_bits + team_bits) << abreast_bits) + (thread & ((1 << abreast_bits) - 1));
  part = linear_workgroup();
  row = take_digit(part, groups_radix) * (int(gl_WorkGroupSize.x) >> team_bits) + row_in_group;
  has_row = row < row_count && part < part_count;
  part_start = part * part_length;
  part_end = has_row ? min(part_start + part_length, row_length) : 0;

  // Idle invocations stay for the barriers, and load from a row that exists.
  int number = min(row, row_count - 1);
  row_start = row_target = ivec4(0);
  for (int d = 0; d < kept_digits; d++) {
    int digit = take_digit(number, kept_radix[d]);
    row_start += digit * kept_step[d];
    row_target += digit * target_step[d];
  }

#ifdef PIVOTS
  // Subtracting one of the row's own elements is exact where the mean dwarfs the spread.
  // The smaller of two is unlikely to be an outlier.
  if (row_length > 0) {
    vec4 a = x_load(row_start), b = x_load(texel_at(row_length - 1));
    pivot = mix(b, a, lessThan(abs(a), abs(b)));
    pivot = mix(vec4(0), pivot, lessThan(abs(pivot), vec4(1e30)));
    if (lanes_reduced) pivot = pivot.xxxx;
  }
#endif
}

// The texels that an invocation has in hand. Loading several at once hides the wait for memory.
VALUE held[batch];
bvec4 held_real[batch];
ivec4 held_position[batch];

// Unrolled, so that the arrays are registers.
#define EACH_HELD(k) [[unroll]] for (int k = 0; k < batch; k++)

void load_batch(int first, int gap) {
  ivec4 at[batch];
  EACH_HELD(k) {
    int i = first + k * gap, position;
    at[k] = texel_at(min(i, row_length - 1), position);
    held_real[k] = i < part_end ? x_real(at[k]) : bvec4(false);
    held_position[k] = position + LANE * lane_position_step;
  }
  // No branch stands between two loads, or the second would wait for the first.
  if (x_lanes == x_packed && (batch == 1 || ALIGNED)) {
    EACH_HELD(k) held[k] = VALUE(TERM(batch == 1 ? x_texel(at[k]) : x_aligned(at[k], 0))) - pivot;
  } else {
    EACH_HELD(k) held[k] = VALUE(TERM(x_gather(at[k]))) - pivot;
  }
}

// What is known of some elements of a row, lane by lane. Each kind of reduction gives the fields its
// own meaning, and defines NOTHING, `merged` and `tally_of_batch`.
struct Tally {
  VALUE value;
  vec4 weight;  // Only with HAS_WEIGHT.
  ivec4 count;  // Only with HAS_COUNT.
};
