// `value` is the sum and `weight` what rounding took from it: together, about 48 bits. A running sum
// may come back near zero, where the errors of its larger values would show.
#define HAS_WEIGHT
#define NOTHING Tally(vec4(0), vec4(0), ivec4(0))

// Knuth's two-sum. Once `value` is not finite, `weight` is NaN.
Tally merged(Tally a, Tally b) {
  precise vec4 sum = a.value + b.value, from_b = sum - a.value;
  precise vec4 lost = ((a.value - (sum - from_b)) + (b.value - from_b)) + (a.weight + b.weight);
  return Tally(sum, lost, ivec4(0));
}

// Adding a negative zero changes nothing, so the compiler drops it.
Tally tally_of(VALUE texel) { return Tally(texel, vec4(-0.0), ivec4(0)); }

// Moves as much as fits back into `value`.
Tally settled(Tally tally) {
  precise vec4 lost = mix(tally.weight, vec4(0), isnan(tally.weight));
  precise vec4 value = tally.value + lost, rest = lost - (value - tally.value);
  return Tally(value, rest, ivec4(0));
}
