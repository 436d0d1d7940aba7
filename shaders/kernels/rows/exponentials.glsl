// `value` is the largest element and `weight` the sum of exp(element - largest). The largest starts
// finite, so that an element of -infinity weighs 0. A NaN spreads through the sum.
#define HAS_WEIGHT
#define NOTHING Tally(vec4(-3.402823466e38), vec4(0), ivec4(0))

// `precise` keeps the subtraction ahead of the multiplication inside exp, which could overflow.
vec4 exp_below(vec4 x, vec4 largest) {
  precise vec4 gap = x - largest;
  return exp(gap);
}

Tally merged(Tally a, Tally b) {
  vec4 largest = max(a.value, b.value), shrink = exp_below(min(a.value, b.value), largest);
  bvec4 grew = greaterThan(b.value, a.value);
  return Tally(largest, mix(a.weight, b.weight, grew) + mix(b.weight, a.weight, grew) * shrink, ivec4(0));
}

Tally tally_of_batch() {
  Tally tally = NOTHING;
  EACH_HELD(k) tally.value = mix(tally.value, max(tally.value, held[k]), held_real[k]);
  EACH_HELD(k) tally.weight += mix(vec4(0), exp_below(held[k], tally.value), held_real[k]);
  return tally;
}

// In this order, because a large `value` would swallow the logarithm.
vec4 less_log_sum(vec4 x, Tally tally) {
  precise vec4 result = (x - tally.value) - log(tally.weight);
  return mix(result, vec4(NAN), isnan(tally.weight));
}
