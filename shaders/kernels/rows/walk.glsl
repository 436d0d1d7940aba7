// Gives each invocation its share of a row: the texels of x that differ only along the reduced dims.
// A team of invocations works on a row, or on one part of it when there are too few rows to go round.
// A row is counted in batches: texels that are evenly spaced along one axis, and are loaded at once.
// VALUE is vec4 or ivec4, and TERM turns a texel of x into one.
#extension GL_EXT_control_flow_attributes : require

int row, part, member, team;
bool has_row;
ivec4 row_start, row_target;  // The row's first element in x, and its place in a reduced result.
int part_start, part_end;

// Takes the lowest digit off a number. `radix` is its base, then the base as a divisor.
int take_digit(inout int number, ivec4 radix) {
  int rest = divide(number, uvec2(radix.yz)), digit = number - rest * radix.x;
  number = rest;
  return digit;
}

ivec4 along(int axis, int length) { return mix(ivec4(0), ivec4(length), equal(LANE, ivec4(axis))); }

int axis_of(int d) { return digit_axes >> 2 * d & 3; }

// Moves `at` and `target` by a number that is written in `count` of the digits, and tells how far the
// batched one went. Their axes are compiled in, so a coordinate that none of them moves costs nothing.
int move(int number, const int first, const int count, inout ivec4 at, inout ivec4 target) {
  int batched = 0;
  [[unroll]] for (int d = first; d < first + count; d++) {
    int digit = d == first + count - 1 ? number : take_digit(number, digits[d]);
    at += along(axis_of(d), digit * digits[d].w);
    target += digit * digit_targets[d];
    if (d == batched_digit) batched = digit * digits[d].w;
  }
  return batched;
}

// A texture is walked in strips, the last of which may overhang it. Brings `at` back if it does.
bool overhangs(inout ivec4 at) {
  bvec4 outside = mix(bvec4(false), greaterThanEqual(at, max(x_sizes, 1)), equal(LANE, ivec4(strip_axis)));
  at = mix(at, ivec4(0), outside);
  return any(outside);
}

void take_share(int thread) {
  // Neighbouring invocations take 2^abreast_bits neighbouring rows, so that their loads coalesce.
  team = 1 << team_bits;
  member = (thread >> abreast_bits) & (team - 1);
  int row_in_group = (thread >> (abreast_bits + team_bits) << abreast_bits) + (thread & ((1 << abreast_bits) - 1));
  part = linear_workgroup();
  row = take_digit(part, groups_radix) * (int(gl_WorkGroupSize.x) >> team_bits) + row_in_group;

  // Idle invocations stay for the barriers, and load from a row that exists.
  row_start = row_target = ivec4(0);
  move(min(row, row_count - 1), 0, kept_digits, row_start, row_target);
  has_row = !overhangs(row_start) && row < row_count && part < part_count;
  part_start = part * part_length;
  part_end = has_row ? min(part_start + part_length, row_length) : 0;
}

// The batch that an invocation has in hand: its number, where it starts in x and in PyTorch's order of the
// row, and how far it may go along its axis.
VALUE held[batch];
int held_number, held_position, held_room;
ivec4 held_start;

// Unrolled, so that the array is registers.
#define EACH_HELD(k) [[unroll]] for (int k = 0; k < batch; k++)

bool exists(int k) { return k * batch_step < held_room; }

ivec4 held_at(int k) { return held_start + along(axis_of(batched_digit), k * batch_step); }

void load_batch(int number) {
  const int axis = axis_of(batched_digit);
  ivec4 position = ivec4(0);
  held_number = number;
  held_start = row_start;
  held_room = batched_length - move(min(number, row_length - 1), kept_digits, reduced_digits, held_start, position);
  held_room = !overhangs(held_start) && number < part_end ? min(held_room, x_sizes[axis] - held_start[axis]) : 0;
  held_position = position.x;
  if (row_length == 0) return;

  ivec4 at[batch];
  EACH_HELD(k) at[k] = exists(k) ? held_at(k) : held_start;
  // No branch stands between two loads, or the second would wait for the first.
  if (x_lanes == x_packed && (batch == 1 || ALIGNED)) {
    EACH_HELD(k) held[k] = VALUE(TERM(batch == 1 ? x_texel(at[k]) : x_aligned(at[k], 0)));
  } else {
    EACH_HELD(k) held[k] = VALUE(TERM(x_gather(at[k])));
  }
}

// Replaces what is held from beyond the row's end, and counts the row's own elements. Where each lane has a
// row of its own, lanes that are padding do no harm: they are never stored.
int pad_batch(VALUE padding) {
  const int lanes = lanes_reduced ? 4 : 1;
  if (exists(batch - 1) && (!lanes_reduced || x_real(held_at(batch - 1)).w)) return lanes * batch;
  int count = 0;
  EACH_HELD(k) {
    int real = !exists(k) ? 0 : lanes_reduced ? min(x_sizes[x_lanes] - held_at(k)[x_lanes], 4) : 1;
    held[k] = mix(padding, held[k], lessThan(LANE * int(lanes_reduced), ivec4(real)));
    count += real;
  }
  return count;
}

// What is known of some elements of a row, or of four rows if the lanes are not reduced. Each kind of
// reduction gives the fields its own meaning, and defines NOTHING, `merged` and `tally_of_batch`.
struct Tally {
  VALUE value;
  vec4 weight;  // Only with HAS_WEIGHT.
  ivec4 count;  // Only with HAS_COUNT.
};

Tally merged(Tally a, Tally b);

Tally lane_of(Tally tally, int lane) {
  return Tally(VALUE(tally.value[lane]), vec4(tally.weight[lane]), ivec4(tally.count[lane]));
}

// Where a texel's lanes belong to one row, each gets what all four make.
Tally across_lanes(Tally tally) {
  if (!lanes_reduced) return tally;
  return merged(merged(lane_of(tally, 0), lane_of(tally, 1)), merged(lane_of(tally, 2), lane_of(tally, 3)));
}

#define LANES_SUM(v) (lanes_reduced ? ((v.x + v.y) + (v.z + v.w)).xxxx : v)
#define LANES_BEST(best, v) (lanes_reduced ? best(best(v.x, v.y), best(v.z, v.w)).xxxx : v)
