// `value` is the highest `rank_of` an element, and `count` the first position that has it.
#define HAS_COUNT
#define NOTHING Tally(ivec4(0x80000000u), vec4(0), ivec4(0x7fffffff))

Tally merged(Tally a, Tally b) {
  ivec4 first = mix(a.count, b.count, greaterThan(b.value, a.value));
  return Tally(max(a.value, b.value), vec4(0), mix(first, min(a.count, b.count), equal(a.value, b.value)));
}

// Padding has the lowest rank. It can tie only if all elements do, and then position 0 wins.
Tally tally_of_batch() {
  pad_batch(NOTHING.value);
  ivec4 highest = held[0], first = ivec4(0);
  EACH_HELD(k) highest = max(highest, held[k]);
  EACH_HELD(k) first = mix(first, ivec4(batch - 1 - k), equal(held[batch - 1 - k], highest));
  first = held_position + first * batch_position_step + LANE * lane_position_step;
  return across_lanes(Tally(highest, vec4(0), first));
}
