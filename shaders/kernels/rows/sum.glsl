// `value` is the sum.
#define NOTHING Tally(VALUE(0), vec4(0), ivec4(0))

Tally merged(Tally a, Tally b) { return Tally(a.value + b.value, vec4(0), ivec4(0)); }

Tally tally_of_batch() {
  Tally tally = NOTHING;
  EACH_HELD(k) tally.value += mix(VALUE(0), held[k], held_real[k]);
  return tally;
}
