// `value` is the mean less the pivot, `weight` the sum of squared distances from the mean, and `count`
// the number of elements. Squares are only ever taken of distances, so nothing cancels.
#define HAS_WEIGHT
#define HAS_COUNT
#define COUNTS_ALIKE true
#define PIVOTS
#define NOTHING Tally(vec4(0), vec4(0), ivec4(0))

// Subtracting one of the row's own elements is exact where the mean dwarfs the spread.
vec4 pivot = vec4(0);

vec4 pivot_at(ivec4 at) { return lanes_reduced ? vec4(x_element(at)) : vec4(x_load(at)); }

// The smaller of two is unlikely to be an outlier.
void take_pivot() {
  if (row_length == 0) return;
  vec4 a = pivot_at(row_start), b = pivot_at(row_start + row_end);
  pivot = mix(b, a, lessThan(abs(a), abs(b)));
  pivot = mix(vec4(0), pivot, lessThan(abs(pivot), vec4(1e30)));
}

void subtract_pivot() {
  EACH_HELD(k) {
    precise vec4 rest = held[k] - pivot;
    held[k] = rest;
  }
}

// The pairwise update of Chan, Golub and LeVeque.
Tally merged(Tally a, Tally b) {
  int count = a.count.x + b.count.x;
  vec4 gap = b.value - a.value, move = gap * (float(b.count.x) / float(max(count, 1)));
  precise vec4 between = (move * float(a.count.x)) * gap;
  return Tally(a.value + move, a.weight + b.weight + between, ivec4(count));
}

Tally tally_of_batch() {
  int count = pad_batch(vec4(0));
  vec4 sum = held[0], squares = vec4(0);
  EACH_HELD(k) if (k > 0) sum += held[k];
  vec4 mean = LANES_SUM(sum) / float(max(count, 1));
  pad_batch(mean);
  EACH_HELD(k) squares += (held[k] - mean) * (held[k] - mean);
  return Tally(mean, LANES_SUM(squares), ivec4(count));
}

vec4 inverse_deviation(Tally tally, float eps) { return inverse_root(tally.weight / float(tally.count.x) + eps); }
