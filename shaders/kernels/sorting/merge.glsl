// Merges each RUNS runs of a row into one, and keeps its first `kept` pairs.
// A pair's place is the number of those that go before it in each run.
void main() {
  int own = linear_invocation();
  if (2 * own >= sorted_numel) return;
  // An odd number of pairs leaves half a texel of padding.
  if (own == 0 && (result_numel & 2) != 0) result_pairs[result_numel / 2] = ivec2(0);
  int row = divide(own, by_row_length), start = row * row_length, own_run = divide(own - start, by_run_length);
  ivec2 pair = sorted_pairs[own];
  int merged = own_run / RUNS, place = 0;
  for (int run = merged * RUNS; run < (merged + 1) * RUNS; run++) {
    int low = start + min(run * run_length, row_length), high = start + min((run + 1) * run_length, row_length);
    place += (run == own_run ? own : search(low, high, pair.x, run < own_run)) - low;
  }
  if (place < kept) result_pairs[row * kept_row_length + merged * kept + place] = pair;
}
