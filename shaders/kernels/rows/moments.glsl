// `value` is the mean less the pivot, `weight` the sum of squared distances from the mean, and `count`
// the number of elements. Squares are only ever taken of distances, so nothing cancels.
#define HAS_WEIGHT
#define HAS_COUNT
#define NOTHING Tally(vec4(0), vec4(0), ivec4(0))

// The pairwise update of Chan, Golub and LeVeque.
Tally merged(Tally a, Tally b) {
  ivec4 count = a.count + b.count;
  vec4 gap = b.value - a.value, move = gap * (vec4(b.count) / vec4(max(count, 1)));
  precise vec4 between = (move * vec4(a.count)) * gap;
  return Tally(a.value + move, a.weight + b.weight + between, count);
}

Tally tally_of_batch() {
  Tally tally = NOTHING;
  EACH_HELD(k) {
    tally.value += mix(vec4(0), held[k], held_real[k]);
    tally.count += ivec4(held_real[k]);
  }
  if (batch > 1) tally.value /= vec4(max(tally.count, 1));
  EACH_HELD(k) {
    vec4 gap = mix(vec4(0), held[k] - tally.value, held_real[k]);
    tally.weight += gap * gap;
  }
  return tally;
}

vec4 inverse_deviation(Tally tally, float eps) { return inverse_root(tally.weight / vec4(tally.count) + eps); }
