// `value` is the highest `rank_of` an element, and `count` the first position that has it.
#define HAS_COUNT
#define NOTHING Tally(ivec4(0x80000000u), vec4(0), ivec4(0x7fffffff))

Tally merged(Tally a, Tally b) {
  ivec4 first = mix(a.count, b.count, greaterThan(b.value, a.value));
  return Tally(max(a.value, b.value), vec4(0), mix(first, min(a.count, b.count), equal(a.value, b.value)));
}

Tally tally_of_batch() {
  Tally tally = NOTHING;
  EACH_HELD(k) {
    ivec4 rank = mix(NOTHING.value, held[k], held_real[k]);
    tally = merged(tally, Tally(rank, vec4(0), mix(NOTHING.count, held_position[k], held_real[k])));
  }
  return tally;
}
