// Stores the running sum along each row. The team goes tile by tile; each member takes a run of
// neighbouring texels, and learns from the others what came before it.

// The lanes moved up by `by`, with zero coming in.
Tally shifted(Tally tally, int by) {
  if (by == 1) return Tally(VALUE(0, tally.value.xyz), vec4(0, tally.weight.xyz), ivec4(0));
  return Tally(VALUE(0, 0, tally.value.xy), vec4(0, 0, tally.weight.xy), ivec4(0));
}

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
    for (int k = 0; k < batch; k++) {
      Tally texel = Tally(held[k], vec4(0), ivec4(0));
      if (lanes_reduced) {
        texel = merged(texel, shifted(texel, 1));
        texel = merged(texel, shifted(texel, 2));
      }
      running = merged(running, texel);
      if (first + k < part_end) result_store(texel_at(first + k), running.value);
      if (lanes_reduced) running = lane_of(running, 3);
    }
  }
}
