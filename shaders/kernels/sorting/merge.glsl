// Merges each RUNS runs of a row into one. A pair's place is the number of those that go before it in each run.
void main() {
  int own = linear_invocation();
  if (2 * own >= sorted_numel) return;
  int row = divide(own, by_row_length) * row_length, own_run = (own - row) >> run_bits;
  ivec2 pair = sorted_pairs[own];
  int first = own_run - own_run % RUNS, place = row + (first << run_bits);
  for (int run = first; run < first + RUNS; run++) {
    int low = row + min(run << run_bits, row_length), high = row + min((run + 1) << run_bits, row_length);
    place += (run == own_run ? own : search(low, high, pair.x, run < own_run)) - low;
  }
  result_pairs[place] = pair;
  // An odd number of pairs leaves half a texel of padding.
  if (own == 0 && (sorted_numel & 2) != 0) result_pairs[sorted_numel / 2] = ivec2(0);
}
