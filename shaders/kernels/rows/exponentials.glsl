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
  pad_batch(vec4(-INFINITY));
  vec4 largest = NOTHING.value, sum = vec4(0);
  EACH_HELD(k) largest = max(largest, held[k]);
  largest = LANES_BEST(max, largest);
  EACH_HELD(k) sum += exp_below(held[k], largest);
  return Tally(largest, LANES_SUM(sum), ivec4(0));
}

vec4 log_of_sum(Tally tally) { return mix(log(tally.weight), vec4(NAN), isnan(tally.weight)); }

// In this order, because a large `largest` would swallow the logarithm.
vec4 less_log_sum(vec4 x, vec4 largest, vec4 logarithm) {
  precise vec4 result = (x - largest) - logarithm;
  return result;
}
