// `value` is the sum and `weight` what rounding took from it: together, about 48 bits. A running sum
// may come back near zero, where the errors of its larger values would show.
#define HAS_WEIGHT
#define NOTHING Tally(vec4(0), vec4(0), ivec4(0))

// Knuth's two-sum, after which as much as fits moves back into `value`.
Tally merged(Tally a, Tally b) {
  precise vec4 sum = a.value + b.value, from_b = sum - a.value;
  precise vec4 lost = ((a.value - (sum - from_b)) + (b.value - from_b)) + (a.weight + b.weight);
  bvec4 finite = lessThan(abs(sum), vec4(INFINITY));
  precise vec4 value = sum + lost, rest = lost - (value - sum);
  return Tally(mix(sum, value, finite), mix(vec4(0), rest, finite), ivec4(0));
}

Tally tally_of(VALUE texel) { return Tally(texel, vec4(0), ivec4(0)); }
