// `value` is the largest or the smallest element, whichever BEST picks. A NaN beats every number.
#define NOTHING Tally(VALUE(WORST), vec4(0), ivec4(0))

Tally merged(Tally a, Tally b) { return Tally(BEST(a.value, b.value), vec4(0), ivec4(0)); }

Tally tally_of_batch() {
  pad_batch(VALUE(WORST));
  Tally tally = NOTHING;
  EACH_HELD(k) tally.value = k == 0 ? held[0] : BEST(tally.value, held[k]);
  return across_lanes(tally);
}
