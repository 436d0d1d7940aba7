// Stores the running sum along each row. The team goes tile by tile; each member takes a run of
// neighbouring texels, and learns from the others what came before it.

void main() {
  take_share(THREAD);
#ifdef SECOND_PASS
  Tally carried = across_team(tally_of_parts(part));
#else
  Tally carried = NOTHING;
#endif
  for (int tile = 0; tile < part_length; tile += batch * team) {
    int first = part_start + tile + member * batch;
    load_batch(first, 1);
    Tally before, whole = across_team(tally_of_batch(), before);
    Tally running = merged(carried, before);
    carried = merged(carried, whole);
    EACH_HELD(k) {
      Tally tally = NOTHING;
      if (lanes_reduced) {
        [[unroll]] for (int lane = 0; lane < 4; lane++) {
          running = merged(running, lane_of(tally_of_held(k), lane));
          tally.value[lane] = running.value.x;
          tally.count[lane] = running.count.x;
        }
      } else {
        tally = running = merged(running, tally_of_held(k));
      }
      if (first + k < part_end) result_store(texel_at(first + k), ANSWER);
    }
  }
}
