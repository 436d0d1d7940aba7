// `value` is the largest or the smallest element, whichever BEST picks. A NaN beats every number.
#define NOTHING Tally(VALUE(WORST), vec4(0), ivec4(0))

Tally merged(Tally a, Tally b) { return Tally(BEST(a.value, b.value), vec4(0), ivec4(0)); }

Tally tally_of_batch() {
  Tally tally = NOTHING;
  EACH_HELD(k) tally.value = BEST(tally.value, mix(VALUE(WORST), held[k], held_real[k]));
  return tally;
}
